"""How unsure a model is of a text, in nats."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import tee
from math import log
from typing import TYPE_CHECKING, cast

from nnertk.data import Record
from nnertk.inference.model_tagger import ModelTagger
from nnertk.inference.predictor import Predictor, chunks
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.tagger_predictor import TaggerPredictor
from nnertk.inference.windows import Window, windows
from nnertk.inputs.batches import plan_batches
from nnertk.taggers.base import LEAST_PROBABILITY

if TYPE_CHECKING:
    from nnertk.inference.torch_backend import TorchBackend


def entropies(
    recognizer: Recognizer, records: Iterable[Record], note: Callable[[str], None]
) -> Iterator[tuple[Record, float]]:
    """Each record as it was, and its entropy. Streams."""
    if recognizer.profile and not recognizer.profile.has_scores:
        note(f"{recognizer.profile.name} gives no probabilities, so the first texts that differ are chosen.")
        return ((record, 0.0) for record in records)
    originals, inputs = tee(records)
    predictor = recognizer.engine
    if isinstance(predictor, TaggerPredictor):
        with_unlikely = replace(predictor, least_score=LEAST_PROBABILITY)
        return zip(originals, _summed_entropies(with_unlikely.predict(inputs)), strict=True)
    backend = cast("TorchBackend", predictor.backend)
    if not recognizer.is_exported and backend.model.has_exact_entropy:
        return zip(originals, _exact_entropies(predictor, backend, inputs), strict=True)
    note("Only a segmental model in torch has an exact entropy. This one's is the sum of its mentions' own.")
    return zip(originals, _summed_entropies(ModelTagger.of(predictor).predictor.predict(inputs)), strict=True)


def _exact_entropies(predictor: Predictor, backend: "TorchBackend", records: Iterable[Record]) -> Iterator[float]:
    """A record's is the sum over its words, each counted in the window that answers for it."""
    preprocessor = predictor.preprocessor
    waiting: deque[Window] = deque()

    def sentences() -> Iterator[Record]:
        for record in records:
            for window in windows(record, preprocessor.settings.spans.cap or 0, preprocessor.tokenizer):
                waiting.append(window)
                yield window.sentence

    total = 0.0
    for examples in chunks(preprocessor.examples(sentences()), predictor.read_ahead):
        batches = plan_batches(preprocessor.sizes(examples), backend.batch_tokens)
        arrays = (preprocessor([examples[index] for index in batch]) for batch in batches)
        by_example: dict[int, list[float]] = {}
        for batch, by_word in zip(batches, backend.entropies(arrays, predictor.decoding), strict=True):
            by_example.update(zip(batch, by_word.tolist(), strict=True))
        for index, example in enumerate(examples):
            for first in example.starts:
                window = waiting.popleft()
                total += sum(by_example.get(index, [])[first + window.starts.start : first + window.starts.stop])
                if window.is_last:
                    yield total
                    total = 0.0


def _summed_entropies(tagged: Iterable[Record]) -> Iterator[float]:
    for record in tagged:
        yield sum(_binary_entropy(entity.score or 0) for entity in record.entities or ())


def _binary_entropy(probability: float) -> float:
    return -sum(share * log(share) for share in (probability, 1 - probability) if share > 0)
