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
    """The root, read as XML if it is that. Mending moves no line, so a fault that is left keeps its place."""
    try:
        return parse_xml(source, fragments=True)
    except InputError:
        data = source.read_bytes()
        if b"<!ENTITY" in data or b"\0" in data:
            raise
    return parse_xml(_mended_source(source, data), fragments=True)


def parse_sgml_head(source: Source) -> Element | None:
    """As much of the tree as the first bytes hold."""
    return parse_head(_mended_source(source, source.head.encode()))


def _mended_source(source: Source, data: bytes) -> Source:
    mended = _mended(data)
    return replace(source, open=lambda: BytesIO(mended))


def _mended(data: bytes) -> bytes:
    """With a bare & or < escaped, HTML's references numbered, values quoted, and a <p> that never ends closed."""
    if b"</p>" not in data.lower():
        data = re.sub(rb"<([pP])>", rb"<\1/>", data)
    return _MARKUP.sub(_mended_markup, _AMPERSAND.sub(_mended_reference, data))


def _mended_reference(match: re.Match[bytes]) -> bytes:
    if match[1]:
        return match[1]
    name = match[2] or b""
    if characters := html5.get(name.decode()):
        return b"".join(b"&#%d;" % ord(character) for character in characters)
    return b"&amp;" + name


def _mended_markup(match: re.Match[bytes]) -> bytes:
    if match["tag"]:
        return _VALUE.sub(lambda value: value[1] or b'"%s"' % value[2], match["tag"])
    return match["kept"] or b"&lt;"
