"""How unsure a model is of a text, in nats."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from math import log
from typing import TYPE_CHECKING, cast

from nnertk.data import Record
from nnertk.inference.predictor import Predictor, chunks
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.windows import Window, windows
from nnertk.inputs.batches import plan_batches
from nnertk.taggers.model import ModelTagger

if TYPE_CHECKING:
    from nnertk.inference.torch_backend import TorchBackend


def entropies(
    recognizer: Recognizer, records: Iterable[Record], note: Callable[[str], None]
) -> Iterator[tuple[Record, float]]:
    """Each record as it was, and its entropy. Streams."""
    originals, inputs = tee(records)
    predictor = recognizer.predictor
    backend = cast("TorchBackend", predictor.backend)
    if not recognizer.is_exported and backend.model.has_exact_entropy:
        return zip(originals, _exact_entropies(predictor, backend, inputs), strict=True)
    note("Only a segmental model in torch has an exact entropy. This one's is the sum of its mentions' own.")
    return zip(originals, _summed_entropies(predictor, inputs), strict=True)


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


def _summed_entropies(predictor: Predictor, records: Iterable[Record]) -> Iterator[float]:
    for record in ModelTagger.of(predictor).predictor.predict(records):
        yield sum(_binary_entropy(entity.score or 0) for entity in record.entities or ())


def _binary_entropy(probability: float) -> float:
    return -sum(share * log(share) for share in (probability, 1 - probability) if share > 0)
