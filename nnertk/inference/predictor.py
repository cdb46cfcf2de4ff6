"""From records to their entities: windows, examples, batches, a backend, and back."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nnertk.data import Example, Mention, Record, Span
from nnertk.data.passages import is_in_one_sentence
from nnertk.decoding.calibration import Floats, logit
from nnertk.decoding.rule import Decoding
from nnertk.inference.assembly import Assembler
from nnertk.inputs.batches import Arrays, plan_batches
from nnertk.inputs.preprocessor import Preprocessor

_BATCHES_READ_AHEAD, _MOST_TOKENS_READ_AHEAD = 25, 400_000
_MOST_CANDIDATES_A_TOKEN = 4


class Backend(Protocol):
    """What runs a model's network and structure."""

    @property
    def batch_tokens(self) -> int:
        """The most tokens that it wants in a padded batch."""

    @property
    def can_nest(self) -> bool:
        """Whether its model can find two mentions that overlap."""

    @property
    def survives_fork(self) -> bool:
        """Whether a forked process can use it. One with a transformer or a GPU has threads that the child lacks."""

    def decode(self, batches: Iterable[Arrays], decoding: Decoding) -> list[Floats]:
        """For each batch, a row for each mention: sentence, start, exclusive end, type's number, p and 1 - p.

        If the model finds gaps, the start and end of each follow. An empty one is no gap.
        """


@dataclass
class Predictor:
    preprocessor: Preprocessor
    backend: Backend
    decoding: Decoding
    batch_size: int | None = None
    may_cut_tokens: bool = False
    """Whether a converted sentence may come back with a word cut at the edge of a mention."""

    @property
    def types(self) -> list[str]:
        """Those that it marks."""
        return [type_ for type_ in self.preprocessor.types if type_ not in self.decoding.left_out]

    @property
    def read_ahead(self) -> int:
        """How many tokens `predict` reads, and sorts by length, before it decodes."""
        return min(_BATCHES_READ_AHEAD * self.backend.batch_tokens, _MOST_TOKENS_READ_AHEAD)

    def predict(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each sentence or raw text with its entities replaced, in order. Streams."""
        assembler = Assembler(self.preprocessor, self.may_cut_tokens)
        for chunk in chunks(assembler.examples(records), self.read_ahead):
            for example, found in zip(chunk, self.decode(chunk), strict=True):
                yield from assembler.records(example, found)

    def announce(self, records: Iterable[Record]) -> None:
        """Hear of all that a job will ask. A model has no cost to tell of, and reads none of it."""

    def warm_up(self) -> None:
        """Do now whatever the first text would wait for."""
        deque(self.predict([Record(text="One. Two.")]))

    def decode(self, examples: Sequence[Example]) -> list[dict[Mention, float]]:
        """Each example's mentions, with their scores."""
        return self._decode(examples, self.decoding.choose)

    def log_odds(self, examples: Sequence[Example]) -> list[dict[Mention, float]]:
        """What the network finds in each example, before the rule chooses, with the network's own log odds."""

        def likeliest(rows: Floats, _: Sequence[str]) -> Floats:
            """A barely trained network finds every span, so each batch has a limit."""
            log_odds = logit(rows[:, 4], rows[:, 5])
            order = np.argsort(-log_odds, kind="stable")[: _MOST_CANDIDATES_A_TOKEN * self.backend.batch_tokens]
            return np.column_stack([rows[:, :4], log_odds, rows[:, 6:]])[order]

        return self._decode(examples, likeliest)

    def _decode(
        self, examples: Sequence[Example], choose: Callable[[Floats, Sequence[str]], Floats]
    ) -> list[dict[Mention, float]]:
        preprocessor = self.preprocessor
        types = preprocessor.types
        batches = plan_batches(preprocessor.sizes(examples), self.backend.batch_tokens, self.batch_size)
        arrays = (preprocessor([examples[index] for index in batch]) for batch in batches)
        results: list[dict[Mention, float]] = [{} for _ in examples]
        for batch, found in zip(batches, self.backend.decode(arrays, self.decoding), strict=True):
            rows = choose(found, types)
            spans = rows[:, :4].astype(int).tolist()
            for (row, start, end, type_), score, gaps in zip(
                spans, rows[:, 4].tolist(), _gaps(rows[:, 5:]), strict=True
            ):
                index = batch[row]
                example = examples[index]
                if not example.parts or is_in_one_sentence(example, start, end):
                    results[index][Mention(start, end, types[type_], gaps)] = score
        return results


def _gaps(edges: Floats) -> list[tuple[Span, ...]]:
    """From the start and end of each gap of each mention."""
    gaps: list[tuple[Span, ...]] = [()] * len(edges)
    for row in np.flatnonzero(edges.any(1)):
        gaps[row] = tuple((start, end) for start, end in edges[row].astype(int).reshape(-1, 2).tolist() if start < end)
    return gaps


def chunks(examples: Iterable[Example], tokens: int) -> Iterator[list[Example]]:
    """Runs of examples with about this many tokens."""
    chunk, size = [], 0
    for example in examples:
        chunk.append(example)
        size += len(example.words) + 1
        if size >= tokens:
            yield chunk
            chunk, size = [], 0
    yield chunk
