"""From training sentences and settings to an untrained labeller. Quick checks come before slow work."""

from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace

from nnertk.config.settings import Settings
from nnertk.data.examples import to_examples
from nnertk.data.records import Record
from nnertk.errors import InputError, combine_errors, plural
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.groups import choose_groups
from nnertk.features.index import Features, Index
from nnertk.features.paths import read_paths
from nnertk.features.pos import train_pos_tagger
from nnertk.features.vectors import Floats, Vectors, read_vectors, train_vectors
from nnertk.inference.predictor import Predictor
from nnertk.inputs.cache import Cache
from nnertk.inputs.lexicon import FIRST, Lexicon, Vocabulary
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models import MODELS
from nnertk.models.base import Model
from nnertk.nn.embeddings import SCALE
from nnertk.nn.pretrained import load_pretrained
from nnertk.training.log import Listener


def prepare(train: Sequence[Record], dev: Sequence[Record], settings: Settings, listener: Listener) -> Predictor:
    torch.manual_seed(settings.seed)
    types = sorted({mention.type for record in train for mention in record.mentions})
    if settings.encoder == "features":
        model, inputs = _hand_crafted(train, settings, len(types), listener)
    else:
        model, inputs = _neural(train, dev, settings, len(types), listener)
    tagger = None
    if model.settings.has_pos:
        listener.note("Training a POS tagger, for input that has no tags.")
        tagger = train_pos_tagger(((record.words, record.pos or []) for record in train), settings.seed)
    return Predictor(model, inputs, types, tagger)


def _adapted(train: Sequence[Record], settings: Settings, listener: Listener) -> Settings:
    settings, note = MODELS[settings.model].adapt(settings, [set(record.mentions) for record in train])
    listener.note(note)
    return settings


def _hand_crafted(
    train: Sequence[Record], settings: Settings, types: int, listener: Listener
) -> tuple[Model, Preprocessor]:
    kind = MODELS[settings.model]
    settings = replace(settings, features=choose_groups(settings, train, kind.reads_spans))
    clusters = {}
    if "clusters" in settings.features and settings.clusters == "train":
        listener.note("Learning Brown clusters from the training text.")
        found = cluster(Bigrams.of(record.words for record in train), settings.cluster_count)
        clusters = {word: path for path, word, _ in found}
    elif "clusters" in settings.features:
        clusters = read_paths(settings.files["clusters"])
    settings = _adapted(train, settings, listener)
    features = Features.of(to_examples(train), settings, clusters)
    listener.note(f"{plural(sum(features.sizes), 'feature')}, of the groups {settings.features.replace(',', ', ')}.")
    vocabulary = Vocabulary(words=[], common=0, chars=[], tags=[], features=features)
    return kind(settings, vocabulary, None, types), Preprocessor(Lexicon(vocabulary), index=Index(features, settings))


def _neural(
    train: Sequence[Record], dev: Sequence[Record], settings: Settings, types: int, listener: Listener
) -> tuple[Model, Preprocessor]:
    _check_inputs(train, settings)
    splitter = transformer = cache = None
    if settings.has_transformer:
        splitter, transformer = encoder = load_pretrained(settings)
        if settings.embeddings:
            examples = [example for part in (train, dev) for example in to_examples(part, settings.context)]
            cache = Cache(examples, encoder, settings)

    settings = _adapted(train, settings, listener)
    vocabulary = Vocabulary.of(list(to_examples(train)))
    vocabulary.tags = vocabulary.tags if settings.pos_dim else []
    inside: dict[int, Floats] = {}
    outside = None
    if vectors := _word_vectors(train, vocabulary, settings, listener):
        settings = replace(settings, word_dim=vectors.values.shape[1])
        inside, vocabulary.outside, outside = _split_vectors(vectors, vocabulary)

    model = MODELS[settings.model](settings, vocabulary, transformer, types)
    if inside:
        with torch.no_grad():
            for table in model.encoder.word_tables():
                table[list(inside)] = torch.from_numpy(np.stack(list(inside.values())))
    return model, Preprocessor(Lexicon(vocabulary, outside), splitter, cache)


def _check_inputs(train: Sequence[Record], settings: Settings) -> None:
    """A preset can lack both its vectors and its tags: one message names both."""
    faults = []
    if (path := settings.files.get("vectors")) and not path.is_file():
        remedy = "Give its path with --set vectors=FILE, or use --set vectors=train."
        faults.append(InputError(path, "the file of word vectors is missing", remedy))
    if settings.pos_dim and (untagged := next((r for r in train if r.words and r.pos is None), None)):
        remedy = "Tag it with `nnertk features pos`, or use --set pos_dim=0."
        faults.append(InputError(untagged.place, 'the settings use POS tags, but the record has no "pos"', remedy))
    if faults:
        raise combine_errors(faults)


def _word_vectors(
    train: Sequence[Record], vocabulary: Vocabulary, settings: Settings, listener: Listener
) -> Vectors | None:
    if path := settings.files.get("vectors"):
        needed = dict.fromkeys(vocabulary.words)
        vectors = read_vectors(path, needed, settings.max_vectors)
        known = sum(word in needed for word in vectors.words)
        listener.note(
            f"{path} has vectors for {known:,} of {plural(len(needed), 'training word')}, and for "
            f"{len(vectors.words) - known:,} others."
            + (f" {vectors.left_out:,} more are past max_vectors." if vectors.left_out else "")
        )
        return vectors
    if settings.word_dim and settings.vectors == "train":
        listener.note("Training word vectors on the training text.")
        return train_vectors((record.words for record in train), settings.word_dim, settings.seed)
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
