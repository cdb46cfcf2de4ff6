"""NameTag 3: a token, and its tags joined by `|`, outermost first."""

from functools import partial

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.reader import read_columns
from nnertk.converters.formats.base import Format
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    return layout_of(source).format == "nametag"


def accepts(source: Source) -> bool:
    return layout_of(source).format in ("nametag", "conll")


FORMAT = Format(
    name="nametag", fits=fits, read=partial(read_columns, layers="last"), accepts=accepts, options=("field",)
)
