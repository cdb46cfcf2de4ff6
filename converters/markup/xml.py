"""XML, with entities, DTDs and the network off."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, cast

from lxml import etree

from nnertk.errors import InputError
from nnertk.io.source import HEAD_BYTES, Source

Element = etree._Element

MAX_ELEMENT_BYTES = 64 * 2**20
"""For one element of a file that streams."""

_SAFE: dict[str, Any] = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}
_NO_SINGLE_ROOT = ("Extra content at the end", "Start tag expected")
_DECLARATION = re.compile(rb"\A(\s*+)(<\?xml[^>]*>)")
_ROOT = re.compile(r"\s*(?:<!--.*?-->\s*|<[?!][^>]*>\s*|\]>\s*)*+<([^\s<>/]+)[\s/>]", re.DOTALL)
_NUMBER = re.compile("-?[0-9]{1,12}")


def root_name(source: Source) -> str | None:
    """The tag of the first element, or None if the file does not start as XML does."""
    match = _ROOT.match(source.head)
    return match[1] if match else None


def parse_xml(source: Source, *, fragments: bool = False) -> Element:
    """The root. With `fragments`, a file that has several roots or none is put inside a <text>."""
    data = _declaration_first(source.read_bytes())
    with _syntax_errors(source):
        try:
            root = etree.fromstring(data, _parser())
        except etree.XMLSyntaxError as error:
            if not (fragments and error.msg.startswith(_NO_SINGLE_ROOT) and _can_be_wrapped(data)):
                raise
            root = etree.fromstring(_wrapped(data) + b"</text>", _parser())
    return _without_entities(root, source)


def parse_head(source: Source) -> Element | None:
    """As much of the tree as the first bytes hold, faults or not, for telling formats apart."""
    data = _DECLARATION.sub(b"", source.head.encode())
    with suppress(etree.XMLSyntaxError):
        return etree.fromstring(_wrapped(data) if _can_be_wrapped(data) else data, _parser(recover=True))
    return None


def stream_elements(source: Source, tag: str) -> Iterator[Element]:
    """Each element with this tag. It is freed when the next is asked for, so a file of any size takes little memory."""
    parser = etree.XMLPullParser(["end"], tag=tag, **_SAFE)
    with source.open() as stream, _syntax_errors(source):
        read = partial(stream.read, HEAD_BYTES)
        since_last = 0
        for data in chain([_declaration_first(read())], iter(read, b"")):
            parser.feed(data)
            since_last += len(data)
            for _, found in parser.read_events():
                element = cast(Element, found)
                yield _without_entities(element, source)
                since_last = 0
                _free(element)
            if since_last > MAX_ELEMENT_BYTES:
                cause = f"a <{tag}> is larger than the limit of {MAX_ELEMENT_BYTES // 2**20} MB, or there is none"
                raise InputError(source.name, cause, "Split it into several.")
        parser.close()


def _free(element: Element) -> None:
    """Empty an element, and remove the siblings before it."""
    element.clear()
    parent = element.getparent()
    if parent is not None:
        while element.getprevious() is not None:
            parent.remove(parent[0])


def _parser(recover: bool = False) -> etree.XMLParser:
    return etree.XMLParser(recover=recover, **_SAFE)


def _declaration_first(data: bytes) -> bytes:
    """Move any whitespace from before the XML declaration, where the parser refuses it, to after it."""
    return _DECLARATION.sub(rb"\2\1", data.removeprefix(BOM_UTF8))


def _can_be_wrapped(data: bytes) -> bool:
    """Whether an element can be put around it: it has no DOCTYPE, and is not UTF-16."""
    return not re.search(rb"<!DOCTYPE|\0", data[:HEAD_BYTES])


def _wrapped(data: bytes) -> bytes:
    """The data with an opening <text> after its declaration."""
    declaration = _DECLARATION.match(data)
    start = declaration.end() if declaration else 0
    return data[:start] + b"<text>" + data[start:]


@contextmanager
def _syntax_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        cause = f"broken XML: {error.msg.partition(', line ')[0]}"
        remedy = "Mend the file at that line, or copy it again."
        raise InputError(f"{source.name}:{error.lineno}", cause, remedy) from None


def _without_entities(element: Element, source: Source) -> Element:
    entity = next(element.iter(etree.Entity), None)
    if entity is not None:
        cause = f"the entity {entity.text} is declared in a DTD, and those are never expanded"
        raise InputError(place_of(entity, source), cause, "Write its text in its place.")
    return element


def child(element: Element | None, tag: str) -> Element | None:
    """The first child with this tag. `find` is several times slower."""
    return None if element is None else next(element.iterchildren(tag), None)


def place_of(element: Element, source: Source) -> str:
    return f"{source.name}:{element.sourceline}"


def attribute(element: Element, name: str, source: Source) -> str:
    """An attribute that the element must have."""
    value = element.get(name, "").strip()
    if not value:
        raise InputError(place_of(element, source), f"<{element.tag}> has no {name}", "Add it, or copy the file again.")
    return value


def number(element: Element, name: str, source: Source) -> int:
    """An attribute that must be a whole number."""
    value = attribute(element, name, source)
    if not _NUMBER.fullmatch(value):
        cause = f"the {name} of <{element.tag}> is {value[:80]!r}, not a whole number"
        raise InputError(place_of(element, source), cause, "Correct it, or copy the file again.")
    return int(value)
