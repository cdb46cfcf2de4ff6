"""Orthographic features of a word: its shape, its capitalisation and the patterns that it fits."""

import re
from collections.abc import Callable
from functools import lru_cache

_ROMAN = re.compile(r"(?=.)M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})")

PATTERNS: dict[str, Callable[[str], object]] = {
    "all capitals": lambda word: word.isalpha() and word.isupper(),
    "all lower case": lambda word: word.isalpha() and word.islower(),
    "digits only": str.isdigit,
    "alphanumeric": lambda word: word.isalnum() and not word.isalpha() and not word.isdigit(),
    "has a digit": lambda word: any(map(str.isdigit, word)),
    "has a dot": lambda word: "." in word,
    "has a hyphen": lambda word: "-" in word,
    "initial capital": lambda word: word[0].isupper(),
    "initial with a dot": lambda word: word[0].isupper() and word[1:] == ".",
    "punctuation": lambda word: not any(map(str.isalnum, word)),
    "Roman numeral": _ROMAN.fullmatch,
    "one character": lambda word: len(word) == 1,
    "URL": lambda word: word.lower().startswith(("http://", "https://", "ftp://", "www.")),
}


def _class_of(char: str) -> str:
    if char.isupper():
        return "X"
    if char.isalpha():
        return "x"
    if char.isdigit():
        return "d"
    return char


_ASCII_CLASSES = "".join(map(_class_of, map(chr, range(128))))
_FOURTH_IN_A_RUN = re.compile(r"(.)(?=\1\1\1)")


def shape(word: str) -> str:
    """'Velmora' is 'Xxxx' and 'CD28' is 'XXdd': character classes, with runs cut at three."""
    classes = word.translate(_ASCII_CLASSES) if word.isascii() else "".join(map(_class_of, word))
    return _with_short_runs(classes)


@lru_cache(maxsize=2**12)
def _with_short_runs(classes: str) -> str:
    return _FOURTH_IN_A_RUN.sub("", classes)


def capitalization(word: str) -> str:
    """A for all capitals, C for an initial one, M for mixed case, a for none, 0 for digits, and . for the rest."""
    if not any(map(str.isalpha, word)):
        return "0" if any(map(str.isdigit, word)) else "."
    if word == word.lower():
        return "a"
    if word.isupper():
        return "A"
    return "C" if word[1:] == word[1:].lower() else "M"
