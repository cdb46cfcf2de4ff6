"""Prediction over files of any size: as a stream, by shards, past bad records, and across interruptions."""

import hashlib
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.data import Record
from nnertk.errors import InputError, plural
from nnertk.inference.blocks import BlockTagger, Tagged, blocks
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.workers import default_workers, tag_in_workers
from nnertk.io.look_ahead import look_ahead
from nnertk.io.outputs import OutputFormat, parquet_from_draft
from nnertk.io.reading import checksum, is_special, is_stream
from nnertk.io.record_tables import MENTIONS, Table
from nnertk.io.resumable import DRAFT, RECORDS_DRAFT, Finish, Output, Resume, Totals, can_resume, open_job
from nnertk.io.rows import Item
from nnertk.io.texts import InputOptions, Line, parsed, read_unparsed


class Shard(NamedTuple):
    """Every `of`th document, from the one at `number`."""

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
    """One run of `predict`: its input files, its output, and how the work is shared out and resumed."""

    files: list[str]
    target: Path
    input_options: InputOptions
    output_format: OutputFormat = OutputFormat.JSONL
    shard: Shard = WHOLE_INPUT
    skip_faults: bool = False
    resume: bool = False
    workers: int | None = 1
    """None is as many as suit the model."""
    convert: Callable[[Path], None] | None = None
    """Writes the target from a file of the tagged records, for a format that is not an `OutputFormat`."""
    table: Table = MENTIONS
    """The rows of a format that is a table, before the user's columns are added."""

    def check(self) -> None:
        """Fail before the model is loaded."""
        if self.resume and not can_resume(self.target):
            raise InputError("--resume", "a pipe cannot be resumed", "Write to a file, with -o.")
        if self.resume and self._reads_a_pipe:
            raise InputError("--resume", "a pipe cannot be checked for changes", "Read from files.")

    def run(self, recognizer: Recognizer, report: Callable[[str], None], progress: Callable[[Totals], None]) -> Totals:
        """Tag the files, from where an earlier run of the same job stopped. `progress` is called after each block."""
        with self._open_input(report) as (items, table):
            fingerprint = {}
            if can_resume(self.target):
                fingerprint = self._fingerprint(table) | recognizer.fingerprint()
            only_file = self.files[0] if len(self.files) == 1 else None
            tagger = BlockTagger(recognizer, self.output_format, self.skip_faults, only_file, table)
            with (
                open_job(self.target, fingerprint, self._resuming, report, self._finish(table)) as output,
                closing(self._tagged_blocks(items, tagger, output.totals, report)) as tagged_blocks,
            ):
                _write(tagged_blocks, self.output_format.header(table), output, progress)
        return output.totals

    @contextmanager
    def _open_input(self, report: Callable[[str], None]) -> Iterator[tuple[Iterator[Item | Line], Table]]:
        """The items, and the table with the user's columns. To find those, all the input is read first.

        So every shard, and a job that is resumed, has the same columns.
        """
        if self.output_format is OutputFormat.JSONL:
            yield read_unparsed(self.files, self.input_options, report), self.table
            return
        options = self.input_options.for_a_table()
        items = read_unparsed(self.files, options, report)
        with ExitStack() as stack:
            if self._reads_a_pipe:
                ahead, items = stack.enter_context(look_ahead(items, self.target))
            else:
                ahead = read_unparsed(self.files, options, lambda _: None)  # The second reading reports.
            records = (item for item in map(parsed, ahead) if isinstance(item, Record))
            table = self.table.with_columns_of(records, options.columns.content)
            table.refuse_to_lose_columns(self.target)
            yield items, table

    @property
    def _reads_a_pipe(self) -> bool:
        return any(is_stream(Path(file)) or is_special(Path(file)) for file in self.files)

    @property
    def _resuming(self) -> Resume:
        if self.resume:
            return Resume.OR_FAIL
        if self._reads_a_pipe:
            return Resume.NEVER
        return Resume.IF_THE_SAME if self.skip_faults else Resume.IF_NONE_SKIPPED

    def _finish(self, table: Table) -> Finish | None:
        if self.convert:
            return Finish(RECORDS_DRAFT, self.convert)
        if self.output_format is OutputFormat.PARQUET:
            return Finish(DRAFT, partial(parquet_from_draft, target=self.target, table=table))
        return None

    def _tagged_blocks(
        self, items: Iterator[Item | Line], tagger: BlockTagger, totals: Totals, report: Callable[[str], None]
    ) -> Generator[Iterable[Tagged], None, None]:
        """The output of each block of this shard, after the records that `totals` counts as done."""

        def skip(error: InputError) -> None:
            report(f"Skipped {error}")
            totals.skipped += 1

        recognizer = tagger.recognizer
        if not self._reads_a_pipe:
            recognizer.engine.announce(self._records_left(totals))
        workers = self.workers or default_workers(recognizer)
        if workers == 1 or self.shard.of > 1:
            items = self.shard.select(map(parsed, items))
        items = islice(items, totals.records + totals.skipped, None)
        # A block is a little less than the model reads ahead, so that it is decoded in one go.
        untagged = blocks(items, recognizer.engine.read_ahead * 9 // 10, recognizer.settings.reads_documents)
        if workers == 1:
            yield from (tagger(block, skip) for block in untagged)
        else:
            yield from tag_in_workers(tagger, untagged, skip, workers)

    def _records_left(self, totals: Totals) -> Iterator[Record]:
        """The sound records that this shard has yet to tag, from a reading of their own. Lazy."""
        items = self.shard.select(map(parsed, read_unparsed(self.files, self.input_options, lambda _: None)))
        yield from (item for item in islice(items, totals.records + totals.skipped, None) if isinstance(item, Record))

    def _fingerprint(self, table: Table) -> dict[str, Any]:
        digest = hashlib.sha256()
        for file in self.files:
            try:
                digest.update(ascii((file, checksum(Path(file)))).encode())
            except InputError:  # It is reported when its turn comes.
                digest.update(ascii(file).encode())
        columns = self.input_options.columns
        is_table = self.output_format is not OutputFormat.JSONL
        return {
            "the input files": digest.hexdigest(),
            "--from": self.input_options.format,
            "--field": columns.fields or None,
            "--header": columns.has_header,
            "--to": [self.output_format, *table.columns] if is_table else self.output_format,
            "--shard": self.shard,
            "--all-rows": table.has_all_rows or None,
        }


def _write(
    tagged_blocks: Iterable[Iterable[Tagged]], header: bytes, output: Output, progress: Callable[[Totals], None]
) -> None:
    totals = output.totals
    for tagged in tagged_blocks:
        with output.block() as stream:
            for pieces, mentions in tagged:
                if not totals.records:  # Not sooner, so that a job that fails at once writes nothing.
                    stream.write(header)
                stream.writelines(pieces)
                totals.records += 1
                totals.mentions += mentions
                if not mentions:
                    totals.without_mentions += 1
        progress(totals)
    if totals.records:
        return
    if totals.skipped:
        cause = f"nothing is left to tag after skipping {plural(totals.skipped, 'bad record')}"
        raise InputError("--on-error skip", cause, "Correct the faults that are listed above.")
    with output.block() as stream:
        stream.write(header)
