"""From training sentences and settings to an untrained model. Quick checks come before slow work."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from nnertk.config.settings import Settings
from nnertk.data import Example, Record, to_examples
from nnertk.errors import InputError, combine_errors, plural
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.groups import choose_groups
from nnertk.features.index import Features
from nnertk.features.paths import read_paths
from nnertk.features.pos import PosTagger, first_without_pos, train_pos_tagger
from nnertk.features.vectors import Floats, Vectors, read_vectors, train_vectors
from nnertk.inputs.cache import read_cache, with_layers_of_cache
from nnertk.inputs.lexicon import FIRST, Lexicon, Vocabulary
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.inputs.pretrained import loses_case
from nnertk.models import build_model, model_class
from nnertk.models.base import Model
from nnertk.nn.embeddings import SCALE, Embeddings, word_tables
from nnertk.nn.language_model import language_model_of
from nnertk.nn.transformer import Transformer, load_pretrained
from nnertk.training.embed import encoder_digest, examples_of, fit_standardizer
from nnertk.training.log import Listener


def prepare(
    train: Sequence[Record],
    dev: Sequence[Record],
    settings: Settings,
    listener: Listener,
    taught: Sequence[Record] = (),
    types: list[str] | None = None,
) -> tuple[Model, Preprocessor]:
    """The `taught` sentences add words and features. Tags come from `train` alone, and by default types too."""
    torch.manual_seed(settings.seed)
    types = types or sorted({mention.type for record in train for mention in record.mentions})
    if settings.encoder == "features":
        return _hand_crafted(train, taught, settings, types, listener)
    return _neural(train, taught, dev, settings, types, listener)


def _pos_tagger(train: Sequence[Record], settings: Settings, listener: Listener) -> PosTagger | None:
    if not settings.has_pos:
        return None
    listener.note("Training a POS tagger, for input that has no tags.")
    return train_pos_tagger(train, settings.seed)


def _hand_crafted(
    train: Sequence[Record], taught: Sequence[Record], settings: Settings, types: list[str], listener: Listener
) -> tuple[Model, Preprocessor]:
    groups = choose_groups(settings.features, train, model_class(settings.model).reads_spans)
    clusters = {}
    if "clusters" in groups and settings.features.clusters == "train":
        listener.note("Learning Brown clusters from the training text.")
        found = cluster(Bigrams.of(record.words for record in train), settings.features.cluster_count)
        clusters = {word: path for path, word, _ in found}
    elif "clusters" in groups:
        clusters = read_paths(settings.files["clusters"])
    settings = settings.changed(features=groups)
    tagger = _pos_tagger(train, settings, listener)
    tagged = (Example(record, tagger(record.words) if tagger else None) for record in taught)
    features = Features.of(chain(to_examples(train), tagged), settings.features, clusters)
    listener.note(f"{plural(sum(features.sizes), 'feature')}, of the groups {groups.replace(',', ', ')}.")
    vocabulary = Vocabulary(words=[], common=0, chars=[], tags=[], features=features)
    model = build_model(settings, vocabulary, None, len(types))
    return model, Preprocessor(settings, types, Lexicon(vocabulary), pos_tagger=tagger)


def _neural(
    train: Sequence[Record],
    taught: Sequence[Record],
    dev: Sequence[Record],
    settings: Settings,
    types: list[str],
    listener: Listener,
) -> tuple[Model, Preprocessor]:
    check_inputs(train, settings)
    pieces = transformer = cache = outside = None
    if settings.has_transformer:
        settings = _with_layers_of_cache(settings, listener)
        pieces, transformer = _load_transformer(settings, listener)
        if settings.transformer.cache:
            examples = examples_of((train, dev), settings, pieces)
            cache = read_cache(examples, encoder_digest(pieces, transformer), settings)
        fit_standardizer(examples_of([train], settings, pieces), pieces, transformer, settings)
    vocabulary = Vocabulary.of(list(to_examples(train)), taught)
    vocabulary.tags = vocabulary.tags if settings.has_pos else []
    inside: dict[int, Floats] = {}
    if vectors := _word_vectors(train, vocabulary, settings, listener):
        settings = settings.changed(word_dim=vectors.values.shape[1])
        inside, vocabulary.outside, outside = _split_vectors(vectors, vocabulary)
    model = build_model(settings, vocabulary, transformer, len(types))
    if inside:
        for table in word_tables(model):
            table.data[list(inside)] = torch.from_numpy(np.stack(list(inside.values())))
    tagger = _pos_tagger(train, settings, listener)
    return model, Preprocessor(settings, types, Lexicon(vocabulary, outside), pieces, tagger, cache)


def _with_layers_of_cache(settings: Settings, listener: Listener) -> Settings:
    cached = with_layers_of_cache(settings) if settings.transformer.cache else settings
    if cached != settings:
        listener.note(f"The cache has mixed_layers={cached.transformer.mixed_layers}, so the model has too.")
    return cached


def _load_transformer(settings: Settings, listener: Listener) -> tuple[PieceTokenizer, Transformer]:
    pieces, transformer = load_pretrained(settings.encoder, settings.transformer)
    if loses_case(pieces.tokenizer):
        listener.warn(
            f"The tokeniser of {settings.encoder} lower-cases the text, but its vocabulary is cased. If that is "
            'not meant, set "do_lower_case" to false in its tokenizer_config.json.'
        )
    return pieces, transformer


def load_language_model(model: Model, path: Path) -> None:
    """Give the model what pretraining wrote. Its other networks start to read spelling in the same way."""
    weights = safetensors.torch.load_file(path)
    language_model_of(model).load_state_dict(weights, strict=False)
    spelling = {name.removeprefix("embeddings."): weight for name, weight in weights.items()}
    for module in model.modules():
        if isinstance(module, Embeddings):
            module.load_state_dict(spelling, strict=False)


def check_inputs(train: Sequence[Record], settings: Settings) -> None:
    """Refuse missing vectors and missing tags in one message, since a preset can lack both."""
    faults = []
    if (path := settings.files.get("vectors")) and not path.is_file():
        remedy = "Give its path with --set vectors=FILE, or use --set vectors=train."
        faults.append(InputError(path, "the file of word vectors is missing", remedy))
    if settings.embedding.pos_dim and (untagged := first_without_pos(train)):
        remedy = "Tag it with `nnertk features pos`, or use --set pos_dim=0."
        faults.append(InputError(untagged.place, 'the settings use POS tags, but the record has no "pos"', remedy))
    if faults:
        raise combine_errors(faults)


def _word_vectors(
    train: Sequence[Record], vocabulary: Vocabulary, settings: Settings, listener: Listener
) -> Vectors | None:
    if path := settings.files.get("vectors"):
        needed = dict.fromkeys(vocabulary.words)
        vectors = read_vectors(path, needed, settings.embedding.max_vectors)
        known = sum(word in needed for word in vectors.words)
        listener.note(
            f"There are vectors for {known:,} of {plural(len(needed), 'training word')}, and for "
            f"{len(vectors.words) - known:,} others."
            + (f" {vectors.left_out:,} more are past max_vectors." if vectors.left_out else "")
        )
        return vectors
    if settings.trains_vectors:
        listener.note("Training word vectors on the training text.")
        return train_vectors((record.words for record in train), settings.embedding.word_dim, settings.seed)
    return None


def _split_vectors(vectors: Vectors, vocabulary: Vocabulary) -> tuple[dict[int, Floats], list[str], Floats | None]:
    """The vectors that start rows of the trained table, and the other words with their fixed vectors.

    All are centred and brought to one scale, so that one learning rate suits any file.
    """
    values = vectors.values - vectors.values.mean(0)
    values *= SCALE / max(float(values.std()), 1e-12)
    rows = {word: row for row, word in enumerate(vocabulary.words, FIRST)}
    inside = {rows[word]: values[i] for i, word in enumerate(vectors.words) if word in rows}
    others = [i for i, word in enumerate(vectors.words) if word not in rows]
    return inside, [vectors.words[i] for i in others], values[others] if others else None
