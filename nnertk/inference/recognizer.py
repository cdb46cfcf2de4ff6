"""The public face of a trained model."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from nnertk import __version__
from nnertk.config.configure import from_mapping
from nnertk.data.records import Entity, Record
from nnertk.errors import InputError, suggest
from nnertk.inference.selection import Keep, Selection
from nnertk.io.datasets import RecordLike, StrPath, to_records
from nnertk.nn.devices import choose_device
from nnertk.storage import folder as model_folder


class Recognizer:
    """Finds nested mentions in text. Make one with `Recognizer.load`.

    It pickles as its folder and options, so a worker process loads a copy of its own.
    """

    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        self._folder, self._options = folder.absolute(), options
        self._description = model_folder.describe(folder)
        self._selection = _selection(options["min_score"], options["types"], options["keep"], self._description.types)
        self._predictor = model_folder.load(folder, choose_device(options["device"]), from_mapping(options["settings"]))
        self._warn_of_tokens = not self._description.own_tokens
        self._warn_of_documents = bool(self._description.settings.passage)
        floor = self._predictor.model.floor
        if floor and 0 < self._selection.min_score < floor[1]:
            cause = f"Decoding gives no mention under {floor[1]}, so a lower minimum score adds none."
            warnings.warn(f"{cause} For more, lower the setting {floor[0]}.", stacklevel=3)

    @classmethod
    def load(
        cls,
        folder: StrPath,
        *,
        device: str = "auto",
        min_score: float = 0.0,
        types: Iterable[str] | None = None,
        keep: str = "all",
        settings: Mapping[str, Any] | None = None,
        batch_size: int | None = None,
    ) -> "Recognizer":
        """Load a model folder. No code from it is run, and nothing is downloaded.

        `min_score`, `types` and `keep` choose among the mentions, in that order. `keep` is "all", "outermost",
        "innermost" or "non-overlapping". `settings` changes decoding settings, as in `{"threshold": 0.3}`.
        """
        if batch_size is not None and batch_size < 1:
            raise InputError(f"batch_size={batch_size}", "a batch holds at least one sentence", "Raise it.")
        wanted = None if types is None else (types,) if isinstance(types, str) else tuple(types)
        choosing = {"min_score": min_score, "types": wanted, "keep": keep}
        return cls(
            Path(folder), {"device": device, "settings": {**(settings or {})}, "batch_size": batch_size} | choosing
        )

    @property
    def types(self) -> tuple[str, ...]:
        """All that the model knows."""
        return tuple(self._description.types)

    def __call__(self, text: RecordLike) -> list[Entity]:
        """The mentions of one text or record, by start, end and type. For many, `stream` is much faster."""
        (record,) = self._tag(to_records([text], "text"))
        return record.entities or []

    def stream(self, texts: Iterable[RecordLike]) -> Iterator[Record]:
        """One record for each text or record, in order, with its entities replaced. Lazy."""
        return self._tag(to_records(texts, "texts"))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self).load, self._folder, **self._options), ()

    def __repr__(self) -> str:
        return f"<Recognizer {self._folder.name}: {self._description.settings.model}, {', '.join(self.types)}>"

    def _tag(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in self._predictor.predict(records, self._options["batch_size"]):
            if self._warn_of_tokens and record.tokens is None:
                self._warn_of_tokens = False
                cause = "This model was trained on tokens unlike nnertk's, so it may miss mentions in raw text."
                warnings.warn(f"{cause} Train on the output of `nnertk convert --retokenize`.", stacklevel=2)
            if self._warn_of_documents and record.tokens is not None and record.doc_id is None:
                self._warn_of_documents = False
                cause = "This model reads a document's sentences together, and may do worse on one that stands alone."
                warnings.warn(f'{cause} Give them their "doc_id".', stacklevel=2)
            record.entities = self._selection(record.entities or [])
            yield record

    def _depends_on(self) -> dict[str, Any]:
        choosing = dict(zip(("--min-score", "--type", "--keep"), self._selection, strict=True))
        settings = msgspec.structs.asdict(self._predictor.model.settings)
        return (
            {"the model": model_folder.identity(self._folder), "the version of nnertk": __version__}
            | choosing
            | settings
        )


def _selection(min_score: float, types: tuple[str, ...] | None, keep: str, known: list[str]) -> Selection:
    if not 0 <= min_score <= 1:
        raise InputError(f"minimum score {min_score}", "a score is a probability", "Give a number from 0 to 1.")
    if keep not in [*Keep]:
        raise InputError(f"keep={keep}", "there is no such choice", suggest(keep, Keep))
    for name in (name for name in types or () if name not in known):
        raise InputError(f"type {name}", "the model has no such type", f"Choose from: {', '.join(known)}.")
    return Selection(min_score, types, Keep(keep))
