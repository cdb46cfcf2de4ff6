"""Going on from an earlier model: its vocabulary and types grow, and everything that it has learned is kept."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from nnertk.config.settings import Settings
from nnertk.data import TOKENIZER_VERSION, Example, Record, to_examples
from nnertk.errors import first_few, plural
from nnertk.features.index import Features
from nnertk.inputs.lexicon import FIRST, UNKNOWN, Lexicon, Vocabulary
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models import build_model, model_class
from nnertk.models.base import Model
from nnertk.nn.embeddings import word_tables
from nnertk.nn.transformer import Transformer, enable_checkpointing, transformers_of
from nnertk.storage.description import read_description
from nnertk.storage.folder import load_preprocessor
from nnertk.storage.weights import load_model
from nnertk.training.log import Listener

_NEW_TYPE_FACTOR = 10
"""A new type's scores start from nothing. At the rate that suits the rest, it would hardly be learned."""


def load_earlier(folder: Path) -> tuple[Model, Preprocessor]:
    description = read_description(folder)
    preprocessor = load_preprocessor(folder, description.settings, description)
    return load_model(folder, preprocessor, torch.device("cpu")), preprocessor


def extend(
    old: Model,
    before: Preprocessor,
    train: Sequence[Record],
    settings: Settings,
    listener: Listener,
    taught: Sequence[Record] = (),
    freezes_base: bool = False,
) -> tuple[Model, Preprocessor]:
    """A model that gives the old one's scores for the old types, and has room for what `train` adds.

    With `freezes_base`, training can change only what the old one lacked.
    """
    torch.manual_seed(settings.seed)
    new_types = sorted({mention.type for record in train for mention in record.mentions}.difference(before.types))
    types = before.types + new_types
    settings, note = model_class(settings.model).adapt(settings, [set(record.mentions) for record in train])
    listener.note(note)
    if freezes_base:
        settings = settings.changed(weight_decay=0.0)  # Decay needs no gradient, so it would move frozen entries.
    examples = [*map(before.with_pos, to_examples(train))]
    lexicon = _grown_lexicon(before.lexicon, examples, taught, settings)
    transformer = next((Transformer(own.network, settings.transformer) for own in transformers_of(old)), None)
    if transformer and settings.transformer.checkpointing:
        enable_checkpointing(transformer.network)
    model = build_model(settings, lexicon.vocabulary, transformer, len(types))
    is_new = _copy_weights(old, model, before.lexicon, lexicon)
    if freezes_base:
        _freeze_all_but(model, is_new)
        quick = [weight for name, weight in model.named_parameters() if name in is_new and "biaffine" not in name]
        model.rate_factors = dict.fromkeys(quick, _NEW_TYPE_FACTOR)
    elif new_types and settings.encoder != "features":
        model.rate_factors = dict.fromkeys(_output_weights(old, model), _NEW_TYPE_FACTOR)
    added = len(lexicon.vocabulary.words) - len(before.lexicon.vocabulary.words)
    growth = "new features" if lexicon.vocabulary.features else plural(added, "word")
    listener.note(f"The earlier model gains {growth}, and {first_few(new_types, 10) or 'no type'}.")
    return model, replace(before, settings=settings, types=types, lexicon=lexicon, tokenizer_version=TOKENIZER_VERSION)


def _output_weights(old: Model, new: Model) -> list[Tensor]:
    """The last linear layers of a neural model, which are those outside its encoder that grow with the types."""
    shapes = {name: weight.shape for name, weight in old.named_parameters()}
    grown = [(name, weight) for name, weight in new.named_parameters() if weight.shape != shapes[name]]
    return [weight for name, weight in grown if not name.startswith("encoder") and "biaffine" not in name]


def _freeze_all_but(model: Model, is_new: Mapping[str, Tensor]) -> None:
    """`is_new` has a mask for each weight that has new entries."""

    def masked(mask: Tensor, gradient: Tensor) -> Tensor:
        return gradient * mask.to(gradient.device)

    for name, weight in model.named_parameters():
        if name in is_new and weight.requires_grad:
            weight.register_hook(partial(masked, is_new[name]))
        else:
            weight.requires_grad_(False)


def _grown_lexicon(
    lexicon: Lexicon, examples: Sequence[Example], taught: Sequence[Record], settings: Settings
) -> Lexicon:
    old = lexicon.vocabulary
    if old.features:
        seen = Features.of(examples, settings.features, old.features.clusters)
        words, spans = _united(old.features.of_words, seen.of_words), _united(old.features.of_spans, seen.of_spans)
        return Lexicon(Vocabulary([], 0, [], [], features=Features(words, spans, old.features.clusters)))
    new = Vocabulary.of(examples, taught)
    common = _joined(old.words[: old.common], new.words[: new.common])
    trained = _joined(common, old.words, new.words)
    inside = set(trained)
    kept = [row for row, word in enumerate(old.outside) if word not in inside]
    tags = _joined(old.tags, new.tags) if settings.has_pos else []
    vocabulary = Vocabulary(trained, len(common), _joined(old.chars, new.chars), tags, [old.outside[i] for i in kept])
    return Lexicon(vocabulary, lexicon.outside_vectors[kept] if kept and lexicon.outside_vectors is not None else None)


def _joined(*lists: Sequence[str]) -> list[str]:
    return [*dict.fromkeys(item for items in lists for item in items)]


def _united(old: Mapping[str, list[str]], new: Mapping[str, list[str]]) -> dict[str, list[str]]:
    return {name: _joined(old.get(name, ()), new.get(name, ())) for name in {**old, **new}}


@torch.no_grad()
def _copy_weights(old: Model, new: Model, before: Lexicon, after: Lexicon) -> dict[str, Tensor]:
    """A new word, character or tag starts as the model read it until now, and a new feature at 0.

    Gives a mask of the new types' outputs and the new words' vectors, for each weight that has any.
    """
    weights = new.state_dict()
    rows = dict(_old_rows(before.vocabulary, after.vocabulary))
    known_words = {*before.vocabulary.words, *before.vocabulary.outside}
    is_new_word = torch.tensor([False] * FIRST + [word not in known_words for word in after.vocabulary.words])
    masks = {}
    for name, weight in old.state_dict().items():
        table = next((numbers for ending, numbers in rows.items() if name.endswith(ending)), None)
        # The layers that score words hold their outputs in blocks, with a place for each type in each.
        blocks = new.output_blocks if "edges." in name else 1
        if name == "encoder.words.weight" and new.reads_spans:  # A hand-crafted one has a block more, for spans.
            blocks = new.output_blocks + 1
        source = weight if table is None else weight[table]
        _copy_into(weights[name], source, blocks)
        if source.shape != weights[name].shape:
            masks[name] = torch.ones_like(weights[name], dtype=torch.bool)
            _copy_into(masks[name], torch.zeros_like(source, dtype=torch.bool), blocks)
        elif name.endswith("embeddings.words.weight"):
            masks[name] = is_new_word.unsqueeze(1)
    if before.outside_vectors is not None:
        outside = {word: row for row, word in enumerate(before.vocabulary.outside)}
        moved = {row: outside[word] for row, word in enumerate(after.vocabulary.words, FIRST) if word in outside}
        for table_of_words in word_tables(new):
            table_of_words[[*moved]] = torch.from_numpy(before.outside_vectors[[*moved.values()]])
    return masks


def _old_rows(old: Vocabulary, new: Vocabulary) -> Iterator[tuple[str, list[int]]]:
    """The ending of each table's name, and for each of its new rows the old row that it starts from."""

    def rows(before: Sequence[Hashable], after: Sequence[Hashable], first: int, otherwise: int) -> list[int]:
        numbers = {item: number for number, item in enumerate(before, first)}
        return [*range(first), *(numbers.get(item, otherwise) for item in after)]

    def listed(templates: Mapping[str, list[str]]) -> list[tuple[str, str]]:
        return [(name, value) for name, values in templates.items() for value in values]

    if old.features and new.features:
        yield "encoder.words.weight", rows(listed(old.features.of_words), listed(new.features.of_words), 1, 0)
        yield "table.weight", rows(listed(old.features.of_spans), listed(new.features.of_spans), 1, 0)
    else:
        yield "embeddings.words.weight", rows(old.words, new.words, FIRST, UNKNOWN)
        yield "embeddings.chars.embedding.weight", rows(old.chars, new.chars, FIRST, UNKNOWN)
        yield "embeddings.tags.weight", rows(old.tags, new.tags, FIRST, UNKNOWN)


def _copy_into(target: Tensor, source: Tensor, blocks: int) -> None:
    """Along each axis that has grown, the source fills the start of each of the target's `blocks`."""
    for axis in reversed(range(source.dim())):
        if source.shape[axis] != target.shape[axis]:
            source = source.unflatten(axis, (blocks, -1))
            target = target.unflatten(axis, (blocks, -1)).narrow(axis + 1, 0, source.shape[axis + 1])
    target.copy_(source)
