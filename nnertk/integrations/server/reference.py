"""The page that describes the routes. FastAPI's own runs a script from a CDN, which could read what is typed there."""

from typing import Any, NamedTuple

from nnertk.display.rendering import Assets, render
from nnertk.io.json import encode_json

_ASSETS = Assets(styles=["base.css", "server.css"])

Json = dict[str, Any]


class _Field(NamedTuple):
    name: str
    description: str
    values: str
    """What it may be, and its default."""


class _Schema(NamedTuple):
    description: str
    fields: list[_Field]


class _Route(NamedTuple):
    method: str
    path: str
    description: str
    needs_token: bool
    schemas: dict[str, _Schema]
    """Those of the body and of the answer, by their headings."""
    faults: dict[str, str]


def reference_page(openapi: Json) -> str:
    routes = []
    for path, operations in openapi["paths"].items():
        routes += [_route(method.upper(), path, operation) for method, operation in operations.items()]
    routes.sort(key=lambda route: not route.schemas)  # Those that say the most come first.
    needs_token = any(route.needs_token for route in routes)
    return render("reference.html", _ASSETS, routes=routes, needs_token=needs_token, version=openapi["info"]["version"])


def _route(method: str, path: str, operation: Json) -> _Route:
    responses = operation["responses"]
    schemas = {}
    for heading, message in (("Body", operation.get("requestBody")), ("Answer", responses.get("200"))):
        schema = message["content"]["application/json"]["schema"] if message else {}
        if "properties" in schema:
            fields = [_field(name, field) for name, field in schema["properties"].items()]
            schemas[heading] = _Schema(schema.get("description", ""), fields)
    faults = {status: response["description"] for status, response in responses.items() if status != "200"}
    return _Route(method, path, operation.get("description", ""), "security" in operation, schemas, faults)


def _field(name: str, schema: Json) -> _Field:
    default = schema.get("default")
    given = schema.get("anyOf", [schema])[0]  # Of a field that may be null, the other choice.
    values = _values(given)
    if default is not None:
        values += f"; by default {encode_json(default).decode()}"
    return _Field(name, given.get("description", ""), values)


def _values(schema: Json) -> str:
    if "enum" in schema:
        return "one of " + ", ".join(encode_json(choice).decode() for choice in schema["enum"])
    if schema["type"] == "array":
        return f"a list of {schema['items']['type']}s"
    return f"a {schema['type']}"
