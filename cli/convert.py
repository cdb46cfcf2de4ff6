"""nnertk convert"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from nnertk.cli.console import note
from nnertk.cli.shared import OnError, choice
from nnertk.converters.support.options import Annotation, Coordination, Discontinuous, Language, Options, Unit, Variant
from nnertk.data.account import Account, Dropped
from nnertk.data.records import PARTS, squeeze
from nnertk.errors import InputError, first_few, plural
from nnertk.io.escaping import spreadsheet_rows
from nnertk.io.reading import is_stream
from nnertk.io.writing import check_writable, open_output, refuse_to_overwrite_input

NO_SPLIT = "this corpus has no split of its own"


def convert(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Files, folders or archives.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", help="NAME.jsonl for one file, or a folder for train, dev and test.")
    ],
    from_: Annotated[
        str | None, typer.Option("--from", metavar="FORMAT", help="The source's format. Detected if left out.")
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="FORMAT", help="The format to write.  [default: jsonl]")] = None,
    keep_duplicates: Annotated[bool, typer.Option("--keep-duplicates", help="Keep repeated mentions.")] = False,
    retokenize: Annotated[bool, typer.Option("--retokenize", help="Cut the source's tokens as nnertk does.")] = False,
    split: Annotated[str | None, typer.Option(metavar="8:1:1", help="Split whole documents at random.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of --split.")] = 1,
    split_lists: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Split by the ids in its train.txt, dev.txt and test.txt.")
    ] = None,
    discontinuous: Annotated[Discontinuous, choice("What becomes of a mention with gaps.")] = Discontinuous.SPAN,
    on_error: Annotated[OnError, choice("Stop at a fault, or count it and go on.")] = OnError.FAIL,
    dropped: Annotated[Path | None, typer.Option(metavar="FILE.tsv", help="List each dropped mention here.")] = None,
    variant: Annotated[Variant, choice("GENIA: whose split and mentions.")] = Variant.DEFAULT,
    coordination: Annotated[Coordination | None, choice("GENIA: overrides the variant's policy.")] = None,
    fine_grained: Annotated[bool, typer.Option("--fine-grained", help="GENIA: keep all 36 classes.")] = False,
    language: Annotated[Language | None, choice("ACE, KBP: which documents.  [default: english]")] = None,
    annotation: Annotated[
        Annotation | None, choice("ACE 2005: the pass. KBP: ere or edl.", "--annotation", "--pass")
    ] = None,
    genre: Annotated[list[str] | None, typer.Option(metavar="nw,bn", help="ACE: only these genres' folders.")] = None,
    heads: Annotated[bool, typer.Option("--heads", help="ACE: heads in place of extents.")] = False,
    authors: Annotated[bool, typer.Option("--authors", help="KBP: keep forum authors, each as a sentence.")] = False,
    offsets: Annotated[Unit | None, choice("doccano, Label Studio: what offsets count. Detected if left out.")] = None,
) -> None:
    """Convert a corpus to or from nnertk's JSON Lines, and account for every mention.

    Read and written: jsonl, spert, statnlp, iob, conll, brat, doccano, label-studio, gliner, docbin.

    Read only: genia, ace, kbp, w2ner, cnn-ner, dygie, mrc, germeval, nametag, prodigy.
    """
    from nnertk.converters.output import MANIFEST, Output, is_one_file, target_format
    from nnertk.converters.pipeline import Conversion

    options = Options(
        keep_duplicates=keep_duplicates,
        retokenize=retokenize,
        discontinuous=discontinuous,
        skip_faults=on_error is OnError.SKIP,
        variant=variant,
        coordination=coordination,
        fine_grained=fine_grained,
        language=language,
        genre=tuple(name for names in genre or () for name in names.lower().replace(",", " ").split()),
        annotation=annotation,
        heads=heads,
        authors=authors,
        offsets=offsets,
    )
    target, splitting = target_format(to, output), bool(split or split_lists)
    one_file = is_one_file(output, splitting or bool(target.write_folder))
    if one_file and (splitting or target.write_folder):
        raise InputError(output, f"{'a split' if splitting else target.name} is several files", "Give -o a folder.")
    check_writable(output)
    outputs = [output, *(output / name for name in (MANIFEST, *(part + target.ending for part in PARTS)))]
    if dropped and dropped.resolve() in [path.resolve() for path in outputs]:
        raise InputError(f"--dropped {dropped}", "this is also the output", "Name another file.")
    conversion = Conversion.of(sources, from_, target, options)

    how: dict[str, Any] = {}
    with ExitStack() as stack:
        files = Output(conversion, stack)
        if dropped:
            refuse_to_overwrite_input(dropped, sources)
            files.check_not_an_input(dropped)
        listing = stack.enter_context(open_output(dropped)) if dropped else None
        if one_file:
            files.file(output)
        else:
            parts, how = conversion.split(split, seed, split_lists)
            if parts is None and not target.write_folder:
                remedy = "Add --split 8:1:1 or --split-lists DIR, or write one file with -o NAME.jsonl."
                raise InputError(output, NO_SPLIT, remedy)
            files.folder(output, parts, how)
        if listing:
            listing.write(_listing(conversion.account))

    _summarise(conversion.format.name, conversion.account, sum(part.mentions for part in files.written.values()))
    if standard := how.get("standard"):
        note(f"The split lists are the standard ones of {standard}.")
    elif split_lists and conversion.format.name == "ace":
        note("These are not the standard ACE split lists, so scores will not compare with the papers'.")
    for path, part in files.written.items():
        records = plural(part.records, "record" if target.holds_text else "sentence")
        note(f"{'standard output' if is_stream(path) else path}: {records}, {plural(part.mentions, 'mention')}")


def _summarise(name: str, account: Account, written: int) -> None:
    note(f"{name}: {account.read:,} mentions read = {written:,} written + {len(account.dropped):,} dropped")
    for reason, times in account.reasons.most_common():
        note(f"  {times:>7,} dropped: {reason}")
    for what, times in account.notes.most_common():
        note(f"  {times:>7,} {what}" + (f": {first_few(account.names[what])}" if what in account.names else ""))
    if skipped := account.skipped:
        note(f"  {len(skipped):>7,} broken records or files skipped, whose mentions are not counted", "yellow")
        for error in skipped[:5]:
            note(f"          {error.place}: {error.cause}", "yellow")


def _listing(account: Account) -> bytes:
    rows = [*account.dropped, *((error.place, f"skipped: {error.cause}", "", "") for error in account.skipped)]
    return spreadsheet_rows([Dropped._fields, *(map(squeeze, row) for row in rows)], "\t").encode()
