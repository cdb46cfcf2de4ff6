"""What `--extend` compares of a document: its text, its id and its labels."""

import re
from dataclasses import dataclass
from functools import cached_property

from nnertk.converters.corpus.contents import bare_spans, text_key
from nnertk.converters.corpus.resemblance import Shingles, shingles_of, words_of
from nnertk.data import Account, Mention, Record
from nnertk.data.partial import coverage_of
from nnertk.data.raw import to_sentences

_NUMERIC_ID = re.compile(r"(.*:)?[0-9]{1,6}")


@dataclass(eq=False)
class SplitDocument:
    """A document of the earlier split or of the source."""

    records: list[Record]
    part: str = ""

    @cached_property
    def text(self) -> bytes:
        return text_key(self.records)

    @cached_property
    def shingles(self) -> Shingles:
        return shingles_of(self.records)

    @cached_property
    def sentence_words(self) -> list[tuple[str, ...]]:
        """The words of each sentence."""
        sentences: list[Record] = []
        for record in self.records:
            if record.tokens is None:
                sentences += to_sentences(Record(text=record.text), Account(skip_faults=True))
            else:
                sentences.append(record)
        return [words_of([sentence]) for sentence in sentences]

    @cached_property
    def name(self) -> str:
        """Its id, without the suffix that made it unique."""
        return re.sub("(#[0-9]+)+$", "", str(self.records[0].doc_id))

    @cached_property
    def labels(self) -> frozenset[Mention]:
        """Its mentions that have no score."""
        unscored = []
        for record in self.records:
            unscored.append([entity for entity in record.entities or () if entity.score is None])
        return bare_spans(self.records, unscored)

    @property
    def rejected(self) -> frozenset[Mention]:
        return bare_spans(self.records, (coverage_of(record).rejected for record in self.records))

    @property
    def complete_types(self) -> frozenset[str]:
        """The types for which a partly labelled document has every mention."""
        coverages = (coverage_of(record).complete for record in self.records)
        return frozenset().union(*(types for types in coverages if not isinstance(types, bool)))

    @property
    def has_numeric_name(self) -> bool:
        """Whether its id may be only a position, as is the one that a reader gives to a document with none."""
        return bool(_NUMERIC_ID.fullmatch(self.name))

    @property
    def has_given_id(self) -> bool:
        """Whether its id comes from the user, and not from a reader."""
        first = self.records[0]
        if isinstance(first.doc_id, str) and self.has_numeric_name:
            return str(first.extra.get("id")) == self.name
        return first.doc_id is not None
