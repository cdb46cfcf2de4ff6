"""CNN-NER: a sentence a line."""

from collections.abc import Iterator

from msgspec import Struct

from nnertk.converters.support import Options, Source
from nnertk.converters.support.json_items import Item, has_keys, item_reader
from nnertk.converters.support.mentions import validated
from nnertk.data import Account, Entity, Record


class Mention(Struct):
    start: int
    end: int
    entity_type: str
    text: str | None = None
    mention_type: str | None = None


class Sentence(Struct):
    """{"tokens": ["Velmora", "fell"], "entity_mentions": [{"start": 0, "end": 1, "entity_type": "GPE"}]}"""

    tokens: list[str]
    entity_mentions: list[Mention]
    doc_id: str | int | None = None


def fits(source: Source) -> bool:
    return has_keys(source, tokens=list, entity_mentions=list)


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    value = item.shaped(Sentence)
    entities = [*map(_entity, value.entity_mentions)]
    yield validated(Record(doc_id=value.doc_id, tokens=value.tokens, entities=entities, place=item.place), account)


def _entity(mention: Mention) -> Entity:
    extra = {"mention_type": mention.mention_type} if mention.mention_type else {}
    return Entity(start=mention.start, end=mention.end, type=mention.entity_type, text=mention.text, extra=extra)
