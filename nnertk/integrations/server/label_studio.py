"""Label Studio's protocol for an ML backend. It gives suggestions, and is never trained."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from fastapi import APIRouter, Request, Response
from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from nnertk.errors import InputError, first_few
from nnertk.integrations.server.requests import Question, parse_body, read_body
from nnertk.io.json import encode_json
from nnertk.io.label_studio import prediction

if TYPE_CHECKING:
    from nnertk.integrations.server.app import Service

_PLACE = "the labeling config"


class Task(Struct):
    data: dict[str, Any]


class Tasks(Struct):
    tasks: list[Task]
    label_config: str | None = None


class Setup(Struct):
    schema: str | None = None


class Field(NamedTuple):
    """A `Labels` tag, and the `Text` that it labels."""

    labels: str
    target: str
    key: str
    """Of the text, in a task's data."""
    names: dict[str, str]
    """For each of the model's types that the project has, its label there."""


def read_config(config: str | None, types: list[str]) -> Field:
    """The first field that has a label for one of the types, by its value in any case, or its `predicted_values`."""
    if not config:
        return Field("label", "text", "text", {type_: type_ for type_ in types})
    try:
        root = etree.fromstring(config.encode(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise InputError(_PLACE, f"it is not XML ({error})", "Mend it in the project's settings.") from None
    texts = {tag.get("name"): tag for tag in root.iter("Text")}
    for tag in root.iter("Labels"):
        known: dict[str, str] = {}
        for label in tag.iter("Label"):
            spellings = [label.get("value", ""), label.get("alias", ""), *label.get("predicted_values", "").split(",")]
            known |= dict.fromkeys((s.strip().casefold() for s in spellings), label.get("alias") or spellings[0])
        names = {type_: known[type_.casefold()] for type_ in types if type_.casefold() in known}
        if names and (text := texts.get(tag.get("toName"))) is not None:
            if text.get("valueType", "").lower() == "url" or not re.fullmatch(r"\$[^\s$]+", text.get("value", "")):
                raise InputError(_PLACE, "its Text is not one field of the task", 'Write value="$text", with no URL.')
            return Field(tag.get("name", ""), tag.get("toName", ""), text.get("value", "")[1:], names)
    cause = f"it has no Labels for a Text with any of the model's types, {first_few(types, 10)}"
    raise InputError(_PLACE, cause, "Add those labels, or name them in a Label's predicted_values.")


def _text_of(task: Task, key: str, number: int) -> str:
    value: Any = task.data
    for step in [key] if key in value else key.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    value = task.data.get("$undefined$") if value is None else value  # What a plain text file is imported as.
    if not isinstance(value, str):
        raise InputError(f"task {number}", f'its data has no text in "{key}"', "Check the labeling config.")
    return value


def label_studio_routes(service: "Service") -> APIRouter:
    router, version = APIRouter(prefix="/label-studio", tags=["Label Studio"]), f"nnertk-{service.info['id']}"

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @router.post("/setup")
    async def setup(request: Request) -> dict[str, str]:
        """Check the project's labeling config. The access token that comes with it is not kept."""
        read_config(parse_body(await read_body(request, service.max_bytes), Setup).schema, service.info["types"])
        return {"model_version": version}

    @router.post("/predict")
    async def predict(request: Request) -> Response:
        asked = parse_body(body := await read_body(request, service.max_bytes), Tasks)
        field = read_config(asked.label_config, service.info["types"])
        texts = [_text_of(task, field.key, number) for number, task in enumerate(asked.tasks, 1)]
        answers = []
        for text, record in zip(texts, await service.tag(Question(texts).as_records(), len(body)), strict=True):
            entities = [replace(e, type=field.names[e.type]) for e in record.entities or () if e.type in field.names]
            answers.append(prediction(text, entities, version, field.labels, field.target))
        return Response(encode_json({"results": answers}), media_type="application/json")

    @router.get("/versions")
    async def versions() -> dict[str, list[str]]:
        return {"versions": [version]}

    @router.post("/webhook")
    async def webhook() -> dict[str, str]:
        """Label Studio reports each new annotation here."""
        return {"status": "ignored"}

    return router
