"""Reading a column file without the colour codes that tools such as `grep --color` leave in it."""

import re
from collections.abc import Iterator

from nnertk.io.source import Source

_COLOUR_CODE = re.compile(r"\x1b(?:\[[0-9;:]*[mK]|\(B)")


def without_colours(text: str) -> str:
    return _COLOUR_CODE.sub("", text) if "\x1b" in text else text


def plain_lines(source: Source) -> Iterator[tuple[int, str]]:
    return ((number, without_colours(line)) for number, line in source.lines())
