"""Records taken apart into the examples that a model decodes, and put together again with their entities."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from nnertk.data import Entity, Example, Mention, Record
from nnertk.data.partial import COMPLETE, KEY, with_coverage
from nnertk.data.passages import by_sentence
from nnertk.inference.windows import Window, windows
from nnertk.inputs.preprocessor import Preprocessor


class Assembler:
    """For one stream of records. Its caller decodes the examples whenever it likes, and returns them in order."""

    def __init__(self, preprocessor: Preprocessor) -> None:
        self._preprocessor = preprocessor
        self._waiting: deque[Window] = deque()
        self._entities: list[Entity] = []

    def examples(self, records: Iterable[Record]) -> Iterator[Example]:
        """The examples that the model must decode for the records. Lazy."""
        return self._preprocessor.examples(self._sentences(records))

    def records(self, example: Example, found: Mapping[Mention, float]) -> list[Record]:
        """The records that the next example completes, with their entities replaced."""
        completed = []
        for mentions in by_sentence(example, found):
            window = self._waiting.popleft()
            self._entities += window.entities(mentions)
            if window.is_last:
                completed.append(_with_entities(window.source, self._entities))
                self._entities = []
        return completed

    def _sentences(self, records: Iterable[Record]) -> Iterator[Record]:
        preprocessor = self._preprocessor
        longest_mention = preprocessor.settings.spans.cap or 0
        for record in records:
            preprocessor.check(record)
            for window in windows(record, longest_mention, preprocessor.tokenizer_version):
                self._waiting.append(window)
                yield window.sentence


def _with_entities(source: Record, entities: list[Entity]) -> Record:
    """The record with new entities, and without what it said of its old ones, such as that they were partial."""
    record = replace(source, entities=entities)
    if isinstance(record.extra.get(KEY), dict):
        return with_coverage(record, COMPLETE)
    return record
