"""doccano: a text a line, with character offsets. Unless a project is shared, each member gets a file."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from nnertk.converters.corpus.versions import merge_versions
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

ENDING, HOLDS_TEXT, OPTIONS = ".jsonl", True, ("offsets", "crlf", "annotator")
MARKS_SUGGESTIONS = True
_KEYS = ("label", "labels", "entities", "annotations")


class Offsets(msgspec.Struct):
    start_offset: int
    end_offset: int
    label: str | int
    user: str | int | None = None
    """Older exports hold every member's labels in one file."""
    score: Any = None
    confidence: Any = None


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
    """What nnertk's writer adds, where the unit matters. doccano keeps it as metadata, and exports it again."""
    suggested: Any = None
    """More such metadata: what nnertk suggested, as start, end, type and score."""


class Row(NamedTuple):
    doc_id: str | int
    text: str
    by_user: dict[str | None, list[Standoff]] | None
    """None if the text is unannotated. The user is None where the labels name nobody."""
    unit: Unit | None
    is_unreviewed: bool = False
    is_as_suggested: bool = False

    @property
    def mentions(self) -> list[Standoff]:
        return [mention for mentions in (self.by_user or {}).values() for mention in mentions]


def fits(source: Source) -> bool:
    texts = [value for value in sample(source) if isinstance(value.get("text", value.get("data")), str)]
    labels = [label for value in texts for key in _KEYS if isinstance(value.get(key), list) for label in value[key]]
    exported = any("Comments" in value or "offsets_in" in value for value in texts)
    if not labels:
        empty = any([] in (value.get("label"), value.get("labels")) and "entities" not in value for value in texts)
        return empty and (exported or not any(any(mention_keys(value)) for value in texts))
    if any("_input_hash" in value for value in texts) and not exported:
        return False
    return any(map(_is_label, labels)) and (exported or not _may_count_otherwise(texts))


def _is_label(label: Any) -> bool:
    if isinstance(label, list):
        return len(label) == 3 and not isinstance(label[0], str) and not isinstance(label[1], str)
    return isinstance(label, dict) and {"start_offset", "label"} <= label.keys()


def _may_count_otherwise(values: list[Object]) -> bool:
    """Whether rows that only resemble doccano's may count tokens or have inclusive ends."""
    if any(is_strings(value.get(key)) and value[key] for value in values for key in ("tokens", "words")):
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
    undecided = options.annotator is None and options.merge is None
    several = len(sources) > 1 and options.annotator is None
    shared = _shared_texts(sources) if several else {}
    if undecided and (disagreeing := [source for source, agrees in shared.items() if not agrees]):
        raise several_annotators_error(disagreeing[0].name, {source.stem for source in shared})
    idle = {source for source in shared if not any(row.mentions for row in _rows(source))}
    idle = idle if options.merge and len(idle) < len(shared) else set()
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
        account.note(
            "texts whose labels are still as suggested, and stay suggestions; see --no-suggestions", is_suggested
        )
        if undecided and len(users := row.by_user or {}) > 1:
            raise several_annotators_error(item.place, map(str, users))
        possible = countings(options.offsets or row.unit, options.crlf or (2 if row.unit else None))
        for user, mentions in (row.by_user or {None: []}).items():
            if annotator.keeps([user or item.source.stem], _entities(row.text, mentions), item.place):
                mentions = in_code_points(row.text, mentions, possible, lambda: misfits(item.source), account)
                annotated = row.by_user is not None and item.source not in idle
                entities = locate_all(row.text, mentions, options, account) if annotated else None
                record = Record(doc_id=row.doc_id, text=row.text, entities=entities, place=item.place)
                has_no_score = is_suggested and annotated and not has_scores([record])
                yield with_coverage(record, Coverage(complete=False)) if has_no_score else record

    found = read_items(sources, account, records)
    yield from merge_versions(found, Merge.FIRST, account) if shared and undecided else found
    annotator.check_found()


def _parse(item: Item) -> Row:
    value = item.shaped(Text, _without_topics(item.value()))
    if (text := value.data if value.text is None else value.text) is None:
        raise InputError(item.place, 'the record has no "text"', f"Write it as in {Text.__doc__}.")
    lists = [labels for key in _KEYS if (labels := getattr(value, key)) is not None]
    if len(filled := [key for key in _KEYS if getattr(value, key)]) > 1:
        flags = " or ".join(f"--field entities={key}" for key in filled)
        raise InputError(item.place, f"several keys may hold the mentions: {', '.join(filled)}", f"Give {flags}.")
    by_user: dict[str | None, list[Standoff]] = {}
    for number, label in enumerate((label for labels in lists for label in labels), 1):
        label = Offsets(*label) if isinstance(label, tuple) else label
        span = label.start_offset, label.end_offset
        entity = Entity(type=str(label.label), score=least_score([label.score, label.confidence]))
        mention = Standoff([span], entity, f"{item.place}, label {number}")
        by_user.setdefault(None if label.user is None else str(label.user), []).append(mention)
    doc_id = next(name for name in (value.doc_id, value.id, item.name) if name is not None)
    row = Row(doc_id, text, by_user if lists else None, value.offsets_in)
    if not isinstance(value.suggested, list) or not all(isinstance(span, list) for span in value.suggested):
        return row
    scores = {str(span[:3]): least_score(span[3:]) for span in value.suggested}
    labels = [str([*mention.spans[0], mention.entity.type]) for mention in row.mentions]
    if {*labels} != scores.keys():
        return row
    for label, mention in zip(labels, row.mentions, strict=True):
        mention.entity.score = scores[label]
    return row._replace(is_unreviewed=value.id is None, is_as_suggested=True)  # doccano gives each text an id.


def _without_topics(value: Any) -> Any:
    """The row without a class of the whole text, which doccano exports beside the spans if it was imported."""
    if not isinstance(value, dict):
        return value
    keys = [key for key in _KEYS if value.get(key) is not None]
    topics = [key for key in keys if isinstance(value[key], str | int) or (value[key] and is_strings(value[key]))]
    return {key: item for key, item in value.items() if key not in topics} if 0 < len(topics) < len(keys) else value


def _rows(source: Source) -> Iterator[Row]:
    """A file's rows, for a look ahead. Broken ones are left for `read` to report."""
    prefix = f"{source.name}:"  # So that rows without an id are never taken for another file's.
    return read_items([source], Account(skip_faults=True), lambda item: [_parse(item._replace(prefix=prefix))])


def _shared_texts(sources: list[Source]) -> dict[Source, bool]:
    """The files that share an id and its text with another, and whether each repeats the first one's labels."""
    first: dict[int, tuple[Source, int]] = {}
    agrees: dict[Source, bool] = {}
    for source in sources:
        for row in (row for row in _rows(source) if row.by_user is not None):
            labels = hash(frozenset((*mention.spans, mention.entity.type.strip()) for mention in row.mentions))
            other, theirs = first.setdefault(hash((str(row.doc_id), row.text)), (source, labels))
            if other is not source:
                agrees.setdefault(other, True)
                agrees[source] = agrees.get(source, True) and labels == theirs
    return agrees


def _entities(text: str, mentions: list[Standoff]) -> Iterator[Entity]:
    return (Entity(type=mention.entity.type, text=text[slice(*mention.spans[0])]) for mention in mentions)


def write(records: Iterable[Record], account: Account) -> Iterator[bytes]:
    """doccano stores and exports offsets as they come, and its editor reads them as UTF-16 units."""
    for document in to_texts(records):
        text, entities = document.text or "", document.entities or []
        spans = in_utf_16(text, [entity.char_span for entity in entities])
        mentions = [Standoff([span], entity, "") for span, entity in zip(spans, entities, strict=True)]
        value: dict[str, Any] = {"doc_id": document.doc_id, "text": document.text}
        if document.entities is not None:
            value["label"] = [(*mention.spans[0], mention.entity.type) for mention in mentions]
        if is_suggestion(document):
            value["suggested"] = [(*m.spans[0], m.entity.type, m.entity.score) for m in mentions]
        if depends_on_counting(text, mentions):
            value["offsets_in"] = Unit.UTF_16
        yield encode_json({key: item for key, item in value.items() if item is not None}) + b"\n"
