"""Mentions that NCBI's tools spell in ASCII, with `a` or `alpha` for the Greek letter."""

import string
import unicodedata
from functools import cache

from msgspec.structs import replace

from nnertk.converters.standoff.mentions import Standoff


def respelled(text: str, mentions: list[Standoff]) -> list[Standoff]:
    """The mentions, each with the document's spelling if the two differ only by transliteration. No offset moves."""
    return [_respelled(text, mention) for mention in mentions]


def _respelled(text: str, mention: Standoff) -> Standoff:
    found = " ".join(text[start:end] for start, end in mention.spans)
    spelling = mention.entity.text
    if not spelling or found == spelling or not (_transliterates(found, spelling) or _transliterates(spelling, found)):
        return mention
    return mention._replace(entity=replace(mention.entity, text=found))


def _transliterates(original: str, spelling: str) -> bool:
    """Whether `spelling` is `original` with characters put into ASCII. Whitespace makes no difference."""
    spelling = "".join(spelling.split())
    ends = {0}  # Where in `spelling` the characters so far may end.
    for character in "".join(original.split()):
        next_ends = set()
        for end in ends:
            for form in _forms(character):
                if spelling.startswith(form, end):
                    next_ends.add(end + len(form))
        ends = next_ends
    return len(spelling) in ends


@cache
def _forms(character: str) -> frozenset[str]:
    """What may stand for a character. A letter of another script than Latin or Greek stands only for itself."""
    if character.isascii():
        return frozenset({character, ""} if character == '"' else {character})
    plain = unicodedata.normalize("NFKD", character)
    forms = {character, plain.encode("ascii", "ignore").decode() or character}
    words = unicodedata.name(plain[0], "unnamed").split()
    if not character.isalnum():
        forms |= {"", "+/-", "<=", ">=", "x", *string.punctuation}
    elif words[0] == "GREEK" or (words[0] == "LATIN" and not plain[0].isascii()):
        name = words[-1].replace("LAMDA", "LAMBDA")
        forms |= {name.lower(), name.title(), "micro", "ss", *string.ascii_letters}
    return frozenset(forms)
