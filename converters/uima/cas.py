"""One XMI file: UIMA's texts, which it calls sofas, and the annotations over them."""

import re
from collections import defaultdict
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from lxml import etree

from nnertk.converters.markup.elements import local_name
from nnertk.converters.markup.xml import Element, number, parse_xml, place_of, root_name
from nnertk.errors import InputError
from nnertk.io.source import Source

_XMI_ID = "{http://www.omg.org/XMI}id"
_NOT_FEATURES = ("sofa", "begin", "end")
_REFERENCE = re.compile(rb"&#(?:x([0-9a-fA-F]{1,6})|([0-9]{1,7}));")
_SURROGATE_PAIR = re.compile(rb"&#(5[56][0-9]{3});&#(5[67][0-9]{3});")
_VERSION_1_1 = re.compile(rb"""(<\?xml\s+version\s*=\s*["']1\.)1""")


class Annotation(NamedTuple):
    """Its offsets count UTF-16 units."""

    layer: str
    """The whole name of its UIMA type, such as `webanno.custom.Name`."""
    begin: int
    end: int
    features: dict[str, list[str]]
    """The values of those that are set. Only a multi-valued feature has several."""
    place: str
    is_indexed: bool
    """Whether a view lists it. One that is not has been deleted, and is saved only because another refers to it."""


class Sofa(NamedTuple):
    name: str
    text: str
    annotations: list[Annotation]


def is_xmi(source: Source) -> bool:
    root = root_name(source) or ""
    return root.rpartition(":")[2].upper() == "XMI" and "uima/cas.ecore" in source.head


def read_sofas(source: Source) -> list[Sofa]:
    """The file's texts, in its order."""
    data = _as_xml_1_0(source.read_bytes())
    root = parse_xml(replace(source, open=lambda: BytesIO(data)))
    elements = list(root.iterchildren(etree.Element))
    views = [element for element in elements if _layer_of(element) == "uima.cas.View"]
    indexed = {member for view in views for member in view.get("members", "").split()}
    by_sofa: defaultdict[str | None, list[Annotation]] = defaultdict(list)
    for element in elements:
        if element.get("end") is not None:
            is_indexed = not indexed or element.get(_XMI_ID) in indexed
            by_sofa[element.get("sofa")].append(_annotation(element, is_indexed, source))

    sofas = []
    for element in elements:
        text = element.get("sofaString")
        if local_name(element) == "Sofa" and text is not None:
            annotations = by_sofa.pop(element.get(_XMI_ID), []) + by_sofa.pop(None, [])
            sofas.append(Sofa(element.get("sofaID", ""), text, annotations))
    if not sofas:
        cause = "the file has no Sofa with a sofaString, which is the text"
        raise InputError(place_of(root, source), cause, "Export it again as UIMA CAS XMI.")
    for sofa_id, annotations in by_sofa.items():
        if any(annotation.begin < annotation.end for annotation in annotations):
            cause = f"the annotation is on the sofa {sofa_id}, which has no text"
            raise InputError(annotations[0].place, cause, "Export it again as UIMA CAS XMI.")
    return sofas


def _layer_of(element: Element) -> str:
    """`{http:///webanno/custom.ecore}Name` is `webanno.custom.Name`."""
    namespace = etree.QName(element).namespace or ""
    package = namespace.removeprefix("http:///").removesuffix(".ecore").replace("/", ".")
    return f"{package}.{local_name(element)}"


def _annotation(element: Element, is_indexed: bool, source: Source) -> Annotation:
    features: dict[str, list[str]] = {}
    values = [(str(name), str(value)) for name, value in element.items()]
    values += [(local_name(child), child.text or "") for child in element.iterchildren(etree.Element)]
    for name, value in values:
        if value.strip() and name not in _NOT_FEATURES and not name.startswith("{"):
            features.setdefault(name, []).append(value.strip())
    begin = 0 if element.get("begin") is None else number(element, "begin", source)  # Some tools leave out a 0.
    end = number(element, "end", source)
    return Annotation(_layer_of(element), begin, end, features, place_of(element, source), is_indexed)


def _as_xml_1_0(data: bytes) -> bytes:
    """Mend what Java writes and XML 1.0 forbids, without moving an offset.

    XML 1.1 may refer to control characters, which become spaces. Older serialisers write an emoji as two references.
    """
    data = _SURROGATE_PAIR.sub(_joined_pair, data)
    if not _VERSION_1_1.search(data[:200]):
        return data
    return _REFERENCE.sub(_without_control, _VERSION_1_1.sub(rb"\g<1>0", data, count=1))


def _joined_pair(match: re.Match[bytes]) -> bytes:
    high = int(match[1]) - 0xD800
    low = int(match[2]) - 0xDC00
    if not (0 <= high < 0x400 and 0 <= low < 0x400):
        return match[0]
    return b"&#%d;" % (0x10000 + high * 0x400 + low)


def _without_control(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    return b"&#32;" if code < 32 and chr(code) not in "\t\n\r" else reference[0]
