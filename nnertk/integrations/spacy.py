"""A spaCy pipeline component: `nlp.add_pipe("nnertk", config={"folder": "model"})` fills `doc.spans["sc"]`."""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from nnertk.inference.recognizer import Recognizer


class Component:
    """The model loads on first use, because a saved pipeline brings its own copy of the folder."""

    def __init__(self, folder: Path, spans_key: str, options: dict[str, Any]) -> None:
        self._folder, self._spans_key, self._options = folder.absolute(), spans_key, options

    @cached_property
    def _recognizer(self) -> Recognizer:
        return Recognizer.load(self._folder, **self._options)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """A span takes in whole spaCy tokens. The group's `attrs` has each one's exact offsets, and its score."""
        docs, sources = tee(docs)
        for record, doc in zip(self._recognizer.stream(doc.text for doc in sources), docs, strict=True):
            entities = record.entities or []
            spans = [doc.char_span(*entity.char_span, entity.type, alignment_mode="expand") for entity in entities]
            attrs = {"scores": [e.score for e in entities], "offsets": [[*e.char_span] for e in entities]}
            doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, spans=spans, attrs=attrs)
            yield doc

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        if not (Path(path).exists() and self._folder.samefile(path)):
            shutil.copytree(self._folder, path, dirs_exist_ok=True)

    def from_disk(self, path: Path, exclude: Iterable[str] = ()) -> "Component":
        self._folder = Path(path).absolute()
        vars(self).pop("_recognizer", None)
        return self


@Language.factory(  # type: ignore[untyped-decorator]
    "nnertk",
    assigns=["doc.spans"],
    default_config={"spans_key": "sc", "device": "auto", "min_score": 0.0, "types": None, "keep": "all"},
)
def make_component(
    nlp: Language,
    name: str,
    folder: str,
    spans_key: str,
    device: str,
    min_score: float,
    types: list[str] | None,
    keep: str,
) -> Component:
    return Component(Path(folder), spans_key, {"device": device, "min_score": min_score, "types": types, "keep": keep})
