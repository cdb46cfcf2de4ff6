"""A conversion from end to end: check the output, write it, and give the account."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.converters.corpus.extension import earlier_files
from nnertk.converters.formats import Format
from nnertk.converters.options import Options
from nnertk.converters.output import MANIFEST, Output, Written, check_empty, is_one_file, target_format
from nnertk.converters.pipeline import Conversion
from nnertk.data import PARTS, Account, Dropped, squeeze
from nnertk.data.raw import TOKEN_CUTS
from nnertk.errors import InputError, first_few, plural
from nnertk.io.extras import import_extra
from nnertk.io.reading import is_stream
from nnertk.io.staging import check_writable
from nnertk.io.tables import spreadsheet_rows
from nnertk.io.writing import open_output, refuse_to_overwrite_input

Report = Callable[[str], None]

_SKIPPED_SHOWN = 5


class ConversionReport(NamedTuple):
    """The account of a conversion. The mentions read are those written and those dropped."""

    format: str
    """Of the source."""
    read: int
    written: int
    dropped: list[Dropped]
    skipped: list[InputError]
    """The records and files that were too broken to read."""
    notes: dict[str, int]
    """What was changed or passed over without losing a mention, and how often."""
    files: dict[Path, Written]


class NoSplitError(InputError):
    """A folder was asked for, and neither the source nor the user said how to split."""


def check_single_output(output: Path, to: str | None) -> None:
    """Refuse now what `convert` would refuse with `is_whole`."""
    target = target_format(to, output)
    check_writable(output)
    if (is_stream(output) or output.exists()) and output.is_dir() != bool(target.write_folder):
        if target.write_folder:
            raise InputError(output, f"{target.name} is several files", "Give -o a folder.")
        raise InputError(output, f"{target.name} is one file", "Name a file.")
    if target.write_folder:
        check_empty(output)
    elif target.name == "docbin":
        import_extra("spacy", "spacy", "docbin")


def convert(
    sources: list[Path],
    output: Path,
    options: Options,
    note: Report,
    warn: Report,
    from_: str | None = None,
    to: str | None = None,
    split: str | None = None,
    seed: int = 1,
    split_lists: Path | None = None,
    dropped: Path | None = None,
    extend: Path | None = None,
    is_whole: bool = False,
) -> ConversionReport:
    """`is_whole` says that the output is no folder of parts, whatever its name, and may be empty."""
    target = target_format(to, output)
    splitting = bool(split or split_lists or extend)
    needs_folder = splitting or bool(target.write_folder)
    one_file = not target.write_folder if is_whole else is_one_file(output, needs_folder)
    if one_file and needs_folder:
        raise InputError(output, f"{'a split' if splitting else target.name} is several files", "Give -o a folder.")
    _check_outputs(sources, output, target, dropped)
    conversion = Conversion.of(sources, from_, target, options)

    split_details: dict[str, Any] = {}
    with ExitStack() as stack:
        files = Output(conversion, stack, may_be_empty=is_whole)
        if dropped:
            earlier_split = list(earlier_files(extend).values()) if extend else []
            refuse_to_overwrite_input(dropped, sources + earlier_split)
            files.check_not_an_input(dropped)
        listing = stack.enter_context(open_output(dropped)) if dropped else None
        if one_file:
            files.file(output)
        else:
            parts, split_details = conversion.split(split, seed, split_lists, extend)
            if parts is None and not target.write_folder:
                remedy = "Add --split 8:1:1 or --split-lists DIR, or write one file with -o NAME.jsonl."
                raise NoSplitError(output, "this corpus has no split of its own", remedy)
            files.folder(output, parts, split_details)
        if listing:
            listing.write(_listing(conversion.account))

    _report_account(conversion.format.name, conversion.account, files.mentions, note, warn)
    if standard := split_details.get("standard"):
        note(f"The split lists are the standard ones of {standard}.")
    elif split_lists and conversion.format.name == "ace":
        note("These are not the standard ACE split lists, so scores will not compare with the papers'.")
    for path, part in files.written.items():
        records = plural(part.records, "record" if target.holds_text else "sentence")
        note(f"{'standard output' if is_stream(path) else path}: {records}, {plural(part.mentions, 'mention')}")
    account = conversion.account
    return ConversionReport(
        format=conversion.format.name,
        read=account.read,
        written=files.mentions,
        dropped=account.dropped,
        skipped=account.skipped,
        notes=dict(account.notes),
        files=files.written,
    )


def _check_outputs(sources: list[Path], output: Path, target: Format, dropped: Path | None) -> None:
    """Refuse an output that cannot be written, or that is a source or the list of dropped mentions."""
    check_writable(output)
    paths = [output, output / MANIFEST] + [output / f"{part}{target.ending}" for part in PARTS]
    for path in paths:
        refuse_to_overwrite_input(path, sources)
    if dropped and dropped.resolve() in [path.resolve() for path in paths]:
        raise InputError(f"--dropped {dropped}", "this is also the output", "Name another file.")


def _report_account(name: str, account: Account, written: int, note: Report, warn: Report) -> None:
    unread = f"; skipped {plural(len(account.skipped), 'broken part')} unread" if account.skipped else ""
    note(f"{name}: {account.read:,} mentions read = {written:,} written + {len(account.dropped):,} dropped{unread}")
    for reason, times in account.reasons.most_common():
        note(f"  {times:>7,} dropped: {reason}")
    for what, times in account.notes.most_common():
        note(f"  {times:>7,} {what}" + (f": {first_few(account.names[what])}" if what in account.names else ""))
    if name in ("jsonl", "json", "doccano", "prodigy") and 2 * account.notes[TOKEN_CUTS] > account.read:
        warn("Most mentions start or end inside a word. If the offsets are not meant so, say how they count:")
        warn("--ends inclusive, or --field tokens=KEY for offsets that count tokens.")
    if skipped := account.skipped:
        warn(f"  {len(skipped):>7,} broken records or files skipped, with any mentions that could not be read")
        for error in skipped[:_SKIPPED_SHOWN]:
            warn(f"          {error.place}: {error.cause}")
        if len(skipped) > _SKIPPED_SHOWN:
            warn("          --dropped FILE.tsv lists them all.")


def _listing(account: Account) -> bytes:
    rows = account.dropped + [Dropped(error.place, f"skipped: {error.cause}", "", "") for error in account.skipped]
    return spreadsheet_rows([Dropped._fields, *(map(squeeze, row) for row in rows)], "\t").encode()
