"""`model.json`: what a model is, in every format version, and the checksums of its other files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec

from nnertk import __version__
from nnertk.config.settings import Settings
from nnertk.data import Record
from nnertk.data.cuts import Cuts
from nnertk.data.tokenizer import Tokenizer
from nnertk.data.tokens import TOKENIZER_VERSION
from nnertk.decoding.calibration import Calibration
from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError, first_line, valid_utf8
from nnertk.evaluation.scores import Counts
from nnertk.io.json import indented_json, read_json
from nnertk.io.reading import checksum
from nnertk.io.work_folder import work_folder
from nnertk.storage.lineage import Ancestor, DataFile, is_mostly_in
from nnertk.storage.migrations import migrate

FORMAT_VERSION = 4
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
GRAPH_FILE = "model.onnx"
FORMS_FILE = "forms.onnx"
PIECES_FILE = "pieces.json"
EXPORTED_FILES = (GRAPH_FILE, FORMS_FILE, PIECES_FILE)
CHECKED_FILES = (WEIGHTS_FILE, "vectors.safetensors", "vocabulary.json", "tagger.json", *EXPORTED_FILES)


class DevScores(msgspec.Struct):
    """What `predict` and `evaluate` give on a file, under the model's present rule."""

    file: str
    total: Counts
    by_type: dict[str, Counts] = {}
    was_trained_on: bool = False

    def absent(self, types: Iterable[str]) -> list[str]:
        """Those of the types that the file has no mention of."""
        if not self.by_type:  # An older folder has only the total.
            return []
        return [type_ for type_ in types if not self.by_type.get(type_, Counts()).gold]

    @property
    def of_present_types(self) -> Counts:
        """The total over the types that the file has mentions of."""
        if not self.by_type:
            return self.total
        return sum((counts for counts in self.by_type.values() if counts.gold), Counts())


class Export(msgspec.Struct):
    precision: str
    source: str
    """The id of the model that was exported."""


class Description(msgspec.Struct):
    types: list[str]
    """Those that the network has outputs for, in their order."""
    tokenizer_version: Annotated[int, msgspec.Meta(ge=1)]
    """Of the rules by which the model cuts raw text into sentences and tokens."""
    own_tokens: bool
    """Whether the words that it was trained on are what that tokeniser makes."""
    data: dict[str, DataFile]
    settings: Settings
    run: str = ""
    """A digest of the data and the settings, by which `--resume` knows a finished run."""
    checksums: dict[str, str | None] = {}
    """Of the files in which damage might not show."""
    cuts: Cuts = Cuts()
    """Where its tokeniser cuts inside words."""
    calibration: Calibration | None = None
    left_out: list[str] = []
    """The types that the user chose not to mark."""
    dev: DevScores | None = None
    export: Export | None = None
    ancestors: list[Ancestor] = []
    sketch: bytes = b""
    """Of the training sentences."""
    format_version: int = FORMAT_VERSION
    nnertk_version: str = __version__
    """This and the format's are those of the folder that was read. Writing puts today's."""

    @property
    def marked_types(self) -> list[str]:
        return [type_ for type_ in self.types if type_ not in self.left_out]

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenizer_version, self.cuts, self.settings.retokenize)

    @property
    def decoding(self) -> Decoding:
        return Decoding.of(self.settings, self.calibration, self.left_out)

    def was_trained_on(self, file: DataFile, sentences: Sequence[Record]) -> bool:
        """Whether this model or an ancestor was trained on the file, or on most of its sentences."""
        models: list[Description | Ancestor] = [self, *self.ancestors]
        for model in models:
            checksums = {data.sha256 for part, data in model.data.items() if part.startswith("train")}
            if file.sha256 in checksums - {None} or is_mostly_in(sentences, model.sketch):
                return True
        return False


def model_id(folder: Path) -> str:
    """The start of the SHA-256 of `model.json`, which has the checksums of the other files."""
    return (checksum(folder / DESCRIPTION_FILE) or "")[:12]


def ancestors_of(parents: Iterable[tuple[str, Path]]) -> list[Ancestor]:
    """The models in these folders, each with its role, and all that they descend from. None is listed twice."""
    ancestors: dict[str, Ancestor] = {}
    for role, folder in parents:
        parent = read_description(folder)
        settings = parent.settings
        pretrained = [settings.encoder] if settings.has_transformer else []
        pretrained += [path.name for path in settings.files.values()]
        for model in (Ancestor(role, model_id(folder), parent.data, pretrained, parent.sketch), *parent.ancestors):
            ancestors.setdefault(model.id, model)
    return list(ancestors.values())


def write_description(description: Description, folder: Path) -> None:
    """Write `model.json`, with the checksums of the folder's other files."""
    checksums = {name: checksum(folder / name) for name in CHECKED_FILES if (folder / name).exists()}
    versions = {"format_version": FORMAT_VERSION, "nnertk_version": __version__}
    changes = {"settings": _without_paths(description.settings).as_dict(), "checksums": checksums}
    values = versions | msgspec.structs.asdict(description) | changes | versions  # The versions stand first.
    (folder / DESCRIPTION_FILE).write_bytes(indented_json(values))


def _no_model_error(folder: Path) -> InputError:
    remedy = "Name a folder that `nnertk train -o` wrote."
    if folder.exists():
        return InputError(folder, f"this is not a model folder: it has no {DESCRIPTION_FILE}", remedy)
    if work_folder(folder).is_dir():
        remedy = "Its training has not ended. If it was stopped, repeat the whole command, with or without --finish."
    elif len(folder.parts) == 2 and not folder.parent.exists():
        remedy += f" For a model on the Hugging Face Hub, write hf://{folder.as_posix()}."
    return InputError(folder, "no such model", remedy)


def read_description(folder: Path) -> Description:
    """The description, migrated to today's format, once the folder's checksums are found right."""
    if not (folder / DESCRIPTION_FILE).is_file():
        raise _no_model_error(folder)
    with reading_part(folder / DESCRIPTION_FILE) as path:
        values = read_json(path, dict[str, Any])
        if (version := values["format_version"]) > FORMAT_VERSION:
            cause = f"the model has format version {version}, and this nnertk reads up to {FORMAT_VERSION}"
            raise InputError(path, cause, "Upgrade nnertk.")
        migrate(values, folder)
        description = msgspec.convert(values | {"settings": Settings.from_dict(values["settings"])}, Description)
        if (version := description.tokenizer_version) > TOKENIZER_VERSION:
            cause = f"the model has tokeniser version {version}, and this nnertk has up to {TOKENIZER_VERSION}"
            raise InputError(path, cause, "Upgrade nnertk.")
    for name in sorted(description.checksums.keys() & CHECKED_FILES):
        with reading_part(folder / name) as path:
            if checksum(path) != description.checksums[name]:
                raise ValueError(f"its checksum is not the one in {DESCRIPTION_FILE}")
    return description


@contextmanager
def reading_part(path: Path) -> Iterator[Path]:
    """Turn the faults of reading one of a model's files into messages."""
    remedy = "Copy the whole model folder again, or train it again."
    if not path.exists():
        raise InputError(path, "this part of the model is missing", remedy)
    try:
        yield path
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each of four libraries has its own way to fail on damaged bytes.
        raise InputError(path, f"this part of the model is damaged ({first_line(error)})", remedy) from None


def _without_paths(settings: Settings) -> Settings:
    """The settings with names in place of paths. The folder holds everything that was read from those."""
    values = settings.as_dict()
    encoder = settings.encoder
    frozen = settings.transformer.frozen
    if settings.has_transformer and Path(encoder).is_dir():
        encoder = f"folder {valid_utf8(Path(encoder).resolve().name)}"
    names = {key: re.split(r"[/\\]", valid_utf8(values[key]))[-1] for key in ("vectors", "clusters")}
    # The precision describes the machine that trained, not the model.
    return settings.changed(encoder=encoder, embeddings="", freeze=frozen, precision="auto", **names)
