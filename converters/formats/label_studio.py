"""Label Studio: an array of tasks, in the full export or the minimal one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from nnertk.converters.formats.base import Format
from nnertk.converters.formats.label_studio_tasks import (
    METADATA_KEYS,
    LabelStudioTask,
    MentionsByTag,
    TaskAnnotation,
    finished_mentions,
    mentions_by_tag,
    minimal_results,
    parse_task,
)
from nnertk.converters.json.items import Item, encode_array, has_keys, read_items, sample
from nnertk.converters.options import Options
from nnertk.converters.standoff.annotators import AnnotatorFilter
from nnertk.converters.standoff.documents import to_texts
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.converters.standoff.units import Misfits, countings, fewest_errors, in_code_points, total_misfits
from nnertk.converters.suggestions import is_suggestion
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError, first_few
from nnertk.io import label_studio
from nnertk.io.source import Source

_ROLES = ("text", "id")
_LINK = re.compile(
    r"(?P<web>https?://\S+)|(?:(?:s3|gs|azure-blob|file)://|/data/local-files/).+"
    r"|(?:/data|/storage-data|/tasks|/?upload)/\S+"
)


def fits(source: Source) -> bool:
    is_full = any(has_keys(source, data=dict, **{key: list}) for key in ("annotations", "completions", "predictions"))
    if is_full or has_keys(source, result=list, task=dict):
        return True
    return any(minimal_results(row) or {"annotation_id", "lead_time"} <= row.keys() for row in sample(source))


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    fields = dict(options.field)
    if others := sorted(fields.keys() - set(_ROLES)):
        raise InputError(f"--field {others[0]}", "Label Studio's export has no such part", "Give only text and id.")
    exports = {source: ExportFile(source, options) for source in sources}
    annotator = AnnotatorFilter(options.annotator, account)
    seen: set[tuple[Source, str | int]] = set()

    def records(item: Item) -> Iterator[Record]:
        task = parse_task(item)
        export = exports[item.source]
        chosen = _choose(task, annotator, options.merge is not None, item.place, account)
        if not chosen:
            account.note("tasks with no finished annotation, left out")
            return
        versions = [mentions_by_tag(task, annotation, item.place, account) for annotation in chosen]
        # The minimal export has a row for each annotation.
        if task.id is not None and "annotation_id" in task.data and options.merge is None:
            if (item.source, task.id) in seen:
                _drop_further(versions[0], item.place, account)
                return
            seen.add((item.source, task.id))
        doc_id = _doc_id(task, fields.get("id"), item)
        # A task may show several texts. Each that was labelled gives a record for each annotation.
        key_of_tag = {tag: export.key_of_text(task, tag, item.place) for by_tag in versions for tag in by_tag}
        keys = list(dict.fromkeys(key_of_tag.values())) or [export.key_of_text(task, None, item.place)]
        for key in keys:
            text = task.data[key]
            for by_tag in versions:
                tags = [tag for tag in by_tag if key_of_tag[tag] == key]
                mentions = [mention for tag in tags for mention in by_tag[tag]]
                export.refuse_link(key, text, mentions, item.place)
                mentions = in_code_points(text, mentions, export.countings, lambda: export.misfits, account)
                entities = locate_all(text, mentions, options, account)
                yield Record(doc_id=doc_id, text=text, entities=entities, place=item.place)

    yield from read_items(sources, account, records)
    annotator.check_found()


def _doc_id(task: LabelStudioTask, key: str | None, item: Item) -> str | int:
    if key is None:
        return next(name for name in (task.data.get("doc_id"), task.id, item.name) if isinstance(name, str | int))
    name = task.data.get(key, task.id if key == "id" else None)
    if not isinstance(name, str | int):
        raise InputError(item.place, f'the task has no id in "{key}"', f"Its keys: {first_few(list(task.data), 12)}.")
    return name


def _choose(
    task: LabelStudioTask, annotator: AnnotatorFilter, merging: bool, place: str, account: Account
) -> list[TaskAnnotation]:
    """The annotations to read: the ground truth, else the first that was not cancelled, or all if they get merged."""

    def entities(annotation: TaskAnnotation) -> Iterator[Entity]:
        for mentions in mentions_by_tag(task, annotation, place, account).values():
            for mention in mentions:
                yield mention.entity

    finished = []
    for annotation in task.annotations or task.completions:
        if not annotation.finished:
            account.read_and_drop(entities(annotation), "cancelled annotation", place)
        elif annotator.keeps(annotation.names, entities(annotation), place):
            finished.append(annotation)
    ground_truths = [annotation for annotation in finished if annotation.ground_truth]
    if not finished or (merging and not ground_truths):
        return finished
    chosen = ground_truths[0] if ground_truths else finished[0]
    for annotation in finished:
        if annotation is not chosen:
            _drop_further(mentions_by_tag(task, annotation, place, account), place, account)
    return [chosen]


def _drop_further(by_tag: MentionsByTag, place: str, account: Account) -> None:
    account.note("further annotations of a task, left out; --annotator or --merge chooses otherwise")
    for mentions in by_tag.values():
        account.read_and_drop((mention.entity for mention in mentions), "further annotation of the same task", place)


class ExportFile:
    """What holds for a whole file. Each fact takes a pass over it, made when a task first needs it."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source = source
        self._field = dict(options.field).get("text")
        self.countings = countings(options.offsets, options.crlf)

    def key_of_text(self, task: LabelStudioTask, name: str | None, place: str) -> str:
        """The key of the task's data that the tag `name` shows. None stands for the most labelled tag."""
        keys = [key for key, value in task.data.items() if isinstance(value, str | None) and key not in METADATA_KEYS]
        if self._field:
            keys = [self._field]
        elif len(keys) > 1:
            keys = self._labelled_keys.get(name) or keys
        if len(keys) > 1:
            cause = f"no span's text shows which field was labelled: {first_few(keys, 12)}"
            raise InputError(self._source.name, cause, f"Name it, as in --field text={keys[0]}.")
        if not keys or not isinstance(task.data.get(keys[0]), str):
            cause = f'the task has no text in "{keys[0]}"' if keys else "the task's data has no text"
            raise InputError(place, cause, f"Give --field text= one of its keys: {first_few(list(task.data), 12)}.")
        return keys[0]

    def refuse_link(self, key: str, text: str, mentions: list[Standoff], place: str) -> None:
        """Refuse a link to the text, unless the link itself is what was labelled."""
        link = _LINK.fullmatch(text.strip())
        if link is None:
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
            task = parse_task(item)
            for name, mentions in finished_mentions(task):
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
        contents: dict[str, int] = {}  # For each key, a hash of its texts in all the tasks.
        for number, task in enumerate(self._tasks()):
            for key, text in task.texts.items():
                contents[key] = hash((contents.get(key, 0), number, text))
            for name, mentions in finished_mentions(task):
                with_text = [mention for mention in mentions if mention.entity.text]
                for key, text in task.texts.items():
                    spelled[name][key] += len(with_text) - fewest_errors(text, with_text)
                    in_range[name][key] += len(mentions) - fewest_errors(text, mentions)

        def best_keys(name: str) -> list[str]:
            ranks = {key: (spelled[name][key], key == name, key == "text", in_range[name][key]) for key in contents}
            top = max(ranks.values(), default=None)
            by_content = {contents[key]: key for key in contents if ranks[key] == top}  # Copies count as one.
            return list(by_content.values())

        most_labelled = max(in_range, key=lambda name: max(in_range[name].values()), default="text")
        return {None: best_keys(most_labelled), **{name: best_keys(name) for name in list(in_range)}}

    def _tasks(self) -> Iterator[LabelStudioTask]:
        """The file's tasks. Broken ones are left for `read` to report."""
        return read_items([self._source], Account(skip_faults=True), lambda item: [parse_task(item)])


def write(records: Iterable[Record], account: Account) -> Iterator[bytes]:
    return encode_array(map(_task, to_texts(records)))


def _task(document: Record) -> dict[str, Any]:
    text = document.text or ""
    entities = document.entities or []
    data: dict[str, Any] = {"text": text}
    if document.doc_id is not None:
        data["doc_id"] = document.doc_id
    if is_suggestion(document):
        return {"data": data, "annotations": [], "predictions": [label_studio.prediction(text, entities, "nnertk")]}
    if document.entities is None:
        return {"data": data, "annotations": []}
    return {"data": data, "annotations": [{"result": label_studio.results(text, entities)}]}


FORMAT = Format(
    name="label-studio",
    fits=fits,
    read=read,
    write=write,
    ending=".json",
    holds_text=True,
    options=("offsets", "crlf", "annotator", "field"),
    roles=_ROLES,
    marks_suggestions=True,
)
