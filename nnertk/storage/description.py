"""`model.json`: what a model is, in every format version, and the checksums of its other files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec

from nnertk import __version__
from nnertk.config.settings import Settings
from nnertk.data.tokens import TOKENIZER_VERSION
from nnertk.errors import InputError, first_line, valid_utf8
from nnertk.evaluation.calibration import Calibration
from nnertk.io.json import indented_json, read_json
from nnertk.io.reading import checksum

FORMAT_VERSION = 3
DESCRIPTION_FILE = "model.json"
_LATER_SETTINGS = {
    "prune_margin": "none",
    "passage": 0,
    "memory": False,
    "members": 1,
    "mixed_layers": 1,
    "standardize": False,
    "tuned_layers": "all",
    "biaffine_dim": 0,
    "calibrate": False,
    "language_model_dim": 0,
}
"""The settings that formats 2 and 3 added, with the values in effect for a model that does not name them."""
WEIGHTS_FILE, GRAPH_FILE, PIECES_FILE = "weights.safetensors", "model.onnx", "pieces.json"
CHECKED_FILES = (WEIGHTS_FILE, "vectors.safetensors", "vocabulary.json", "tagger.json", GRAPH_FILE, PIECES_FILE)


class DataFile(msgspec.Struct):
    """What a model was trained or chosen on."""

    name: str
    sha256: str | None
    """None unless it was a file."""
    sentences: int
    mentions: int


class Export(msgspec.Struct):
    precision: str
    source: str
    """The id of the model that was exported."""


class Description(msgspec.Struct):
    types: list[str]
    tokenizer_version: Annotated[int, msgspec.Meta(ge=1)]
    """Of the rules by which the model cuts raw text into sentences and tokens."""
    own_tokens: bool
    """Whether the training tokens are what that tokeniser makes."""
    data: dict[str, DataFile]
    settings: Settings
    run: str = ""
    """A digest of the data and the settings, by which `--resume` knows a finished run."""
    checksums: dict[str, str | None] = {}
    """Of the files in which damage might not show."""
    calibration: Calibration | None = None
    export: Export | None = None
    format_version: int = FORMAT_VERSION
    nnertk_version: str = __version__
    """This and the format's are those of the folder that was read. Writing puts today's."""

    @property
    def decoding_settings(self) -> Settings:
        """The settings, with a threshold that reaches down to the lowest of the types' own."""
        if (threshold := self.settings.score_threshold) and self.calibration and self.calibration.thresholds:
            lowest = min(1.0, *self.calibration.thresholds.values())
            return self.settings.changed(**{threshold[0]: max(0.0, lowest - 1e-6)})
        return self.settings


def write_description(description: Description, folder: Path) -> None:
    """Write `model.json`, with the checksums of the folder's other files."""
    checksums = {name: checksum(folder / name) for name in CHECKED_FILES if (folder / name).exists()}
    versions = {"format_version": FORMAT_VERSION, "nnertk_version": __version__}
    changes = {"settings": _without_paths(description.settings).as_dict(), "checksums": checksums}
    values = versions | msgspec.structs.asdict(description) | changes | versions  # The versions stand first.
    (folder / DESCRIPTION_FILE).write_bytes(indented_json(values))


def read_description(folder: Path) -> Description:
    """The description, migrated to today's format, once the folder's checksums are found right."""
    if not (folder / DESCRIPTION_FILE).is_file():
        cause = f"this is not a model folder: it has no {DESCRIPTION_FILE}" if folder.exists() else "no such model"
        raise InputError(folder, cause, "Name a folder that `nnertk train -o` wrote.")
    with reading_part(folder / DESCRIPTION_FILE) as path:
        values = read_json(path, dict[str, Any])
        if (version := values["format_version"]) > FORMAT_VERSION:
            cause = f"the model has format version {version}, and this nnertk reads up to {FORMAT_VERSION}"
            raise InputError(path, cause, "Upgrade nnertk.")
        values["settings"] = _LATER_SETTINGS | values["settings"]
        if version < 3:
            values["tokenizer_version"] = 1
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
    values, encoder, frozen = settings.as_dict(), settings.encoder, settings.transformer.frozen
    if settings.has_transformer and Path(encoder).is_dir():
        encoder = f"folder {valid_utf8(Path(encoder).resolve().name)}"
    names = {key: re.split(r"[/\\]", valid_utf8(values[key]))[-1] for key in ("vectors", "clusters")}
    # The precision describes the machine that trained, not the model.
    return settings.changed(encoder=encoder, embeddings="", freeze=frozen, precision="auto", **names)
