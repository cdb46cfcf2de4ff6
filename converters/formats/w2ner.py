"""W2NER: a mention is a list of token indices, which may have gaps."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, has_keys, item_reader, mentions_have
from nnertk.converters.options import Options
from nnertk.converters.scores import score_in
from nnertk.converters.standoff.mentions import token_entities, validated
from nnertk.data import Account, Entity, Record
from nnertk.io.source import Source


class W2nerMention(Struct):
    index: Annotated[list[int], Meta(min_length=1)]
    type: str


class W2nerSentence(Struct):
    """{"sentence": ["Velmora", "fell"], "ner": [{"index": [0], "type": "GPE"}]}"""

    sentence: list[str]
    ner: list[W2nerMention]


def fits(source: Source) -> bool:
    return has_keys(source, sentence=list, ner=list) and mentions_have(source, "ner", "index")


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    value = item.shaped(W2nerSentence)
    record = Record(tokens=value.sentence, place=item.place)
    record.entities = []
    for mention, members in zip(value.ner, item.value()["ner"], strict=True):
        runs = [(index, index + 1) for index in mention.index]
        entity = Entity(type=mention.type, score=score_in(members))
        record.entities += token_entities(runs, entity, record, options, account)
    yield validated(record, account)


FORMAT = Format(name="w2ner", fits=fits, read=read)
