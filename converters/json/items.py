"""Files of JSON objects: one array, one object a line, or a single indented object, whatever their names."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec

from nnertk.converters.json.keys import as_spans
from nnertk.converters.options import Options
from nnertk.data import Account, Record
from nnertk.errors import InputError
from nnertk.io.json import MEND_IT, decode_json, encode_json
from nnertk.io.rows.json import is_array, json_rows
from nnertk.io.source import Source

Shape = TypeVar("Shape")
Result = TypeVar("Result")

SAMPLE_ITEMS = 500


class Item(NamedTuple):
    """One value of a JSON file. It is decoded only when asked for, so that a broken one can be skipped."""

    json: str | InputError
    source: Source
    line: int
    number: int = 1
    """Among the file's items. Blank lines do not change it, so it names a document that has no name."""
    in_array: bool = False
    prefix: str = ""
    """Its file's name, when there are several."""

    @property
    def name(self) -> str:
        return f"{self.prefix}{self.number}"

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}" + (f", item {self.number}" if self.in_array else "")

    def value(self) -> Any:
        if isinstance(self.json, InputError):
            raise self.json
        if self.in_array:
            return decode_json(self.json, self.source.name, self.line, MEND_IT)
        return decode_json(self.json, self.source.name, self.line)

    def shaped(self, shape: type[Shape], value: Any = None) -> Shape:
        """The value as a struct of this shape, whose docstring is the example that a message shows."""
        try:
            return msgspec.convert(value or self.value(), shape)
        except msgspec.ValidationError as error:
            raise InputError(self.place, f"not a valid record: {error}", f"Write it as in {shape.__doc__}.") from None


def looks_like_json(source: Source) -> bool:
    return bool(re.match(r'\s*(\[\s*[{\]]|\[\s*\[\s*"|\["|{\s*["}])', source.head))


def items(source: Source, prefix: str = "") -> Iterator[Item]:
    """The file's values, not yet decoded. `prefix` starts each one's name."""
    in_array = is_array(source)
    for number, (line, json) in enumerate(json_rows(source), 1):
        yield Item(json, source, line, number, in_array, prefix)


def name_prefix(source: Source, sources: list[Source]) -> str:
    """What starts the names of a file's documents, to tell them from those of the other files."""
    return f"{source.relative}:" if len(sources) > 1 else ""


def read_items(sources: list[Source], account: Account, read: Callable[[Item], Iterable[Result]]) -> Iterator[Result]:
    """What `read` gives for each item of each file. The account decides whether a fault stops the reading."""
    for source in sources:
        for item in account.until_fault(items(source, name_prefix(source, sources))):
            yield from account.attempt(read, item)


@lru_cache(maxsize=1)
def sample(source: Source) -> list[dict[str, Any]]:
    """The first objects, for telling formats apart. An array counts as an empty one. A reader reports broken ones."""
    if not source.head.lstrip().startswith(("[", "{")):
        return []
    values = []
    with suppress(InputError):
        for item in islice(items(source), SAMPLE_ITEMS):
            with suppress(InputError):
                values.append(item.value())
    return [value if isinstance(value, dict) else {} for value in values if isinstance(value, dict | list)]


def has_keys(source: Source, **kinds: type) -> bool:
    """Whether one of the first objects has all these keys, each with a value of its kind."""
    return any(all(isinstance(value.get(key), kind) for key, kind in kinds.items()) for value in sample(source))


def mentions_have(source: Source, key: str, *names: str) -> bool:
    """Whether one of the first mentions under `key` has all these keys, or there are none."""
    lists = [value[key] for value in sample(source) if isinstance(value.get(key), list) and value[key]]
    return not lists or any(span.keys() >= set(names) for value in lists for span in as_spans(value) or ())


def encode_array(values: Iterable[Any]) -> Iterator[bytes]:
    """The pieces of a JSON array with one item a line."""
    separator = b"\n"
    yield b"["
    for value in values:
        yield separator + encode_json(value)
        separator = b",\n"
    yield b"\n]\n"


def item_reader(
    read: Callable[[Item, Options, Account], Iterable[Record]],
) -> Callable[[list[Source], Options, Account], Iterator[Record]]:
    """A format's `read`, made from a function that reads one item."""
    return lambda sources, options, account: read_items(sources, account, lambda item: read(item, options, account))
