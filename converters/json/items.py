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
from nnertk.converters.sources import Source
from nnertk.data import Account, Record
from nnertk.data.validation import too_deep_error
from nnertk.errors import InputError
from nnertk.io.json import decode_json, encode_json

Shape = TypeVar("Shape")
Result = TypeVar("Result")

SAMPLE_ITEMS = 500


class Item(NamedTuple):
    json: str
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
        return decode_json(self.json, self.source.name, self.line)

    def shaped(self, shape: type[Shape], value: Any = None) -> Shape:
        """The value as a struct of this shape, whose docstring is the example that a message shows."""
        try:
            return msgspec.convert(value or self.value(), shape)
        except msgspec.ValidationError as error:
            raise InputError(self.place, f"not a valid record: {error}", f"Write it as in {shape.__doc__}.") from None


def is_array(source: Source) -> bool:
    """Whether the file is one array of items. One that starts with a string has a spaCy pair on each line."""
    return bool(re.match(r'\s*\[(?! *")', source.head))


def looks_like_json(source: Source) -> bool:
    return bool(re.match(r'\s*(\[\s*[{\]]|\[\s*\[\s*"|\["|{\s*["}])', source.head))


def items(source: Source, prefix: str = "") -> Iterator[Item]:
    if is_array(source):
        text = source.read_text()
        line, counted, end = 1, 0, 0
        for number, raw in enumerate(_split_array(text, source.name), 1):
            json = bytes(raw).decode()
            start = text.index(json, end)
            line, counted, end = line + text.count("\n", counted, start), start, start + len(json)
            yield Item(json, source, line, number, True, prefix)
    elif re.match(r"\s*{ *\n", source.head):
        yield Item(source.read_text(), source, 1, prefix=prefix)
    else:
        filled = ((line, json) for line, json in source.lines() if json and not json.isspace())
        yield from (Item(json, source, line, number, False, prefix) for number, (line, json) in enumerate(filled, 1))


def _split_array(text: str, name: str) -> list[msgspec.Raw]:
    """Each item's own bytes, by which its line is found. orjson cannot give those, but it places a fault."""
    try:
        return msgspec.json.decode(text, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        decode_json(text, name, remedy="Mend it, or export it again.")
        raise too_deep_error(name) from None


def read_items(sources: list[Source], account: Account, read: Callable[[Item], Iterable[Result]]) -> Iterator[Result]:
    for source in sources:
        for item in account.until_fault(items(source, f"{source.relative}:" if len(sources) > 1 else "")):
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
    return not lists or any(span.keys() >= {*names} for value in lists for span in as_spans(value) or ())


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
