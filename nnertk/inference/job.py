"""Prediction over files of any size: as a stream, by shards, past bad records, and across interruptions."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.data import Record
from nnertk.errors import InputError, plural
from nnertk.inference.recognizer import Recognizer
from nnertk.io.outputs import OutputFormat, parquet_from_draft
from nnertk.io.reading import checksum, is_special, is_stream
from nnertk.io.resumable import Totals, can_resume, open_job
from nnertk.io.rows import Item
from nnertk.io.texts import InputOptions, read_items
from nnertk.io.writing import refuse_to_overwrite_input

_CHARACTERS_A_TOKEN = 4
_SAVED_FORMATS = {OutputFormat.JSONL: False, OutputFormat.TSV: True}
"""As release 0.1 saved `--to`, so that its unfinished jobs resume."""


class Shard(NamedTuple):
    number: int = 0
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
        if not match or int(match[1]) >= int(match[2]):
            remedy = "Write I/N, with I from 0 to N-1. The shards of four are 0/4, 1/4, 2/4 and 3/4."
            raise InputError(f"--shard {text}", "there is no such shard", remedy)
        return cls(int(match[1]), int(match[2]))

    def select(self, items: Iterable[Item]) -> Iterator[Item]:
        """This shard's items. Whole documents are dealt, so a sentence has the same context in any shard."""
        current = object()

        def key(item: Item) -> object:
            nonlocal current
            if isinstance(item, Record):  # A bad record goes with the one before it, and so cuts no document.
                current = item.document or object()
            return current

        documents = islice(groupby(items, key), self.number, None, self.of)
        return (item for _, document in documents for item in document)


WHOLE_INPUT = Shard()


@dataclass
class Job:
    files: list[str]
    target: Path
    input_options: InputOptions
    output_format: OutputFormat = OutputFormat.JSONL
    shard: Shard = WHOLE_INPUT
    skip_faults: bool = False
    resume: bool = False

    def check(self) -> None:
        """Fail before the model is loaded."""
        refuse_to_overwrite_input(self.target, map(Path, self.files))
        self.output_format.check(self.target)
        if self.resume and not can_resume(self.target):
            raise InputError("--resume", "a pipe cannot be resumed", "Write to a file, with -o.")
        if self.resume and any(is_stream(path) or is_special(path) for path in map(Path, self.files)):
            raise InputError("--resume", "a pipe cannot be checked for changes", "Read from files.")

    def run(self, recognizer: Recognizer, report: Callable[[str], None], progress: Callable[[Totals], None]) -> Totals:
        fingerprint = self._fingerprint() | recognizer.fingerprint() if can_resume(self.target) else {}
        finish = parquet_from_draft if self.output_format is OutputFormat.PARQUET else None
        predictor, settings = recognizer.predictor, recognizer.settings
        with open_job(self.target, fingerprint, self.resume, report, finish) as output:
            totals = output.totals

            def valid_records(items: Iterable[Item]) -> Iterator[Record]:
                for item in items:
                    try:
                        if isinstance(item, InputError):
                            raise item
                        predictor.preprocessor.check(item)
                    except InputError as error:
                        if not self.skip_faults:
                            error.is_skippable = self.files != [error.place]
                            raise
                        report(f"Skipped {error}")
                        totals.skipped += 1
                    else:
                        yield item

            items = self.shard.select(read_items(self.files, self.input_options, report))
            items = islice(items, totals.records + totals.skipped, None)
            reads_documents = bool(settings.transformer.context or settings.lstm.passage)
            # A block is a little less than the model reads ahead, so that it is decoded in one go.
            for block in _blocks(items, predictor.read_ahead * 9 // 10, reads_documents):
                with output.block() as stream:
                    for record in recognizer.predict(valid_records(block)):
                        if not totals.records:  # Not sooner, so that a job that fails at once writes nothing.
                            stream.write(self.output_format.header)
                        stream.write(self.output_format.lines(record))
                        totals.records += 1
                        totals.mentions += len(record.entities or ())
                progress(totals)
            if not totals.records:
                if totals.skipped:
                    cause = f"nothing is left to tag after skipping {plural(totals.skipped, 'bad record')}"
                    raise InputError("--on-error skip", cause, "Correct the faults that are listed above.")
                with output.block() as stream:
                    stream.write(self.output_format.header)
        return totals

    def _fingerprint(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for file in self.files:
            try:
                digest.update(ascii((file, checksum(Path(file)))).encode())
            except InputError:  # It is reported when its turn comes.
                digest.update(ascii(file).encode())
        format_, (fields, has_header) = self.input_options
        reading = {"--from": format_, "--field": fields or None, "--header": has_header}
        to = _SAVED_FORMATS.get(self.output_format, self.output_format)
        return {"the input files": digest.hexdigest(), **reading, "--to": to, "--shard": self.shard}


def _blocks(items: Iterable[Item], tokens: int, whole_documents: bool) -> Iterator[Iterator[Item]]:
    """Runs of about `tokens` tokens. A resumed job cuts the same ones, so its batches and scores are the same too."""
    number = size = 0
    previous = None

    def key(item: Item) -> int:
        nonlocal number, size, previous
        if isinstance(item, InputError):
            return number
        if size >= tokens and not (whole_documents and previous and item.document == previous):
            number, size = number + 1, 0
        size += 1 + (len(item.text or "") // _CHARACTERS_A_TOKEN if item.tokens is None else len(item.tokens))
        previous = item.document
        return number

    return (block for _, block in groupby(items, key))
