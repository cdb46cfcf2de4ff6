"""The page that describes the routes. FastAPI's own runs a script from a CDN, which could read what is typed there."""

from collections.abc import Iterator
from html import escape
from typing import Any

from nnertk.display.page import HEAD
from nnertk.io.json import indented_json

_STYLE = """<style>
main { font: 16px/1.4 system-ui, sans-serif; max-width: 62em; margin: 1em auto; padding: 0 1em; }
pre { overflow-x: auto; }
</style>"""


def reference_page(openapi: dict[str, Any]) -> str:
    sections: list[str] = []
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            sections.extend(_section(f"{method.upper()} {path}", operation))
    about = '<p>These are the routes of <a href="openapi.json">openapi.json</a>.</p>'
    return "\n".join([f"{HEAD}{_STYLE}<main><h1>nnertk</h1>", about, *sections, "</main>"])


def _section(route: str, operation: dict[str, Any]) -> Iterator[str]:
    yield f"<h2><code>{escape(route)}</code></h2>"
    yield f"<p>{escape(operation.get('description', ''))}</p>"
    body = operation.get("requestBody")
    if body:
        schema = indented_json(body["content"]["application/json"]["schema"]).decode()
        yield f"<details><summary>The body's JSON Schema</summary><pre>{escape(schema)}</pre></details>"
    for status, response in operation["responses"].items():
        if status != "200":
            yield f"<p><b>{escape(status)}</b> {escape(response['description'])}</p>"
