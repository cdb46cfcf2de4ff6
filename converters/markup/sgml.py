"""Inline markup that is not quite XML, as MUC's SGML and many scripts' output are."""

import re
from dataclasses import replace
from html.entities import html5
from io import BytesIO

from nnertk.converters.markup.xml import Element, parse_head, parse_xml
from nnertk.errors import InputError
from nnertk.io.source import Source

_MARKUP = re.compile(
    rb"(?P<kept><!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))|(?P<tag></?[A-Za-z_][^<>]*>)|<(?=[\s\d=])", re.DOTALL
)
_VALUE = re.compile(rb"""("[^"]*"|'[^']*')|(?<==)([\w.+-]+)(?=[\s>])""")
_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\d+;|#x[0-9a-fA-F]+;)(\w+;)?", re.DOTALL)


def parse_sgml(source: Source) -> Element:
    """The root. A file that is not XML is repaired first, which moves no line, so any error keeps its line number."""
    try:
        return parse_xml(source, fragments=True)
    except InputError:
        data = source.read_bytes()
        if b"<!ENTITY" in data or b"\0" in data:
            raise
    return parse_xml(_repaired_source(source, data), fragments=True)


def parse_sgml_head(source: Source) -> Element | None:
    """As much of the tree as the first bytes hold."""
    return parse_head(_repaired_source(source, source.head.encode()))


def _repaired_source(source: Source, data: bytes) -> Source:
    repaired = _repaired(data)
    return replace(source, open=lambda: BytesIO(repaired))


def _repaired(data: bytes) -> bytes:
    """Escape a bare & or <, write HTML's named references as numbers, quote values, and close an unclosed <p>."""
    if b"</p>" not in data.lower():
        data = re.sub(rb"<([pP])>", rb"<\1/>", data)
    return _MARKUP.sub(_repaired_markup, _AMPERSAND.sub(_repaired_reference, data))


def _repaired_reference(match: re.Match[bytes]) -> bytes:
    if match[1]:  # A CDATA section.
        return match[1]
    name = match[2] or b""
    if characters := html5.get(name.decode()):
        return b"".join(b"&#%d;" % ord(character) for character in characters)
    return b"&amp;" + name


def _repaired_markup(match: re.Match[bytes]) -> bytes:
    if match["tag"]:
        return _VALUE.sub(lambda value: value[1] or b'"%s"' % value[2], match["tag"])
    return match["kept"] or b"&lt;"
