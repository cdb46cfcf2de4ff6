"""DyGIE: a document a line. Indices count through the document, and ends are inclusive."""

from collections.abc import Iterator
from itertools import accumulate, chain
from typing import Any

from msgspec import Struct

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, has_keys, item_reader
from nnertk.converters.options import Options
from nnertk.converters.scores import as_score
from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Entity, Record
from nnertk.data.raw import split_tokens
from nnertk.io.source import Source


class DygieMention(Struct, array_like=True):
    start: int
    last: int
    type: str
    logit: Any = None
    """Only predictions have a logit and a probability."""
    probability: Any = None

    @property
    def entity(self) -> Entity:
        score = as_score(self.logit if self.probability is None else self.probability)
        return Entity(start=self.start, end=self.last + 1, type=self.type, score=score)


class DygieDocument(Struct):
    """{"doc_key": "d1", "sentences": [["Velmora", "fell"]], "ner": [[[0, 0, "GPE"]]]}"""

    sentences: list[list[str]]
    ner: list[list[DygieMention]] | None = None
    doc_key: str | int | None = None


def fits(source: Source) -> bool:
    return has_keys(source, sentences=list, ner=list) or has_keys(source, sentences=list, doc_key=str)


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    value = item.shaped(DygieDocument)
    doc_id = f"{item.source.stem}:{item.number}" if value.doc_key is None else value.doc_key
    whole = Record(doc_id=doc_id, tokens=list(chain.from_iterable(value.sentences)), place=item.place)
    if value.ner is not None:
        whole.entities = [mention.entity for mentions in value.ner for mention in mentions]
    starts = list(accumulate(map(len, value.sentences[:-1])))
    return split_tokens(validated(whole, account), starts, account)


FORMAT = Format(name="dygie", fits=fits, read=read)
