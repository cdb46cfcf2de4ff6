"""SpERT and Locate-and-Label: an array of sentences, much like nnertk's own."""

from collections.abc import Iterable, Iterator
from typing import Any

from nnertk.converters.formats.jsonl import has_own_entities
from nnertk.converters.json.items import Item, encode_array, has_keys, item_reader, sample
from nnertk.converters.json.keys import mention_keys
from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Record, documents
from nnertk.data.validation import to_record
from nnertk.io.rows.json import is_array
from nnertk.io.source import Source

ENDING = ".json"


def fits(source: Source) -> bool:
    if not is_array(source) or not has_keys(source, tokens=list, entities=list):
        return False
    return has_own_entities(sample(source)) or not any(any(mention_keys(value)) for value in sample(source))


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    record = to_record(item.value(), item.place)
    moved = {key: record.extra.pop(key, None) for key in ("ltokens", "rtokens", "relations", "org_id", "orig_id")}
    relations, name, other_name = moved["relations"], moved["org_id"], moved["orig_id"]
    account.note("sentences with relations, which are not mentions", bool(relations))
    record.doc_id = next((n for n in (record.doc_id, name, other_name) if isinstance(n, str | int)), None)
    record.pos = record.pos or None
    yield validated(record, account)


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    return encode_array(value for document in documents(sentences) for value in _values(document))


def _values(document: list[Record]) -> Iterator[dict[str, Any]]:
    neighbours = [[], *(sentence.words for sentence in document), []]
    for index, sentence in enumerate(document):
        entities = [{"type": type_, "start": start, "end": end} for start, end, type_ in sentence.mentions]
        value = {"tokens": sentence.words, "entities": entities, "relations": [], "pos": sentence.pos}
        value |= {"ltokens": neighbours[index], "rtokens": neighbours[index + 2]}
        yield {key: item for key, item in {**value, "org_id": sentence.doc_id}.items() if item is not None}
