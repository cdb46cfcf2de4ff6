"""The types of a list that people typed, in which one type may be spelled in several ways."""

from collections import Counter, defaultdict
from unicodedata import normalize


def type_key(spelling: str) -> str:
    """What all the spellings of one type share."""
    return " ".join(normalize("NFKC", spelling).casefold().replace("_", " ").removesuffix(".").split())


class TypeNames:
    """Spellings that differ only in case, width, spaces and underscores, or a last full stop are one type."""

    def __init__(self) -> None:
        self._spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, spelling: str) -> str:
        """Count the spelling, and give its type's key."""
        key = type_key(spelling)
        self._spellings[key][spelling] += 1
        return key

    def spelling(self, key: str) -> str:
        """The commonest, or of several the first."""
        return self._spellings[key].most_common(1)[0][0]

    @property
    def respelled(self) -> dict[str, str]:
        """Each spelling that gave way, and the one that stands for it."""
        pairs = ((other, self.spelling(key)) for key, spellings in self._spellings.items() for other in spellings)
        return {other: spelling for other, spelling in pairs if other != spelling}
