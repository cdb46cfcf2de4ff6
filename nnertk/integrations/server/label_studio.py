"""Label Studio's protocol for an ML backend. It gives suggestions, and is never trained."""

import asyncio
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from fastapi import APIRouter, Request, Response
from lxml import etree
from msgspec import Raw, Struct
from msgspec.structs import replace

from nnertk.data import Record
from nnertk.data.validation import parse_record
from nnertk.errors import InputError, first_few, plural
from nnertk.inference.assembly import missing_answer
from nnertk.integrations.server.requests import json_item, json_list, parse_body
from nnertk.integrations.server.scheduler import Steps
from nnertk.integrations.server.service import Service
from nnertk.integrations.server.slices import collect
from nnertk.io.label_studio import prediction

_PLACE = "the labeling config"
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
"""In JSON: a backslash, a surrogate pair, or in the group half of one."""


class AskedTask(Struct):
    id: Any = None
    data: Any = None


class TasksRequest(Struct):
    tasks: list[Raw]
    """Each is decoded in its turn, without the annotations that come with it."""
    label_config: str | None = None


class SetupRequest(Struct):
    schema: str | None = None


class LabelledField(NamedTuple):
    """A `Labels` tag, and the `Text` that it labels."""

    labels: str
    target: str
    key: str
    """Of the text, in a task's data."""
    names: dict[str, str]
    """For each of the model's types that the project has, its label there."""


def read_config(config: str | None, types: list[str]) -> LabelledField:
    """The first field that has a label for one of the types, by its value in any case, or its `predicted_values`."""
    if not config:
        return LabelledField("label", "text", "text", {type_: type_ for type_ in types})
    try:
        root = etree.fromstring(config.encode(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise InputError(_PLACE, f"it is not XML ({error})", "Mend it in the project's settings.") from None
    texts = {tag.get("name"): tag for tag in root.iter("Text")}
    for tag in root.iter("Labels"):
        known = _labels_by_spelling(tag)
        names = {type_: known[type_.casefold()] for type_ in types if type_.casefold() in known}
        text = texts.get(tag.get("toName"))
        if not names or text is None:
            continue
        value = text.get("value", "")
        if text.get("valueType", "").lower() == "url" or not re.fullmatch(r"\$[^\s$]+", value):
            raise InputError(_PLACE, "its Text is not one field of the task", 'Write value="$text", with no URL.')
        return LabelledField(tag.get("name", ""), tag.get("toName", ""), value.removeprefix("$"), names)
    cause = f"it has no Labels for a Text with any of the model's types, {first_few(types, 10)}"
    raise InputError(_PLACE, cause, "Add those labels, or name them in a Label's predicted_values.")


def _labels_by_spelling(labels: etree._Element) -> dict[str, str]:
    """The name that Label Studio stores for each label of a `Labels` tag, by every spelling of it, case-folded."""
    known = {}
    for label in labels.iter("Label"):
        value = label.get("value", "")
        alias = label.get("alias", "")
        for spelling in (value, alias, *label.get("predicted_values", "").split(",")):
            known[spelling.strip().casefold()] = alias or value
    return known


def _read_tasks(body: bytearray) -> TasksRequest:
    try:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(body, type=TasksRequest)
        # Half a character in one task must not fail them all. Its replacement keeps the offsets.
        mended = _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], body)
        return msgspec.json.decode(mended, type=TasksRequest)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError("the body", f"it is not Label Studio's request ({error})", 'Send {"tasks": [...]}.') from None


def _read_task(encoded: Raw, number: int, key: str, max_bytes: int) -> Record | InputError:
    """The task's text, or why it has none that can be tagged. Either is placed by the task's id."""
    try:
        task = msgspec.json.decode(encoded, type=AskedTask)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        return InputError(f"task {number}", f"it cannot be read ({error})", "Import it again.")
    place = f"task {task.id if isinstance(task.id, int) else number}"
    text = _value_at(task.data, key) if isinstance(task.data, dict) else None
    if not isinstance(text, str):
        return InputError(place, f'its data has no text in "{key}"', "Check the labeling config.")
    if len(text.encode()) > max_bytes:
        return InputError(place, f"its text is past the limit of {max_bytes:,} bytes", "Raise --max-bytes.")
    try:
        return parse_record({"text": text}, place)
    except InputError as error:
        return error


def _value_at(data: dict[str, Any], key: str) -> Any:
    value: Any = data
    steps = [key] if key in data else key.split(".")
    for step in steps:
        value = value.get(step) if isinstance(value, dict) else None
    return data.get("$undefined$") if value is None else value  # What a plain text file is imported as.


def _suggestions(service: Service, body: bytearray, version: str) -> Steps[bytes]:
    """One prediction for each task. Label Studio takes any error as none for all, so a bad task's is only empty."""
    asked = _read_tasks(body)
    field = read_config(asked.label_config, service.info["types"])
    tasks = yield from collect(
        _read_task(task, number, field.key, service.max_bytes) for number, task in enumerate(asked.tasks, 1)
    )

    with_gaps = 0

    def write(record: Record) -> bytes:
        nonlocal with_gaps
        if fault := missing_answer(record):
            return json_item(prediction("", [], version) | {"error": str(fault)})
        wanted = [entity for entity in record.entities or () if entity.type in field.names]
        entities = [replace(entity, type=field.names[entity.type]) for entity in wanted if not entity.has_gaps]
        with_gaps += len(wanted) - len(entities)
        return json_item(prediction(record.text or "", entities, version, field.labels, field.target))

    def answers(tagged: Iterator[bytes]) -> Iterator[bytes]:
        for task in tasks:
            if isinstance(task, Record):
                yield next(tagged)
            else:
                yield json_item(prediction("", [], version) | {"error": str(task)})

    tagged = yield from service.tag((task for task in tasks if isinstance(task, Record)), write)
    _log_faults([task for task in tasks if isinstance(task, InputError)])
    if with_gaps:
        message = "A region of Label Studio cannot have a gap, so its suggestions leave out %s with gaps."
        logging.getLogger("nnertk").warning(message, plural(with_gaps, "mention"))
    results = yield from collect(answers(iter(tagged)))
    return json_list("results", results)


def _log_faults(faults: list[InputError]) -> None:
    """Label Studio shows none of them. A remedy may quote the text, so it is left out."""
    if faults:
        places = first_few([fault.place for fault in faults], 10)
        message = "Label Studio got no suggestions for %s: %s. For the first, %s."
        logging.getLogger("nnertk").warning(message, plural(len(faults), "task"), places, faults[0].cause)


def label_studio_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/label-studio", tags=["Label Studio"])
    version = f"nnertk-{service.info['id']}"

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @router.post("/setup")
    async def setup(request: Request) -> dict[str, str]:
        """Check the project's labeling config. The access token that comes with it is not kept."""
        async with service.body(request) as body:
            await asyncio.to_thread(lambda: read_config(parse_body(body, SetupRequest).schema, service.info["types"]))
        return {"model_version": version}

    @router.post("/predict")
    async def predict(request: Request) -> Response:
        """Suggest mentions for each task."""
        async with service.body(request, is_bulk=True) as body:
            answer = await service.run(request, _suggestions(service, body, version), len(body))
        return Response(answer, media_type="application/json")

    @router.get("/versions")
    async def versions() -> dict[str, list[str]]:
        return {"versions": [version]}

    @router.post("/webhook")
    async def webhook() -> dict[str, str]:
        """Label Studio reports each new annotation here."""
        return {"status": "ignored"}

    return router
