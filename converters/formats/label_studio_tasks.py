"""The tasks of a Label Studio export: their shape, in the full export and the minimal one, and their mentions."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from nnertk.converters.json.items import Item
from nnertk.converters.json.keys import flatten, is_mention_name, parse_list
from nnertk.converters.scores import as_score
from nnertk.converters.standoff.mentions import Standoff
from nnertk.data import Account, Entity
from nnertk.errors import InputError

METADATA_KEYS = {"doc_id", "id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
"""Keys of a task's data that never hold the labelled text."""

MentionsByTag = dict[str, list[Standoff]]
"""An annotation's mentions, by the name of the tag that they label."""


class RegionValue(Struct):
    start: int | float | str | None = None
    end: int | float | str | None = None
    text: str | list[str] | None = None
    labels: list[str] | None = None
    hypertextlabels: list[str] | None = None
    taxonomy: list[list[str]] | None = None
    score: Any = None


class RegionResult(Struct):
    value: RegionValue = field(default_factory=RegionValue)
    to_name: str = "text"
    id: str | int | None = None

    @property
    def region(self) -> tuple[object, ...]:
        return self.id, self.value.start, self.value.end


class TaskAnnotation(Struct):
    """One annotator's work on a task."""

    result: list[RegionResult] = []
    was_cancelled: bool | None = False
    skipped: bool | None = False
    """What older exports call `was_cancelled`."""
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
        names = (by.get("id"), by.get("email")) if isinstance(by, dict) else (by,)
        return [str(name) for name in names if name]


class LabelStudioTask(Struct):
    """{"data": {"text": "Ana"}, "annotations": [{"result": [{"value": {"start": 0, "end": 3, "labels": ["X"]}}]}]}"""

    data: dict[str, Any]
    annotations: list[TaskAnnotation] = []
    completions: list[TaskAnnotation] = []
    """What older exports call `annotations`."""
    id: str | int | None = None

    @property
    def texts(self) -> dict[str, str]:
        """The fields that may be the labelled one."""
        return {key: value for key, value in self.data.items() if isinstance(value, str) and key not in METADATA_KEYS}


def parse_task(item: Item) -> LabelStudioTask:
    """A task, from any of the shapes that Label Studio exports."""
    value = item.value()
    if isinstance(value, dict) and isinstance(value.get("task"), dict) and "result" in value:
        value = value["task"] | {"annotations": [value]}  # A target storage gets a file for each annotation.
    if isinstance(value, dict) and isinstance(value.get("data"), dict):
        value["data"] = flatten(value["data"])
    elif isinstance(value, dict):
        value = _from_minimal_export(value)
    return item.shaped(LabelStudioTask, value)


def _from_minimal_export(row: dict[str, Any]) -> dict[str, Any]:
    """A row of the minimal export, in the shape of the full one."""
    results = minimal_results(row)
    has_annotation_id = row.get("annotation_id") not in (None, "")
    has_annotator = row.get("annotator") not in (None, "")
    if "annotation_id" in row:
        is_annotated = bool(results) or has_annotation_id
    else:
        is_annotated = bool(results) or any(spans == [] and is_mention_name(key) for key, spans in row.items())
    annotation = {
        "result": results,
        "completed_by": row.get("annotator"),
        "was_cancelled": row.get("was_cancelled") is True,
        "is_submitted": has_annotation_id or has_annotator,
    }
    return {"data": row, "id": row.get("id"), "annotations": [annotation] if is_annotated else []}


def minimal_results(row: dict[str, Any]) -> list[dict[str, Any]]:
    """The spans of a minimal export's row, which has them beside the task's data, under their tag's name."""
    results = []
    for key, value in row.items():
        if isinstance(value, str) and value.startswith("[{"):  # It has been through a table.
            value = parse_list(value)
        spans = value if isinstance(value, list) else [value]
        for span in spans:
            if isinstance(span, dict) and "start" in span and span.keys() & {"labels", "hypertextlabels", "taxonomy"}:
                results.append({"value": span, "to_name": key})
    return results


def mentions_by_tag(task: LabelStudioTask, annotation: TaskAnnotation, place: str, account: Account) -> MentionsByTag:
    """The mentions of one annotation. Results of other kinds are counted in the account."""
    mentions: MentionsByTag = {}
    labelled = {result.region for result in annotation.result if result.value.labels}
    for number, result in enumerate(annotation.result, 1):
        value = result.value
        where = f"{place}, result {number}"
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
            of_tag = mentions.setdefault(result.to_name, [])
            for type_ in types:
                of_tag.append(Standoff([(value.start, value.end)], Entity(type=type_, text=text, score=score), where))
        else:
            cause = "start and end are not character offsets, as happens in HTML, paragraph and audio tasks"
            raise InputError(where, cause, "Export a project that labels a <Text>.")
    return mentions


def finished_mentions(task: LabelStudioTask) -> list[tuple[str, list[Standoff]]]:
    """Each finished annotation's mentions with the name of their tag, or none if the task is broken."""
    scratch = Account(skip_faults=True)

    def pairs() -> Iterator[tuple[str, list[Standoff]]]:
        for annotation in task.annotations or task.completions:
            if annotation.finished:
                yield from mentions_by_tag(task, annotation, "", scratch).items()

    return scratch.attempt(pairs)
