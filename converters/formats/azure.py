"""An Azure custom NER project: one JSON file of labels, which names a text file for each document."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import msgspec

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import items
from nnertk.converters.options import Options, Unit
from nnertk.converters.standoff.edges import has_odd_edge
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.converters.standoff.text_files import TextFiles
from nnertk.converters.standoff.units import Misfits, countings, in_code_points
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError, normalize_name
from nnertk.io.reading import decode_utf8
from nnertk.io.source import Source, strip_ending

_KIND = re.compile(r'"projectKind"\s*:\s*"Custom(EntityRecognition|Healthcare)"', re.IGNORECASE)
_LOCATION = re.compile(r'"location"\s*:\s*"', re.IGNORECASE)
_REGION = re.compile(r'"regionLength"\s*:', re.IGNORECASE)
_UNITS = {"utf16codeunit": Unit.UTF_16, "unicodecodepoint": Unit.CODE_POINTS, "textelementv8": Unit.GRAPHEMES}
_EXAMPLE = (
    '{"location": "1.txt", "entities": [{"regionOffset": 0, "regionLength": 12, '
    '"labels": [{"category": "City", "offset": 0, "length": 7}]}]}'
)
_CURRENT_NAMES = {
    "extractors": "entities",
    "extractorname": "category",
    "entity": "category",
    "regionstart": "regionoffset",
    "start": "offset",
}
"""For the keys of the service's preview versions."""


class Label(msgspec.Struct):
    offset: int
    length: int
    category: str | int | None = None
    """A number is an index into the project's `entityNames`."""


class Region(msgspec.Struct):
    offset: int = msgspec.field(name="regionoffset", default=0)
    length: int | None = msgspec.field(name="regionlength", default=None)
    labels: list[Label] = []


class AzureDocument(msgspec.Struct):
    location: str
    regions: list[Region] | None = msgspec.field(name="entities", default=None)
    dataset: str | None = None


class Project(msgspec.Struct):
    documents: list[Any]
    type_names: list[str] = msgspec.field(name="entitynames", default_factory=list)
    index_type: str = msgspec.field(name="stringindextype", default="Utf16CodeUnit")


def fits(source: Source) -> bool:
    if not (source.named or source.ends_with(".json")) or not source.head.lstrip().startswith("{"):
        return False
    return bool(_KIND.search(source.head) or (_REGION.search(source.head) and _LOCATION.search(source.head)))


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    others = [source for source in sources if not source.ends_with(".txt")]
    projects = [source for source in others if fits(source)] or others
    if not projects:
        raise InputError(sources[0].name, "there is no JSON file of labels", "Name it too, or the folder that has it.")
    for source in others:
        if source not in projects:
            account.note_name("files of other kinds, left out", source.name)
    texts = TextFiles(source for source in sources if source.ends_with(".txt"))
    for source in projects:
        for project in account.attempt(_project, source):
            for number, value in enumerate(project.documents, 1):
                place = f"{source.name}, document {number}"
                yield from account.attempt(_document, value, project, source, place, texts, options, account)
    for text in texts.unused():
        account.note_name("text files that the labels do not name, left out", text.name)


def _project(source: Source) -> Iterator[Project]:
    for item in items(source):
        value = _with_current_keys(item.value())
        if isinstance(value, dict) and isinstance(value.get("assets"), dict):
            value = value | value["assets"]
        try:
            project = msgspec.convert(value, Project)
        except msgspec.ValidationError as error:
            cause = f"not a valid Azure project: {error}"
            raise InputError(item.place, cause, "Export the project's labels again.") from None
        if normalize_name(project.index_type) not in _UNITS:
            cause = f"the stringIndexType {project.index_type[:80]!r} is unknown"
            raise InputError(item.place, cause, "Write Utf16CodeUnit, UnicodeCodePoint or TextElement_v8.")
        yield project


def _with_current_keys(value: Any, depth: int = 0) -> Any:
    """The value with its keys in lower case, and named as they are today. Labels lie less than ten levels deep."""
    if isinstance(value, list) and depth < 10:
        return [_with_current_keys(item, depth + 1) for item in value]
    if not isinstance(value, dict) or depth >= 10:
        return value
    renamed = {}
    for key, item in value.items():
        name = normalize_name(key)
        renamed[_CURRENT_NAMES.get(name, name)] = _with_current_keys(item, depth + 1)
    return renamed


def _document(
    value: Any, project: Project, source: Source, place: str, texts: TextFiles, options: Options, account: Account
) -> Iterator[Record]:
    try:
        document = msgspec.convert(value, AzureDocument, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(place, f"not a valid document: {error}", f"Write it as in {_EXAMPLE}.") from None
    regions = document.regions or []
    mentions = _mentions(regions, project.type_names, place)
    text_file = texts.find(document.location.strip(), source)
    if text_file is None:
        remedy = "Put it beside the labels, or name its folder too."
        account.tolerate(InputError(place, f"its text, {document.location}, is missing", remedy))
        account.read_and_drop((mention.entity for mention in mentions), "source document missing", place)
        account.note_name("documents whose text is missing, left out", document.location)
        return

    unit = _UNITS[normalize_name(project.index_type)]
    text = _labelled_text(text_file, mentions, regions, unit, account)
    record = Record(doc_id=strip_ending(document.location.strip(), [".txt"]), text=text, place=text_file.name)
    if document.dataset:
        record.extra = {"dataset": document.dataset}
    if regions:
        record.entities = locate_all(text, _in_code_points(text, mentions, unit, account), options, account)
        if _has_text_outside(text, regions, unit):
            account.note_name("texts that run outside their labelled regions, read whole", text_file.name)
    yield record


def _mentions(regions: list[Region], type_names: list[str], place: str) -> list[Standoff]:
    mentions: list[Standoff] = []
    for region in regions:
        for label in region.labels:
            label_place = f"{place}, label {len(mentions) + 1}"
            if label.offset < region.offset:
                cause = f"the label starts at {label.offset}, before its region"
                raise InputError(label_place, cause, "Count its offset from the document's start.")
            span = (label.offset, label.offset + label.length)
            mentions.append(Standoff([span], Entity(type=_type_of(label, type_names)), label_place))
    return mentions


def _type_of(label: Label, type_names: list[str]) -> str:
    if isinstance(label.category, int):
        return type_names[label.category] if 0 <= label.category < len(type_names) else ""
    return label.category or ""


def _in_code_points(text: str, mentions: list[Standoff], unit: Unit, account: Account) -> list[Standoff]:
    crlf = 1 if unit is Unit.GRAPHEMES else 2
    return in_code_points(text, mentions, countings(unit, crlf), Misfits, account)


def _labelled_text(
    text_file: Source, mentions: list[Standoff], regions: list[Region], unit: Unit, account: Account
) -> str:
    """The text as it was when it was labelled. Git or an editor may have changed its line ends since.

    Labels do not quote the text, so the regions' length decides, and after that the mentions' edges.
    """
    data = text_file.read_bytes()
    saved = decode_utf8(data, text_file.name)
    with_line_feeds = saved.replace("\r\n", "\n")
    readings = [saved, with_line_feeds, with_line_feeds.replace("\n", "\r\n")]
    if data.startswith(BOM_UTF8):
        readings += [f"\ufeff{reading}" for reading in readings]
    labelled_length = max((region.offset + (region.length or 0) for region in regions), default=0)

    def misfit(text: str) -> tuple[bool, int]:
        lengths = (_length(text, unit), _length(text.rstrip(), unit), _length(text.rstrip(), unit) + 1)
        spans = [mention.spans[0] for mention in _in_code_points(text, mentions, unit, Account())]
        odd_edges = sum(has_odd_edge(text, *span) for span in spans)
        return labelled_length not in lengths, odd_edges if text == saved else 2 * odd_edges

    text = min(dict.fromkeys(readings), key=misfit)
    if text.removeprefix("\ufeff") != saved:
        account.note_name("texts whose line ends have changed since they were labelled", text_file.name)
    return text


def _length(text: str, unit: Unit) -> int:
    return len(text.encode("utf-16-le")) // 2 if unit is Unit.UTF_16 else len(text)


def _has_text_outside(text: str, regions: list[Region], unit: Unit) -> bool:
    """Whether any word lies in no region. Azure does not train on such text, so it may not be labelled."""
    if any(region.length is None for region in regions):
        return False
    spans = [(region.offset, region.offset + (region.length or 0)) for region in regions]
    (covered,) = _in_code_points(text, [Standoff(sorted(spans), Entity(type="region"), "")], unit, Account())
    position = 0
    for start, end in [*covered.spans, (len(text), len(text))]:
        if any(map(str.isalnum, text[position:start])):
            return True
        position = max(position, end)
    return False


FORMAT = Format(name="azure", fits=fits, read=read, package=(".json", ".txt"))
