"""GLiNER: an array of sentences. Ends are inclusive."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from nnertk.converters.support import Options, Source
from nnertk.converters.support.json_items import Item, encode_array, has_keys, item_reader
from nnertk.converters.support.mentions import validated
from nnertk.data import Account, Entity, Record

ENDING = ".json"


class Sentence(Struct):
    """{"tokenized_text": ["Velmora", "fell"], "ner": [[0, 0, "GPE"]]}"""

    tokenized_text: list[str]
    ner: list[tuple[int, int, str]]


def fits(source: Source) -> bool:
    return has_keys(source, tokenized_text=list)


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    value = item.shaped(Sentence)
    entities = [Entity(start=start, end=last + 1, type=type_) for start, last, type_ in value.ner]
    yield validated(Record(tokens=value.tokenized_text, entities=entities, place=item.place), account)


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    return encode_array(Sentence(s.words, [(m.start, m.end - 1, m.type) for m in s.mentions]) for s in sentences)
