"""nnertk's own JSON Lines."""

from collections.abc import Iterable, Iterator

from nnertk.converters.support import Options, Source
from nnertk.converters.support.json_items import Item, is_array, item_reader, sample
from nnertk.converters.support.mentions import validated
from nnertk.data import Account, Record
from nnertk.data.validation import to_record
from nnertk.io.jsonl import encode_record

ENDING = ".jsonl"
_OTHERS_KEYS = ("label", "labels", "spans", "ents", "ner", "ner_tags", "tags", "annotations", "entity_mentions")


def fits(source: Source) -> bool:
    """SpERT's sentences are valid records too, but come in an array."""
    return any(
        isinstance(entity, dict) and "type" in entity and not (is_array(source) and "tokens" in value)
        for value in sample(source)
        if isinstance(value.get("entities"), list)
        for entity in value["entities"]
    )


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    record = validated(to_record(item.value(), item.place), account)
    if record.tokens is None and record.doc_id is None:
        by_line = f"{item.prefix}{item.line}"
        has_id = record.extra.get("id") is not None
        record.doc_id = record.document_name if has_id else item.name if item.in_array else by_line
    for key in _OTHERS_KEYS:
        if record.entities is None and (value := record.extra.get(key)) and isinstance(value, list):
            account.note(f'records with "{key}", which this format does not read as mentions; see --from')
    yield record


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    return map(encode_record, sentences)
