"""nnertk's own JSON Lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, read_items, sample
from nnertk.converters.json.keys import Object, mention_keys, unread_key_error
from nnertk.converters.json.layout import detect_layout
from nnertk.converters.json.strings import has_offsets
from nnertk.converters.options import Options
from nnertk.converters.standoff.gaps import with_gaps_as_chosen
from nnertk.converters.standoff.strings import with_strings_placed
from nnertk.data import Account, Record
from nnertk.data.fragments import is_span_list
from nnertk.data.partial import coverage_of
from nnertk.data.validation import to_record
from nnertk.errors import InputError
from nnertk.io.jsonl import encode_record
from nnertk.io.rows.json import is_array
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    values = sample(source)
    if is_array(source):  # SpERT's sentences are valid records too, but come in an array.
        values = [value for value in values if "tokens" not in value]
    return has_own_entities(values)


def _has_nnertk_keys(entity: Any, record: Object) -> bool:
    """Whether the entity has the keys that a record of this kind needs."""
    if not isinstance(entity, dict) or "type" not in entity:
        return False
    has_characters = "char_start" in entity or is_span_list(entity.get("char_fragments"))
    if record.get("tokens") is not None:
        has_tokens = "start" in entity or is_span_list(entity.get("fragments"))
        return has_tokens or (has_characters and "offsets" in record)
    return "text" in record and has_characters


def _is_string(entity: Any, record: Object) -> bool:
    """Whether the entity has a text and a type, and no offsets under any key."""
    if not isinstance(entity, dict) or not ("text" in record or "tokens" in record):
        return False
    return "type" in entity and "text" in entity and not has_offsets(entity)


def has_own_entities(values: list[Object]) -> bool:
    """Whether some entity has nnertk's keys, unless the entities' text shows that they count in another way."""
    annotated = [value for value in values if isinstance(value.get("entities"), list)]
    entities = [(entity, value) for value in annotated for entity in value["entities"]]
    if not any(_has_nnertk_keys(entity, value) for entity, value in entities):
        return bool(entities) and all(_is_string(entity, value) for entity, value in entities)
    sentences = [value for value in annotated if "tokens" in value and "offsets" not in value]
    try:
        layout = detect_layout(sentences, Options(field=(("entities", "entities"),)), None, "")
    except InputError:
        return True
    for spans in layout.spans:
        counts_otherwise = spans.counting.inclusive or not spans.counting.in_tokens
        if spans.keys.text and counts_otherwise:
            return False
    return True


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    """The records. A file is refused if it has mentions under another key, and none under `entities`."""
    unread: dict[Source, InputError] = {}
    with_mentions: set[Source] = set()

    def records(item: Item) -> Iterator[Record]:
        value = item.value()
        record = to_record(_with_empty_types(value), item.place)
        if record.entities:
            with_mentions.add(item.source)
        elif record.entities is None:
            for key in mention_keys(value):
                unread.setdefault(item.source, unread_key_error(key, item.place))
                account.note(f'records with "{key}", which is not read as mentions; --field chooses')
        record = with_strings_placed(record, account)
        coverage_of(record)  # It checks the spans under the reserved key.
        if record.tokens is None and record.doc_id is None:
            record.doc_id = _default_id(record, item)
        yield with_gaps_as_chosen(record, options, account)

    yield from read_items(sources, account, records)
    for source, error in unread.items():
        if source not in with_mentions:
            raise error


def _with_empty_types(value: Any) -> Any:
    """The value, with "" for each entity's missing type, so that skipping the fault costs only that entity."""
    entities = value.get("entities") if isinstance(value, dict) else None
    if not isinstance(entities, list):
        return value
    for entity in entities:
        if isinstance(entity, dict) and entity.get("type") in (None, []):
            entity["type"] = ""
    return value


def _default_id(record: Record, item: Item) -> str | int:
    """For a raw record with no `doc_id`: its `id`, or else its position in an array, or else its line."""
    if record.extra.get("id") is not None:
        return record.document_name
    if item.in_array:
        return item.name
    return f"{item.prefix}{item.line}"


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    return map(encode_record, sentences)


FORMAT = Format(name="jsonl", fits=fits, read=read, write=write, ending=".jsonl", holds_gaps=True)
