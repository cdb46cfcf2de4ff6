"""Records taken apart into the examples that a model decodes, and put together again with their entities."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from nnertk.data import Example, Mention, Record
from nnertk.data.partial import COMPLETE, KEY, with_coverage
from nnertk.data.passages import by_sentence
from nnertk.inference.windows import Window, windows
from nnertk.inputs.preprocessor import Preprocessor


class Assembler:
    """For one stream of records. Its caller decodes the examples whenever it likes, and returns them in order."""

    def __init__(self, preprocessor: Preprocessor, may_cut_tokens: bool) -> None:
        self._preprocessor = preprocessor
        self._may_cut_tokens = may_cut_tokens
        self._waiting: deque[Window] = deque()
        self._mentions: dict[Mention, float] = {}

    def examples(self, records: Iterable[Record]) -> Iterator[Example]:
        """The examples that the model must decode for the records. Lazy."""
        return self._preprocessor.examples(self._sentences(records))

    def records(self, example: Example, found: Mapping[Mention, float]) -> list[Record]:
        """The records that the next example completes, with their entities replaced."""
        completed = []
        for mentions in by_sentence(example, found):
            window = self._waiting.popleft()
            self._mentions |= window.mentions(mentions)
            if window.is_last:
                completed.append(_as_complete(window.tagged(self._mentions, self._may_cut_tokens)))
                self._mentions = {}
        return completed

    def _sentences(self, records: Iterable[Record]) -> Iterator[Record]:
        preprocessor = self._preprocessor
        longest_mention = preprocessor.settings.spans.cap or 0
        for record in records:
            preprocessor.check(record)
            for window in windows(record, longest_mention, preprocessor.tokenizer):
                self._waiting.append(window)
                yield window.sentence


def _as_complete(record: Record) -> Record:
    """The record without what it said of its old entities, such as that they were partial."""
    if isinstance(record.extra.get(KEY), dict):
        return with_coverage(record, COMPLETE)
    return record
