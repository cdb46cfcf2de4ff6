"""Excerpts as HTML that needs no script and no other file. Users' text is always escaped."""

from collections import Counter
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from nnertk.display.excerpts import Excerpt
from nnertk.display.layout import cut, lanes
from nnertk.evaluation.verdicts import Mark, Verdict
from nnertk.io.datasets import StrPath
from nnertk.io.destination import FORMAT_ENDINGS, Destination, Kind
from nnertk.io.markup_files import is_own_page
from nnertk.io.tables import printable

HEAD = """<!DOCTYPE html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>nnertk</title>
"""
PAGE = Kind("a page", is_own_page, (".html", ".htm"), FORMAT_ENDINGS | {".txt"})
_LONGEST_OVERHANG = 18


class Page:
    """Drawn mentions. A notebook displays it."""

    def __init__(self, excerpts: Iterable[Excerpt], remark: str = "", has_legend: bool = True) -> None:
        self.excerpts = list(excerpts)
        self.remark = remark
        self._has_legend = has_legend
        types = sorted({mark.type for excerpt in self.excerpts for mark in excerpt.marks})
        self._hues = {type_: (250 + 360 * number // len(types)) % 360 for number, type_ in enumerate(types)}

    @property
    def html(self) -> str:
        """One self-contained document."""
        return HEAD + self.fragment

    def save(self, path: StrPath) -> None:
        with Destination.checked(Path(path), PAGE).open() as stream:
            stream.write(self.html.encode())

    def _repr_html_(self) -> str:
        return self.fragment

    @property
    def fragment(self) -> str:
        style = files("nnertk.display").joinpath("page.css").read_text(encoding="utf-8")
        records = (self._record(name, [*group]) for name, group in groupby(self.excerpts, lambda p: p.name))
        remark = f"<p>{_text(self.remark)}</p>" if self.remark else ""
        return f'<style>{style}</style>\n<div class="nnertk">{self._legend()}\n{"".join(records)}{remark}</div>\n'

    def _legend(self) -> str:
        if not self._has_legend:
            return ""
        marks = [mark for excerpt in self.excerpts for mark in excerpt.marks]
        types = Counter(mark.type for mark in marks if mark.verdict is Verdict.PLAIN)
        verdicts = Counter[Verdict](mark.verdict for mark in marks if mark.verdict is not Verdict.PLAIN)
        keys = [self._key(Mark(0, 0, name, Verdict.PLAIN), f"{name} {types[name]:,}") for name in sorted(types)]
        keys += [self._key(Mark(0, 0, "", v), f"{v} {verdicts[v]:,}") for v in Verdict if verdicts[v]]
        if verdicts and not all(excerpt.has_error for excerpt in self.excerpts):
            keys.append('<label><input type="checkbox"> only sentences with errors</label>')
        return f"<p>{' '.join(keys)}</p>"

    def _key(self, mark: Mark, text: str) -> str:
        return f'<span class="key {_kind(mark)}" style="{self._hue(mark)}">{_text(text)}</span>'

    def _hue(self, mark: Mark) -> str:
        return f"--hue:{self._hues[mark.type]}" if mark.verdict is Verdict.PLAIN else ""

    def _record(self, name: str, excerpts: list[Excerpt]) -> str:
        faulty = " faulty" if any(excerpt.has_error for excerpt in excerpts) else ""
        inside = "".join(map(self._excerpt, excerpts))
        return f'<div class="record{faulty}"><p class="name">{_text(name)}</p>{inside}</div>\n'

    def _excerpt(self, excerpt: Excerpt) -> str:
        """Each piece is a column: its word, and under it a stretch of every bar that passes."""
        pieces, marks = cut(excerpt)
        bars: list[list[str]] = [[] for _ in pieces]
        found = lanes([mark[:2] for mark in marks], [mark.end - mark.start for mark in marks])
        for mark, lane in zip(marks, found, strict=True):
            # A label that its mention has room for may hang over the next pieces. Any other widens its own.
            room = sum(len(piece.with_space) for piece in pieces[mark.start : mark.end])
            over = " over" if len(mark.label) <= min(room, _LONGEST_OVERHANG) else ""
            title = _text(mark.label + ("" if mark.score is None else f", score {mark.score:.2f}"))
            style = f"grid-row:{lane + 2};{self._hue(mark)}"
            for index in range(mark.start, mark.end):
                label = f'<span class="label{over}">{_text(mark.label)}</span>' if index == mark.start else ""
                classes = f"{_kind(mark)} last" if index == mark.end - 1 else _kind(mark)
                bars[index].append(f'<span class="bar {classes}" style="{style}" title="{title}">{label}</span>')
        words = (f'<span class="word">{escape(piece.with_space)}</span>' for piece in pieces)
        columns = (f'<span class="piece">{word}{"".join(own)}</span>' for word, own in zip(words, bars, strict=True))
        line = f'<div class="line" dir="auto">{"".join(columns)}</div>'
        return f'<div class="excerpt{" faulty" if excerpt.has_error else ""}">{line}</div>\n'


def _kind(mark: Mark) -> str:
    return mark.verdict.replace(" ", "-")


def _text(text: str) -> str:
    return escape(printable(text))
