"""The model folder: JSON and safetensors, with no pickle and no outside path. docs/training.md lists it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import safetensors.numpy
import safetensors.torch
import torch

from nnertk import __version__
from nnertk.config.configure import Choice, for_decoding
from nnertk.config.settings import Settings
from nnertk.errors import InputError, first_line, valid_utf8
from nnertk.features.index import Index
from nnertk.features.pos import PosTaggerData
from nnertk.inference.predictor import Predictor
from nnertk.inputs.lexicon import Lexicon, Vocabulary
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.io.reading import checksum
from nnertk.io.writing import check_replaceable, staged
from nnertk.models import MODELS
from nnertk.nn.devices import explain_out_of_memory, set_up_device
from nnertk.nn.pretrained import load_skeleton, save_skeleton
from nnertk.nn.transformer import Transformer
from nnertk.training.corpus import DataFile
from nnertk.training.log import Epoch

FORMAT_VERSION = 2
_ADDED_SETTINGS = {2: {"prune_margin": "none", "passage": 0, "memory": False, "members": 1}}
"""The settings that each format added, with the values that earlier models had in effect."""
_DESCRIPTION = "model.json"
_CHECKED = ("weights.safetensors", "vectors.safetensors", "vocabulary.json", "tagger.json")


class Description(msgspec.Struct):
    format_version: int
    nnertk_version: str
    types: list[str]
    own_tokens: bool
    """Whether the training tokens are what nnertk's tokeniser makes."""
    data: dict[str, DataFile]
    settings: Settings
    run: str = ""
    """A digest of the data and the settings, by which `--resume` knows a finished run."""
    checksums: dict[str, str | None] = {}
    """Of the files in which damage might not show."""


def check_target(folder: Path, overwrite: bool) -> None:
    """Refuse now a target that `save` would fail on, or that holds something of the user's."""
    if check_replaceable(folder, (_DESCRIPTION, "weights.safetensors"), "a model folder") and not overwrite:
        raise InputError(folder, "a model is already here", "Choose another path, or add --overwrite.")


def save(
    predictor: Predictor, folder: Path, data: dict[str, DataFile], own_tokens: bool, log: Sequence[Epoch], run: str = ""
) -> None:
    model, lexicon = predictor.model, predictor.inputs.lexicon
    settings = _without_paths(model.settings)
    description = Description(FORMAT_VERSION, __version__, predictor.types, own_tokens, data, settings, run)
    with staged(folder) as draft:
        draft.mkdir()
        (draft / "vocabulary.json").write_bytes(msgspec.json.encode(lexicon.vocabulary))
        (draft / "log.jsonl").write_bytes(b"".join(msgspec.json.encode(_logged(e)) + b"\n" for e in log))
        weights = {name: weight.to("cpu", copy=True) for name, weight in model.state_dict().items()}
        (draft / "weights.safetensors").write_bytes(safetensors.torch.save(weights))
        if lexicon.outside_vectors is not None:
            (draft / "vectors.safetensors").write_bytes(safetensors.numpy.save({"vectors": lexicon.outside_vectors}))
        if predictor.tagger_data:
            (draft / "tagger.json").write_bytes(msgspec.json.encode(predictor.tagger_data))
        if settings.has_transformer:
            splitter, transformer = predictor.inputs.splitter, model.encoder.transformers[0]
            assert splitter and isinstance(transformer, Transformer)
            save_skeleton(splitter, transformer, draft / "transformer")
        description.checksums = {name: checksum(draft / name) for name in _CHECKED if (draft / name).exists()}
        (draft / _DESCRIPTION).write_bytes(msgspec.json.format(msgspec.json.encode(description)) + b"\n")


def load(folder: Path, device: torch.device, choices: Iterable[Choice] = ()) -> Predictor:
    """`choices` may change the decoding settings."""
    description = describe(folder)
    settings = for_decoding(description.settings, choices)
    set_up_device(device, settings.precision)
    _verify(folder, description)
    outside = tagger = splitter = transformer = None
    with _part(folder / "vocabulary.json") as path:
        vocabulary = msgspec.json.decode(path.read_bytes(), type=Vocabulary)
    if vocabulary.outside:
        with _part(folder / "vectors.safetensors") as path:
            outside = safetensors.numpy.load_file(path)["vectors"].reshape(len(vocabulary.outside), settings.word_dim)
    if settings.has_pos:
        with _part(folder / "tagger.json") as path:
            tagger = msgspec.json.decode(path.read_bytes(), type=PosTaggerData)
    if settings.has_transformer:
        with _part(folder / "transformer") as path:
            splitter, transformer = load_skeleton(path, settings)
    with _part(folder / "weights.safetensors") as path:
        model = MODELS[settings.model](settings, vocabulary, transformer, len(description.types))
        model.load_state_dict(safetensors.torch.load_file(path))
    with explain_out_of_memory(device, "Use --device cpu, or a GPU with more free memory."):
        model.to(device)
    index = Index(vocabulary.features, settings) if vocabulary.features else None
    return Predictor(
        model, Preprocessor(Lexicon(vocabulary, outside), splitter, index=index), description.types, tagger
    )


def identity(folder: Path) -> str | None:
    """Changes whenever the model does, since the description holds the weights' checksum."""
    return checksum(folder / _DESCRIPTION)


def training_seconds(folder: Path) -> float:
    with _part(folder / "log.jsonl") as path:
        return float(sum(msgspec.json.decode(line)["seconds"] for line in path.read_bytes().splitlines()))


def was_written_by(folder: Path, run: str) -> bool:
    with suppress(InputError):
        _verify(folder, description := describe(folder))
        return description.run == run
    return False


def _verify(folder: Path, description: Description) -> None:
    for name in (name for name in _CHECKED if name in description.checksums):
        with _part(folder / name) as path:
            if checksum(path) != description.checksums[name]:
                raise ValueError(f"its checksum is not the one in {_DESCRIPTION}")


def describe(folder: Path) -> Description:
    if not (folder / _DESCRIPTION).is_file():
        cause = f"this is not a model folder: it has no {_DESCRIPTION}" if folder.exists() else "no such model"
        raise InputError(folder, cause, "Name a folder that `nnertk train -o` wrote.")
    with _part(folder / _DESCRIPTION) as path:
        values = msgspec.json.decode(path.read_bytes())
        if (version := values["format_version"]) > FORMAT_VERSION:
            cause = f"the model has format version {version}, and this nnertk reads up to {FORMAT_VERSION}"
            raise InputError(path, cause, "Upgrade nnertk.")
        for later in range(version + 1, FORMAT_VERSION + 1):
            values["settings"] = _ADDED_SETTINGS[later] | values["settings"]
        return msgspec.convert(values, Description)


@contextmanager
def _part(path: Path) -> Iterator[Path]:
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
    """Only names are kept, as a record: the folder holds everything that was read from those places."""
    encoder = settings.encoder
    if settings.has_transformer and Path(encoder).is_dir():
        encoder = f"folder {valid_utf8(Path(encoder).resolve().name)}"
    names = {key: re.split(r"[/\\]", valid_utf8(getattr(settings, key)))[-1] for key in ("vectors", "clusters")}
    precision = "auto"  # It describes the machine that trained, not the model.
    return msgspec.structs.replace(
        settings, encoder=encoder, embeddings="", freeze=settings.frozen, precision=precision, **names
    )


def _logged(epoch: Epoch) -> dict[str, Any]:
    entry = {"epoch": epoch.number, "loss": round(epoch.loss, 4), "seconds": round(epoch.seconds, 1)}
    return entry | {"best_so_far": epoch.kept, "dev": epoch.dev.as_dict() if epoch.dev else None}
