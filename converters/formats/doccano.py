"""doccano: a text a line, with character offsets."""

from collections.abc import Iterable, Iterator
from functools import cache

import msgspec

from nnertk.converters.support import Options, Source, Unit
from nnertk.converters.support.documents import to_texts
from nnertk.converters.support.json_items import Item, read_items, sample
from nnertk.converters.support.mentions import Standoff, locate_all
from nnertk.converters.support.units import evidence, has_wide, in_code_points
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError
from nnertk.io.json import encode_json

ENDING, HOLDS_TEXT, OPTIONS = ".jsonl", True, ("offsets",)
_KEYS = ("label", "labels", "entities", "annotations")


class Offsets(msgspec.Struct):
    start_offset: int
    end_offset: int
    label: str | int


Labels = list[tuple[int, int, str | int] | Offsets] | None


class Text(msgspec.Struct):
    """{"text": "Velmora fell", "label": [[0, 7, "GPE"]]}"""

    text: str | None = None
    data: str | None = None
    doc_id: str | int | None = None
    id: str | int | None = None
    label: Labels = None
    labels: Labels = None
    entities: Labels = None
    annotations: Labels = None
    offsets_in: Unit | None = None
    """What nnertk's writer adds, where the unit matters."""


def fits(source: Source) -> bool:
    texts = [value for value in sample(source) if isinstance(value.get("text", value.get("data")), str)]
    labels = [label for value in texts for key in _KEYS if isinstance(value.get(key), list) for label in value[key]]
    if not labels:
        return any([] in (value.get("label"), value.get("labels")) and "entities" not in value for value in texts)
    return any(isinstance(label, list) or (isinstance(label, dict) and "start_offset" in label) for label in labels)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    unit_of = cache(_unit)

    def records(item: Item) -> Iterator[Record]:
        value, text, mentions = _parse(item)
        if mentions and has_wide(text):
            unit = options.offsets or value.offsets_in or unit_of(item.source)
            mentions = in_code_points(text, mentions, unit, account)
        entities = None if mentions is None else locate_all(text, mentions, options, account)
        doc_id = next(name for name in (value.doc_id, value.id, item.name) if name is not None)
        yield Record(doc_id=doc_id, text=text, entities=entities, place=item.place)

    return read_items(sources, account, records)


def _parse(item: Item) -> tuple[Text, str, list[Standoff] | None]:
    value = item.shaped(Text)
    if (text := value.data if value.text is None else value.text) is None:
        raise InputError(item.place, 'the record has no "text"', f"Write it as in {Text.__doc__}.")
    lists = [labels for key in _KEYS if (labels := getattr(value, key)) is not None]
    triples = (x if isinstance(x, tuple) else msgspec.structs.astuple(x) for labels in lists for x in labels)
    mentions = [
        Standoff([(start, end)], Entity(type=str(type_)), f"{item.place}, label {number}")
        for number, (start, end, type_) in enumerate(triples, 1)
    ]
    return value, text, mentions if lists else None


def _unit(source: Source) -> Unit | None:
    """The unit that the whole file's evidence favours, since its labels have no text to be checked against."""
    parsed = read_items([source], Account(skip_faults=True), lambda item: [_parse(item)])
    weight = sum(evidence(text, mentions) for _, text, mentions in parsed if mentions and has_wide(text))
    return Unit.UTF_16 if weight > 0 else Unit.CODE_POINTS if weight < 0 else None


def write(records: Iterable[Record], account: Account) -> Iterator[bytes]:
    for document in to_texts(records):
        labels = None if document.entities is None else [(*e.char_span, e.type) for e in document.entities]
        unit = Unit.CODE_POINTS if has_wide(document.text or "") else None
        value = {"doc_id": document.doc_id, "text": document.text, "label": labels, "offsets_in": unit}
        yield encode_json({key: item for key, item in value.items() if item is not None}) + b"\n"
