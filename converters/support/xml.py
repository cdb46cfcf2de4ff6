"""XML, with entities, DTDs and the network off."""

import re
from codecs import BOM_UTF8

from lxml import etree

from nnertk.converters.support.sources import Source
from nnertk.errors import InputError

Element = etree._Element

_DECLARATION_AFTER_BLANK_LINES = re.compile(rb"\A(\s+)(<\?xml[^>]*>)")
_NUMBER = re.compile("-?[0-9]{1,12}")


def parse_xml(source: Source) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    data = source.read_bytes().removeprefix(BOM_UTF8)
    body = _DECLARATION_AFTER_BLANK_LINES.sub(rb"\2\1", data)
    try:
        root = etree.fromstring(body, parser)
    except etree.XMLSyntaxError as error:
        cause = f"broken XML: {error.msg.partition(', line ')[0]}"
        remedy = "Mend the file at that line, or copy it again."
        raise InputError(f"{source.name}:{error.lineno}", cause, remedy) from None
    if (entity := next(root.iter(etree.Entity), None)) is not None:
        cause = f"the entity {entity.text} is declared in a DTD, and those are never expanded"
        raise InputError(place_of(entity, source), cause, "Write its text in its place.")
    return root


def child(element: Element | None, tag: str) -> Element | None:
    """The first child with this tag. `find` is several times slower."""
    return None if element is None else next(element.iterchildren(tag), None)


def place_of(element: Element, source: Source) -> str:
    return f"{source.name}:{element.sourceline}"


def attribute(element: Element, name: str, source: Source) -> str:
    if not (value := element.get(name, "").strip()):
        raise InputError(place_of(element, source), f"<{element.tag}> has no {name}", "Add it, or copy the file again.")
    return value


def number(element: Element, name: str, source: Source) -> int:
    if not _NUMBER.fullmatch(value := element.get(name, "").strip()):
        cause = f"the {name} of <{element.tag}> is {attribute(element, name, source)[:80]!r}, not a whole number"
        raise InputError(place_of(element, source), cause, "Correct it, or copy the file again.")
    return int(value)
