"""The general reader of JSON and of tables with a record a row: rows and their layout to records."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from nnertk.converters.json.class_labels import read_features
from nnertk.converters.json.flags import layout_flags
from nnertk.converters.json.items import name_prefix
from nnertk.converters.json.keys import (
    Object,
    as_spans,
    is_accepted,
    is_mention_name,
    is_refused,
    lookup,
    mention_keys,
    unread_key_error,
)
from nnertk.converters.json.layout import Layout, Spans, detect_layout, tagged_units, tokens_in
from nnertk.converters.json.rows import ObjectRow, object_rows, row_keys, sample_rows
from nnertk.converters.json.spans import parse_span
from nnertk.converters.json.strings import typed_strings
from nnertk.converters.json.tags import Tags, tag_name, tagged_entities
from nnertk.converters.json.text_tables import is_text_table, read_text_table
from nnertk.converters.options import Options
from nnertk.converters.scores import as_score, is_score_name, least_score
from nnertk.converters.standoff.byte_offsets import from_bytes_if_better
from nnertk.converters.standoff.mentions import Standoff, locate_all, token_entities, validated
from nnertk.converters.standoff.strings import with_strings_placed
from nnertk.converters.standoff.units import Misfits, countings, in_code_points
from nnertk.data import Account, Entity, Record
from nnertk.data.partial import KEY, coverage_of, with_coverage
from nnertk.data.raw import to_sentence
from nnertk.data.records import locate
from nnertk.errors import InputError, first_few
from nnertk.io.fields import note_flags
from nnertk.io.source import Source

Layer = TypeVar("Layer", Tags, Spans)

OPTIONS = ("field", "ends", "tag_names", "offsets", "crlf")


def json_reader(fixed: Layout | None = None) -> Callable[[list[Source], Options, Account], Iterator[Record]]:
    """A format's `read`: for a fixed layout, or else for the one that each file shows."""

    def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
        names = row_keys(options.field)
        for source in sources:
            if not fixed and is_text_table(source, options.field):
                yield from read_text_table(source, options.field, name_prefix(source, sources), account)
                continue
            layout = fixed or _layout_of(source, names, options)
            if not fixed:
                note_flags(layout_flags(layout, options), account)
            rows = object_rows(source, names, name_prefix(source, sources), account)
            for row in account.until_fault(rows):
                yield from account.attempt(_records, row, layout, options, account)

    return read


def _layout_of(source: Source, names: tuple[str, ...], options: Options) -> Layout:
    sample = sample_rows(source, names)
    return detect_layout(sample, options, read_features(source) if sample else None, source.name)


def _records(row: ObjectRow, layout: Layout, options: Options, account: Account) -> Iterator[Record]:
    value = row.load()
    read = _from_strings if layout.strings else _labelled
    for record in read(value, row, layout, options, account):
        labels = value.get(KEY)
        yield record if labels is None else with_coverage(record, coverage_of(replace(record, extra={KEY: labels})))


def _labelled(value: Object, row: ObjectRow, layout: Layout, options: Options, account: Account) -> Iterator[Record]:
    record = _unannotated(value, layout, row)
    tags = _present(layout.tags, value)
    spans = _present(layout.spans, value)
    has_key = bool(tags or spans) or any(layer.key in value for layer in layout.spans)
    _account_for_other_keys(value, layout, has_key, row.place, options, account)
    tags = [(layer, found) for layer, found in tags if not _is_withheld(found, record)]
    mentions = [mention for layer, found in spans for mention in _mentions(found, layer, row.place, account)]
    if is_refused(value):
        account.note("tasks that were not accepted, left out")
        account.read_and_drop((mention.entity for mention in mentions), "task not accepted", row.place)
        return
    for mention, score in zip(mentions, _listed_scores(value, len(mentions)), strict=False):
        if mention.entity.score is None:
            mention.entity.score = as_score(score)
    if is_accepted(value):
        for mention in mentions:
            mention.entity.score = None
    assumed = sum(len(as_spans(found) or ()) for layer, found in spans if layer.counting.assumed)
    account.note("spans with no text to check them, read with exclusive ends; --ends chooses", assumed)
    if not spans and not tags:
        yield validated(record, account)
    elif spans and not spans[0][0].counting.in_tokens:
        yield _over_characters(record, mentions, options, account)
    else:
        if record.tokens is None:
            if not tags:
                raise InputError(row.place, f'the record has no "{layout.tokens}"', "Give every record its tokens.")
            first = tags[0][1]
            record.tokens = tagged_units(record.text or "", len(first) if isinstance(first, list) else 0)
        record.entities = [entity for layer, found in tags for entity in _tagged(found, layer, record)]
        scores = _listed_scores(value, len(record.words))
        for entity in record.entities:
            entity.score = least_score(scores[entity.start : entity.end])
        for mention in mentions:
            record.entities += token_entities(mention.spans, mention.entity, record, options, account)
        yield validated(record, account)


def _from_strings(
    value: Object, row: ObjectRow, layout: Layout, options: Options, account: Account
) -> Iterator[Record]:
    record = _unannotated(value, layout, row)
    has_key = any(key in value for key in layout.strings)
    _account_for_other_keys(value, layout, has_key, row.place, options, account)
    text = record.text or " ".join(record.tokens or ())
    for key in layout.strings:
        found = lookup(value, key)
        if found is None:
            continue
        strings = typed_strings(found, text, dict(options.field).get("type"))
        if strings is None:
            cause = f'"{key}" is not a list of strings with types and no offsets, as it is in other records'
            raise InputError(row.place, cause, 'Write it as in [{"text": "Ana Rue", "type": "PER"}].')
        record.entities = (record.entities or []) + strings
    if is_refused(value):
        account.note("tasks that were not accepted, left out")
        account.read_and_drop(record.entities or (), "task not accepted", row.place)
    else:
        yield with_strings_placed(record, account)


def _present(layers: tuple[Layer, ...], value: Object) -> list[tuple[Layer, Any]]:
    """The layers that the row has, each with its value."""
    pairs = [(layer, lookup(value, layer.key)) for layer in layers]
    return [(layer, found) for layer, found in pairs if found is not None]


def _listed_scores(value: Object, count: int) -> list[Any]:
    """The row's list with a score for each of its `count` tags or spans. It is empty if there is none."""
    lists = (item for key, item in value.items() if isinstance(item, list) and is_score_name(key))
    return next((scores for scores in lists if len(scores) == count), [])


def _unannotated(value: Object, layout: Layout, row: ObjectRow) -> Record:
    """The row's text, tokens, POS tags and id."""
    text, given, doc_id, id_ = (lookup(value, key) if key else None for key in layout[:4])
    if text is None and given is None:
        cause = f"not a valid record: it has no text or tokens, but only the keys {first_few(list(value), 12)}"
        raise InputError(row.place, cause, "Name one with --field text=KEY or --field tokens=KEY.")
    tokens = tokens_in(given)
    if not isinstance(text, str | None) or (tokens is None and given is not None):
        key, what = (layout.tokens, "a list of strings") if isinstance(text, str | None) else (layout.text, "a string")
        remedy = "Correct it, or name another key with --field text=KEY or --field tokens=KEY."
        raise InputError(row.place, f'not a valid record: "{key}" is not {what}', remedy)
    record = Record(doc_id=_as_id(doc_id), text=text, tokens=tokens, place=row.place)
    if tokens is None or any(not layer.counting.in_tokens for layer in layout.spans):
        record.doc_id = next(name for name in (record.doc_id, _as_id(id_), row.name) if name is not None)
    elif id_ is not None:
        record.extra = {"id": _as_id(id_)}
    pos = value.get(layout.pos.key) if layout.pos else None
    if tokens and layout.pos and isinstance(pos, list) and len(pos) == len(tokens):
        with suppress(InputError):  # Numbers with no names are of no use.
            record.pos = [tag_name(tag, layout.pos.names, row.place) for tag in pos]
    return record


def _is_withheld(tags: Any, record: Record) -> bool:
    """Whether the tags stand for none, as in a test set: an empty list, or -1 for every token."""
    return isinstance(tags, list) and bool(record.tokens or record.text) and all(tag == -1 for tag in tags)


def _as_id(value: Any) -> str | int | None:
    return value if value is None or type(value) in (str, int) else str(value)


def _account_for_other_keys(
    value: Object, layout: Layout, annotated: bool, place: str, options: Options, account: Account
) -> None:
    """Note the keys that look like mentions and are not read. Refuse one that is a record's only annotation."""
    read = {layer.key.partition(".")[0] for layers in (layout.tags, layout.spans) for layer in layers}
    read.update(key.partition(".")[0] for key in layout.strings)
    for key in mention_keys({key: item for key, item in value.items() if key not in read}):
        if not annotated and not any(role in ("tags", "entities") for role, _ in options.field):
            raise unread_key_error(key, place)
        account.note(f'records with "{key}", which is not read as mentions; --field chooses')


def _mentions(value: Any, layer: Spans, place: str, account: Account) -> Iterator[Standoff]:
    spans = as_spans(value)
    if spans is None:
        remedy = f"Correct it. If it has a tag for each token, give --field tags={layer.key}."
        raise InputError(place, f'not a valid record: "{layer.key}" is not a list of spans', remedy)
    for number, span in enumerate(spans, 1):
        mentions = parse_span(span, layer.keys, layer.counting.inclusive, layer.names, f"{place}, entity {number}")
        if is_accepted(span):
            for mention in mentions:
                mention.entity.score = None
        if is_refused(span):
            account.read_and_drop((mention.entity for mention in mentions), "span not accepted", mentions[0].place)
        else:
            yield from mentions
        for key, inner in span.items():
            if isinstance(inner, list) and inner and _holds_children(key, inner[0], layer):
                yield from _children(inner, mentions[0], layer, account)


def _holds_children(key: str, first: Any, layer: Spans) -> bool:
    is_span = isinstance(first, dict) and all(lookup(first, k) is not None for k in (layer.keys.start, layer.keys.type))
    return is_span and (
        is_mention_name(key) or any(word in key.lower() for word in ("child", "nested", "inner", "sub"))
    )


def _children(value: list[Any], parent: Standoff, layer: Spans, account: Account) -> Iterator[Standoff]:
    """The mentions that are listed inside another."""
    for child in _mentions(value, layer, parent.place, account):
        if child.spans[0][0] < parent.spans[0][0] or child.spans[-1][1] > parent.spans[-1][1]:
            cause = "the span lies outside the mention that lists it"
            raise InputError(child.place, cause, "Count its offsets from the record's start.")
        yield child


def _tagged(value: Any, layer: Tags, record: Record) -> list[Entity]:
    if isinstance(value, str) and value.startswith("["):
        cause = f'"{layer.key}" is a printed array, and not a list'
        raise InputError(record.place, cause, "Save the table again with real lists, as Parquet or JSON.")
    tags = value.split() if isinstance(value, str) else value
    if not isinstance(tags, list) or len(tags) != len(record.words):
        cause = f'"{layer.key}" does not have one tag for each of the {len(record.words):,} tokens'
        raise InputError(record.place, cause, "Correct it, or name other keys with --field tokens=KEY and tags=KEY.")
    return tagged_entities(tags, layer, record.place)


def _over_characters(record: Record, mentions: list[Standoff], options: Options, account: Account) -> Record:
    """A raw record; or one sentence, if the row has tokens that its text spells."""
    text = record.text
    if text is None:
        raise InputError(
            record.place, "the record has no text for its spans to count in", "Give every record its text."
        )
    raw = Record(doc_id=record.doc_id, text=text, place=record.place)
    mentions = in_code_points(text, mentions, countings(options.offsets, options.crlf), Misfits, account)
    if not options.offsets:
        mentions = from_bytes_if_better(text, mentions, account)
    raw.entities = locate_all(text, mentions, options, account)
    if not record.tokens or options.retokenize:
        return raw
    tokens = locate(record.tokens, text)
    if tokens and all(map(str.strip, record.tokens)) and not text[tokens[-1][1] :].strip():
        return to_sentence(raw, account, tokens, record.pos)
    account.note("texts that do not spell their tokens, and are cut as nnertk does")
    return raw
