"""Parquet and Arrow files, as Hugging Face saves them."""

import re

from nnertk.io.rows.arrow import is_arrow
from nnertk.io.source import Source

is_table = is_arrow


def is_cache(source: Source) -> bool:
    """Whether it is one of the copies that `Dataset.map` leaves in a saved dataset's folder."""
    return bool(re.fullmatch(r"cache-\w+\.arrow", source.relative.name))
