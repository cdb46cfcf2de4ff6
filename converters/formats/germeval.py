"""GermEval 2014: a token's number, the token, its outer tag and its inner tag. A `#` line gives the source."""

from collections.abc import Iterator

from nnertk.converters.support.columns import layout_of, read_columns
from nnertk.converters.support.options import Options
from nnertk.converters.support.sources import Source
from nnertk.data.account import Account
from nnertk.data.records import Record


def fits(source: Source) -> bool:
    return layout_of(source).numbered


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    return read_columns(sources, account)
