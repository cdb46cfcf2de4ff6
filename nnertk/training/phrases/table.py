"""The distinct phrases of a text, where each one occurs, and how a noisy source labelled it there."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnertk.data import Mention
from nnertk.data.text.normal_form import fold_case

Ints = NDArray[np.int64]

LONGEST_PHRASE = 6
MARGIN = 2
"""The blanks on each side of a sentence, so that its words' contexts end with it."""
BLANK = 0
_MOST_PHRASES = 150_000
_FUNCTION_WORD_PHRASES = 30
"""A word that starts so many phrases, and no labelled one, cannot start a mention. Likewise for ends."""


class Text:
    """Labelled sentences, end to end in arrays that have a place for each word.

    Attributes:
        forms: The distinct words as they are written, from the blank.
        folded: The same in folded case, which are fewer.
        form_ids: [place], into `forms`.
        word_ids: [place], into `folded`.
        firsts: [sentence], the place of its first word.
        mentions: [mention, 3], with its start, its exclusive end and its type's number.
    """

    def __init__(
        self, sentences: Sequence[Sequence[str]], mentions: Sequence[Collection[Mention]], types: Sequence[str]
    ) -> None:
        margin = [""] * MARGIN
        words = list(chain(margin, *(chain(sentence, margin) for sentence in sentences)))
        form_numbers = {form: number for number, form in enumerate(dict.fromkeys(words))}
        self.forms = list(form_numbers)
        self.form_ids: Ints = np.fromiter(map(form_numbers.__getitem__, words), np.int64, len(words))
        word_numbers: dict[str, int] = {}
        word_of_form = [word_numbers.setdefault(fold_case(form), len(word_numbers)) for form in self.forms]
        self.folded = list(word_numbers)
        self.word_ids: Ints = np.array(word_of_form)[self.form_ids]
        self.firsts: Ints = np.cumsum([MARGIN, *(len(sentence) + MARGIN for sentence in sentences)])[:-1]
        self.types = types
        type_numbers = {type_: number for number, type_ in enumerate(types)}
        rows = [
            (first + mention.start, first + mention.end, type_numbers[mention.type])
            for first, labels in zip(self.firsts.tolist(), mentions, strict=True)
            for mention in sorted(labels)
            if not mention.gaps
        ]
        self.mentions: Ints = np.array(rows, np.int64).reshape(-1, 3)

    def __len__(self) -> int:
        return len(self.word_ids)

    def types_of_spans(self, width: int) -> Ints:
        """[place]: 1 + the type of the mention of this many words that starts there, or 0."""
        starts, ends, types = self.mentions.T
        has_width = ends - starts == width
        labels = np.zeros(len(self), np.int64)
        labels[starts[has_width]] = 1 + types[has_width]
        return labels

    def cuts_mention(self) -> NDArray[np.bool_]:
        """[place]: whether a mention holds both that word and the one before it."""
        starts, ends, _ = self.mentions.T
        opened = np.bincount(starts + 1, minlength=len(self) + 1)
        closed = np.bincount(ends, minlength=len(self) + 1)
        return np.cumsum(opened - closed) > 0


class Occurrences(NamedTuple):
    """Each array has a row for each place where a phrase stands."""

    phrases: Ints
    starts: Ints
    ends: Ints
    labels: Ints
    """1 + the type that the source gave it there, or 0."""

    def where(self, mask: NDArray[np.bool_]) -> "Occurrences":
        return Occurrences(*(column[mask] for column in self))


class Phrases:
    """Every word, and every run of words that recurs, in any letter case.

    An unlabelled occurrence is left out if it starts or ends inside a mention, where a source would not have marked it.

    Attributes:
        occurrences: Theirs, in the order of the phrases' numbers.
        examples: The first occurrence of each phrase.
        label_counts: [phrase, 1 + type], how often it has no label, and each type.
    """

    def __init__(self, text: Text) -> None:
        occurrences = _recurring(text)
        cuts = text.cuts_mention()
        self._keep(occurrences.where((occurrences.labels > 0) | ~(cuts[occurrences.starts] | cuts[occurrences.ends])))
        self._count(text)
        is_possible = self._has_possible_edge(text.word_ids[self.examples.starts])
        is_possible &= self._has_possible_edge(text.word_ids[self.examples.ends - 1])
        priority = is_possible * self.label_counts.sum(1)
        is_kept = np.zeros(len(self), bool)
        is_kept[np.argsort(-priority, kind="stable")[:_MOST_PHRASES]] = True
        self._keep(self.occurrences.where((is_kept & is_possible)[self.occurrences.phrases]))
        self._count(text)

    def __len__(self) -> int:
        return len(self.examples.phrases)

    @property
    def is_labelled(self) -> NDArray[np.bool_]:
        """[phrase]: whether the source labelled it anywhere."""
        return np.asarray(self.label_counts[:, 1:].any(1))

    @property
    def widths(self) -> Ints:
        return self.examples.ends - self.examples.starts

    def _keep(self, occurrences: Occurrences) -> None:
        order = np.argsort(occurrences.phrases, kind="stable")
        in_order = Occurrences(*(column[order] for column in occurrences))
        _, firsts, numbers = np.unique(in_order.phrases, return_index=True, return_inverse=True)
        self.occurrences = in_order._replace(phrases=numbers)
        self.examples = Occurrences(*(column[firsts] for column in self.occurrences))

    def _count(self, text: Text) -> None:
        self.label_counts = np.zeros((len(self), 1 + len(text.types)), np.float32)
        np.add.at(self.label_counts, (self.occurrences.phrases, self.occurrences.labels), 1)

    def _has_possible_edge(self, edge_words: Ints) -> NDArray[np.bool_]:
        """[phrase], from each one's first or last word. This removes most phrases, such as "of the"."""
        is_word = self.widths == 1
        phrases = np.bincount(edge_words, weights=~is_word)
        labelled = np.bincount(edge_words, weights=self.is_labelled)
        return np.asarray(is_word | (labelled[edge_words] > 0) | (phrases[edge_words] < _FUNCTION_WORD_PHRASES))


def _recurring(text: Text) -> Occurrences:
    """A run can recur only if it does without its last word, so each width grows from the one before."""
    starts = np.flatnonzero(text.word_ids != BLANK)
    phrases = text.word_ids[starts]
    numbered = 0
    by_width = []
    for width in range(1, LONGEST_PHRASE + 1):
        if width > 1:
            last_words = text.word_ids[starts + width - 1]
            keys = phrases * len(text.folded) + last_words
            _, phrases, counts = np.unique(keys, return_inverse=True, return_counts=True)
            recurs = (counts[phrases] > 1) & (last_words != BLANK)
            starts = starts[recurs]
            phrases = phrases[recurs]
        by_width.append(Occurrences(numbered + phrases, starts, starts + width, text.types_of_spans(width)[starts]))
        numbered += phrases.max(initial=0) + 1
    return Occurrences(*map(np.concatenate, zip(*by_width, strict=True)))
