"""From records to their entities, with a `Tagger` that is not an nnertk model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from nnertk.data import Example, Mention, Record
from nnertk.data.tokenizer import Tokenizer
from nnertk.inference.assembly import Assembler
from nnertk.inference.predictor import chunks
from nnertk.inference.windows import windows
from nnertk.taggers.base import MARKED, Tagger


class SentenceReader:
    """Gives a tagger nnertk's sentences and words, each sentence alone."""

    tokenizer = Tokenizer()
    longest_mention = 0

    def check(self, record: Record) -> None:
        """A sentence of any length is read in windows."""

    def examples(self, sentences: Iterable[Record]) -> Iterator[Example]:
        return map(Example, sentences)

    def sizes(self, examples: Sequence[Example]) -> list[int]:
        return [len(example.words) for example in examples]


@dataclass
class TaggerPredictor:
    """It has what jobs and the server use of a `Predictor`."""

    tagger: Tagger
    least_score: float = MARKED
    may_cut_tokens: bool = False
    read_ahead: int = 10_000
    preprocessor: SentenceReader = field(default_factory=SentenceReader)

    @property
    def types(self) -> list[str]:
        return list(self.tagger.types)

    def announce(self, records: Iterable[Record]) -> None:
        """Tell the tagger of all that it will be asked. The records are read only if it wants them."""
        reader = self.preprocessor
        by_record = (windows(record, reader.longest_mention, reader.tokenizer) for record in records)
        self.tagger.announce(window.sentence for window in chain.from_iterable(by_record))

    def predict(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each sentence or raw text with its entities replaced, in order. Streams."""
        assembler = Assembler(self.preprocessor, self.may_cut_tokens)
        for chunk in chunks(assembler.examples(records), self.read_ahead):
            for example, found in zip(chunk, self.decode(chunk), strict=True):
                yield from assembler.records(example, found)

    def warm_up(self) -> None:
        """It tags nothing, since a tagger may charge for that."""

    def decode(self, examples: Sequence[Example]) -> list[dict[Mention, float] | None]:
        """Each example's mentions, with their scores, or None where the tagger has no answer."""
        return [
            None if found is None else {mention: p for mention, p in found.items() if p >= self.least_score}
            for found in self.tagger.tag([example.record for example in examples])
        ]
