"""A spaCy pipeline component: `nlp.add_pipe("nnertk", config={"folder": "model"})` fills `doc.spans["sc"]`."""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from nnertk.inference.assembly import missing_answer
from nnertk.inference.recognizer import Recognizer
from nnertk.io.staging import staged
from nnertk.storage.description import read_description
from nnertk.storage.folder import own_files
from nnertk.storage.hub import tagger_path


class Component:
    """The model loads on first use, because a saved pipeline brings its own copy of the folder."""

    def __init__(self, model: str, spans_key: str, options: dict[str, Any]) -> None:
        self._model = model
        self._working_folder = Path.cwd()
        self._spans_key = spans_key
        self._options = options

    @cached_property
    def _folder(self) -> Path:
        """A hub's model is downloaded. A relative path means what it did when the component was made."""
        return self._working_folder / tagger_path(self._model)

    @cached_property
    def _recognizer(self) -> Recognizer:
        return Recognizer.load(self._folder, **self._options)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """A span takes in whole spaCy tokens. The group's `attrs` has each one's exact offsets, and its score.

        A spaCy span cannot have a gap, so the entities that have one are listed in `attrs["with_gaps"]` instead.
        """
        docs, sources = tee(docs)
        for record, doc in zip(self._recognizer.stream(doc.text for doc in sources), docs, strict=True):
            if fault := missing_answer(record):
                raise fault
            found = record.entities or []
            entities = [entity for entity in found if not entity.has_gaps]
            spans = [doc.char_span(*entity.char_span, entity.type, alignment_mode="expand") for entity in entities]
            attrs = {
                "scores": [entity.score for entity in entities],
                "offsets": [list(entity.char_span) for entity in entities],
                "with_gaps": [entity.as_dict() for entity in found if entity.has_gaps],
            }
            doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, spans=spans, attrs=attrs)
            yield doc

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        """Copy the model's files. Whatever else lies in its folder, such as its training data, stays behind."""
        target = Path(path)
        if target.exists() and self._folder.samefile(target):
            return
        read_description(self._folder)
        with staged(target, own_files(target)) as draft:
            for name in own_files(self._folder):
                if (self._folder / name).is_file():
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(self._folder / name, draft / name)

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
    return Component(folder, spans_key, {"device": device, "min_score": min_score, "types": types, "keep": keep})
