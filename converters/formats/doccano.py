"""doccano: a text a line, with character offsets. Unless a project is shared, each member gets a file."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from nnertk.converters.corpus.versions import merge_versions
from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, read_items, sample
from nnertk.converters.json.keys import Object, is_strings, mention_keys
from nnertk.converters.json.layout import detect_layout
from nnertk.converters.options import Merge, Options, Unit
from nnertk.converters.scores import least_score
from nnertk.converters.standoff.annotators import AnnotatorFilter, several_annotators_error
from nnertk.converters.standoff.documents import to_texts
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.converters.standoff.units import (
    Misfits,
    countings,
    depends_on_counting,
    in_code_points,
    in_utf_16,
    total_misfits,
)
from nnertk.converters.suggestions import UNREVIEWED, has_scores, is_suggestion
from nnertk.data import Account, Entity, Record
from nnertk.data.partial import Coverage, with_coverage
from nnertk.errors import InputError
from nnertk.io.json import encode_json
from nnertk.io.source import Source

_LABEL_KEYS = ("label", "labels", "entities", "annotations")


class DoccanoLabel(msgspec.Struct):
    start_offset: int
    end_offset: int
    label: str | int | None = None
    user: str | int | None = None
    """Older exports hold every member's labels in one file."""
    score: Any = None
    confidence: Any = None


Labels = list[tuple[int, int, str | int | None] | DoccanoLabel] | None


class DoccanoLine(msgspec.Struct):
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
    """What nnertk's writer adds, where the unit matters. doccano keeps it as metadata, and exports it again."""
    suggested: Any = None
    """More such metadata: what nnertk suggested, as start, end, type and score."""


class LabelledText(NamedTuple):
    """A line of an export, parsed. Its offsets still count in the tool's unit."""

    doc_id: str | int
    text: str
    by_user: dict[str | None, list[Standoff]] | None
    """None if the text is unannotated. The user is None where the labels name nobody."""
    unit: Unit | None
    is_unreviewed: bool = False
    """Whether it has nnertk's suggestions, and has never been through doccano."""
    is_as_suggested: bool = False
    """Whether its labels are exactly those that nnertk suggested."""

    @property
    def mentions(self) -> list[Standoff]:
        return [mention for mentions in (self.by_user or {}).values() for mention in mentions]


def fits(source: Source) -> bool:
    texts = [value for value in sample(source) if isinstance(value.get("text", value.get("data")), str)]
    labels = []
    for value in texts:
        for key in _LABEL_KEYS:
            if isinstance(value.get(key), list):
                labels += value[key]
    is_export = any("Comments" in value or "offsets_in" in value for value in texts)
    if not labels:
        if not any(map(_has_empty_labels, texts)):
            return False
        return is_export or not any(any(mention_keys(value)) for value in texts)
    if not any(map(_is_label, labels)):
        return False
    if is_export:
        return True
    is_prodigy = any("_input_hash" in value for value in texts)
    return not is_prodigy and not _may_count_otherwise(texts)


def _has_empty_labels(value: Object) -> bool:
    return [] in (value.get("label"), value.get("labels")) and "entities" not in value


def _is_label(label: Any) -> bool:
    if isinstance(label, list):
        return len(label) == 3 and not isinstance(label[0], str) and not isinstance(label[1], str)
    return isinstance(label, dict) and {"start_offset", "label"} <= label.keys()


def _may_count_otherwise(values: list[Object]) -> bool:
    """Whether rows that only resemble doccano's may count tokens or have inclusive ends."""
    for value in values:
        if any(is_strings(value.get(key)) and value[key] for key in ("tokens", "words")):
            return True
    if not any(value.get("entities") for value in values) or any("relations" in value for value in values):
        return False
    try:
        layout = detect_layout(values, Options(field=(("entities", "entities"),)), None, "")
    except InputError:
        return True
    return layout.spans[0].counting.inclusive


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    annotator = AnnotatorFilter(options.annotator, account)
    is_undecided = options.annotator is None and options.merge is None
    shared = {}
    if len(sources) > 1 and options.annotator is None:
        shared = _shared_texts(sources)
    disagreeing = [source for source, agrees in shared.items() if not agrees]
    if is_undecided and disagreeing:
        raise several_annotators_error(disagreeing[0].name, {source.stem for source in shared})
    idle = _idle_members(shared) if options.merge else set()
    for source in sorted(idle, key=sources.index):
        account.note_name("annotators who labelled nothing, and have no say", source.stem)

    @cache
    def misfits(source: Source) -> Misfits:
        texts = ((row.text, row.mentions) for row in _rows(source) if not row.unit)
        return total_misfits(texts, countings(options.offsets, options.crlf))

    def records(item: Item) -> Iterator[Record]:
        row = _parse(item)
        is_suggested = row.is_as_suggested and options.suggestions is not False
        if is_suggested and row.is_unreviewed:
            account.read_and_drop(_entities(row.text, row.mentions), UNREVIEWED, item.place)
            account.note("texts that have not been through doccano, left out")
            return
        if is_suggested:
            account.note("texts whose labels are still as suggested, and stay suggestions; see --no-suggestions")
        by_user = row.by_user or {None: []}
        if is_undecided and len(by_user) > 1:
            raise several_annotators_error(item.place, map(str, by_user))
        crlf = options.crlf
        if row.unit and not crlf:  # nnertk wrote it, and counts a CRLF as two.
            crlf = 2
        possible = countings(options.offsets or row.unit, crlf)
        is_annotated = row.by_user is not None and item.source not in idle
        for user, mentions in by_user.items():
            if not annotator.keeps([user or item.source.stem], _entities(row.text, mentions), item.place):
                continue
            mentions = in_code_points(row.text, mentions, possible, lambda: misfits(item.source), account)
            entities = locate_all(row.text, mentions, options, account) if is_annotated else None
            record = Record(doc_id=row.doc_id, text=row.text, entities=entities, place=item.place)
            if is_suggested and is_annotated and not has_scores([record]):
                record = with_coverage(record, Coverage(complete=False))  # No score shows that they are guesses.
            yield record

    found = read_items(sources, account, records)
    if shared and is_undecided:  # The members agree, so any one's copy will do.
        found = merge_versions(found, Merge.FIRST, account)
    yield from found
    annotator.check_found()


def _idle_members(files: Collection[Source]) -> set[Source]:
    """The files of the members who labelled nothing, provided that someone labelled something."""
    idle = {source for source in files if not any(row.mentions for row in _rows(source))}
    return idle if len(idle) < len(files) else set()


def _parse(item: Item) -> LabelledText:
    value = item.shaped(DoccanoLine, _without_topics(item.value()))
    text = value.data if value.text is None else value.text
    if text is None:
        raise InputError(item.place, 'the record has no "text"', f"Write it as in {DoccanoLine.__doc__}.")
    present = [key for key in _LABEL_KEYS if getattr(value, key) is not None]
    filled = [key for key in present if getattr(value, key)]
    if len(filled) > 1:
        flags = " or ".join(f"--field entities={key}" for key in filled)
        raise InputError(item.place, f"several keys may hold the mentions: {', '.join(filled)}", f"Give {flags}.")
    by_user: dict[str | None, list[Standoff]] = {}
    labels = getattr(value, filled[0]) if filled else []
    for number, label in enumerate(labels, 1):
        if isinstance(label, tuple):
            label = DoccanoLabel(*label)
        span = label.start_offset, label.end_offset
        type_ = "" if label.label is None else str(label.label)
        entity = Entity(type=type_, score=least_score([label.score, label.confidence]))
        mention = Standoff([span], entity, f"{item.place}, label {number}")
        user = None if label.user is None else str(label.user)
        by_user.setdefault(user, []).append(mention)
    doc_id = next(name for name in (value.doc_id, value.id, item.name) if name is not None)
    row = LabelledText(doc_id, text, by_user if present else None, value.offsets_in)
    return _compared_with_suggestions(row, value)


def _compared_with_suggestions(row: LabelledText, value: DoccanoLine) -> LabelledText:
    """If the labels are still those that nnertk suggested, the row is marked so and they get their scores back."""
    if not isinstance(value.suggested, list) or not all(isinstance(span, list) for span in value.suggested):
        return row
    scores = {str(span[:3]): least_score(span[3:]) for span in value.suggested}
    labels = [str([*mention.spans[0], mention.entity.type]) for mention in row.mentions]
    if set(labels) != scores.keys():
        return row
    for label, mention in zip(labels, row.mentions, strict=True):
        mention.entity.score = scores[label]
    return row._replace(is_unreviewed=value.id is None, is_as_suggested=True)  # doccano gives each text an id.


def _without_topics(value: Any) -> Any:
    """The row without a class of the whole text, which doccano exports beside the spans if it was imported."""
    if not isinstance(value, dict):
        return value
    keys = [key for key in _LABEL_KEYS if value.get(key) is not None]
    topics = [key for key in keys if isinstance(value[key], str | int) or (value[key] and is_strings(value[key]))]
    if not 0 < len(topics) < len(keys):
        return value
    return {key: item for key, item in value.items() if key not in topics}


def _rows(source: Source) -> Iterator[LabelledText]:
    """A file's rows, for a look ahead. Broken ones are left for `read` to report."""
    prefix = f"{source.name}:"  # So that rows without an id are never taken for another file's.
    return read_items([source], Account(skip_faults=True), lambda item: [_parse(item._replace(prefix=prefix))])


def _shared_texts(sources: list[Source]) -> dict[Source, bool]:
    """The files that share an id and its text with another, and whether each repeats the first one's labels."""
    first_seen: dict[int, tuple[Source, int]] = {}  # Hashes stand for texts and labels, to save memory.
    agrees: dict[Source, bool] = {}
    for source in sources:
        for row in _rows(source):
            if row.by_user is None:
                continue
            labels = hash(frozenset((*mention.spans, mention.entity.type.strip()) for mention in row.mentions))
            text = hash((str(row.doc_id), row.text))
            first_source, first_labels = first_seen.setdefault(text, (source, labels))
            if first_source is not source:
                agrees.setdefault(first_source, True)
                agrees[source] = agrees.get(source, True) and labels == first_labels
    return agrees


def _entities(text: str, mentions: list[Standoff]) -> Iterator[Entity]:
    return (Entity(type=mention.entity.type, text=text[slice(*mention.spans[0])]) for mention in mentions)


def write(records: Iterable[Record], account: Account) -> Iterator[bytes]:
    """A line for each document. Offsets count UTF-16 units, as doccano's editor does."""
    for document in to_texts(records):
        text = document.text or ""
        entities = document.entities or []
        spans = in_utf_16(text, [entity.char_span for entity in entities])
        mentions = [Standoff([span], entity, "") for span, entity in zip(spans, entities, strict=True)]
        value: dict[str, Any] = {"doc_id": document.doc_id, "text": document.text}
        if document.entities is not None:
            value["label"] = [(*span, entity.type) for span, entity in zip(spans, entities, strict=True)]
        if is_suggestion(document):
            value["suggested"] = [
                (*span, entity.type, entity.score) for span, entity in zip(spans, entities, strict=True)
            ]
        if depends_on_counting(text, mentions):
            value["offsets_in"] = Unit.UTF_16
        yield encode_json({key: item for key, item in value.items() if item is not None}) + b"\n"


FORMAT = Format(
    name="doccano",
    fits=fits,
    read=read,
    write=write,
    ending=".jsonl",
    holds_text=True,
    options=("offsets", "crlf", "annotator"),
    marks_suggestions=True,
)
