"""Growing an earlier model for `--init`: it gains words and types, and everything that it has learned is kept."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from nnertk.config.settings import Settings
from nnertk.data import Example, Record, to_examples
from nnertk.errors import first_few, plural
from nnertk.features.index import Features
from nnertk.inputs.lexicon import FIRST, UNKNOWN, Lexicon, Vocabulary
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models import build_model
from nnertk.models.base import Model
from nnertk.nn.embeddings import word_tables
from nnertk.nn.growth import Layout, Table, copy_into, layouts_of
from nnertk.nn.transformer import Transformer, enable_checkpointing, transformers_of
from nnertk.training.log import Listener

_NEW_TYPE_FACTOR = 10
"""A new type's scores start from nothing. At the rate that suits a trained network, it would hardly be learned."""


def extend(
    base: Model,
    base_preprocessor: Preprocessor,
    train: Sequence[Record],
    settings: Settings,
    listener: Listener,
    taught: Sequence[Record] = (),
    freezes_base: bool = False,
) -> tuple[Model, Preprocessor]:
    """A model that gives the base's scores for the old types, and has room for what `train` adds.

    With `freezes_base`, training can change only the new types' outputs and the new words' vectors.
    """
    torch.manual_seed(settings.seed)
    old_lexicon = base_preprocessor.lexicon
    new_types = sorted({mention.type for record in train for mention in record.mentions} - set(base_preprocessor.types))
    types = base_preprocessor.types + new_types
    examples = [base_preprocessor.with_pos(example) for example in to_examples(train)]
    lexicon = _grown_lexicon(old_lexicon, examples, taught, settings)
    model = build_model(settings, lexicon.vocabulary, _transformer_like(base, settings), len(types))

    trainable = _copy_weights(base, model, _old_rows(old_lexicon.vocabulary, lexicon.vocabulary))
    grown = list(trainable)
    _copy_outside_vectors(old_lexicon, lexicon, model)
    if freezes_base:
        trainable |= dict.fromkeys(word_tables(model), _is_new_word(old_lexicon.vocabulary, lexicon.vocabulary))
        grown += word_tables(model)
        if model.gap_finder and not base.gap_finder:
            trainable |= {weight: torch.tensor(True) for weight in model.gap_finder.parameters()}
        _freeze_all_but(model, trainable)
    if settings.encoder != "features":  # Those train at the rate of a new model anyway.
        layouts = layouts_of(model)
        model.rate_factors = {weight: _NEW_TYPE_FACTOR for weight in grown if layouts[weight].is_output}

    new_words = len(lexicon.vocabulary.words) - len(old_lexicon.vocabulary.words)
    growth = "new features" if lexicon.vocabulary.features else plural(new_words, "word")
    listener.note(f"The earlier model gains {growth}, and {first_few(new_types, 10) or 'no type'}.")
    return model, replace(base_preprocessor, settings=settings, types=types, lexicon=lexicon)


def _transformer_like(base: Model, settings: Settings) -> Transformer | None:
    if not (transformers := transformers_of(base)):
        return None
    transformer = Transformer(transformers[0].network, settings.transformer)
    transformer.load_state_dict(transformers[0].state_dict())  # Each network may now get a copy of its own.
    if settings.transformer.checkpointing:
        enable_checkpointing(transformer.network)
    return transformer


def _grown_lexicon(
    lexicon: Lexicon, examples: Sequence[Example], taught: Sequence[Record], settings: Settings
) -> Lexicon:
    old = lexicon.vocabulary
    if old.features:
        seen = Features.of(examples, settings.features, old.features.clusters)
        of_words = _joined_by_template(old.features.of_words, seen.of_words)
        of_spans = _joined_by_template(old.features.of_spans, seen.of_spans)
        return Lexicon(Vocabulary([], 0, [], [], features=Features(of_words, of_spans, old.features.clusters)))
    new = Vocabulary.of(examples, taught, old.folds_case)
    common = _joined(old.words[: old.common], new.words[: new.common])
    words = _joined(common, old.words, new.words)
    tags = _joined(old.tags, new.tags) if settings.has_pos else []
    in_table = set(words)
    outside_rows = [row for row, word in enumerate(old.outside) if word not in in_table]
    outside_words = [old.outside[row] for row in outside_rows]
    vocabulary = Vocabulary(
        words, len(common), _joined(old.chars, new.chars), tags, outside_words, folds_case=old.folds_case
    )
    if lexicon.outside_vectors is None or not outside_rows:
        return Lexicon(vocabulary)
    return Lexicon(vocabulary, lexicon.outside_vectors[outside_rows])


def _joined(*lists: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items))


def _joined_by_template(old: Mapping[str, list[str]], new: Mapping[str, list[str]]) -> dict[str, list[str]]:
    return {name: _joined(old.get(name, ()), new.get(name, ())) for name in {**old, **new}}


def _old_rows(old: Vocabulary, new: Vocabulary) -> dict[Table, list[int]]:
    """For each row of each table, the old row that it starts from.

    A new word, character or tag starts as the unknown one, as which it was read until now. A new feature starts at 0.
    """

    def rows(before: Sequence[Hashable], after: Sequence[Hashable], first: int, otherwise: int) -> list[int]:
        numbers = {item: number for number, item in enumerate(before, first)}
        return [*range(first), *(numbers.get(item, otherwise) for item in after)]

    def listed(templates: Mapping[str, list[str]]) -> list[tuple[str, str]]:
        return [(name, value) for name, values in templates.items() for value in values]

    if old.features and new.features:
        return {
            Table.WORD_FEATURES: rows(listed(old.features.of_words), listed(new.features.of_words), 1, 0),
            Table.SPAN_FEATURES: rows(listed(old.features.of_spans), listed(new.features.of_spans), 1, 0),
        }
    return {
        Table.WORDS: rows(old.words, new.words, FIRST, UNKNOWN),
        Table.CHARACTERS: rows(old.chars, new.chars, FIRST, UNKNOWN),
        Table.TAGS: rows(old.tags, new.tags, FIRST, UNKNOWN),
    }


@torch.no_grad()
def _copy_weights(base: Model, model: Model, old_rows: Mapping[Table, list[int]]) -> dict[Tensor, Tensor]:
    """Gives a mask of the new types' entries, for each weight that has any."""
    weights = model.state_dict(keep_vars=True)
    layouts = layouts_of(model)
    masks = {}
    for name, old_weight in base.state_dict().items():
        weight = weights[name]
        layout = layouts.get(weight, Layout())  # A buffer has none.
        source = old_weight[old_rows[layout.table]] if layout.table else old_weight
        copy_into(weight, source, layout.blocks)
        if source.shape != weight.shape:
            masks[weight] = torch.ones_like(weight, dtype=torch.bool)
            copy_into(masks[weight], torch.zeros_like(source, dtype=torch.bool), layout.blocks)
    return masks


@torch.no_grad()
def _copy_outside_vectors(old: Lexicon, new: Lexicon, model: Model) -> None:
    """A word that had a fixed vector keeps it when it enters the trained table."""
    if old.outside_vectors is None:
        return
    outside = {word: row for row, word in enumerate(old.vocabulary.outside)}
    moved = {row: outside[word] for row, word in enumerate(new.vocabulary.words, FIRST) if word in outside}
    for table in word_tables(model):
        table[list(moved)] = torch.from_numpy(old.outside_vectors[list(moved.values())])


def _is_new_word(old: Vocabulary, new: Vocabulary) -> Tensor:
    """[row, 1]: the words that had no vector of any kind."""
    known = {*old.words, *old.outside}
    return torch.tensor([False] * FIRST + [word not in known for word in new.words]).unsqueeze(1)


def _freeze_all_but(model: Model, trainable: Mapping[Tensor, Tensor]) -> None:
    """`trainable` has a mask for each weight of which some entries may change."""

    def masked(mask: Tensor, gradient: Tensor) -> Tensor:
        return gradient * mask.to(gradient.device)

    for weight in model.parameters():
        if weight in trainable and weight.requires_grad:
            weight.register_hook(partial(masked, trainable[weight]))
        else:
            weight.requires_grad_(False)
