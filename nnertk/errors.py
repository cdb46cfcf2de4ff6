"""The one error that users see."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(Exception):
    """A fault in data, a model or a setting, which the user can put right.

    Attributes:
        place: Where it is, such as a file and line, or a flag.
        cause: What is wrong.
        remedy: What to do about it.
    """

    def __init__(self, place: object, cause: str, remedy: str) -> None:
        super().__init__(str(place), cause, remedy)
        self.place = str(place)
        self.cause = cause
        self.remedy = remedy
        self.is_skippable = False

    def __str__(self) -> str:
        skip = " Or leave it out with --on-error skip." if self.is_skippable else ""
        return f"{self.place}: {self.cause.rstrip('.')}. {self.remedy}{skip}"


class InputTypeError(InputError, TypeError):
    """A Python value of the wrong type, where data is wanted. A caller may catch it as either."""


def combine_errors(errors: Iterable[InputError]) -> InputError:
    """Several faults as one message."""
    first, *rest = errors
    return InputError(first.place, first.cause, " Also, ".join([first.remedy, *map(str, rest)]))


def suggest(name: str, known: Iterable[str]) -> str:
    """A remedy for an unknown name: the nearest known one, or all of them when none is near."""
    names = sorted(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def normalize_name(name: str) -> str:
    """A name as it is compared with one that a user typed: in lower case, with no punctuation."""
    return "".join(filter(str.isalnum, name.lower()))


def first_few(names: Sequence[str], most: int = 3) -> str:
    """'a, b, c and 12 more'."""
    shown = ", ".join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most:,} more"


def first_line(error: BaseException) -> str:
    """A library's error, short enough to stand inside one of our messages."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def plural(number: int, noun: str) -> str:
    """'1 mention', '1,024 mentions'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def valid_utf8(name: object) -> str:
    """A file's name as text that can be written, whatever its bytes and the locale."""
    return str(name).encode(errors="surrogateescape").decode(errors="replace")
