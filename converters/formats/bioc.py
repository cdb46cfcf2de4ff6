"""BioC, as XML or JSON: documents of passages, perhaps of sentences, with annotations at every level."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any

import msgspec

from nnertk.converters.json.items import Item, items, sample
from nnertk.converters.markup.xml import Element, child, number, place_of, root_name, stream_elements
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.scores import score_in
from nnertk.converters.standoff.blocks import Block, Document, lay_out
from nnertk.converters.standoff.byte_offsets import COUNTS_BYTES, ByteOffsets, byte_length
from nnertk.converters.standoff.mentions import Standoff, count_errors, locate_all, spells
from nnertk.converters.standoff.respelling import respelled
from nnertk.data import Account, Entity, Record, Span
from nnertk.errors import InputError, first_few
from nnertk.io.source import Source

OPTIONS, ROLES = ("field",), ("type",)


class Location(msgspec.Struct):
    offset: int
    length: int


class Annotation(msgspec.Struct):
    id: str | int | None = None
    infons: dict[str, Any] | None = None
    text: str | None = None
    locations: list[Location] | None = None


class XmlAnnotation(Annotation):
    place: str = ""


class Part(msgspec.Struct):
    """A document, a passage or a sentence."""

    id: str | int | None = None
    offset: int = 0
    text: str | None = None
    passages: "list[Part] | None" = None
    sentences: "list[Part] | None" = None
    annotations: list[Annotation] | None = None
    relations: list[Any] | None = None

    def pieces(self, is_sentence: bool = False) -> Iterator[tuple["Part", bool]]:
        """The parts that hold its text, each with whether it is a sentence. A passage's own text comes first."""
        if self.text and not self.text.isspace():
            yield self, is_sentence
            return
        for part in self.passages or self.sentences or ():
            yield from part.pieces(not self.passages)

    def walk(self) -> Iterator["Part"]:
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
    passages = (found for value in sample(source) if isinstance(found := value.get("passages"), list))
    return any(isinstance(passage, dict) and "offset" in passage for found in passages for passage in found)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    keys = names_by_role(options.field, ROLES, "bioc")["type"] or ["type"]
    for source in sources:
        documents = _xml_documents if source.head.lstrip().startswith("<") else _json_documents
        prefix = f"{source.relative}:" if len(sources) > 1 else ""
        for index, (document, place) in enumerate(account.until_fault(documents(source, account)), 1):
            document.id = f"{prefix}{index}" if document.id in (None, "") else document.id
            yield from account.attempt(_document, document, keys, place, options, account)


def _xml_documents(source: Source, account: Account) -> Iterator[tuple[Part, str]]:
    def parse(element: Element) -> Iterator[tuple[Part, str]]:
        if child(element, "passage") is None and child(element, "id") is None:
            raise InputError(place_of(element, source), "this is not a <document> of BioC", "Check --from.")
        yield _xml_part(element, source), place_of(element, source)

    for element in stream_elements(source, "document"):
        yield from account.attempt(parse, element)


def _xml_part(element: Element, source: Source) -> Part:
    offset = (_xml_text(element, "offset") or "").strip()
    if element.tag != "document" and not re.fullmatch("-?[0-9]{1,12}", offset):
        cause = f"the <offset> of this <{element.tag}> is missing, or is not a whole number"
        raise InputError(place_of(element, source), cause, "Correct it, or copy the file again.")
    return Part(
        id=(_xml_text(element, "id") or "").strip(),
        offset=0 if element.tag == "document" else int(offset),
        text=_xml_text(element, "text"),
        passages=[_xml_part(passage, source) for passage in element.iterchildren("passage")],
        sentences=[_xml_part(sentence, source) for sentence in element.iterchildren("sentence")],
        annotations=[_xml_annotation(annotation, source) for annotation in element.iterchildren("annotation")],
        relations=[None for _ in element.iterchildren("relation")],
    )


def _xml_annotation(element: Element, source: Source) -> Annotation:
    infons = {infon.get("key", ""): infon.text for infon in element.iterchildren("infon")}
    locations = [
        Location(number(location, "offset", source), number(location, "length", source))
        for location in element.iterchildren("location")
    ]
    return XmlAnnotation(element.get("id"), infons, _xml_text(element, "text"), locations, place_of(element, source))


def _xml_text(element: Element, tag: str) -> str | None:
    found = child(element, tag)
    return None if found is None else "".join(map(str, found.itertext()))


def _json_documents(source: Source, account: Account) -> Iterator[tuple[Part, str]]:
    """The documents of a collection, or of several, or documents on their own."""

    def values(item: Item) -> list[Any]:
        value = item.value()
        found = value.get("documents", value.get("PubTator3", [value])) if isinstance(value, dict) else [value]
        return found if isinstance(found, list) else [found]

    def parse(value: Any, place: str) -> Iterator[tuple[Part, str]]:
        remedy = 'Write it as in {"id": "1", "passages": [{"offset": 0, "text": "Velmora fell", "annotations": []}]}.'
        if not isinstance(value, dict) or not (value.keys() <= {"id", "infons", "relations"} or "passages" in value):
            raise InputError(place, 'this is not a document of BioC: it has no "passages"', remedy)
        try:
            yield msgspec.convert(value, Part, strict=False), place
        except msgspec.ValidationError as error:
            raise InputError(place, f"not a valid document: {error}", remedy) from None

    for item in items(source):
        for index, value in enumerate(account.attempt(values, item), 1):
            yield from account.attempt(parse, value, f"{item.place}, document {index}")


def _document(document: Part, keys: list[str], place: str, options: Options, account: Account) -> Iterator[Record]:
    in_bytes = _counts_bytes(document, keys)
    account.note(COUNTS_BYTES, in_bytes)
    text, blocks, mentions = _laid_out(document, keys, in_bytes, place, account)
    entities = locate_all(text, mentions, options, account)
    if text:
        yield Document(doc_id=document.id, text=text, entities=entities, blocks=blocks, place=place)
    else:
        account.note_name("documents without text, left out", str(document.id))


def _counts_bytes(document: Part, keys: list[str]) -> bool:
    """Whether more mentions spell their text if offsets count UTF-8 bytes, and not characters."""

    def errors(in_bytes: bool) -> int:
        text, _, mentions = _laid_out(document, keys, in_bytes, "", Account(skip_faults=True))
        return count_errors(text, [mention for mention in mentions if mention.entity.text])

    if all((part.text or "").isascii() for part, _ in document.pieces()):
        return False
    return (in_characters := errors(False)) > 0 and errors(True) < in_characters


def _laid_out(
    document: Part, keys: list[str], in_bytes: bool, place: str, account: Account
) -> tuple[str, list[Block], list[Standoff]]:
    """The document's text, with its blocks and mentions in characters."""
    pieces = list(document.pieces())
    texts = [part.text or "" for part, _ in pieces]
    surpluses = accumulate((byte_length(text) - len(text) if in_bytes else 0 for text in texts), initial=0)
    offsets = [part.offset - surplus for (part, _), surplus in zip(pieces, surpluses, strict=False)]
    text, starts = lay_out(zip(offsets, texts, strict=True), "\n", account)
    origin_of = {id(part): (part.offset, start) for (part, _), start in zip(pieces, starts, strict=True)}
    every_origin = sorted(origin_of.values()) or [(0, 0)]
    byte_offsets = ByteOffsets(text) if in_bytes else None
    mentions: list[Standoff] = []
    for part in document.walk():
        account.note("relations, which are not mentions", len(part.relations or ()))
        if not part.annotations:
            continue
        # Offsets may start again in each passage, so a location is looked up in its own part's text if there is any.
        origins = sorted(origin_of[id(piece)] for piece, _ in part.pieces() if id(piece) in origin_of)
        span_of = partial(_span, origins or every_origin, byte_offsets)
        for annotation in part.annotations:
            where = annotation.place if isinstance(annotation, XmlAnnotation) else place
            mentions += _mention(annotation, span_of, keys, f"{where}, annotation {annotation.id}", account)
    blocks = [
        Block(start, start + len(part.text or ""), is_sentence)
        for (part, is_sentence), start in zip(pieces, starts, strict=True)
    ]
    return text, blocks, respelled(text, [_spelled_whole(text, mention) for mention in mentions])


def _mention(
    annotation: Annotation, span_of: Callable[[Location], Span], keys: list[str], place: str, account: Account
) -> Iterator[Standoff]:
    """The annotation's mention, if it is one."""
    infons = {key.lower(): str(value).strip() for key, value in (annotation.infons or {}).items() if value is not None}
    type_ = next(filter(None, (infons.get(key.lower()) for key in keys)), "")
    entity = Entity(type=type_, text=annotation.text or None, score=score_in(infons))
    if identifier := infons.get("identifier"):
        entity.extra = {"identifier": identifier}
    locations = [location for location in annotation.locations or () if location.length or annotation.text]
    if not locations:
        account.read_and_drop([entity], "no location in the text", place)
    elif not type_:
        account.read += 1
        remedy = f"Name the infon with --field type=NAME. It has: {first_few([*infons], 8) or 'none'}."
        account.reject(entity, "no type", InputError(place, f"the annotation has no infon '{keys[0]}'", remedy))
    else:
        yield Standoff(sorted(map(span_of, locations)), entity, place)


def _span(origins: list[tuple[int, int]], byte_offsets: ByteOffsets | None, location: Location) -> Span:
    """`origins` has each piece's offset in the source, and its start in the text."""
    offset, start = origins[max(0, bisect_right(origins, location.offset, key=lambda pair: pair[0]) - 1)]
    first = location.offset - offset
    if byte_offsets:
        return byte_offsets.in_characters((first, first + location.length), start)
    return start + first, start + first + location.length


def _spelled_whole(text: str, mention: Standoff) -> Standoff:
    """The mention with its fragments as its text, where the source spells it with the gaps too."""
    spans, entity, _ = mention
    if len(spans) > 1 and entity.text and spells(text[spans[0][0] : spans[-1][1]], entity.text):
        entity.text = " ".join(text[start:end] for start, end in spans)
    return mention
