"""NameTag 3: a token, and its tags joined by `|`, outermost first. Each depth is read as a column of its own."""

from functools import partial

from nnertk.converters.support import Source
from nnertk.converters.support.columns import layout_of, read_columns

read = partial(read_columns, last_only=True)


def fits(source: Source) -> bool:
    return accepts(source) and layout_of(source).stacked


def accepts(source: Source) -> bool:
    layout = layout_of(source)
    return layout.layers == 1 and not layout.numbered
