"""A model with all that it needs to tag records. `Recognizer` is its public face."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import torch
from msgspec.structs import replace
from torch import Tensor

from nnertk.data.examples import Example, to_examples
from nnertk.data.passages import by_sentence, is_in_one_sentence, to_passages
from nnertk.data.records import Entity, Mention, Record
from nnertk.errors import InputError
from nnertk.features.pos import PosTagger, PosTaggerData
from nnertk.inference.windows import Window, windows
from nnertk.inputs.batches import plan_batches
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models.base import Model
from nnertk.nn.devices import autocast, choose_dtype, explain_out_of_memory, map_batches, to_device

_BATCH_TOKENS = {"cpu": 2_000, "cuda": 32_000}
_BATCHES_READ_AHEAD = 40


@dataclass
class Predictor:
    model: Model
    inputs: Preprocessor
    types: list[str]
    tagger_data: PosTaggerData | None = None

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    @cached_property
    def _tagger(self) -> PosTagger:
        assert self.tagger_data is not None
        return PosTagger(self.tagger_data)

    @property
    def read_ahead(self) -> int:
        """How many tokens `predict` reads, and sorts by length, before it decodes."""
        return _BATCHES_READ_AHEAD * _BATCH_TOKENS[self.device.type]

    def predict(self, records: Iterable[Record], batch_size: int | None = None) -> Iterator[Record]:
        """Each sentence or raw text with its entities replaced, in order. Streams."""
        cap = self.model.settings.max_length
        waiting: deque[Window] = deque()

        def sentences() -> Iterator[Record]:
            for record in records:
                for window in windows(record, cap if isinstance(cap, int) else 0):
                    waiting.append(window)
                    yield window.sentence

        entities: list[Entity] = []
        for chunk in _chunks(self.examples(sentences()), self.read_ahead):
            for found in chain.from_iterable(map(by_sentence, chunk, self.decode(chunk, batch_size))):
                entities += (window := waiting.popleft()).entities(found)
                if window.last:
                    yield replace(window.source, entities=entities)
                    entities = []

    def check(self, record: Record) -> None:
        if (limit := self.model.longest_sentence) and len(record.tokens or ()) > limit:
            cause = f"the sentence has {len(record.words):,} tokens, past this model's limit of {limit:,}"
            raise InputError(record.place, cause, "Split it, or train with a number as max_length.")

    def examples(self, sentences: Iterable[Record]) -> Iterator[Example]:
        """With their context and POS tags, and joined into passages, as far as the model reads those."""
        settings = self.model.settings
        examples = map(self._readied, to_examples(sentences, settings.context))
        return to_passages(examples, settings.passage) if settings.passage else examples

    def _readied(self, example: Example) -> Example:
        self.check(example.record)
        if self.tagger_data and example.pos is None:
            example.pos = self._tagger(example.words)
        return example

    def decode(self, examples: Sequence[Example], batch_size: int | None = None) -> list[dict[Mention, float]]:
        """Each example's mentions, with their probabilities."""
        device = self.device
        dtype = choose_dtype(self.model.settings.precision, device)

        def run(inputs: dict[str, Tensor]) -> list[list[float]]:
            with torch.inference_mode(), autocast(dtype, device):
                found = self.model.decode(to_device(inputs, device))
                # One copy to the host a batch. A float64 holds the indices exactly.
                return torch.cat([found.spans.double(), found.scores.double().unsqueeze(1)], 1).tolist()

        self.model.eval()
        batches = plan_batches([*map(self.inputs.size, examples)], _BATCH_TOKENS[device.type], batch_size)
        with explain_out_of_memory(device, "Lower --batch-size."):
            decoded = map_batches(run, (self.inputs([examples[i] for i in batch]) for batch in batches), device)
        results: list[dict[Mention, float]] = [{} for _ in examples]
        for batch, rows in zip(batches, decoded, strict=True):
            for row, start, end, type_, score in rows:
                index, mention = batch[int(row)], Mention(int(start), int(end), self.types[int(type_)])
                if is_in_one_sentence(examples[index], mention.start, mention.end):
                    results[index][mention] = score
        return results


def _chunks(examples: Iterable[Example], tokens: int) -> Iterator[list[Example]]:
    chunk, size = [], 0
    for example in examples:
        chunk.append(example)
        size += len(example.words) + 1
        if size >= tokens:
            yield chunk
            chunk, size = [], 0
    yield chunk
