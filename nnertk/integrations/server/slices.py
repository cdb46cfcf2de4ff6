"""Tagging as steps, each of which is short however long the request is."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from time import perf_counter
from typing import TypeVar

from nnertk.data import Example, Mention, Record
from nnertk.inference.assembly import Assembler, Reader
from nnertk.inference.onnx_backend import usable_cores
from nnertk.inputs.batches import plan_batches
from nnertk.integrations.server.scheduler import Found, Steps

Item = TypeVar("Item")

STEP_SECONDS = 0.02
"""Reading and writing pause this often."""
BATCH_TOKENS = 2_000
"""A slice has a batch of this size for each core, up to `_MOST_BATCHES`."""
_MOST_BATCHES = 4
_TOKENS_READ_AHEAD = 40_000
"""So many are sorted by length, which keeps padding out of the batches."""


def collect(items: Iterable[Item]) -> Steps[list[Item]]:
    """A list of the items, with pauses while they are made."""
    collected = []
    pause_at = perf_counter() + STEP_SECONDS
    for item in items:
        collected.append(item)
        if perf_counter() > pause_at:
            yield []
            pause_at = perf_counter() + STEP_SECONDS
    return collected


def tag(preprocessor: Reader, records: Iterable[Record], write: Callable[[Record], Item]) -> Steps[list[Item]]:
    """What `write` makes of each record, once it has the entities that `Predictor.predict` would give it."""
    assembler = Assembler(preprocessor, may_cut_tokens=True)
    examples = assembler.examples(records)
    written: list[Item] = []
    while True:
        chunk = yield from collect(_read_ahead(examples))
        if not chunk:
            return written
        found = yield from _decode(preprocessor, chunk)
        # One list for each example, so that there are pauses inside a long record too.
        completed = map(assembler.records, chunk, found)
        parts = yield from collect([write(record) for record in group] for group in completed)
        written += chain.from_iterable(parts)


def _read_ahead(examples: Iterator[Example]) -> Iterator[Example]:
    tokens = 0
    for example in examples:
        yield example
        tokens += len(example.words) + 1
        if tokens >= _TOKENS_READ_AHEAD:
            return


def _decode(preprocessor: Reader, examples: list[Example]) -> Steps[Found]:
    batches = plan_batches(preprocessor.sizes(examples), BATCH_TOKENS)
    at_once = min(usable_cores(), _MOST_BATCHES)
    found: list[Mapping[Mention, float] | None] = [{} for _ in examples]
    for first in range(0, len(batches), at_once):
        indices = list(chain.from_iterable(batches[first : first + at_once]))
        decoded = yield [examples[index] for index in indices]
        for index, mentions in zip(indices, decoded, strict=True):
            found[index] = mentions
    return found
