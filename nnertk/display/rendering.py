"""Filling the pages' templates. Every value is escaped, and a page may run no script but its own."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import regex

from nnertk.display.colours import hue_of
from nnertk.display.marks import ConfusionCell
from nnertk.display.tables import Cell, as_text
from nnertk.errors import plural
from nnertk.io.tables import printable

if TYPE_CHECKING:
    from jinja2 import Environment

_LINE_BREAK = regex.compile(r"\R")
_CONTROL = regex.compile(r"(?![\t\n])[\p{Cc}\p{Cs}]")


class Assets(NamedTuple):
    """The files of `static/` that a page holds, in order, and whether its script may call its own server."""

    styles: Sequence[str]
    scripts: Sequence[str] = ()
    calls_server: bool = False

    def extended(self, styles: Sequence[str] = (), scripts: Sequence[str] = ()) -> "Assets":
        return self._replace(styles=[*self.styles, *styles], scripts=[*self.scripts, *scripts])

    @property
    def style(self) -> str:
        return "\n".join(map(_static_file, self.styles))

    @property
    def script(self) -> str:
        """The files share one scope, which keeps their names out of a notebook's."""
        source = "\n".join(map(_static_file, self.scripts))
        return f'(() => {{\n"use strict";\n{source}}})();'

    @property
    def policy(self) -> str:
        """The page's Content-Security-Policy."""
        rules = ["default-src 'none'", "base-uri 'none'", "style-src 'unsafe-inline'"]
        if self.scripts:
            digest = b64encode(sha256(self.script.encode()).digest()).decode()
            rules.append(f"script-src 'sha256-{digest}'")
        if self.calls_server:
            rules += ["connect-src 'self'", "form-action 'self'"]
        else:
            rules.append("form-action 'none'")
        return "; ".join(rules)


VIEWER = Assets(
    styles=["base.css", "viewer.css"],
    scripts=["common.js", "lanes.js", "passage.js", "card.js", "filters.js", "viewer.js"],
)


def render(template: str, assets: Assets, **values: Any) -> str:
    return _environment().get_template(template).render(assets=assets, **values)


def readable(text: str) -> str:
    """The text with one kind of line break, and its control characters spelled out. Direction marks stay."""
    if text.isprintable():
        return text
    text = _LINE_BREAK.sub("\n", text)
    return str(_CONTROL.sub(lambda match: printable(match[0]), text))


@cache
def _static_file(name: str) -> str:
    return files("nnertk.display").joinpath("static", name).read_text(encoding="utf-8")


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("nnertk.display"),
        autoescape=True,
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(hue=hue_of, plural=plural, cell=_cell_text, type_key=_type_key, cell_key=_cell_key)
    return environment


def _finalize(value: object) -> object:
    """Markup is a subclass of `str`, and passes unchanged."""
    return readable(value) if type(value) is str else value


def _cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else as_text(cell)


def _type_key(type_name: str) -> str:
    """What a page's script knows a type by. It has no space and no slash."""
    return quote(type_name, safe="")


def _cell_key(cell: ConfusionCell) -> str:
    return "/".join(_type_key(type_name or "") for type_name in cell)
