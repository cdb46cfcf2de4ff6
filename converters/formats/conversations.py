"""Chats in which a model lists a text's mentions as strings: Pile-NER's, and files for fine-tuning an LLM."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, read_items, sample
from nnertk.converters.json.keys import MENTIONS, Object, find_key, is_strings, parse_list
from nnertk.converters.json.strings import typed_strings
from nnertk.converters.options import Options
from nnertk.converters.standoff.strings import with_strings_placed
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError
from nnertk.io.source import Source

_TURNS = ("conversations", "conversation", "messages")
_SPEAKER = ("from", "role")
_CONTENT = ("value", "content")
_USERS = ("human", "user")
_MODELS = ("gpt", "assistant", "model", "bot")

_TEXT_LABEL = re.compile(r"(?:^|(?<=[.:!?] ))(?:text|passage|sentence|input) ?:\s*", re.IGNORECASE | re.MULTILINE)
_QUESTION = re.compile(r"(?:^|\n)\s*what\s+describes\s+(.+?)\s+in\s+the\s+text\s*\?\s*\Z", re.IGNORECASE)
_CODE_FENCE = re.compile(r"```\w*(.*?)```", re.DOTALL)
_EXAMPLE = '{"conversations": [{"from": "human", "value": "Text: ..."}, {"from": "gpt", "value": "..."}]}'


class Turn(NamedTuple):
    is_user: bool
    content: str


def fits(source: Source) -> bool:
    """Whether one of the first chats has an answer that lists mentions. Other chats are no corpus."""
    for value in sample(source):
        if find_key(value, _TURNS) is None:
            continue
        try:
            records = list(_records(_turns(value, ""), "", Account()))
        except InputError:
            continue
        if any(record.entities is not None for record in records):
            return True
    return False


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    def conversation(item: Item) -> Iterator[Record]:
        value = item.value()
        records = list(_records(_turns(value, item.place), item.place, account))
        name = item.name if value.get("id") is None else str(value["id"])
        for number, record in enumerate(records, 1):
            record.doc_id = f"{name}:{number}" if len(records) > 1 else name
            yield record

    for record in _joined(read_items(sources, account, conversation), account):
        yield with_strings_placed(record, account)


def _turns(value: Any, place: str) -> list[Turn]:
    """What the user and the model say. System prompts are passed over."""
    listed = _member(value, _TURNS)
    if not isinstance(listed, list):
        raise InputError(place, "not a valid record: it has no list of turns", f"Write it as in {_EXAMPLE}.")
    turns = []
    for number, turn in enumerate(listed, 1):
        speaker = str(_member(turn, _SPEAKER)).strip().lower()
        if speaker in ("system", "developer"):
            continue
        content = _member(turn, _CONTENT)
        if speaker not in _USERS + _MODELS or not isinstance(content, str):
            cause = f"turn {number} is not a string that the user or the model says"
            raise InputError(place, cause, f"Write it as in {_EXAMPLE}.")
        turns.append(Turn(speaker in _USERS, content))
    return turns


def _member(value: Any, names: Iterable[str]) -> Any:
    key = find_key(value, names) if isinstance(value, dict) else None
    return None if key is None else value[key]


def _exchanges(turns: list[Turn], place: str) -> Iterator[tuple[str, str]]:
    """Each of the user's turns, with the model's answer. That is empty if there is none."""
    if not turns or not turns[0].is_user:
        raise InputError(place, "the chat does not start with the user's text", f"Write it as in {_EXAMPLE}.")
    for turn, following in pairwise([*turns, Turn(True, "")]):
        if turn.is_user:
            yield turn.content, "" if following.is_user else following.content.strip()
        elif not following.is_user:
            raise InputError(place, "the model answers twice in a row", "Keep one answer to each turn.")


def _records(turns: list[Turn], place: str, account: Account) -> Iterator[Record]:
    """A record for each text of a chat, with its strings. One with no answer is unannotated."""
    exchanges = list(_exchanges(turns, place))
    has_questions = any(_QUESTION.search(prompt) for prompt, _ in exchanges)
    records: list[Record] = []
    for prompt, answer in exchanges:
        question = _QUESTION.search(prompt)
        passage = prompt[: question.start()] if question else prompt
        if records and has_questions and passage.strip() and not _TEXT_LABEL.search(passage):
            cause = f"{passage.strip()[:80]!r} is neither a text nor a question about a type"
            raise InputError(place, cause, "Write 'Text: ...' or 'What describes TYPE in the text?'.")
        if passage.strip() or not records:
            records.append(Record(text=_without_instruction(passage, account), place=place))
        record = records[-1]
        if not answer:
            account.note("questions with no answer", bool(question))
        elif question:
            record.entities = (record.entities or []) + _strings_of_type(question[1], answer, place)
        elif not has_questions:
            record.entities = _strings_with_types(answer, record)
    yield from records


def _without_instruction(prompt: str, account: Account) -> str:
    """What follows a label such as `Text:`, or else the whole prompt."""
    label = _TEXT_LABEL.search(prompt)
    if label is None:
        return prompt
    account.note("instructions before a text, left out", bool(prompt[: label.start()].strip()))
    return prompt[label.end() :]


def _decoded(answer: str) -> Any:
    fenced = _CODE_FENCE.search(answer)
    return parse_list(fenced[1].strip() if fenced else answer)


def _strings_of_type(type_: str, answer: str, place: str) -> list[Entity]:
    strings = _decoded(answer)
    if not is_strings(strings):
        cause = f"the answer about {type_!r} is not a list of strings, but {answer[:80]!r}"
        raise InputError(place, cause, 'Write it as JSON, as in ["Ana Rue"].')
    return [Entity(type=type_, text=string) for string in strings]


def _strings_with_types(answer: str, record: Record) -> list[Entity]:
    value = _decoded(answer)
    if isinstance(value, dict):
        value = _unwrapped(value)
    strings = typed_strings(value, record.text or "")
    if strings is None:
        cause = f"the answer is not a list of strings with types and no offsets, but {answer[:80]!r}"
        raise InputError(record.place, cause, 'Write it as JSON, as in [{"text": "Ana Rue", "type": "PER"}].')
    return strings


def _unwrapped(answer: Object) -> Any:
    """The list of `{"entities": [...]}`. Any other object stays as it is."""
    key = find_key(answer, (*MENTIONS, "namedentities"))
    return answer if key is None else answer[key]


def _joined(records: Iterable[Record], account: Account) -> Iterator[Record]:
    """The records, with neighbours that have one text as one. Test sets have a chat for each text and type."""
    for _, (first, *others) in groupby(records, lambda record: record.text):
        account.note("chats about the text of the one before, joined to it", len(others))
        for other in others:
            if other.entities is not None:
                first.entities = (first.entities or []) + other.entities
        yield first


FORMAT = Format(name="conversations", fits=fits, read=read)
