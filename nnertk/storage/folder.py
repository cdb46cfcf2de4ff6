"""The parts of a model folder that any backend reads: the vocabulary, vectors, POS tagger and tokeniser."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import safetensors.numpy

from nnertk.config.settings import Settings
from nnertk.errors import InputError
from nnertk.features.pos import PosTagger, PosTaggerData
from nnertk.inputs.lexicon import Lexicon, Vocabulary
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.inputs.pretrained import load_tokenizer, quiet_transformers
from nnertk.inputs.saved_pieces import SavedPieces
from nnertk.io.destination import Destination, Kind, Protected
from nnertk.io.json import encode_json, read_json
from nnertk.io.staging import has_signature, not_ours_error
from nnertk.storage.description import (
    CHECKED_FILES,
    DESCRIPTION_FILE,
    EXPORTED_FILES,
    PIECES_FILE,
    WEIGHTS_FILE,
    Description,
    reading_part,
)

LOG_FILE = "log.jsonl"
TRANSFORMER_FOLDER = "transformer"
CARD_FILE = "model-card.md"
CARD_TITLE = "# An nnertk model"
_TOKENIZER_FILES = """tokenizer.json tokenizer_config.json special_tokens_map.json added_tokens.json chat_template.jinja
vocab.txt vocab.json merges.txt bpe.codes spiece.model spm.model sentencepiece.bpe.model tokenizer.model"""
_TRANSFORMER_FILES = [f"{TRANSFORMER_FOLDER}/{name}" for name in ("config.json", *_TOKENIZER_FILES.split())]
ALL_FILES = (DESCRIPTION_FILE, LOG_FILE, CARD_FILE, *CHECKED_FILES, *_TRANSFORMER_FILES)


def _is_model(folder: Path) -> bool:
    return has_signature(folder / DESCRIPTION_FILE, b'"format_version"')


_MODEL = Kind("a model folder", _is_model, is_folder=True)


def source_model(folder: Path, role: str) -> Protected:
    """A model that the new one is made from. `role` is as in "that is exported"."""
    return Protected(folder, f"harm the model {role}")


def check_target(folder: Path, overwrite: bool, sources: Iterable[Protected] = (), is_export: bool = False) -> None:
    """Refuse now a target that saving would fail on, or in which it could replace a source or a file of the user's."""
    Destination.checked(folder, _MODEL, protected=sources)
    if _is_model(folder) and not overwrite:
        raise InputError(folder, "a model is already here", "Choose another path, or add --overwrite.")
    for name in sorted({*ALL_FILES} - own_files(folder) - (set() if is_export else {*EXPORTED_FILES})):
        if (folder / name).exists():
            raise not_ours_error(folder / name)


def own_files(folder: Path) -> set[str]:
    """The files that nnertk wrote for the model in this folder, if there is one."""
    names = {DESCRIPTION_FILE, WEIGHTS_FILE, LOG_FILE, "vocabulary.json"}
    if has_signature(folder / CARD_FILE, CARD_TITLE.encode()):
        names.add(CARD_FILE)
    with suppress(OSError, ValueError, LookupError, TypeError):  # Of a damaged model, only those are sure.
        values = read_json(folder / DESCRIPTION_FILE, dict[str, Any])
        names.update(name for name in CHECKED_FILES if name in values["checksums"])
        names.update(() if values["settings"]["encoder"] in ("lstm", "features") else _TRANSFORMER_FILES)
    return names


def save_preprocessor(preprocessor: Preprocessor, folder: Path) -> None:
    lexicon = preprocessor.lexicon
    (folder / "vocabulary.json").write_bytes(encode_json(lexicon.vocabulary))
    if lexicon.outside_vectors is not None:
        (folder / "vectors.safetensors").write_bytes(safetensors.numpy.save({"vectors": lexicon.outside_vectors}))
    if preprocessor.pos_tagger:
        (folder / "tagger.json").write_bytes(encode_json(preprocessor.pos_tagger.data))
    if preprocessor.pieces:
        save_pretrained(preprocessor.pieces.tokenizer, folder / TRANSFORMER_FOLDER / "tokenizer_config.json")


def load_preprocessor(folder: Path, settings: Settings, description: Description) -> Preprocessor:
    vectors = pos_tagger = pieces = None
    with reading_part(folder / "vocabulary.json") as path:
        vocabulary = read_json(path, Vocabulary)
    if words := len(vocabulary.outside):
        with reading_part(folder / "vectors.safetensors") as path:
            vectors = safetensors.numpy.load_file(path)["vectors"].reshape(words, settings.embedding.word_dim)
    if settings.has_pos:
        with reading_part(folder / "tagger.json") as path:
            pos_tagger = PosTagger(read_json(path, PosTaggerData))
    if settings.has_transformer and description.export:
        with reading_part(folder / PIECES_FILE) as path:
            pieces = read_json(path, SavedPieces).load(settings.transformer.pooling)
    elif settings.has_transformer:
        with reading_part(folder / TRANSFORMER_FOLDER) as path, quiet_transformers():
            pieces = load_tokenizer(str(path), settings.transformer, str(path))
    lexicon = Lexicon(vocabulary, vectors)
    return Preprocessor(settings, description.types, lexicon, pieces, pos_tagger, tokenizer=description.tokenizer)


def save_pretrained(part: Any, config_file: Path) -> None:
    """Save a Hugging Face tokeniser or config, without the paths that it was loaded from."""
    part.save_pretrained(config_file.parent)
    values = json.loads(config_file.read_bytes())  # Not orjson: transformers may write NaN.
    kept = {key: value for key, value in values.items() if not key.endswith(("name_or_path", "_file"))}
    config_file.write_text(json.dumps(kept, indent=2), encoding="utf-8")


def training_seconds(folder: Path) -> float:
    with reading_part(folder / LOG_FILE) as path:
        return float(sum(orjson.loads(line)["seconds"] for line in path.read_bytes().splitlines()))
