"""NameTag 3: a token, and its tags joined by `|`, outermost first. Each depth is read as a column of its own."""

from collections.abc import Iterator

from nnertk.converters.support.columns import layout_of, read_columns
from nnertk.converters.support.options import Options
from nnertk.converters.support.sources import Source
from nnertk.data.account import Account
from nnertk.data.records import Record


def fits(source: Source) -> bool:
    return accepts(source) and layout_of(source).stacked


def accepts(source: Source) -> bool:
    layout = layout_of(source)
    return layout.layers == 1 and not layout.numbered


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    return read_columns(sources, account, last_only=True)
