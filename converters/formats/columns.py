"""Any file with a token a row: CSV, HIPE, bare types, a tag in any column. `--field` names the columns."""

from functools import partial

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.reader import read_columns
from nnertk.converters.formats.base import Format
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    return layout_of(source).format == "columns"


def accepts(source: Source) -> bool:
    return bool(layout_of(source).format)


FORMAT = Format(
    name="columns", fits=fits, read=partial(read_columns, layers="detected"), accepts=accepts, options=("field",)
)
