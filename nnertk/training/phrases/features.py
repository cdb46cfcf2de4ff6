"""What a phrase is judged by: its spelling, the labels inside it, and the contexts of all its occurrences.

None of it depends on the phrase's own label.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from nnertk.features.shapes import shape
from nnertk.training.phrases.table import LONGEST_PHRASE, Ints, Occurrences, Phrases, Text

_MOST_OCCURRENCES = 50
"""Of one phrase. They are spread evenly over the text."""
_AFFIX_WEIGHT = 0.6
_GRAM_WEIGHT = 0.3


def phrase_features(text: Text, phrases: Phrases) -> csr_array:
    """[phrase, feature], sparse."""
    occurrences = _spread_sample(phrases)
    counts = np.bincount(occurrences.phrases)
    blocks = []
    for values in _contexts(text, occurrences):
        shares = _indicators(occurrences.phrases, values, len(phrases)) / counts[:, None]
        # The root lets one telling context count among many, as in "doxorubicin ( DOX )".
        blocks.append(shares.sqrt() * np.minimum(1, counts / 4)[:, None] ** 0.25)
    rows = np.arange(len(phrases))
    blocks += [_indicators(rows, values, len(phrases)) for values in _properties(text, phrases)]
    spelling = _spelling(text.folded)
    first_words = text.word_ids[phrases.examples.starts]
    last_words = text.word_ids[phrases.examples.ends - 1]
    blocks += [spelling[last_words], spelling[first_words] * (phrases.widths > 1)[:, None]]
    return hstack(blocks, format="csr", dtype=np.float32)


def _spread_sample(phrases: Phrases) -> Occurrences:
    numbers = phrases.occurrences.phrases
    ranks = np.arange(len(numbers)) - np.searchsorted(numbers, numbers)
    steps = np.ceil(phrases.label_counts.sum(1) / _MOST_OCCURRENCES).astype(np.int64)
    return phrases.occurrences.where(ranks % steps[numbers] == 0)


def _contexts(text: Text, occurrences: Occurrences) -> Iterator[Ints]:
    """For each kind of feature, its value at each occurrence. A neighbour that is labelled stands as its type."""
    _, starts, ends, _ = occurrences
    neighbours = text.word_ids + len(text.types)
    for start, end, type_ in sorted(text.mentions.tolist(), key=lambda mention: mention[1] - mention[0]):
        neighbours[start:end] = type_
    before, just_before = neighbours[starts - 2], neighbours[starts - 1]
    just_after, after = neighbours[ends], neighbours[ends + 1]
    yield from (before, just_before, just_after, after)
    yield from (_pairs(before, just_before), _pairs(just_before, just_after), _pairs(just_after, after))

    shapes = np.unique(list(map(shape, text.forms)), return_inverse=True)[1][text.form_ids]
    opens_sentence = np.isin(np.arange(len(text)), text.firsts)
    yield _pairs(shapes[starts], opens_sentence[starts])
    yield _pairs(shapes[ends - 1], opens_sentence[ends - 1])

    at_start = np.zeros(len(starts), np.int64)
    at_end = np.zeros(len(starts), np.int64)
    for width in range(1, LONGEST_PHRASE):
        labels = text.types_of_spans(width)
        is_part = ends - starts > width
        at_start = np.where(is_part & (labels[starts] > 0), labels[starts], at_start)
        at_end = np.where(is_part & (labels[ends - width] > 0), labels[ends - width], at_end)
    yield from (at_start, at_end, _pairs(at_start, at_end))


def _properties(text: Text, phrases: Phrases) -> Iterator[Ints]:
    """For each kind of feature, its value for each phrase."""
    numbers, starts, ends, _ = phrases.occurrences
    counts = np.bincount(numbers)
    first_words = text.word_ids[phrases.examples.starts]
    last_words = text.word_ids[phrases.examples.ends - 1]
    yield from (phrases.widths, _octaves(counts), first_words, last_words)

    word_counts = np.bincount(text.word_ids)
    yield _octaves(word_counts[first_words] / counts)
    yield _octaves(word_counts[last_words] / counts)
    # A phrase that always has the same neighbour is a part of a longer one.
    for neighbours in (text.word_ids[starts - 1], text.word_ids[ends]):
        commonest = _indicators(numbers, neighbours, len(phrases)).max(1).toarray()
        yield _pairs((5 * commonest / counts).astype(np.int64), counts > 2)
    # A name recurs within its document, and a common word all over the text.
    distances = np.diff(starts, prepend=0).astype(np.float64)
    is_repeat = np.diff(numbers, prepend=-1) == 0
    nearby = np.bincount(numbers, weights=is_repeat & (distances < 200))
    yield _pairs((5 * nearby / counts).astype(np.int64), np.minimum(_octaves(counts), 4))


def _spelling(words: list[str]) -> csr_array:
    """[word, feature]: its affixes and the runs of letters inside it."""
    columns: dict[tuple[str, str], int] = {}
    rows = []
    features = []
    weights: list[float] = []
    for row, word in enumerate(words):
        parts = {("suffix", word[-length:]): _AFFIX_WEIGHT for length in range(1, 6)}
        parts |= {("prefix", word[:length]): _AFFIX_WEIGHT for length in range(3, 6)}
        for length in (3, 4):
            parts |= {("gram", word[first : first + length]): _GRAM_WEIGHT for first in range(1, len(word) - length)}
        rows += [row] * len(parts)
        features += [columns.setdefault(part, len(columns)) for part in parts]
        weights += parts.values()
    return csr_array((weights, (rows, features)), dtype=np.float32)


def _indicators(rows: Ints, values: Ints, height: int) -> csr_array:
    """[row, distinct value]: how often the two stand together."""
    distinct, columns = np.unique(values, return_inverse=True)
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(height, len(distinct)))


def _pairs(first: Ints, second: NDArray[np.int64 | np.bool_]) -> Ints:
    return first * (int(second.max()) + 1) + second


def _octaves(values: NDArray[np.number]) -> Ints:
    octaves: Ints = np.log2(values).astype(np.int64)
    return octaves
