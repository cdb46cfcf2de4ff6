"""The public face of a trained model."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from nnertk import __version__
from nnertk.config.configure import for_decoding, from_mapping
from nnertk.data import Entity, Record
from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError
from nnertk.inference.onnx_backend import FIXED_BY_EXPORT, OnnxBackend
from nnertk.inference.predictor import Backend, Predictor
from nnertk.inference.selection import Selection
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.io.datasets import RecordLike, StrPath, to_records
from nnertk.io.extras import require_torch
from nnertk.io.reading import checksum
from nnertk.storage.description import DESCRIPTION_FILE, GRAPH_FILE, Description, read_description, reading_part
from nnertk.storage.folder import load_preprocessor
from nnertk.storage.hub import model_folder


class Recognizer:
    """Finds nested mentions in text. Make one with `Recognizer.load`.

    It pickles as its folder and options, so a worker process loads a copy of its own. Threads may share one.
    """

    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        self._folder, self._options = folder.absolute(), options
        description = read_description(folder)
        min_score = options["min_score"]
        self._selection = Selection.checked(min_score, options["types"], options["keep"], description.marked_types)
        self.is_exported = bool(description.export)
        if not self.is_exported:
            require_torch(folder)
        self.settings = for_decoding(description.settings, from_mapping(options["settings"]))
        preprocessor = load_preprocessor(folder, self.settings, description)
        load = _onnx_backend if description.export else _torch_backend
        backend = load(folder, description, preprocessor, options["device"])
        decoding = Decoding.of(self.settings, description.calibration, description.left_out)
        if min_score and "threshold" not in options["settings"] and "merge_threshold" not in options["settings"]:
            decoding = decoding.with_min_score(min_score)
        self.predictor = Predictor(preprocessor, backend, decoding, options["batch_size"])
        self._warn_of_tokens = not description.own_tokens
        self._warn_of_documents = bool(self.settings.lstm.passage)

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
        """Load a model folder, or `hf://owner/name`. No code from it is run, and nothing else is downloaded.

        `min_score`, `types` and `keep` choose among the mentions, in that order. `min_score` takes the place of the
        model's thresholds, so a low one finds more. `keep` is "all", "outermost", "innermost" or "non-overlapping".
        `settings` changes decoding settings, as in `{"prune_margin": "none"}`.
        """
        if batch_size is not None and batch_size < 1:
            raise InputError(f"batch_size={batch_size}", "a batch holds at least one sentence", "Raise it.")
        wanted = None if types is None else (types,) if isinstance(types, str) else tuple(types)
        options = {"device": device, "settings": {**(settings or {})}, "batch_size": batch_size}
        return cls(model_folder(folder), options | {"min_score": min_score, "types": wanted, "keep": keep})

    @property
    def types(self) -> tuple[str, ...]:
        """The types that the model marks."""
        return tuple(self.predictor.types)

    def __call__(self, text: RecordLike) -> list[Entity]:
        """The mentions of one text or record, by start, end and type. For many, `stream` is much faster."""
        (record,) = self.predict(to_records([text], "text"))
        return record.entities or []

    def stream(self, texts: Iterable[RecordLike]) -> Iterator[Record]:
        """One record for each text or record, in order, with its entities replaced. Lazy."""
        return self.predict(to_records(texts, "texts"))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self).load, self._folder, **self._options), ()

    def __repr__(self) -> str:
        return f"<Recognizer {self._folder.name}: {self.settings.model}, {', '.join(self.types)}>"

    def predict(self, records: Iterable[Record]) -> Iterator[Record]:
        """As `stream`, for records that have been validated."""
        yield from map(self.finish, self.predictor.predict(records))

    def finish(self, record: Record) -> Record:
        """A record from the predictor, with only the chosen mentions. Warns once of input unlike the model's data."""
        if self._warn_of_tokens and record.tokens is None:
            self._warn_of_tokens = False
            cause = "This model was trained on tokens unlike nnertk's, so it may miss mentions in raw text."
            warnings.warn(f"{cause} Train on the output of `nnertk convert --retokenize`.", stacklevel=3)
        if self._warn_of_documents and record.tokens is not None and record.doc_id is None:
            self._warn_of_documents = False
            cause = "This model reads a document's sentences together, and may do worse on one that stands alone."
            warnings.warn(f'{cause} Give them their "doc_id".', stacklevel=3)
        record.entities = self._selection(record.entities or [])
        return record

    def fingerprint(self) -> dict[str, Any]:
        """All that its output depends on, by the names that a message would use."""
        selection = dict(zip(("--min-score", "--type", "--keep"), self._selection, strict=True))
        model = checksum(self._folder / DESCRIPTION_FILE)  # It holds the weights' checksum.
        return {"the model": model, "the version of nnertk": __version__} | selection | self.settings.as_dict()


def _torch_backend(folder: Path, _: Description, preprocessor: Preprocessor, device: str) -> Backend:
    from nnertk.inference.torch_backend import TorchBackend
    from nnertk.nn.devices import choose_device
    from nnertk.storage.weights import load_model

    return TorchBackend(load_model(folder, preprocessor, choose_device(device)))


def _onnx_backend(folder: Path, description: Description, preprocessor: Preprocessor, device: str) -> Backend:
    if device.strip().lower() not in ("auto", "cpu"):
        remedy = "Leave it out, or give the model that this one was exported from."
        raise InputError(f"--device {device}", "an exported model runs on the CPU", remedy)
    wanted, own = preprocessor.settings.as_dict(), description.settings.as_dict()
    if changed := [key for key in FIXED_BY_EXPORT if wanted[key] != own[key]]:
        raise InputError(changed[0], "the export has fixed this setting", "Give it to `nnertk export --set`.")
    with reading_part(folder / GRAPH_FILE) as path:
        return OnnxBackend(str(path), preprocessor.settings)
