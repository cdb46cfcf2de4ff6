"""The JSON values of a source, not yet decoded: one a line, the items of an array, or indented objects."""

import re
from collections.abc import Iterator

from nnertk.errors import InputError
from nnertk.io import reading
from nnertk.io.rows.json_stream import split_values
from nnertk.io.source import Source

JsonRow = tuple[int, str | InputError]
"""The line on which a value starts, with its JSON or why that cannot be read."""

_ARRAY = re.compile(r'\s*\[(?! *")')
_INDENTED_OBJECT = re.compile(r"\s*{ *\n")


def is_array(source: Source) -> bool:
    """Whether the file is an array of items. One that starts with a string may have an array on each line."""
    return bool(_ARRAY.match(source.head))


def is_indented_object(source: Source) -> bool:
    return bool(_INDENTED_OBJECT.match(source.head))


def json_rows(source: Source) -> Iterator[JsonRow]:
    """The values, laid out as the file's start shows."""
    if is_array(source) or is_indented_object(source):
        return streamed_values(source)
    return filled_lines(source)


def filled_lines(source: Source) -> Iterator[JsonRow]:
    """Each line that is not blank."""
    with source.open() as stream:
        for number, line in reading.byte_lines(stream):
            try:
                text = reading.line_text(line, source.name, number)
            except InputError as error:
                yield number, error
            else:
                if text and not text.isspace():
                    yield number, text


def streamed_values(source: Source) -> Iterator[JsonRow]:
    """Each item of an array, or each of several objects, however they are indented."""
    with source.open() as stream:
        for line, data in split_values(stream, source.name):
            try:
                text = reading.decode_utf8(data, source.name, line)
            except InputError as error:
                yield line, error
            else:
                yield line, text
