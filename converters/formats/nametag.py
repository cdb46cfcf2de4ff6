"""NameTag 3: a token, and its tags joined by `|`, outermost first."""

from functools import partial

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.reader import read_columns
from nnertk.io.source import Source

OPTIONS = ("field",)
read = partial(read_columns, layers="last")


def fits(source: Source) -> bool:
    return layout_of(source).format == "nametag"


def accepts(source: Source) -> bool:
    return layout_of(source).format in ("nametag", "conll")
