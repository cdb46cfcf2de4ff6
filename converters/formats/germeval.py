"""GermEval 2014: a token's number, the token, its outer tag and its inner tag. A `#` line gives the source."""

from nnertk.converters.support import Source
from nnertk.converters.support.columns import layout_of, read_columns

read = read_columns


def fits(source: Source) -> bool:
    return layout_of(source).numbered
