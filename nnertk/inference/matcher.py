"""Marking texts with a term list. The result is partial records, since no list holds every mention."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import starmap

from nnertk.data import Record
from nnertk.data.labels import Labels, with_labels
from nnertk.data.partial import ANY_TYPE
from nnertk.errors import first_few, plural
from nnertk.inference.selection import Keep, Selection
from nnertk.inference.term_list import TYPES_LISTED, TermList


class Matcher:
    """Adds a list's matches to records, beside their own labels, and counts what it does."""

    def __init__(self, terms: TermList, keep: Keep = Keep.ALL) -> None:
        self._terms = terms
        self._selection = Selection(keep=keep)
        self._counts = Counter[str]()
        self._found_types: set[str] = set()

    def mark(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each record with the typed terms as entities, and the others as unknown spans, beside its own labels."""
        return starmap(self._marked, with_labels(records))

    @property
    def summary(self) -> str:
        """What `mark` has done so far."""
        counts = self._counts
        sentences = [f"Found {plural(counts['found'], 'mention')} in {plural(counts['records'], 'record')}."]
        unseen = sorted(set(self._terms.types) - self._found_types)
        if unseen and counts["records"] > counts["complete"]:
            sentences.append(f"No term of {first_few(unseen, TYPES_LISTED)} was found.")
        if counts["labels"]:
            sentences.append(f"Kept {plural(counts['labels'], 'label')} of the records' own.")
        if counts["complete"]:
            sentences.append(f"Left {plural(counts['complete'], 'fully labelled record')} unchanged.")
        if counts["overruled"]:
            sentences.append(f"Left out {plural(counts['overruled'], 'term')} where the records say otherwise.")
        if counts["guesses"]:
            sentences.append(f"Left out {plural(counts['guesses'], 'mention')} with a model's score.")
        return " ".join(sentences)

    def _marked(self, record: Record, labels: Labels) -> Record:
        self._counts.update(records=1, labels=len(labels.entities), complete=int(labels.is_complete))
        if labels.is_complete:
            return record
        found = self._terms.entities(record)
        typed = [entity for entity in found if entity.type != ANY_TYPE]
        self._found_types.update(entity.type for entity in typed)
        allowed = labels.allowed(typed)
        kept = self._selection.beside(labels.entities, allowed)
        guesses = len(record.entities or ()) - len(labels.entities)
        self._counts.update(found=len(kept), overruled=len(typed) - len(allowed), guesses=guesses)
        return labels.with_unknown(entity for entity in found if entity.type == ANY_TYPE).onto(record, kept)
