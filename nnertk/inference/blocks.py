"""A job's blocks: runs of the input that are tagged, written and kept together."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.inference.recognizer import Recognizer
from nnertk.io.outputs import OutputFormat
from nnertk.io.record_tables import MENTIONS, Table
from nnertk.io.rows import Item
from nnertk.io.texts import Line, parsed

_CHARACTERS_A_TOKEN = 4
_CHARACTERS_A_TOKEN_OF_A_LINE = 10
_CHARACTERS_A_TOKEN_WITH_OFFSETS = 30

Tagged = tuple[list[bytes], int]
"""A record's output, and its number of mentions."""
Skip = Callable[[InputError], None]


def blocks(items: Iterable[Item | Line], tokens: int, whole_documents: bool) -> Iterator[Iterator[Item | Line]]:
    """Runs of about `tokens` tokens. A resumed job cuts the same ones, so its batches and scores are the same too."""
    number = 0
    size = 0
    previous = None

    def block_number(item: Item | Line) -> int:
        nonlocal number, size, previous
        length = _length(item)
        if size + length >= tokens:  # Only near a block's end must a line be parsed here.
            record = parsed(item)
            if isinstance(record, InputError):
                return number
            continues_document = whole_documents and previous is not None and record.document == previous
            if size >= tokens and not continues_document:
                number += 1
                size = 0
            previous = record.document
        size += length
        return number

    return (block for _, block in groupby(items, block_number))


def _length(item: Item | Line) -> int:
    """About how many tokens it has, and one more."""
    if isinstance(item, InputError):
        return 0
    if isinstance(item, Line):
        characters = _CHARACTERS_A_TOKEN_WITH_OFFSETS if '"offsets"' in item.text else _CHARACTERS_A_TOKEN_OF_A_LINE
        return 1 + len(item.text) // characters
    if item.tokens is None:
        return 1 + len(item.text or "") // _CHARACTERS_A_TOKEN
    return 1 + len(item.tokens)


@dataclass
class BlockTagger:
    """Parses, tags and encodes a block, in the job's process or in a worker."""

    recognizer: Recognizer
    output_format: OutputFormat
    skip_faults: bool
    only_file: str | None
    """The input, if it is one file. A fault of that whole file would leave nothing after skipping."""
    table: Table = MENTIONS

    def __call__(self, block: Iterable[Item | Line], skip: Skip) -> Iterator[Tagged]:
        """The output of each valid record. The others raise their fault, or give it to `skip`."""
        for record in self.recognizer.predict(self._valid(map(parsed, block), skip)):
            yield self.output_format.pieces(record, self.table), len(record.entities or ())

    def _valid(self, items: Iterable[Item], skip: Skip) -> Iterator[Record]:
        for item in items:
            try:
                if isinstance(item, InputError):
                    raise item
                self.recognizer.engine.preprocessor.check(item)
            except InputError as error:
                if not self.skip_faults:
                    error.is_skippable = error.place != self.only_file
                    raise
                skip(error)
            else:
                yield item
