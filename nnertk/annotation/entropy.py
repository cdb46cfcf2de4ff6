"""How unsure a model is of a text, in nats."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import tee
from math import log
from pathlib import Path
from typing import TYPE_CHECKING, cast

from nnertk.data import Record
from nnertk.decoding.rule import Decoding
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.uncertain import Uncertain

if TYPE_CHECKING:
    from nnertk.inference.torch_backend import TorchBackend


def entropies(
    recognizer: Recognizer, folder: Path, device: str, records: Iterable[Record], note: Callable[[str], None]
) -> Iterator[tuple[Record, float]]:
    """Each record as it was, and its entropy. Streams."""
    originals, inputs = tee(records)
    return zip(originals, _entropies(recognizer, folder, device, inputs, note), strict=True)


def _entropies(
    recognizer: Recognizer, folder: Path, device: str, records: Iterable[Record], note: Callable[[str], None]
) -> Iterator[float]:
    if recognizer.settings.model == "segmental" and not recognizer.is_exported:
        from nnertk.inference.torch_backend import EntropyBackend

        backend = EntropyBackend(cast("TorchBackend", recognizer.predictor.backend).model)
        plain = Decoding(mention_penalty=recognizer.predictor.decoding.mention_penalty)
        for record in replace(recognizer.predictor, backend=backend, decoding=plain).predict(records):
            yield sum(word.score or 0 for word in record.entities or ())
        return
    note("Only a segmental model in torch has an exact entropy. This one's is the sum of its mentions' own.")
    for record in Uncertain.load(folder, device).predictor.predict(records):
        yield sum(_binary_entropy(entity.score or 0) for entity in record.entities or ())


def _binary_entropy(probability: float) -> float:
    return -sum(share * log(share) for share in (probability, 1 - probability) if share > 0)
