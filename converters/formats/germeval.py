"""GermEval 2014: a token's number, the token, its outer tag and its inner tag. A `#` line gives the source."""

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.reader import read_columns
from nnertk.converters.formats.base import Format
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    return layout_of(source).format == "germeval"


FORMAT = Format(name="germeval", fits=fits, read=read_columns, options=("field",))
