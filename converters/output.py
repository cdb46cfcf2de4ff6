"""Writing a conversion: every file appears, or none does. A folder also gets a manifest."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar, cast

from nnertk import __version__
from nnertk.converters.formats import FORMATS, WRITTEN, Format, format_named
from nnertk.converters.pipeline import Conversion, Parts
from nnertk.converters.standoff.gaps import without_gaps
from nnertk.converters.suggestions import is_suggestion, without_mark
from nnertk.data import PARTS, Account, Record
from nnertk.data.partial import coverage_of
from nnertk.data.tokens import TOKENIZER_VERSION
from nnertk.errors import InputError
from nnertk.io.json import indented_json, read_json
from nnertk.io.outputs import CONVERTED, NOT_WRITTEN
from nnertk.io.reading import checksum, is_stream
from nnertk.io.staging import has_signature, staged
from nnertk.io.texts import ending_of
from nnertk.io.writing import open_output, refuse_to_overwrite_input

Piece = TypeVar("Piece")

MANIFEST = "manifest.json"

_FILE_NAME = re.compile(r"\.(jsonl?|jsonlines|ndjson|data|iob2?|conll|spacy|pubtator|tsv|txt|gz)$", re.IGNORECASE)


@dataclass
class Written:
    records: int = 0
    mentions: int = 0
    sha256: str | None = None


def target_format(name: str | None, output: Path) -> Format:
    """`--to`, else the format that the output's ending says, else nnertk's own. A misleading name is refused."""
    ending = "" if output.is_dir() else ending_of(output)
    target = format_named(name, "--to") if name else FORMATS[CONVERTED.get(ending, "jsonl")]
    misleading = (".parquet", ".arrow", ".xlsx") if name else (".parquet", ".csv", ".tsv", ".ann", *NOT_WRITTEN)
    if ending in misleading and target.name in FORMATS:
        remedy = f"Name it {target.ending or 'as a folder'}, or choose with --to: {', '.join(WRITTEN)}."
        raise InputError(output, f"the name says {ending}, and the format would be {target.name}", remedy)
    return target


def is_one_file(output: Path, splitting: bool) -> bool:
    """Whether the output is a file. A name with an unknown ending, such as `ace.v2`, is one unless splitting."""
    if is_stream(output) or output.exists():
        return is_stream(output) or not output.is_dir()
    return bool(_FILE_NAME.search(output.name)) or (bool(output.suffix) and not splitting)


def check_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        cause = "the folder is not empty, and files in it could be mixed with the new ones or replaced"
        raise InputError(folder, cause, "Write to a new folder.")


class Output:
    """Files written inside `stack` take their places when it closes without a fault."""

    def __init__(self, conversion: Conversion, stack: ExitStack, may_be_empty: bool) -> None:
        self._conversion = conversion
        self._stack = stack
        self._may_be_empty = may_be_empty
        self.written: dict[Path, Written] = {}

    @property
    def mentions(self) -> int:
        return sum(written.mentions for written in self.written.values())

    def file(self, path: Path) -> None:
        self.check_not_an_input(path)
        self._stack.enter_context(open_output(path)).writelines(self._encoded(self._conversion.records(), path))
        self._check_not_empty()

    def folder(self, folder: Path, parts: Parts | None, split: dict[str, Any]) -> None:
        target = self._conversion.target
        self._check_folder(folder, parts)
        draft = self._stack.enter_context(staged(folder, _unchanged_files(folder, target.ending)))
        if parts is None:
            self._write_part(self._conversion.records(), draft, folder)
        else:
            draft.mkdir()
            for part, records in parts.items():
                self._write_part(records, draft / f"{part}{target.ending}", folder / f"{part}{target.ending}")
        self._check_not_empty()
        (draft / MANIFEST).write_bytes(indented_json(self._manifest(split)))

    def check_not_an_input(self, path: Path) -> None:
        """Refuse a path that is an input, or one of the files that a package's reader finds beside those."""
        inputs = [Path(source.name) for source in self._conversion.files]
        if path.name.lower().endswith(self._conversion.format.package):
            stem = path.name.partition(".")[0]
            folder = path.resolve().parent
            if any(file.name.partition(".")[0] == stem and file.resolve().parent == folder for file in inputs):
                inputs.append(path)
        refuse_to_overwrite_input(path, inputs)

    def _check_not_empty(self) -> None:
        account = self._conversion.account
        if not self._may_be_empty and not any(written.records for written in self.written.values()):
            if account.skipped:
                raise InputError(account.skipped[0].place, account.skipped[0].cause, "Nothing else is left to write.")
            left_out = "".join(f"; {times:,} {what}" for what, times in account.notes.items() if "left out" in what)
            cause = f"the source holds no sentences{left_out}"
            raise InputError(self._conversion.files[0].name, cause, "Check that it is the right one.")

    def _check_folder(self, folder: Path, parts: Parts | None) -> None:
        target = self._conversion.target
        if target.write_folder:
            check_empty(folder)
        for part in PARTS:
            path = folder / f"{part}{target.ending}"
            if path.is_dir():
                raise InputError(path, "this is a folder", "Remove it, or write to another folder.")
            self.check_not_an_input(path)
            if part not in (parts or ()) and path.exists():
                cause = f"this split has no {part} part, and the file left here may overlap the new ones"
                raise InputError(path, cause, "Remove it, or write to another folder.")
        if (folder / MANIFEST).exists() and not has_signature(folder / MANIFEST, b'"nnertk_version"'):
            raise InputError(folder / MANIFEST, "nnertk did not write this", "Write to another folder.")

    def _write_part(self, records: Iterable[Record], draft: Path, path: Path) -> None:
        """Write one part. A folder's checksum is of its files' bytes, in the order of writing."""
        target = self._conversion.target
        digest = hashlib.sha256()
        if target.write_folder:
            draft.mkdir()
            for name, data in self._counted(target.write_folder, records, path):
                (draft / name).write_bytes(data)
                digest.update(data)
        else:
            with draft.open("wb") as stream:
                stream.writelines(self._encoded(records, path))
        self.written[path].sha256 = checksum(draft) or digest.hexdigest()

    def _encoded(self, records: Iterable[Record], path: Path) -> Iterator[bytes]:
        assert self._conversion.target.write
        return self._counted(self._conversion.target.write, records, path)

    def _counted(
        self, write: Callable[[Iterable[Record], Account], Iterator[Piece]], records: Iterable[Record], path: Path
    ) -> Iterator[Piece]:
        """A writer's pieces. It has an account of its own, so that what it drops is known from what readers drop."""
        written = self.written.setdefault(path, Written())
        account = self._conversion.account
        of_writer = Account()

        def count(record: Record) -> Record:
            written.records += 1
            written.mentions += len(record.entities or ())
            record = self._for_writer(record)
            return record if self._conversion.target.holds_gaps else without_gaps(record, of_writer)

        yield from write(map(count, records), of_writer)
        written.mentions -= len(of_writer.dropped)
        account.dropped += of_writer.dropped
        account.notes += of_writer.notes

    def _for_writer(self, record: Record) -> Record:
        """The record as the writer gets it. Suggestions that would pass for gold are refused, unless the user chose."""
        target = self._conversion.target
        account = self._conversion.account
        if is_suggestion(record) and target.marks_suggestions:
            account.note("records written as suggestions, and not as annotations")
            return record
        if target.name != "jsonl":
            if is_suggestion(record) and self._conversion.options.suggestions is None:
                cause = f"these are suggestions (scored or partial labels), which would pass for gold in {target.name}"
                able = ", ".join(name for name, format_ in FORMATS.items() if format_.marks_suggestions)
                remedy = (
                    f"Write jsonl, {able}; or add --no-suggestions (suggestions=False) to write them as plain labels."
                )
                raise InputError(record.place, cause, remedy)
            if coverage_of(record).is_partial:
                account.note("partial records, which this format makes look fully labelled")
            elif is_suggestion(record):
                account.note("records of suggestions, which this format makes look like annotations")
        return without_mark(record) if is_suggestion(record) else record

    def _manifest(self, split: dict[str, Any]) -> dict[str, Any]:
        """The manifest. It holds no time and no outside path, so the same source and options give the same bytes."""
        conversion = self._conversion
        account = conversion.account
        digest = hashlib.sha256()
        for source in conversion.files:
            with source.open() as stream:
                digest.update(hashlib.file_digest(cast(BytesIO, stream), "sha256").digest())
        return {
            "nnertk_version": __version__,
            "from": conversion.format.name,
            "to": conversion.target.name,
            "options": asdict(conversion.options),
            "split": split,
            "sentence_splitter": f"nnertk's rule, version {TOKENIZER_VERSION}, where the source has no sentences",
            "source": {"files": len(conversion.files), "sha256": digest.hexdigest()},
            "mentions": {"read": account.read, "written": self.mentions, "dropped": dict(account.reasons)},
            "skipped": len(account.skipped),
            "notes": account.notes,
            "names": account.names,
            "files": {path.name: written for path, written in self.written.items()},
        }


def _unchanged_files(folder: Path, ending: str) -> list[str]:
    """An earlier conversion's manifest, and those of its parts with this ending that are still as it wrote them."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        listed = read_json(folder / MANIFEST, dict[str, Any])["files"]
        names = [part + ending for part in PARTS if part + ending in listed]
        return [MANIFEST] + [name for name in names if listed[name]["sha256"] == checksum(folder / name)]
    return [MANIFEST]
