"""Prodigy: a task a line, with character offsets, and often with tokens. Only accepted tasks are read."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from nnertk.converters.support import Options, Source
from nnertk.converters.support.json_items import Item, has_keys, item_reader
from nnertk.converters.support.mentions import MISMATCH, Standoff, locate_all, mismatch
from nnertk.data import Account, Entity, Record, Span
from nnertk.data.raw import to_sentence
from nnertk.data.validation import trim
from nnertk.errors import InputError


class Token(Struct):
    start: int
    end: int


class Mention(Struct):
    start: int
    end: int
    label: str
    text: str | None = None
    token_start: int | None = None
    token_end: int | None = None


class Task(Struct):
    """{"text": "Velmora fell", "spans": [{"start": 0, "end": 7, "label": "GPE"}], "answer": "accept"}"""

    text: str
    spans: list[Mention] | None = None
    tokens: list[Token] | None = None
    answer: str = "accept"
    doc_id: str | int | None = None
    id: str | int | None = None
    meta: dict[str, Any] | None = None


def fits(source: Source) -> bool:
    return has_keys(source, text=str, spans=list) or has_keys(source, text=str, answer=str, _task_hash=int)


@item_reader
def read(item: Item, options: Options, account: Account) -> Iterator[Record]:
    task = item.shaped(Task)
    if task.answer.lower() != "accept":
        account.note("tasks that were not accepted, left out")
        entities = (Entity(type=m.label, text=task.text[m.start : m.end]) for m in task.spans or ())
        account.read_and_drop(entities, "task not accepted", item.place)
        return
    doc_id = next(name for name in (task.doc_id, task.id, item.name) if name is not None)
    raw = Record(doc_id=doc_id, text=task.text, extra={"meta": task.meta} if task.meta else {}, place=item.place)
    raw.entities = locate_all(task.text, [*_mentions(task, item.place, account)], options, account)
    yield to_sentence(raw, account, _tokens(task, item.place)) if task.tokens and not options.retokenize else raw


def _mentions(task: Task, place: str, account: Account) -> Iterator[Standoff]:
    """The task's mentions. A span given by characters and by tokens must be the same both ways."""
    for number, span in enumerate(task.spans or (), 1):
        mention = Standoff([(span.start, span.end)], Entity(type=span.label, text=span.text), f"{place}, span {number}")
        if task.tokens and span.token_start is not None and span.token_end is not None:
            tokens = task.tokens[max(0, span.token_start) : span.token_end + 1]
            start, end = (tokens[0].start, tokens[-1].end) if tokens else (0, 0)
            if trim(task.text, start, end) != trim(task.text, span.start, span.end):
                account.read += 1
                error = mismatch(mention.place, task.text[span.start : span.end], task.text[start:end])
                account.reject(mention.entity, MISMATCH, error)
                continue
        yield mention


def _tokens(task: Task, place: str) -> list[Span]:
    """The tokens' spans, without those that are only whitespace."""
    spans, previous = [], 0
    for number, token in enumerate(task.tokens or ()):
        if not previous <= token.start <= token.end <= len(task.text):
            cause = f"token {number} is out of order, or out of range for {len(task.text):,} characters"
            raise InputError(place, cause, "Correct its offsets, or add --retokenize.")
        start, end = trim(task.text, token.start, previous := token.end)
        if start < end:
            spans.append((start, end))
    return spans
