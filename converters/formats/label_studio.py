"""Label Studio: an array of tasks, in the full export or the minimal one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from nnertk.converters.json.items import Item, encode_array, has_keys, read_items, sample
from nnertk.converters.json.keys import flatten, is_mention_name, parse_list
from nnertk.converters.options import Options
from nnertk.converters.scores import as_score
from nnertk.converters.standoff.annotators import AnnotatorFilter
from nnertk.converters.standoff.documents import to_texts
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.converters.standoff.units import Misfits, countings, fewest_errors, in_code_points, total_misfits
from nnertk.converters.suggestions import is_suggestion
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError, first_few
from nnertk.io import label_studio
from nnertk.io.source import Source

ENDING, HOLDS_TEXT, OPTIONS = ".json", True, ("offsets", "crlf", "annotator", "field")
ROLES, MARKS_SUGGESTIONS = ("text", "id"), True
_FURTHER = "further annotation of the same task"
_NOT_TEXT = {"doc_id", "id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_LINK = re.compile(
    r"(?P<web>https?://\S+)|(?:(?:s3|gs|azure-blob|file)://|/data/local-files/).+"
    r"|(?:/data|/storage-data|/tasks|/?upload)/\S+"
)

Spans = dict[str, list[Standoff]]
"""An annotation's mentions, by the name of the tag that they label."""


class Value(Struct):
    start: int | float | str | None = None
    end: int | float | str | None = None
    text: str | list[str] | None = None
    labels: list[str] | None = None
    hypertextlabels: list[str] | None = None
    taxonomy: list[list[str]] | None = None
    score: Any = None


class Result(Struct):
    value: Value = field(default_factory=Value)
    to_name: str = "text"
    id: str | int | None = None

    @property
    def region(self) -> tuple[object, ...]:
        return self.id, self.value.start, self.value.end


class Annotation(Struct):
    result: list[Result] = []
    was_cancelled: bool | None = False
    skipped: bool | None = False
    """The older name."""
    ground_truth: bool | None = False
    completed_by: Any = None
    is_submitted: bool = True
    """False for spans that only have the shape of a minimal export, with nothing to show that anyone saw them."""

    @property
    def finished(self) -> bool:
        return not (self.was_cancelled or self.skipped)

    @property
    def names(self) -> list[str]:
        """Its annotator's number and email address, as far as the export gives them."""
        by = self.completed_by
        return [str(name) for name in ((by.get("id"), by.get("email")) if isinstance(by, dict) else (by,)) if name]


class Task(Struct):
    """{"data": {"text": "Ana"}, "annotations": [{"result": [{"value": {"start": 0, "end": 3, "labels": ["X"]}}]}]}"""

    data: dict[str, Any]
    annotations: list[Annotation] = []
    completions: list[Annotation] = []
    id: str | int | None = None

    @property
    def texts(self) -> dict[str, str]:
        """The fields that may be the labelled one."""
        return {key: value for key, value in self.data.items() if isinstance(value, str) and key not in _NOT_TEXT}


def fits(source: Source) -> bool:
    full = any(has_keys(source, data=dict, **{key: list}) for key in ("annotations", "completions", "predictions"))
    if full or has_keys(source, result=list, task=dict):
        return True
    return any(_minimal_results(row) or {"annotation_id", "lead_time"} <= row.keys() for row in sample(source))


def _minimal_results(row: dict[str, Any]) -> list[dict[str, Any]]:
    """The spans of a minimal export's row, which has them beside the task's data, under their tag's name."""
    results = []
    for key, value in row.items():
        if isinstance(value, str) and value.startswith("[{"):  # It has been through a table.
            value = parse_list(value)
        for span in value if isinstance(value, list) else [value]:
            if isinstance(span, dict) and "start" in span and span.keys() & {"labels", "hypertextlabels", "taxonomy"}:
                results.append({"value": span, "to_name": key})
    return results


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    fields = dict(options.field)
    if others := sorted(fields.keys() - {*ROLES}):
        raise InputError(f"--field {others[0]}", "Label Studio's export has no such part", "Give only text and id.")
    exports = {source: Export(source, options) for source in sources}
    annotator = AnnotatorFilter(options.annotator, account)
    seen: set[tuple[Source, str | int]] = set()

    def records(item: Item) -> Iterator[Record]:
        task, export = _parse(item), exports[item.source]
        chosen = _choose(task, annotator, options.merge is not None, item.place, account)
        if not chosen:
            account.note("tasks with no finished annotation, left out")
            return
        versions = [_spans(task, annotation, item.place, account) for annotation in chosen]
        # The minimal export has a row for each annotation.
        if task.id is not None and "annotation_id" in task.data and options.merge is None:
            if (item.source, task.id) in seen:
                _drop_further(versions[0], item.place, account)
                return
            seen.add((item.source, task.id))
        doc_id = _doc_id(task, fields.get("id"), item)
        keys = {name: export.key_of_text(task, name, item.place) for spans in versions for name in spans}
        for key in dict.fromkeys(keys.values()) or [export.key_of_text(task, None, item.place)]:
            for spans in versions:
                text, mentions = task.data[key], [m for name in spans if keys[name] == key for m in spans[name]]
                export.refuse_link(key, text, mentions, item.place)
                mentions = in_code_points(text, mentions, export.countings, lambda: export.misfits, account)
                entities = locate_all(text, mentions, options, account)
                yield Record(doc_id=doc_id, text=text, entities=entities, place=item.place)

    yield from read_items(sources, account, records)
    annotator.check_found()


def _parse(item: Item) -> Task:
    value = item.value()
    if isinstance(value, dict) and isinstance(value.get("task"), dict) and "result" in value:
        value = value["task"] | {"annotations": [value]}  # A target storage gets a file for each annotation.
    if isinstance(value, dict) and isinstance(value.get("data"), dict):
        value["data"] = flatten(value["data"])
    elif isinstance(value, dict):
        results = _minimal_results(value)
        annotation = {"result": results, "completed_by": value.get("annotator")}
        annotation["was_cancelled"] = value.get("was_cancelled") is True
        annotation["is_submitted"] = any(value.get(key) not in (None, "") for key in ("annotation_id", "annotator"))
        annotated = results or value.get("annotation_id") not in (None, "")
        if "annotation_id" not in value:
            annotated = annotated or any(spans == [] and is_mention_name(key) for key, spans in value.items())
        value = {"data": value, "id": value.get("id"), "annotations": [annotation] if annotated else []}
    return item.shaped(Task, value)


def _doc_id(task: Task, key: str | None, item: Item) -> str | int:
    if key is None:
        return next(name for name in (task.data.get("doc_id"), task.id, item.name) if isinstance(name, str | int))
    if not isinstance(name := task.data.get(key, task.id if key == "id" else None), str | int):
        raise InputError(item.place, f'the task has no id in "{key}"', f"Its keys: {first_few([*task.data], 12)}.")
    return name


def _choose(task: Task, annotator: AnnotatorFilter, merging: bool, place: str, account: Account) -> list[Annotation]:
    """The annotations to read: the ground truth, else the first that was not cancelled, or all if they get merged."""

    def entities(annotation: Annotation) -> Iterator[Entity]:
        yield from (m.entity for mentions in _spans(task, annotation, place, account).values() for m in mentions)

    finished = []
    for annotation in task.annotations or task.completions:
        if not annotation.finished:
            account.read_and_drop(entities(annotation), "cancelled annotation", place)
        elif annotator.keeps(annotation.names, entities(annotation), place):
            finished.append(annotation)
    chosen = [annotation for annotation in finished if annotation.ground_truth][:1]
    if not chosen and merging:
        return finished
    chosen = chosen or finished[:1]
    for annotation in finished:
        if annotation is not chosen[0]:
            _drop_further(_spans(task, annotation, place, account), place, account)
    return chosen


def _drop_further(spans: Spans, place: str, account: Account) -> None:
    account.note("further annotations of a task, left out; --annotator or --merge chooses otherwise")
    account.read_and_drop((mention.entity for mentions in spans.values() for mention in mentions), _FURTHER, place)


def _spans(task: Task, annotation: Annotation, place: str, account: Account) -> Spans:
    spans: Spans = {}
    labelled = {result.region for result in annotation.result if result.value.labels}
    for number, result in enumerate(annotation.result, 1):
        value, where = result.value, f"{place}, result {number}"
        types = value.labels or value.hypertextlabels
        # A taxonomy may also classify the whole text, or describe a region that has a label already.
        if value.taxonomy and value.start is not None and result.region not in labelled:
            types = [path[-1] for path in value.taxonomy if path]
        if not types:
            account.note("relations, choices and regions with no label, which are not mentions")
        elif isinstance(value.start, int) and isinstance(value.end, int):
            text = value.text if isinstance(value.text, str) else None
            if text and "\\n" in text and not any(text in whole for whole in task.texts.values()):
                text = text.replace("\\n", "\n")  # The editor spells a line break so.
            score = None if annotation.is_submitted else as_score(value.score)
            entities = (Entity(type=type_, text=text, score=score) for type_ in types)
            mentions = (Standoff([(value.start, value.end)], entity, where) for entity in entities)
            spans.setdefault(result.to_name, []).extend(mentions)
        else:
            cause = "start and end are not character offsets, as happens in HTML, paragraph and audio tasks"
            raise InputError(where, cause, "Export a project that labels a <Text>.")
    return spans


class Export:
    """What holds for a whole file. Each fact takes a pass over it, made when a task first needs it."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._field = source, dict(options.field).get("text")
        self.countings = countings(options.offsets, options.crlf)

    def key_of_text(self, task: Task, name: str | None, place: str) -> str:
        """The key of the task's data that the tag `name` shows. None stands for the most labelled tag."""
        keys = [key for key, value in task.data.items() if isinstance(value, str | None) and key not in _NOT_TEXT]
        if self._field:
            keys = [self._field]
        elif len(keys) > 1:
            keys = self._labelled_keys.get(name) or keys
        if len(keys) > 1:
            cause = f"no span's text shows which field was labelled: {first_few(keys, 12)}"
            raise InputError(self._source.name, cause, f"Name it, as in --field text={keys[0]}.")
        if not keys or not isinstance(task.data.get(keys[0]), str):
            cause = f'the task has no text in "{keys[0]}"' if keys else "the task's data has no text"
            raise InputError(place, cause, f"Give --field text= one of its keys: {first_few([*task.data], 12)}.")
        return keys[0]

    def refuse_link(self, key: str, text: str, mentions: list[Standoff], place: str) -> None:
        """Refuse a link to the text, unless the link itself is what was labelled."""
        if not (link := _LINK.fullmatch(text.strip())):
            return
        spelled = [mention for mention in mentions if mention.entity.text]
        if spelled and not fewest_errors(text, spelled):
            return
        if link["web"] and not mentions and key in self._keys_with_prose:  # Such as a post that is only a link.
            return
        cause = f'"{key}" holds a link to the text, {text.strip()[:80]}, and not the text itself'
        raise InputError(place, cause, "Put each file's content in place of its link, or name another --field text=.")

    @cached_property
    def misfits(self) -> Misfits:
        def texts(item: Item) -> Iterator[tuple[str, list[Standoff]]]:
            task = _parse(item)
            for name, mentions in _finished_spans(task):
                yield task.data[self.key_of_text(task, name, "")], mentions

        return total_misfits(read_items([self._source], Account(skip_faults=True), texts), self.countings)

    @cached_property
    def _keys_with_prose(self) -> set[str]:
        texts = (pair for task in self._tasks() for pair in task.texts.items())
        return {key for key, text in texts if not _LINK.fullmatch(text.strip())}

    @cached_property
    def _labelled_keys(self) -> dict[str | None, list[str]]:
        """For each tag, the keys that fit it best: by the spans that spell their text, by name, and then by range."""
        spelled: defaultdict[str, Counter[str]] = defaultdict(Counter)
        in_range: defaultdict[str, Counter[str]] = defaultdict(Counter)
        contents: dict[str, int] = {}
        for number, task in enumerate(self._tasks()):
            for key, text in task.texts.items():
                contents[key] = hash((contents.get(key, 0), number, text))
            for name, mentions in _finished_spans(task):
                with_text = [mention for mention in mentions if mention.entity.text]
                for key, text in task.texts.items():
                    spelled[name][key] += len(with_text) - fewest_errors(text, with_text)
                    in_range[name][key] += len(mentions) - fewest_errors(text, mentions)

        def best(name: str) -> list[str]:
            ranks = {key: (spelled[name][key], key == name, key == "text", in_range[name][key]) for key in contents}
            top = max(ranks.values(), default=None)
            return list({contents[key]: key for key in contents if ranks[key] == top}.values())  # Copies are one.

        main = max(in_range, key=lambda name: max(in_range[name].values()), default="text")
        return {None: best(main), **{name: best(name) for name in list(in_range)}}

    def _tasks(self) -> Iterator[Task]:
        """Broken tasks are left for `read` to report."""
        return read_items([self._source], Account(skip_faults=True), lambda item: [_parse(item)])


def _finished_spans(task: Task) -> list[tuple[str, list[Standoff]]]:
    """Each finished annotation's mentions with the name of their tag, or none if the task is broken."""
    scratch = Account(skip_faults=True)
    finished = (annotation for annotation in task.annotations or task.completions if annotation.finished)
    return scratch.attempt(lambda: (pair for one in finished for pair in _spans(task, one, "", scratch).items()))


def write(records: Iterable[Record], account: Account) -> Iterator[bytes]:
    return encode_array(map(_task, to_texts(records)))


def _task(document: Record) -> dict[str, Any]:
    text, entities = document.text or "", document.entities or []
    data = {"text": text} if document.doc_id is None else {"text": text, "doc_id": document.doc_id}
    if is_suggestion(document):
        return {"data": data, "annotations": [], "predictions": [label_studio.prediction(text, entities, "nnertk")]}
    return {
        "data": data,
        "annotations": [] if document.entities is None else [{"result": label_studio.results(text, entities)}],
    }
