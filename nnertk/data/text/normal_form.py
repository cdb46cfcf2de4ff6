"""One spelling for what Unicode can spell in several ways: NFKC, with plain hyphens and quotes."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from nnertk.data.text.edits import BREAK, Edit, EditedText

_PLAIN = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u2039\u203a\u02bc\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"'),
    **dict.fromkeys("\u0085\u2028", "\n"),
    "\u2015": "\u2014",
    "\u2029": BREAK,
}
_TO_PLAIN = str.maketrans(_PLAIN)
_OTHER_STOPS = {"\uff01": "!", "\uff1f": "?", "\u037e": ";", "\uff61": "\u3002"}
"""These end a sentence with no space after them, so they stay until sentences have been cut."""
_KEPT = frozenset({*_OTHER_STOPS, "\u2122", "\u2120", "\u0e33", "\u0eb3"})
"""NFKC would make the trade mark signs a part of the word before, and would split a Thai or Lao vowel."""

_SUPERSCRIPTS = frozenset("\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079")
_LONG_WORD = 4

# Characters that only steer how text is drawn. The zero-width space is not one, since it parts words.
_INVISIBLE = r"[[\p{Cf}&&\p{Default_Ignorable_Code_Point}]--\u200b]"
_REPLACED = regex.compile(rf"[{''.join(_PLAIN)}{_INVISIBLE}\p{{Variation_Selector}}]", regex.VERSION1)
_UNSEEN = regex.compile(rf"[{_INVISIBLE}\p{{Variation_Selector}}]", regex.VERSION1)
_NOT_ASCII = re.compile(r"[\x00-\x7f]?[^\x00-\x7f]+(?:(?<=[^\W\d_]\xad)\r?\n[ \t]*(?=[^\W\d_]))?")
_CLUSTER = regex.compile(
    rf"""  (?P<invisible> \xad\r?\n[ \t]* | {_INVISIBLE} )
         | [\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?      # a Korean syllable, decomposed
         | . (?: {_INVISIBLE}{{0,3}} [\p{{M}}\uff9e\uff9f] ){{0,30}}""",
    regex.VERSION1 | regex.VERBOSE | regex.DOTALL,
)


def unicode_edits(text: str) -> Iterator[Edit]:
    """Each edit replaces one character with its marks, so that offsets stay exact."""
    if is_normal(text):
        return
    for run in _NOT_ASCII.finditer(text):
        if is_normal(run[0]):
            continue
        for cluster in _CLUSTER.finditer(text, *run.span()):
            replacement = "" if cluster["invisible"] else _normal_cluster(cluster[0])
            if cluster[0] in _SUPERSCRIPTS and follows_a_long_word(text, cluster.start()):
                replacement = f" {replacement}"
            if replacement != cluster[0]:
                yield Edit(cluster.start(), cluster.end(), replacement)


def follows_a_long_word(text: str, position: int) -> bool:
    """A superscript there marks a footnote. After a short word it is a part of that, as in a unit or an ion."""
    return position >= _LONG_WORD and text[position - _LONG_WORD : position].isalpha()


def normal_form(word: str) -> str:
    """A word as a model reads it."""
    if word.isascii():
        return word
    edited = EditedText(word)
    edited.apply(unicode_edits(word))
    return with_plain_stops(edited.text)


def with_plain_stops(text: str) -> str:
    if not text.isascii():
        for stop, plain in _OTHER_STOPS.items():
            text = text.replace(stop, plain)
    return text


def fold_case(word: str) -> str:
    """The same for a word in any letter case. Turkish has two letters i, and a capital I may be either."""
    if word.isascii():
        return word.lower()
    folded = word.casefold().replace("i\u0307", "i").replace("\u0131", "i")
    return unicodedata.normalize("NFC", folded)


def lower_case(word: str) -> str:
    return word.replace("\u0130", "i").lower()


def is_normal(text: str) -> bool:
    return text.isascii() or (unicodedata.is_normalized("NFKC", text) and not _REPLACED.search(text))


@lru_cache(maxsize=2**12)
def _normal_cluster(cluster: str) -> str:
    cluster = _UNSEEN.sub("", cluster).translate(_TO_PLAIN)
    normal = unicodedata.normalize("NFKC", cluster)
    is_several_words = "\u2044" in normal or (" " in normal and not cluster.isspace())  # As "½" would be.
    if is_several_words or not _KEPT.isdisjoint(cluster):
        return cluster
    return normal.translate(_TO_PLAIN)
