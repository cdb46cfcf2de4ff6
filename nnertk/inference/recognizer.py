"""The public face of a trained model."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nnertk import __version__
from nnertk.config.configure import for_decoding, from_mapping
from nnertk.config.settings import Settings
from nnertk.data import Entity, Record
from nnertk.data.renaming import Renames, Renaming
from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError
from nnertk.inference.assembly import missing_answer
from nnertk.inference.onnx_backend import FIXED_BY_EXPORT, Graph, OnnxBackend
from nnertk.inference.patterns import DEFAULT_TIMEOUT
from nnertk.inference.predictor import Backend, Predictor
from nnertk.inference.rules import NO_RULES, RuleFiles, Rules
from nnertk.inference.selection import Selection
from nnertk.inference.tagger_predictor import TaggerPredictor
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.io.datasets import RecordLike, StrPath, to_records
from nnertk.io.extras import require_torch
from nnertk.io.reading import checksum
from nnertk.storage.description import (
    DESCRIPTION_FILE,
    FORMS_FILE,
    GRAPH_FILE,
    Description,
    read_description,
    reading_part,
)
from nnertk.storage.folder import load_preprocessor
from nnertk.storage.hub import tagger_path
from nnertk.taggers.base import MARKED, Profile
from nnertk.taggers.loading import is_outside_tagger, load_outside_tagger, outside_profile


class LoadOptions(NamedTuple):
    """The keyword arguments of `Recognizer.load`."""

    device: str
    min_score: float
    types: tuple[str, ...] | None
    keep: str
    settings: dict[str, Any]
    batch_size: int | None
    rename: dict[str, str]
    rules: Rules = NO_RULES


class Recognizer:
    """A trained model, which finds nested entities in text. Make one with `Recognizer.load` or `nnertk.train`.

    It pickles as its folder and options, so a worker process loads a copy of its own. Threads may share one.

    Attributes:
        types: The entity types that the model marks.

    Example:
        >>> recognizer = Recognizer.load("model")
        >>> [(entity.text, entity.type) for entity in recognizer("The mayor of Velmora spoke.")]
        [('The mayor of Velmora', 'PER'), ('Velmora', 'GPE')]
    """

    def __init__(self, folder: Path, options: LoadOptions) -> None:
        self._folder = folder.absolute()
        self._options = options
        self._renaming = Renaming.parse(options.rename)
        self._warn_of_tokens = False
        self._warn_of_documents = False
        self.is_exported = False
        self.profile = outside_profile(folder) if is_outside_tagger(folder) else None
        self.engine: Predictor | TaggerPredictor
        if self.profile:
            self.engine = self._load_tagger(folder, self.profile)
        else:
            self.engine = self._load_model(folder)

    def _checked_selection(self, types: Sequence[str]) -> Selection:
        options = self._options
        self._renaming.check(types)
        self._rules = options.rules.beside(self._renaming.types(types))
        return Selection.checked(options.min_score, options.types, options.keep, self._rules.types)

    def _load_tagger(self, path: Path, profile: Profile) -> TaggerPredictor:
        options = self._options
        self._selection = self._checked_selection(profile.types)
        if options.settings or options.batch_size:
            name = next(iter(options.settings), "batch_size")
            raise InputError(
                name, f"this is for an nnertk model, and {profile.name} is {profile.kind}", "Leave it out."
            )
        self.settings = Settings.from_dict({})
        tagger = load_outside_tagger(path, options.device)
        return TaggerPredictor(tagger, options.min_score or MARKED, may_cut_tokens=True)

    def _load_model(self, folder: Path) -> Predictor:
        options = self._options
        description = read_description(folder)
        self._selection = self._checked_selection(description.marked_types)
        self.is_exported = bool(description.export)
        if not self.is_exported:
            require_torch(folder)
        self.settings = for_decoding(description.settings, from_mapping(options.settings))
        preprocessor = load_preprocessor(folder, self.settings, description)
        if self.is_exported:
            backend = _onnx_backend(folder, description, preprocessor, options.device)
        else:
            backend = _torch_backend(folder, preprocessor, options.device)
        if FORMS_FILE in description.checksums:
            with reading_part(folder / FORMS_FILE) as path:
                preprocessor = preprocessor.with_form_vectors(Graph(path).only_output)
        decoding = Decoding.of(self.settings, description.calibration, description.left_out)
        sets_threshold = "threshold" in options.settings or "merge_threshold" in options.settings
        if options.min_score and not sets_threshold:
            decoding = decoding.with_min_score(options.min_score)
        self._warn_of_tokens = not description.own_tokens
        self._warn_of_documents = bool(self.settings.lstm.passage)
        return Predictor(preprocessor, backend, decoding, options.batch_size, may_cut_tokens=True)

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
        rules: RuleFiles | Rules = None,
        ignore_case: bool = False,
        regex_timeout: float = DEFAULT_TIMEOUT,
        rename: Renames | None = None,
    ) -> "Recognizer":
        """Load a model, or another tagger. No code from its folder is run, and nothing else is downloaded.

        After `rename`, `min_score`, `types` and `keep` choose among the entities, in that order.

        Args:
            folder: A model folder, exported or not, or `hf://owner/name` for one on the Hugging Face Hub. It
                may also be a Hugging Face token classifier, or the TOML file of an LLM, to which texts are then sent.
            device: "auto", "cpu", "cuda", "cuda:N" or "mps". An exported model runs on the CPU.
            min_score: The lowest probability to keep. It replaces the model's thresholds, so a low one finds more.
                0 leaves them as they are.
            types: The entity types to keep. None keeps all.
            keep: "all", "outermost", "innermost" or "non-overlapping".
            settings: Decoding settings to change, as in `{"prune_margin": "none"}`.
            batch_size: The most sentences or passages in a batch. None limits a batch only by its tokens.
            rules: A term list, or several, whose matches are added with a score of 1.
            ignore_case: Whether the rules match in any letter case.
            regex_timeout: The seconds that one of their regular expressions may take on one text.
            rename: New names for types, as in `{"LOC": "GPE"}`. An empty one leaves the type out.

        Returns:
            A `Recognizer`.

        Raises:
            InputError: If the folder is missing or damaged, or an option does not fit the model.

        Example:
            >>> recognizer = nnertk.Recognizer.load("model", min_score=0.7, types=["PER"], keep="outermost")
        """
        if batch_size is not None and batch_size < 1:
            raise InputError(f"batch_size={batch_size}", "a batch holds at least one sentence", "Raise it.")
        if isinstance(types, str):
            types = [types]
        wanted_types = None if types is None else tuple(types)
        added = Rules.read(rules, ignore_case, regex_timeout)
        new_names = dict(Renaming.parse(rename).pairs)
        options = LoadOptions(device, min_score, wanted_types, keep, dict(settings or {}), batch_size, new_names, added)
        return cls(tagger_path(folder), options)

    @property
    def types(self) -> tuple[str, ...]:
        """The types that the model marks, and then those that only the rules do."""
        return tuple(dict.fromkeys([*self._renaming.types(self.engine.types), *self._rules.listed_types]))

    @property
    def predictor(self) -> Predictor:
        """The engine of an nnertk model, for work that needs its network or its decision rule."""
        if not isinstance(self.engine, Predictor):
            raise InputError(self._folder, "this is not an nnertk model", "Have it teach one: train --teacher.")
        return self.engine

    def __call__(self, text: RecordLike) -> list[Entity]:
        """Find the entities of one text. For many texts, `stream` is much faster.

        Args:
            text: A string, a `Record`, or a dictionary in the form of a line of JSONL.

        Returns:
            Its entities, each with a `score`, in order of start, end and type.

        Raises:
            InputError: If an LLM gives no usable answer. `stream` marks such a record as not complete instead.

        Example:
            >>> [(entity.start, entity.end, entity.type) for entity in recognizer({"tokens": ["Velmora", "fell"]})]
            [(0, 1, 'GPE')]
        """
        # The caller does not get the record back, so the entities must count the tokens that it gave.
        (record,) = replace(self.engine, may_cut_tokens=False).predict(to_records([text], "text"))
        if fault := missing_answer(record):
            raise fault
        return self.finish(record).entities or []

    def stream(self, texts: Iterable[RecordLike]) -> Iterator[Record]:
        """Tag many texts lazily. It reads ahead to fill its batches, so the input may be of any length.

        Args:
            texts: Strings, `Record`s or dictionaries, in any iterable, such as a pandas Series or an Arrow column.

        Returns:
            An iterator with one `Record` for each, in order, whose `entities` are the model's.

        Example:
            >>> [len(record.entities) for record in recognizer.stream(["Velmora fell.", "It rained."])]
            [1, 0]
        """
        return self.predict(to_records(texts, "texts"))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self).load, self._folder, **self._options._asdict()), ()

    def __repr__(self) -> str:
        kind = self.profile.kind if self.profile else self.settings.model
        return f"<Recognizer {self._folder.name}: {kind}, {', '.join(self.types)}>"

    def predict(self, records: Iterable[Record]) -> Iterator[Record]:
        """As `stream`, for records that have been validated."""
        yield from map(self.finish, self.engine.predict(records))

    def finish(self, record: Record) -> Record:
        """A record from the predictor, with only the chosen mentions. Warns once of input unlike the model's data."""
        if self._warn_of_tokens and record.tokens is None:
            self._warn_of_tokens = False
            cause = "This model was trained on tokens unlike nnertk's, so it may miss mentions in raw text."
            warnings.warn(f"{cause} Train it again, with retokenize=true, which is the default.", stacklevel=3)
        if self._warn_of_documents and record.tokens is not None and record.doc_id is None:
            self._warn_of_documents = False
            cause = "This model reads a document's sentences together, and may do worse on one that stands alone."
            warnings.warn(f'{cause} Give them their "doc_id".', stacklevel=3)
        record.entities = self._rules.choose(self.renamed(record), self._selection)
        return record

    def renamed(self, record: Record) -> Record:
        """A record from the predictor, with the new names of its types."""
        if self._renaming:
            record.entities = self._renaming.guesses(record.entities or ())
        return record

    def fingerprint(self) -> dict[str, Any]:
        """All that its output depends on, by the names that a message would use."""
        # A model's description holds the weights' checksum.
        model = self.profile.fingerprint if self.profile else checksum(self._folder / DESCRIPTION_FILE)
        return {
            "the model": model,
            "the version of nnertk": __version__,
            "--min-score": self._selection.min_score,
            "--type": self._selection.types,
            "--keep": self._selection.keep,
            **self._options.rules.fingerprint(),
            "--rename": self._renaming.pairs or None,
            **self.settings.as_dict(),
        }


def _torch_backend(folder: Path, preprocessor: Preprocessor, device: str) -> Backend:
    from nnertk.inference.torch_backend import TorchBackend
    from nnertk.nn.devices import choose_device
    from nnertk.storage.weights import load_model

    return TorchBackend(load_model(folder, preprocessor, choose_device(device)))


def _onnx_backend(folder: Path, description: Description, preprocessor: Preprocessor, device: str) -> Backend:
    if device.strip().lower() not in ("auto", "cpu"):
        remedy = "Leave it out, or give the model that this one was exported from."
        raise InputError(f"--device {device}", "an exported model runs on the CPU", remedy)
    wanted = preprocessor.settings.as_dict()
    exported = description.settings.as_dict()
    for key in FIXED_BY_EXPORT:
        if wanted[key] != exported[key]:
            raise InputError(key, "the export has fixed this setting", "Give it to `nnertk export --set`.")
    with reading_part(folder / GRAPH_FILE) as path:
        return OnnxBackend(path, preprocessor.settings)
