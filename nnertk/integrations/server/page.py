"""The page on which a person pastes a text. Its form works with scripts off too."""

from typing import NamedTuple

from nnertk.data import Record
from nnertk.display.examples import ALL_MENTIONS, Examples
from nnertk.display.excerpts import plain_excerpts
from nnertk.display.passages import paragraphs
from nnertk.display.rendering import VIEWER, render
from nnertk.io.json import indented_json

_ASSETS = VIEWER.extended(styles=["server.css"], scripts=["form.js"])._replace(calls_server=True)


class Form(NamedTuple):
    """What the page holds before any result."""

    text: str
    token: str | None
    """The one that was given. None if the server needs none."""
    types: list[str] | None
    """The model's. None until the token has been given."""
    max_bytes: int


class _Result(NamedTuple):
    examples: Examples
    mentions: int
    json: str


def form_page(form: Form, tagged: Record | None = None, failure: str = "") -> str:
    result = None if tagged is None else _result(tagged)
    return render("form.html", _ASSETS, **form._asdict(), result=result, failure=failure)


def _result(tagged: Record) -> _Result:
    examples = Examples(list(paragraphs(plain_excerpts([tagged]))), [ALL_MENTIONS])
    return _Result(examples, len(tagged.entities or ()), indented_json(tagged.as_dict()).decode())
