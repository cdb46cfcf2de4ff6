"""NameTag 3: a token, and its tags joined by `|`, outermost first."""

from functools import partial

from nnertk.converters.support import Source
from nnertk.converters.support.column_layout import layout_of
from nnertk.converters.support.columns import read_columns

OPTIONS = ("field",)
read = partial(read_columns, layers="last")


def fits(source: Source) -> bool:
    return layout_of(source).format == "nametag"


def accepts(source: Source) -> bool:
    return layout_of(source).format in ("nametag", "conll")
