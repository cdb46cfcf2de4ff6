"""Whether an output of guesses may replace a file: only if no person's label would be lost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nnertk.data import Record
from nnertk.data.labels import Labels, fragments_of
from nnertk.errors import InputError
from nnertk.io.destination import first_bytes, starts_with
from nnertk.io.jsonl import read_records
from nnertk.io.texts import ending_of

_RECORDS_SAMPLED = 10_000
_has_own_columns = starts_with(rb"[^\t\n]+(\t[^\t\n]+)?(\t(O|[BI]-[^\t\r\n]+))+\n")
"""As nnertk writes CoNLL and IOB: a token, perhaps its POS tag, and tags, with tabs between."""


@dataclass(frozen=True)
class EarlierGuesses:
    """The test of an existing file, for `Kind.is_held_by`."""

    carried: Iterable[Record] = ()
    """The input, if the output keeps its labels. It is read only if the file has labels."""
    are_terms: bool = False
    """Whether the guesses are a term list's, which have no score and so look like a partial record's labels."""
    unmarked_format: str | None = None
    """The output's format, if it cannot tell a guess from a label."""

    def __call__(self, path: Path) -> bool:
        if first_bytes(path).strip() == b"[]":
            return True
        try:
            records = self._first_records(path)
            labels = {label: record.place for record in records for label in self._labels(record)}
        except InputError:
            return False
        if labels:
            for record in self.carried:
                for label in self._labels(record):
                    labels.pop(label, None)
        if labels:
            cause = f"this holds labels, as at {next(iter(labels.values()))}, and guesses would replace them"
            raise InputError(path, cause, "Choose another path for -o, or remove it.")
        return True

    def _first_records(self, path: Path) -> list[Record]:
        from nnertk.converters.detection import require_records
        from nnertk.converters.formats import FORMATS
        from nnertk.converters.options import Merge, Options
        from nnertk.converters.pipeline import Conversion

        try:
            require_records([path])
        except InputError:
            conversion = Conversion.of([path], None, FORMATS["jsonl"], Options(merge=Merge.KEEP))
            if self._could_have_written(path, conversion.format.name):
                return []  # An earlier run's guesses would read as labels.
            if not conversion.format.marks_suggestions:
                raise
            return list(islice(conversion.records(), _RECORDS_SAMPLED))
        return list(islice(read_records(path), _RECORDS_SAMPLED))

    def _could_have_written(self, path: Path, format_: str) -> bool:
        """Whether an earlier run with no mark for its guesses could have left this file, which is in `format_`."""
        if self.unmarked_format not in ("conll", "iob"):
            return format_ == self.unmarked_format
        is_flat_iob = self.unmarked_format == "iob" and format_ == "conll" and ending_of(path) != ".conll"
        return (format_ == self.unmarked_format or is_flat_iob) and _has_own_columns(path)

    def _labels(self, record: Record) -> Iterator[tuple[object, ...]]:
        entities, coverage = Labels.of(record)
        text = record.text if record.tokens is None else tuple(record.tokens)
        for entity in entities:
            if not self.are_terms or coverage.covers(entity.type):
                yield text, fragments_of(entity), entity.type, True
        for entity in coverage.rejected:
            yield text, fragments_of(entity), entity.type, False
