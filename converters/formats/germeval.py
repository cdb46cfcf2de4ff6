"""GermEval 2014: a token's number, the token, its outer tag and its inner tag. A `#` line gives the source."""

from nnertk.converters.support import Source
from nnertk.converters.support.column_layout import layout_of
from nnertk.converters.support.columns import read_columns

OPTIONS = ("field",)
read = read_columns


def fits(source: Source) -> bool:
    return layout_of(source).format == "germeval"
