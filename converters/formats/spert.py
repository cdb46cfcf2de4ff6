"""SpERT and Locate-and-Label: an array of sentences, much like nnertk's own."""

from collections.abc import Iterable, Iterator
from typing import Any

from nnertk.converters.formats.base import Format
from nnertk.converters.formats.jsonl import has_own_entities
from nnertk.converters.json.items import Item, encode_array, has_keys, item_reader, sample
from nnertk.converters.json.keys import mention_keys
from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Record, documents
from nnertk.data.validation import to_record
from nnertk.io.rows.json import is_array
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    if not is_array(source) or not has_keys(source, tokens=list, entities=list):
        return False
    values = sample(source)
    return has_own_entities(values) or not any(any(mention_keys(value)) for value in values)


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    record = to_record(item.value(), item.place)
    record.extra.pop("ltokens", None)
    record.extra.pop("rtokens", None)
    if record.extra.pop("relations", None):
        account.note("sentences with relations, which are not mentions")
    names = (record.doc_id, record.extra.pop("org_id", None), record.extra.pop("orig_id", None))
    record.doc_id = next((name for name in names if isinstance(name, str | int)), None)
    record.pos = record.pos or None
    yield validated(record, account)


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    return encode_array(value for document in documents(sentences) for value in _values(document))


def _values(document: list[Record]) -> Iterator[dict[str, Any]]:
    """Each sentence as SpERT's object, with the tokens of the sentences to its left and right."""
    neighbours = [[], *(sentence.words for sentence in document), []]
    for index, sentence in enumerate(document):
        entities = [{"type": type_, "start": start, "end": end} for start, end, type_, _ in sentence.mentions]
        value = {
            "tokens": sentence.words,
            "entities": entities,
            "relations": [],
            "pos": sentence.pos,
            "ltokens": neighbours[index],
            "rtokens": neighbours[index + 2],
            "org_id": sentence.doc_id,
        }
        yield {key: item for key, item in value.items() if item is not None}


FORMAT = Format(name="spert", fits=fits, read=read, write=write, ending=".json")
