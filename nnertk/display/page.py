"""The page of `show`, as one HTML file or as a notebook's output."""

from collections.abc import Iterable
from pathlib import Path

from nnertk.display.examples import ALL_MENTIONS, CORRECT, ERROR_KINDS, EVERYTHING, Examples
from nnertk.display.excerpts import Excerpt
from nnertk.display.passages import paragraphs
from nnertk.display.rendering import VIEWER, render
from nnertk.evaluation.verdicts import Verdict
from nnertk.io.datasets import StrPath
from nnertk.io.destination import FORMAT_ENDINGS, Destination, Kind
from nnertk.io.markup_files import is_own_page

PAGE = Kind("a page", is_own_page, (".html", ".htm"), FORMAT_ENDINGS | {".txt"})


class Page:
    """Drawn mentions. A notebook displays it."""

    def __init__(
        self, excerpts: Iterable[Excerpt], remark: str = "", name: str = "records", predicted_name: str | None = None
    ) -> None:
        self.excerpts = list(excerpts)
        self.remark = remark
        self._name = name
        self._predicted_name = predicted_name

    @property
    def html(self) -> str:
        """One self-contained document."""
        return render(
            "show.html",
            VIEWER,
            examples=self._examples(),
            remark=self.remark,
            name=self._name,
            predicted_name=self._predicted_name,
        )

    def save(self, path: StrPath) -> None:
        with Destination.checked(Path(path), PAGE).open() as stream:
            stream.write(self.html.encode())

    def _repr_html_(self) -> str:
        return render("notebook.html", VIEWER, examples=self._examples(), remark=self.remark)

    def _examples(self) -> Examples:
        """The excerpts in their paragraphs."""
        verdicts = {mark.verdict for excerpt in self.excerpts for mark in excerpt.marks}
        is_compared = bool(verdicts - {Verdict.PLAIN})
        kinds = [EVERYTHING, *ERROR_KINDS, CORRECT] if is_compared else [ALL_MENTIONS]
        drawn = list(paragraphs(self.excerpts))
        unit = "sentence" if len(drawn) == len(self.excerpts) else "passage"
        return Examples(drawn, kinds, unit)
