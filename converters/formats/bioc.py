"""BioC, as XML or JSON: documents of passages, perhaps of sentences, with annotations at every level."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, items, sample
from nnertk.converters.markup.xml import Element, child, number, place_of, root_name, stream_elements
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.scores import score_in
from nnertk.converters.standoff.blocks import Block, Document, lay_out
from nnertk.converters.standoff.byte_offsets import COUNTS_BYTES, ByteOffsets, byte_length
from nnertk.converters.standoff.mentions import Standoff, count_errors, locate_all
from nnertk.converters.standoff.respelling import respelled
from nnertk.data import Account, Entity, Record, Span
from nnertk.errors import InputError, first_few
from nnertk.io.source import Source

_ROLES = ("type",)


class BiocLocation(msgspec.Struct):
    offset: int
    length: int


class BiocAnnotation(msgspec.Struct):
    id: str | int | None = None
    infons: dict[str, Any] | None = None
    text: str | None = None
    locations: list[BiocLocation] | None = None


class XmlAnnotation(BiocAnnotation):
    """An annotation that knows its line in the file."""

    place: str = ""


class BiocPart(msgspec.Struct):
    """A document, a passage or a sentence."""

    id: str | int | None = None
    offset: int = 0
    text: str | None = None
    passages: "list[BiocPart] | None" = None
    sentences: "list[BiocPart] | None" = None
    annotations: list[BiocAnnotation] | None = None
    relations: list[Any] | None = None

    def pieces(self, is_sentence: bool = False) -> Iterator[tuple["BiocPart", bool]]:
        """The parts that hold its text, each with whether it is a sentence. A text hides those of inner parts."""
        if self.text and not self.text.isspace():
            yield self, is_sentence
            return
        if self.passages:
            for passage in self.passages:
                yield from passage.pieces(is_sentence=False)
        else:
            for sentence in self.sentences or ():
                yield from sentence.pieces(is_sentence=True)

    def walk(self) -> Iterator["BiocPart"]:
        """Itself, and every part inside it."""
        yield self
        for part in (*(self.passages or ()), *(self.sentences or ())):
            yield from part.walk()


def fits(source: Source) -> bool:
    if root_name(source) == "collection":
        return bool(re.search(r"<passage[\s>]", source.head) and re.search(r"<offset[\s>]", source.head))
    # A collection is one large value, so its first bytes decide if they can. Other JSON is not parsed for nothing.
    if not re.match(r"\s*[\[{]", source.head) or not re.search(r'"passages"\s*:\s*\[', source.head):
        return False
    if re.search(r'"(documents|PubTator3)"\s*:\s*\[\s*{', source.head) and re.search(r'"offset"\s*:', source.head):
        return True
    for value in sample(source):
        passages = value.get("passages")
        if isinstance(passages, list) and any(isinstance(part, dict) and "offset" in part for part in passages):
            return True
    return False


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    type_keys = names_by_role(options.field, _ROLES, "bioc")["type"] or ["type"]
    for source in sources:
        is_xml = source.head.lstrip().startswith("<")
        documents = _xml_documents(source, account) if is_xml else _json_documents(source, account)
        prefix = f"{source.relative}:" if len(sources) > 1 else ""
        for index, (document, place) in enumerate(account.until_fault(documents), 1):
            if document.id in (None, ""):
                document.id = f"{prefix}{index}"
            yield from account.attempt(_document, document, type_keys, place, options, account)


def _xml_documents(source: Source, account: Account) -> Iterator[tuple[BiocPart, str]]:
    def parse(element: Element) -> Iterator[tuple[BiocPart, str]]:
        if child(element, "passage") is None and child(element, "id") is None:
            raise InputError(place_of(element, source), "this is not a <document> of BioC", "Check --from.")
        yield _xml_part(element, source), place_of(element, source)

    for element in stream_elements(source, "document"):
        yield from account.attempt(parse, element)


def _xml_part(element: Element, source: Source) -> BiocPart:
    offset = (_xml_text(element, "offset") or "").strip()
    if element.tag != "document" and not re.fullmatch("-?[0-9]{1,12}", offset):
        cause = f"the <offset> of this <{element.tag}> is missing, or is not a whole number"
        raise InputError(place_of(element, source), cause, "Correct it, or copy the file again.")
    return BiocPart(
        id=(_xml_text(element, "id") or "").strip(),
        offset=0 if element.tag == "document" else int(offset),
        text=_xml_text(element, "text"),
        passages=[_xml_part(passage, source) for passage in element.iterchildren("passage")],
        sentences=[_xml_part(sentence, source) for sentence in element.iterchildren("sentence")],
        annotations=[_xml_annotation(annotation, source) for annotation in element.iterchildren("annotation")],
        relations=[None for _ in element.iterchildren("relation")],
    )


def _xml_annotation(element: Element, source: Source) -> BiocAnnotation:
    infons = {infon.get("key", ""): infon.text for infon in element.iterchildren("infon")}
    locations = [
        BiocLocation(number(location, "offset", source), number(location, "length", source))
        for location in element.iterchildren("location")
    ]
    return XmlAnnotation(element.get("id"), infons, _xml_text(element, "text"), locations, place_of(element, source))


def _xml_text(element: Element, tag: str) -> str | None:
    found = child(element, tag)
    return None if found is None else "".join(map(str, found.itertext()))


def _json_documents(source: Source, account: Account) -> Iterator[tuple[BiocPart, str]]:
    """Each document with its place. The file may hold a collection, several collections, or bare documents."""

    def values(item: Item) -> list[Any]:
        value = item.value()
        if not isinstance(value, dict):
            return [value]
        found = value.get("documents", value.get("PubTator3", [value]))
        return found if isinstance(found, list) else [found]

    def parse(value: Any, place: str) -> Iterator[tuple[BiocPart, str]]:
        remedy = 'Write it as in {"id": "1", "passages": [{"offset": 0, "text": "Velmora fell", "annotations": []}]}.'
        if not isinstance(value, dict) or not (value.keys() <= {"id", "infons", "relations"} or "passages" in value):
            raise InputError(place, 'this is not a document of BioC: it has no "passages"', remedy)
        try:
            yield msgspec.convert(value, BiocPart, strict=False), place
        except msgspec.ValidationError as error:
            raise InputError(place, f"not a valid document: {error}", remedy) from None

    for item in items(source):
        for index, value in enumerate(account.attempt(values, item), 1):
            yield from account.attempt(parse, value, f"{item.place}, document {index}")


def _document(
    document: BiocPart, type_keys: list[str], place: str, options: Options, account: Account
) -> Iterator[Record]:
    in_bytes = _counts_bytes(document, type_keys)
    account.note(COUNTS_BYTES, in_bytes)
    text, blocks, mentions = _laid_out(document, type_keys, in_bytes, place, account)
    entities = locate_all(text, mentions, options, account)
    if text:
        yield Document(doc_id=document.id, text=text, entities=entities, blocks=blocks, place=place)
    else:
        account.note_name("documents without text, left out", str(document.id))


def _counts_bytes(document: BiocPart, type_keys: list[str]) -> bool:
    """Whether more mentions spell their text if offsets count UTF-8 bytes, and not characters."""

    def errors(in_bytes: bool) -> int:
        text, _, mentions = _laid_out(document, type_keys, in_bytes, "", Account(skip_faults=True))
        return count_errors(text, [mention for mention in mentions if mention.entity.text])

    if all((part.text or "").isascii() for part, _ in document.pieces()):
        return False
    errors_in_characters = errors(in_bytes=False)
    return errors_in_characters > 0 and errors(in_bytes=True) < errors_in_characters


def _laid_out(
    document: BiocPart, type_keys: list[str], in_bytes: bool, place: str, account: Account
) -> tuple[str, list[Block], list[Standoff]]:
    """The document's text, with its blocks and mentions in characters."""
    pieces = list(document.pieces())
    texts = [part.text or "" for part, _ in pieces]
    offsets = []
    extra_bytes = 0  # How far the source's offsets have run ahead of the characters.
    for part, _ in pieces:
        offsets.append(part.offset - extra_bytes)
        if in_bytes and part.text:
            extra_bytes += byte_length(part.text) - len(part.text)
    text, starts = lay_out(zip(offsets, texts, strict=True), "\n", account)
    origin_of = {id(part): (part.offset, start) for (part, _), start in zip(pieces, starts, strict=True)}
    every_origin = sorted(origin_of.values()) or [(0, 0)]
    byte_offsets = ByteOffsets(text) if in_bytes else None
    mentions: list[Standoff] = []
    for part in document.walk():
        account.note("relations, which are not mentions", len(part.relations or ()))
        if not part.annotations:
            continue
        # Offsets may start again in each passage, so a location is looked up in its part's text, if that has any.
        origins = sorted(origin_of[id(piece)] for piece, _ in part.pieces() if id(piece) in origin_of)
        span_of = partial(_span, origins or every_origin, byte_offsets)
        for annotation in part.annotations:
            where = annotation.place if isinstance(annotation, XmlAnnotation) else place
            mentions += _mention(annotation, span_of, type_keys, f"{where}, annotation {annotation.id}", account)
    blocks = [
        Block(start, start + len(part.text or ""), is_sentence)
        for (part, is_sentence), start in zip(pieces, starts, strict=True)
    ]
    return text, blocks, respelled(text, mentions)


def _mention(
    annotation: BiocAnnotation,
    span_of: Callable[[BiocLocation], Span],
    type_keys: list[str],
    place: str,
    account: Account,
) -> Iterator[Standoff]:
    """Yields the annotation's mention, unless it lacks a location or a type."""
    infons = {key.lower(): str(value).strip() for key, value in (annotation.infons or {}).items() if value is not None}
    type_ = next((infons[key.lower()] for key in type_keys if infons.get(key.lower())), "")
    entity = Entity(type=type_, text=annotation.text or None, score=score_in(infons))
    if identifier := infons.get("identifier"):
        entity.extra = {"identifier": identifier}
    locations = [location for location in annotation.locations or () if location.length or annotation.text]
    if not locations:
        account.read_and_drop([entity], "no location in the text", place)
    elif not type_:
        account.read += 1
        remedy = f"Name the infon with --field type=NAME. It has: {first_few(list(infons), 8) or 'none'}."
        account.reject(entity, "no type", InputError(place, f"the annotation has no infon '{type_keys[0]}'", remedy))
    else:
        yield Standoff(list(map(span_of, locations)), entity, place)


def _span(origins: list[tuple[int, int]], byte_offsets: ByteOffsets | None, location: BiocLocation) -> Span:
    """The location as a span of the text. `origins` has each piece's offset in the source and its start in the text."""
    piece = max(0, bisect_right(origins, location.offset, key=lambda origin: origin[0]) - 1)
    offset, start = origins[piece]
    first = location.offset - offset
    if byte_offsets:
        return byte_offsets.in_characters((first, first + location.length), start)
    return start + first, start + first + location.length


FORMAT = Format(name="bioc", fits=fits, read=read, options=("field",), roles=_ROLES)
