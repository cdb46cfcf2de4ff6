"""Prodigy: a task a line, with character offsets, and often with tokens. Accepted spans are mentions."""

import re
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct, field

from nnertk.converters.corpus.versions import merged
from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import Item, read_items, sample
from nnertk.converters.json.keys import lookup
from nnertk.converters.options import Merge, Options
from nnertk.converters.scores import as_score
from nnertk.converters.standoff.annotators import AnnotatorFilter, several_annotators_error
from nnertk.converters.standoff.mentions import MISMATCH, Standoff, locate_all, mismatch
from nnertk.data import Account, Entity, Record, Span, squeeze
from nnertk.data.partial import Coverage, with_coverage
from nnertk.data.raw import carry_coverage, to_sentence
from nnertk.data.records import trim
from nnertk.errors import InputError
from nnertk.io.source import Source

_ROLES = ("id",)
_UNNAMED_SESSION = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$")


class ProdigyToken(Struct):
    start: int
    end: int


class ProdigySpan(Struct):
    start: int
    end: int
    label: str | None = None
    text: str | None = None
    token_start: int | None = None
    token_end: int | None = None
    answer: str | None = None
    score: Any = None


class TaskAnswer(Struct, kw_only=True):
    """The few keys of a task that say whether it is read. A first pass over the files decodes only these."""

    answer: str | None = None
    input_hash: int | float | str | None = field(default=None, name="_input_hash")
    view: str | None = field(default=None, name="_view_id")

    @property
    def is_binary(self) -> bool:
        """Whether it asks about one suggestion, as `ner.teach` does, and says nothing of the rest of the text."""
        return self.view == "ner"

    @property
    def is_read(self) -> bool:
        """Whether it tells anything of spans. Rejecting a task that is not binary rejects the whole text."""
        return self.accepted or (self.is_binary and _rejects(self.answer))

    @property
    def accepted(self) -> bool:
        return self.answer is None or self.answer.strip().lower() == "accept"


class ProdigyTask(TaskAnswer, kw_only=True):
    """{"text": "Velmora fell", "spans": [{"start": 0, "end": 7, "label": "GPE"}], "answer": "accept"}"""

    text: str
    spans: list[ProdigySpan] | None = None
    tokens: list[ProdigyToken] | None = None
    doc_id: str | int | None = None
    id: str | int | None = None
    meta: Any = None
    task_hash: int | float | str | None = field(default=None, name="_task_hash")
    annotator_id: str | int | None = field(default=None, name="_annotator_id")
    session_id: str | int | None = field(default=None, name="_session_id")

    @property
    def annotator(self) -> str:
        return str(self.annotator_id or self.session_id or "")


class ParsedTask(NamedTuple):
    """A task, with its raw record, its tokens' spans and the spans that it rejects."""

    task: ProdigyTask
    raw: Record
    tokens: list[Span] | None
    rejected: list[Entity]


def _rejects(answer: str | None) -> bool:
    return (answer or "").strip().lower() == "reject"


def fits(source: Source) -> bool:
    return any(isinstance(value.get("text"), str) and _is_task(value) for value in sample(source))


def _is_task(value: dict[str, Any]) -> bool:
    spans = value.get("spans")
    tokens = value.get("tokens")
    hashed = "_input_hash" in value or "_task_hash" in value
    answered = str(value.get("answer")).strip().lower() in ("accept", "reject", "ignore")
    if not isinstance(spans, list):
        return hashed and answered
    if isinstance(tokens, list) and tokens:
        return hashed or answered or _has_keys(tokens[0], "start", "end")
    return hashed or answered or any(_has_keys(span, "start", "end", "label", "answer") for span in spans)


def _has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    fields = dict(options.field)
    if others := sorted(fields.keys() - set(_ROLES)):
        remedy = "Give only id, or leave --from out."
        raise InputError(f"--field {others[0]}", "Prodigy's export has fixed keys", remedy)
    annotator = AnnotatorFilter(options.annotator, account)

    def rows(item: Item) -> Iterator[ParsedTask]:
        task = item.shaped(ProdigyTask)
        entities = (_entity(task, span) for span in task.spans or ())
        if not annotator.keeps([task.annotator] if task.annotator else [], entities, item.place):
            return
        if not task.is_read:
            account.note("tasks that were not accepted, left out")
            account.read_and_drop(entities, "task not accepted", item.place)
            return
        doc_id = _doc_id(task, fields.get("id"), item)
        raw = Record(doc_id=doc_id, text=task.text, extra={"meta": task.meta} if task.meta else {}, place=item.place)
        if task.answer is not None or task.spans is not None:  # Otherwise it still waits for an annotator.
            raw.entities = locate_all(task.text, list(_mentions(task, item.place, account)), options, account)
        tokens = _tokens(task, item.place) if task.tokens and not options.retokenize else None
        yield ParsedTask(task, raw, tokens, list(_rejected(task)))

    answers = read_items(sources, Account(skip_faults=True), lambda item: [item.shaped(TaskAnswer)])
    counts = Counter(answer.input_hash for answer in answers if answer.is_read)
    for group in _by_input(read_items(sources, account, rows), counts):
        tokens = next((row.tokens for row in group if row.tokens is not None), None)
        for raw in _joined(group, options.merge, account):
            raw = with_coverage(raw, _coverage(raw, group, options.merge))
            if tokens is None:
                yield raw
            else:
                yield from carry_coverage(raw, [to_sentence(raw, account, tokens)], account)
    annotator.check_found()


def _doc_id(task: ProdigyTask, key: str | None, item: Item) -> str | int:
    if key is None:
        return next(name for name in (task.doc_id, task.id, item.name) if name is not None)
    name = lookup(item.value(), key)
    if not isinstance(name, str | int):
        raise InputError(item.place, f'the task has no id in "{key}"', "Name a key such as meta.id.")
    return name


def _by_input(rows: Iterable[ParsedTask], counts: Counter[int | float | str | None]) -> Iterator[list[ParsedTask]]:
    """The rows of each text, in the order of its first. `counts` tells when an input's last row has come."""
    waiting: OrderedDict[object, list[ParsedTask]] = OrderedDict()
    for row in rows:
        input_hash = row.task.input_hash
        counts[input_hash] -= 1
        # The hash has 32 bits, so two texts of a large file may share one.
        key = object() if input_hash is None else (input_hash, row.task.text)
        waiting.setdefault(key, []).append(row)
        while waiting:
            oldest = next(iter(waiting.values()))
            oldest_hash = oldest[0].task.input_hash
            if oldest_hash is not None and counts[oldest_hash]:  # More of its rows are to come.
                break
            waiting.popitem(last=False)
            yield oldest
    yield from waiting.values()


def _joined(rows: list[ParsedTask], merge: Merge | None, account: Account) -> list[Record]:
    """One text's rows as one record. They are passes for different labels, unless `merge` says otherwise."""
    versions = [[row.raw] for row in rows]
    if merge is None and len(rows) > 1:
        _refuse_disagreement(rows)
    elif merge is Merge.VOTE:
        by_annotator: dict[str, list[list[Record]]] = {}
        for row in rows:
            by_annotator.setdefault(row.task.annotator, []).append([row.raw])
        versions = [merged(passes, Merge.UNION, account) for passes in by_annotator.values()]
    return merged(versions, merge or Merge.UNION, account)


def _coverage(raw: Record, rows: list[ParsedTask], merge: Merge | None) -> Coverage:
    """What the rows that made `raw` say of its other spans. A span that any of them accepts is not rejected."""
    if merge in (Merge.KEEP, Merge.FIRST, Merge.LAST):
        rows = [row for row in rows if row.raw is raw]
    accepted = {(entity.char_span, entity.type.strip()) for entity in raw.entities or ()}
    rejected = {(span.char_span, span.type): span for row in rows for span in row.rejected}
    answered = [row for row in rows if row.task.answer is not None]
    is_complete = any(not row.task.is_binary for row in answered or rows)
    return Coverage(is_complete, tuple(rejected[key] for key in sorted(rejected.keys() - accepted)))


def _rejected(task: ProdigyTask) -> Iterator[Entity]:
    """The spans that are known to be false. Rejecting several at once does not say which is."""
    spans = task.spans or []
    for span in spans:
        start, end = trim(task.text, span.start, span.end)
        is_false = _rejects(span.answer) or (not task.accepted and len(spans) == 1)
        if is_false and 0 <= start < end <= len(task.text) and span.label and span.label.strip():
            yield Entity(type=span.label.strip(), text=squeeze(task.text[start:end]), char_start=start, char_end=end)


def _refuse_disagreement(rows: list[ParsedTask]) -> None:
    """Refuse different answers by named annotators to the very same task."""
    tasks: dict[object, dict[str, set[tuple[Span, str]]]] = {}
    for task, raw, *_ in rows:
        if task.annotator and not _UNNAMED_SESSION.search(task.annotator):
            answer = tasks.setdefault(task.task_hash, {}).setdefault(task.annotator, set())
            answer.update((entity.char_span, entity.type.strip()) for entity in raw.entities or ())
    for answers in tasks.values():
        if len({frozenset(answer) for answer in answers.values()}) > 1:
            raise several_annotators_error(rows[0].raw.place, answers)


def _entity(task: ProdigyTask, span: ProdigySpan) -> Entity:
    return Entity(type=span.label or "", text=task.text[span.start : span.end])


def _mentions(task: ProdigyTask, place: str, account: Account) -> Iterator[Standoff]:
    """The task's accepted mentions. A span given by characters and by tokens must be the same both ways."""
    for number, span in enumerate(task.spans or (), 1):
        entity = Entity(type=span.label or "", text=span.text)
        mention = Standoff([(span.start, span.end)], entity, f"{place}, span {number}")
        if task.answer is None and span.answer is None:  # Nobody has reviewed it.
            mention.entity.score = as_score(span.score)
        if not task.accepted or (span.answer and span.answer.strip().lower() != "accept"):
            account.read_and_drop([_entity(task, span)], "span not accepted", mention.place)
            continue
        if error := _token_mismatch(task, span, mention.place):
            account.read += 1
            account.reject(mention.entity, MISMATCH, error)
            continue
        yield mention


def _token_mismatch(task: ProdigyTask, span: ProdigySpan, place: str) -> InputError | None:
    if not task.tokens or span.token_start is None or span.token_end is None:
        return None
    tokens = task.tokens[max(0, span.token_start) : span.token_end + 1]
    start, end = (tokens[0].start, tokens[-1].end) if tokens else (0, 0)
    if trim(task.text, start, end) == trim(task.text, span.start, span.end):
        return None
    return mismatch(place, task.text[span.start : span.end], task.text[start:end])


def _tokens(task: ProdigyTask, place: str) -> list[Span]:
    """The tokens' spans, without those that are only whitespace."""
    spans = []
    previous = 0
    for number, token in enumerate(task.tokens or ()):
        if not previous <= token.start <= token.end <= len(task.text):
            cause = f"token {number} is out of order, or out of range for {len(task.text):,} characters"
            raise InputError(place, cause, "Correct its offsets, or add --retokenize.")
        previous = token.end
        start, end = trim(task.text, token.start, token.end)
        if start < end:
            spans.append((start, end))
    return spans


FORMAT = Format(name="prodigy", fits=fits, read=read, options=("annotator", "field"), roles=_ROLES)
