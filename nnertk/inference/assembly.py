"""Records taken apart into the examples that a model decodes, and put together again with their entities."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from nnertk.data import Example, Mention, Record
from nnertk.data.partial import COMPLETE, KEY, Coverage, coverage_of, with_coverage
from nnertk.data.passages import by_sentence
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError
from nnertk.inference.windows import Window, windows


class Reader(Protocol):
    """How a model, or another tagger, wants its sentences. `Preprocessor` describes each member."""

    @property
    def tokenizer(self) -> Tokenizer: ...

    @property
    def longest_mention(self) -> int: ...

    def check(self, record: Record) -> None: ...

    def examples(self, sentences: Iterable[Record]) -> Iterator[Example]: ...

    def sizes(self, examples: Sequence[Example]) -> list[int]: ...


class Assembler:
    """For one stream of records. Its caller decodes the examples whenever it likes, and returns them in order."""

    def __init__(self, preprocessor: Reader, may_cut_tokens: bool) -> None:
        self._preprocessor = preprocessor
        self._may_cut_tokens = may_cut_tokens
        self._waiting: deque[Window] = deque()
        self._mentions: dict[Mention, float] = {}
        self._lacks_answer = False

    def examples(self, records: Iterable[Record]) -> Iterator[Example]:
        """The examples that the model must decode for the records. Lazy."""
        return self._preprocessor.examples(self._sentences(records))

    def records(self, example: Example, found: Mapping[Mention, float] | None) -> list[Record]:
        """The records that the next example completes, with their entities replaced.

        None means that the tagger had no answer for the example. Its record is then marked as not complete.
        """
        completed = []
        for mentions in by_sentence(example, found or {}):
            self._lacks_answer |= found is None
            window = self._waiting.popleft()
            self._mentions |= window.mentions(mentions)
            if window.is_last:
                record = _as_complete(window.tagged(self._mentions, self._may_cut_tokens))
                completed.append(with_coverage(record, Coverage(complete=False)) if self._lacks_answer else record)
                self._lacks_answer = False
                self._mentions = {}
        return completed

    def _sentences(self, records: Iterable[Record]) -> Iterator[Record]:
        preprocessor = self._preprocessor
        longest_mention = preprocessor.longest_mention
        for record in records:
            preprocessor.check(record)
            for window in windows(record, longest_mention, preprocessor.tokenizer):
                self._waiting.append(window)
                yield window.sentence


def missing_answer(tagged: Record) -> InputError | None:
    """The fault, if a tagger left some of the record unknown. It is for a caller that passes on only the entities."""
    if isinstance(tagged.extra.get(KEY), dict) and not coverage_of(tagged).complete:
        cause = "the tagger gave no usable answer for some of this text, so its mentions are unknown"
        return InputError(tagged.place, cause, "See the warning in the log for the reason.")
    return None


def _as_complete(record: Record) -> Record:
    """The record without what it said of its old entities, such as that they were partial."""
    if isinstance(record.extra.get(KEY), dict):
        return with_coverage(record, COMPLETE)
    return record
