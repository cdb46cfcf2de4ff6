"""MRC: one question for each sentence and type. Ends are inclusive."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, has_keys, read_items
from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError
from nnertk.io.source import Source


class MrcQuestion(Struct):
    """{"qas_id": "0.1", "context": "Velmora fell", "query": "GPE", "start_position": [0], "end_position": [0]}"""

    qas_id: str | int | float
    context: str
    start_position: list[int]
    end_position: list[int]
    span_position: list[Annotated[str, Meta(pattern="^[0-9]{1,12}[;,][0-9]{1,12}$")]] = []
    entity_label: str = ""
    query: str = ""


def fits(source: Source) -> bool:
    return has_keys(source, context=str, start_position=list)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    for source in sources:
        yield from _sentences(source, account)


def _sentences(source: Source, account: Account) -> Iterator[Record]:
    """The sentences, with their questions grouped by id, since two may have the same text."""
    sentences: dict[str, Record] = {}

    def questions(item: Item) -> Iterator[tuple[Record, list[Entity]]]:
        question = item.shaped(MrcQuestion)
        sentence_id = str(question.qas_id).partition(".")[0]
        tokens = question.context.split()
        first = sentences.setdefault(sentence_id, Record(tokens=tokens, entities=[], place=item.place))
        if first.tokens != tokens:
            cause = f"the id {question.qas_id} is of the sentence at {first.place}, which has another context"
            raise InputError(item.place, cause, "Write ids as SENTENCE.TYPE, as in 12.3.")
        found = validated(Record(tokens=tokens, entities=_entities(question, item.place), place=item.place), account)
        if not question.entity_label:
            account.note("mentions with no entity_label, typed by their query", len(found.mentions))
        yield first, found.entities or []

    for sentence, entities in read_items([source], account, questions):
        sentence.entities = [*(sentence.entities or ()), *entities]
    yield from sentences.values()


def _entities(question: MrcQuestion, place: str) -> list[Entity]:
    starts = question.start_position
    ends = question.end_position
    if question.span_position:  # Some files sort the starts and the ends apart, and only this still pairs them.
        pairs = [span.replace(",", ";").split(";") for span in question.span_position]
        starts = [int(start) for start, _ in pairs]
        ends = [int(end) for _, end in pairs]
    if len(starts) != len(ends):
        cause = f"{len(starts)} starts cannot pair with {len(ends)} ends"
        raise InputError(place, cause, "Give one end for each start.")
    type_ = question.entity_label or question.query
    return [Entity(start=start, end=end + 1, type=type_) for start, end in zip(starts, ends, strict=True)]


FORMAT = Format(name="mrc", fits=fits, read=read)
