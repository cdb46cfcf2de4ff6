"""Chats in which a model lists a text's mentions: Pile-NER's, and files for fine-tuning an LLM."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, read_items, sample
from nnertk.converters.json.keys import MENTIONS, Object, as_spans, find_key, is_strings, parse_list
from nnertk.converters.json.prompts import has_label, text_bounds
from nnertk.converters.json.spans import Example, detect_span_keys, parse_span
from nnertk.converters.json.strings import typed_strings
from nnertk.converters.options import Options
from nnertk.converters.standoff.edges import has_odd_edge
from nnertk.converters.standoff.mentions import Standoff, spells
from nnertk.converters.standoff.strings import with_strings_placed
from nnertk.data import Account, Entity, Record, Span
from nnertk.errors import InputError
from nnertk.io.source import Source

_TURNS = ("conversations", "conversation", "messages")
_SPEAKER = ("from", "role")
_CONTENT = ("value", "content", "parts")
_USERS = ("human", "user")
_MODELS = ("gpt", "assistant", "model", "bot")
_PASSED_OVER = ("system", "developer", "tool", "function")

_QUESTION = re.compile(r"(?:^|\n)\s*what\s+describes\s+(.+?)\s+in\s+the\s+text\s*\?\s*\Z", re.IGNORECASE)
_MENTION_KEY = re.compile(r'"(?:entities|mentions|spans|entity_type|start)"\s*:')
_CODE_FENCE = re.compile(r"```\w*(.*?)```", re.DOTALL)
_EXAMPLE = '{"conversations": [{"from": "human", "value": "Text: ..."}, {"from": "gpt", "value": "..."}]}'


class Turn(NamedTuple):
    is_user: bool
    content: str
    calls: tuple[str, ...] = ()
    """The arguments of its tool calls."""


def fits(source: Source) -> bool:
    """Whether one of the first chats has an answer that lists mentions, or seems meant to. Others are no corpus."""
    for value in sample(source):
        if find_key(value, _TURNS) is None:
            continue
        turns: list[Turn] = []
        try:
            turns = _turns(value, "")
            if any(record.entities is not None for record in _records(turns, "", Account())):
                return True
        except InputError:  # Reading will give the cause.
            if any(_MENTION_KEY.search(turn.content) for turn in turns if not turn.is_user):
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
    """What the user and the model say. System prompts, tools' results and the model's remarks on those are left out."""
    listed = _member(value, _TURNS)
    if not isinstance(listed, list):
        raise InputError(place, "not a valid record: it has no list of turns", f"Write it as in {_EXAMPLE}.")
    turns: list[Turn] = []
    has_called = False
    for number, turn in enumerate(listed, 1):
        speaker = str(_member(turn, _SPEAKER)).strip().lower()
        content = _member(turn, _CONTENT)
        parts = content if isinstance(content, list) else [content]
        is_result = any(_member(part, ["type"]) == "tool_result" for part in parts)
        if speaker in _PASSED_OVER or is_result:
            continue
        texts = [part if isinstance(part, str) else _member(part, ["text"]) for part in parts]
        texts = [text for text in texts if isinstance(text, str)]
        calls = _arguments_of_calls(turn, parts)
        if speaker not in _USERS + _MODELS or not (texts or calls):
            cause = f"turn {number} has no text or tool call from the user or the model"
            raise InputError(place, cause, f"Write it as in {_EXAMPLE}.")
        said = "\n".join(texts)
        if speaker in _USERS:
            turns.append(Turn(True, said))
            has_called = False
        elif calls:
            earlier_calls = turns.pop().calls if has_called else ()
            turns.append(Turn(False, calls[0], (*earlier_calls, *calls)))
            has_called = True
        elif not has_called:
            turns.append(Turn(False, said))
        elif isinstance(_decoded(said), list | dict):  # The calls only led up to this answer.
            turns[-1] = Turn(False, said)
    return turns


def _arguments_of_calls(turn: Object, parts: list[Any]) -> list[str]:
    """The JSON that a turn passes to each tool."""
    calls = _member(turn, ["toolcalls"])
    functions = [_member(call, ["function"]) or call for call in calls] if isinstance(calls, list) else []
    functions.append(_member(turn, ["functioncall"]))
    functions += [part for part in parts if _member(part, ["type"]) == "tool_use"]
    found = [_member(function, ["arguments", "input"]) for function in functions]
    return [item if isinstance(item, str) else json.dumps(item) for item in found if item is not None]


def _member(value: Any, names: Iterable[str]) -> Any:
    key = find_key(value, names) if isinstance(value, dict) else None
    return None if key is None else value[key]


def _exchanges(turns: list[Turn], place: str) -> Iterator[tuple[str, list[str]]]:
    """Each of the user's turns, with the model's answer, which has a piece for each tool call. It may have none."""
    if not turns or not turns[0].is_user:
        raise InputError(place, "the chat does not start with the user's text", f"Write it as in {_EXAMPLE}.")
    for turn, following in pairwise([*turns, Turn(True, "")]):
        if turn.is_user:
            pieces = () if following.is_user else following.calls or (following.content,)
            yield turn.content, [piece.strip() for piece in pieces if piece.strip()]
        elif not following.is_user:
            raise InputError(place, "the model answers twice in a row", "Keep one answer to each turn.")


def _records(turns: list[Turn], place: str, account: Account) -> Iterator[Record]:
    """A record for each text of a chat, with its mentions. One with no answer is unannotated."""
    exchanges = list(_exchanges(turns, place))
    if not any(_QUESTION.search(prompt) for prompt, _ in exchanges):
        for prompt, answers in exchanges:
            yield _answered_at_once(prompt, answers, place, account)
        return
    records: list[Record] = []
    for prompt, answers in exchanges:
        question = _QUESTION.search(prompt)
        passage = prompt[: question.start()] if question else prompt
        if records and passage.strip() and not has_label(passage):
            cause = f"{passage.strip()[:80]!r} is neither a text nor a question about a type"
            raise InputError(place, cause, "Write 'Text: ...' or 'What describes TYPE in the text?'.")
        if passage.strip() or not records:
            bounds = text_bounds(passage, (), may_close=False)
            records.append(Record(text=_without_instructions(passage, bounds, account), place=place))
        if question:
            account.note("questions with no answer", not answers)
            for answer in answers:
                records[-1].entities = (records[-1].entities or []) + _strings_of_type(question[1], answer, place)
    yield from records


def _answered_at_once(prompt: str, answers: list[str], place: str, account: Account) -> Record:
    """The record of a prompt whose answer lists the mentions of every type."""
    strings: list[Entity] = []
    spans: list[Standoff] = []
    for answer in answers:
        value = _decoded(answer)
        if isinstance(value, dict):
            value = _unwrapped(value)
        typed = typed_strings(value, prompt)
        if typed is None:
            spans += _spans(value, answer, prompt, place)
        else:
            strings += typed
    listed = strings + [span.entity for span in spans]
    bounds = text_bounds(prompt, [entity.text for entity in listed if entity.text], may_close=True)
    text = _without_instructions(prompt, bounds, account)
    entities = strings + _located(spans, text, bounds[0])
    return Record(text=text, entities=entities if answers else None, place=place)


def _without_instructions(prompt: str, bounds: Span, account: Account) -> str:
    start, end = bounds
    account.note("instructions before a text, left out", len(prompt[:start].rstrip(": \n").split()) > 1)
    account.note("instructions after a text, left out", end < len(prompt))
    return prompt[start:end]


def _decoded(answer: str) -> Any:
    fenced = _CODE_FENCE.search(answer)
    return parse_list(fenced[1].strip() if fenced else answer)


def _strings_of_type(type_: str, answer: str, place: str) -> list[Entity]:
    strings = _decoded(answer)
    if not is_strings(strings):
        cause = f"the answer about {type_!r} is not a list of strings, but {answer[:80]!r}"
        raise InputError(place, cause, 'Write it as JSON, as in ["Ana Rue"].')
    return [Entity(type=type_, text=string) for string in strings]


def _spans(value: Any, answer: str, prompt: str, place: str) -> list[Standoff]:
    """The mentions of an answer that gives offsets."""
    is_one = isinstance(value, dict) and not any(isinstance(item, list | dict) for item in value.values())
    spans = as_spans([value] if is_one else value)
    if spans:
        with suppress(InputError):  # Its advice is about --field, which chats do not take.
            keys = detect_span_keys([Example(span, prompt, None) for span in spans], {}, place)
            mentions = [mention for span in spans for mention in parse_span(span, keys, False, (), place)]
            if all(len(mention.spans) == 1 for mention in mentions):
                return mentions
    cause = f"the answer is not a list of mentions that each have a type and a string or one span, but {answer[:80]!r}"
    raise InputError(place, cause, 'Write it as JSON, as in [{"text": "Ana Rue", "type": "PER"}].')


def _located(mentions: list[Standoff], text: str, text_start: int) -> list[Entity]:
    """The mentions as entities. Their offsets count from the text's start or the prompt's, whichever fits better.

    Ends may be inclusive only if the mentions' strings show it. Any fault is left for `validated` to report.
    """

    def reading(origin: int, is_inclusive: bool) -> list[Entity]:
        entities = []
        for mention in mentions:
            start, end = mention.spans[0]
            entities.append(replace(mention.entity, char_start=start - origin, char_end=end - origin + is_inclusive))
        return entities

    def misfits(entity: Entity) -> bool:
        start = entity.char_start or 0
        end = entity.char_end or 0
        if not 0 <= start < end <= len(text):
            return True
        return not spells(text[start:end], entity.text) if entity.text else has_odd_edge(text, start, end)

    ends = [False, True] if all(mention.entity.text for mention in mentions) else [False]
    readings = [reading(origin, is_inclusive) for is_inclusive in ends for origin in (0, text_start)]
    return min(readings, key=lambda entities: sum(map(misfits, entities)))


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
