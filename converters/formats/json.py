"""Any JSON with a text or tokens, and mentions under some key. `--field` names the keys that are not detected."""

from nnertk.converters.formats import huggingface
from nnertk.converters.formats.base import Format
from nnertk.converters.json import reader as json_reader
from nnertk.converters.json.keys import has_content, mention_keys
from nnertk.converters.json.rows import sample_rows
from nnertk.io.rows.arrow import is_arrow
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    if is_arrow(source) or huggingface.fits(source):
        return False
    return any(has_content(row) and any(mention_keys(row)) for row in sample_rows(source))


FORMAT = Format(
    name="json",
    fits=fits,
    read=json_reader.json_reader(),
    accepts=huggingface.fits,
    options=json_reader.OPTIONS,
    fallback=True,
)
