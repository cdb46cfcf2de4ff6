"""Sentences whose mentions have a teacher's probabilities, and how those reach a batch."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from nnertk.data import Entity, Example, Mention, Record
from nnertk.errors import InputError
from nnertk.inputs.batches import Arrays

_KEY = "taught"
"""In `extra`: the types whose entities' scores are to be learned. A training file's own keys never get this far."""


def with_probabilities(
    sentence: Record, labels: Mapping[Mention, float], types: frozenset[str], is_soft: bool
) -> Record:
    """The sentence with these further mentions, of these types. Those that it has already win.

    Unless its model can learn soft labels, it gets those that are likelier than not.
    """
    listed = {entity.mention: 1.0 if entity.score is None else entity.score for entity in sentence.entities or ()}
    entities = [
        Entity(start=start, end=end, type=type_, score=probability)
        for (start, end, type_), probability in {**labels, **listed}.items()
        if is_soft or probability >= 0.5
    ]
    extra = sentence.extra | {_KEY: types.union(_taught(sentence))} if is_soft else sentence.extra
    return replace(sentence, entities=entities, extra=extra)


def with_guesses_as_soft_labels(sentence: Record, is_soft: bool) -> Record:
    """A mention that has a score is a guess. It is learned as that probability, and never as gold."""
    guesses = [entity for entity in sentence.entities or () if entity.score is not None]
    if strange := [entity.score for entity in guesses if not 0 <= (entity.score or 0) <= 1]:
        cause = f"a mention has the score {strange[0]}, which is not a probability"
        raise InputError(sentence.place, cause, 'Scale the scores to lie from 0 to 1, or remove "score" from gold.')
    guessed = frozenset(entity.type for entity in guesses)
    return with_probabilities(sentence, {}, guessed, is_soft) if guessed else sentence


def certain_mentions(example: Example) -> set[Mention]:
    """Its mentions, less those of the types that are taught."""
    return {
        Mention(first + start, first + end, type_)
        for first, sentence in example.sentences
        for start, end, type_ in (e.mention for e in sentence.entities or () if e.type not in _taught(sentence))
    }


def _taught(sentence: Record) -> Collection[str]:
    types: Collection[str] = sentence.extra.get(_KEY, ())
    return types


def soft_targets(examples: Sequence[Example], types: list[str], widths: int) -> Arrays:
    """Which chains are `taught` [batch, start, type], and their `probabilities` by width. Nothing if none is."""
    sentences = [(row, *pair) for row, e in enumerate(examples) for pair in e.sentences if _taught(pair[1])]
    if not sentences:
        return {}
    numbers, words = {type_: number for number, type_ in enumerate(types)}, max(len(e.words) for e in examples)
    taught = np.zeros((len(examples), words, len(types)), bool)
    probabilities = np.zeros((len(examples), words, widths, len(types)), np.float32)
    for row, first, sentence in sentences:
        taught[row, first : first + len(sentence.words)] = [type_ in _taught(sentence) for type_ in types]
        for entity in sentence.entities or ():
            start, end, type_ = entity.mention
            if end - start <= widths:
                probabilities[row, first + start, end - start - 1, numbers[type_]] = entity.score
    return {"taught": taught, "probabilities": probabilities}
