"""W2NER: a mention is a list of token indices, which may have gaps."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from nnertk.converters.support.json_items import Item, has_keys, item_reader
from nnertk.converters.support.mentions import token_entities, with_valid_mentions
from nnertk.converters.support.options import Options
from nnertk.converters.support.sources import Source
from nnertk.data.account import Account
from nnertk.data.records import Entity, Record


class Mention(Struct):
    index: Annotated[list[int], Meta(min_length=1)]
    type: str


class Sentence(Struct):
    """{"sentence": ["Velmora", "fell"], "ner": [{"index": [0], "type": "GPE"}]}"""

    sentence: list[str]
    ner: list[Mention]


def fits(source: Source) -> bool:
    return has_keys(source, sentence=list, ner=list)


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    value = item.shaped(Sentence)
    record = Record(tokens=value.sentence, place=item.place)
    record.entities = [
        entity
        for m in value.ner
        for entity in token_entities([(i, i + 1) for i in m.index], Entity(type=m.type), record, options, account)
    ]
    yield with_valid_mentions(record, account)
