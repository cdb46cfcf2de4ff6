"""Label Studio: an array of tasks, in the full export or the minimal one."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from nnertk.converters.support import Options, Source
from nnertk.converters.support.documents import to_texts
from nnertk.converters.support.json_items import Item, encode_array, has_keys, read_items, sample
from nnertk.converters.support.mentions import Standoff, count_errors, locate_all
from nnertk.converters.support.units import in_code_points
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError

ENDING, HOLDS_TEXT, OPTIONS = ".json", True, ("offsets",)
_FURTHER = "further annotation of the same task"
_NOT_TEXT = {"doc_id", "id", "annotator", "annotation_id", "created_at", "updated_at"}


class Value(Struct):
    start: int | float | str | None = None
    end: int | float | str | None = None
    text: str | list[str] | None = None
    labels: list[str] | None = None
    hypertextlabels: list[str] | None = None


class Result(Struct):
    value: Value = field(default_factory=Value)
    to_name: str = "text"


class Annotation(Struct):
    result: list[Result] = []
    was_cancelled: bool | None = False
    skipped: bool | None = False
    """The older name."""
    ground_truth: bool | None = False


class Task(Struct):
    """{"data": {"text": "Ana"}, "annotations": [{"result": [{"value": {"start": 0, "end": 3, "labels": ["X"]}}]}]}"""

    data: dict[str, Any]
    annotations: list[Annotation] = []
    completions: list[Annotation] = []
    id: str | int | None = None


def fits(source: Source) -> bool:
    full = any(has_keys(source, data=dict, **{key: list}) for key in ("annotations", "completions", "predictions"))
    return full or any(map(_minimal_spans, sample(source)))


def _minimal_spans(value: dict[str, Any]) -> list[Any]:
    """The spans of a minimal export's row, which has them beside the task's data."""
    lists = (items for items in value.values() if isinstance(items, list))
    return [span for items in lists for span in items if isinstance(span, dict) and {"start", "labels"} <= span.keys()]


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    seen: set[tuple[Source, str | int]] = set()

    def records(item: Item) -> Iterator[Record]:
        value = item.value()
        if isinstance(value, dict) and not isinstance(value.get("data"), dict):
            results = [{"value": span} for span in _minimal_spans(value)]
            annotated = results or "annotation_id" in value
            value = {"data": value, "id": value.get("id"), "annotations": [{"result": results}] if annotated else []}
        task = item.shaped(Task, value)
        chosen = _choose(task, item.place, account)
        if chosen is None:
            account.note("tasks with no finished annotation, left out")
            return
        by_name: dict[str, list[Standoff]] = {}
        for name, mention in _mentions(chosen, item.place, account):
            # The editor spells a line break as \n.
            if "\\n" in (text := mention.entity.text or "") and not any(text in str(v) for v in task.data.values()):
                mention.entity.text = text.replace("\\n", "\n")
            by_name.setdefault(name, []).append(mention)
        if task.id is not None and "annotation_id" in task.data:  # The minimal export has a row for each annotation.
            if (item.source, task.id) in seen:
                account.read_and_drop((m.entity for ms in by_name.values() for m in ms), _FURTHER, item.place)
                return
            seen.add((item.source, task.id))
        by_text: dict[str, list[Standoff]] = {}
        for name, mentions in (by_name or {"text": []}).items():
            by_text.setdefault(_key_of_text(task, name, mentions, item.place), []).extend(mentions)
        doc_id = next(n for n in (task.data.get("doc_id"), task.id, item.name) if isinstance(n, str | int))
        for key, mentions in by_text.items():
            text = task.data[key]
            entities = locate_all(text, in_code_points(text, mentions, options.offsets, account), options, account)
            yield Record(doc_id=doc_id, text=text, entities=entities, place=item.place)

    return read_items(sources, account, records)


def _choose(task: Task, place: str, account: Account) -> Annotation | None:
    """The ground truth, else the first that was not cancelled. Several people's work is never merged."""
    annotations = task.annotations or task.completions
    finished = [annotation for annotation in annotations if not (annotation.was_cancelled or annotation.skipped)]
    chosen = max(finished, key=lambda annotation: bool(annotation.ground_truth), default=None)
    for annotation in annotations:
        if annotation is not chosen:
            reason = _FURTHER if annotation in finished else "cancelled annotation"
            account.read_and_drop((m.entity for _, m in _mentions(annotation, place, account)), reason, place)
    return chosen


def _mentions(annotation: Annotation, place: str, account: Account) -> Iterator[tuple[str, Standoff]]:
    for number, result in enumerate(annotation.result, 1):
        value, where = result.value, f"{place}, result {number}"
        labels = value.labels or value.hypertextlabels
        if not labels:
            account.note("relations, choices and regions with no label, which are not mentions")
        elif isinstance(value.start, int) and isinstance(value.end, int):
            text = value.text if isinstance(value.text, str) else None
            for label in labels:
                yield result.to_name, Standoff([(value.start, value.end)], Entity(type=label, text=text), where)
        else:
            cause = "start and end are not character offsets, as happens in HTML, paragraph and audio tasks"
            raise InputError(where, cause, "Export a project that labels a <Text>.")


def _key_of_text(task: Task, name: str, mentions: list[Standoff], place: str) -> str:
    """The data's key that a result labels: the control's name, else `text`, else the longest text that fits."""
    keys = [key for key, value in task.data.items() if isinstance(value, str) and key not in _NOT_TEXT]
    if not keys:
        raise InputError(place, "the task's data has no text", 'Give it a key "text".')
    rank = {key: (key == name, key == "text", -count_errors(task.data[key], mentions)) for key in keys}
    return max(keys, key=lambda key: (rank[key], len(task.data[key])))


def write(records: Iterable[Record], account: Account) -> Iterator[bytes]:
    return encode_array(map(_task, to_texts(records)))


def _task(document: Record) -> dict[str, Any]:
    text = document.text or ""
    results = []
    for number, entity in enumerate(document.entities or (), 1):
        start, end = entity.char_span
        value = {"start": start, "end": end, "text": text[start:end], "labels": [entity.type]}
        results.append({"id": f"m{number}", "type": "labels", "from_name": "label", "to_name": "text", "value": value})
    data = {"text": text} if document.doc_id is None else {"text": text, "doc_id": document.doc_id}
    return {"data": data, "annotations": [] if document.entities is None else [{"result": results}]}
