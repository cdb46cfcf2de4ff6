"""Reading a file of guesses for `--teacher`, with the readers of `convert`."""

from collections.abc import Callable
from pathlib import Path

from nnertk.converters.formats import FORMATS
from nnertk.converters.options import Options
from nnertk.converters.pipeline import Conversion
from nnertk.converters.suggestions import without_mark
from nnertk.data.partial import coverage_of
from nnertk.errors import InputError, plural, valid_utf8
from nnertk.io.reading import checksum
from nnertk.training.corpus import read_corpus
from nnertk.training.teachers import Guesses


def read_guesses(path: Path, warn: Callable[[str], None]) -> Guesses:
    """Its records that are labelled in full. Any other would teach that what it does not list is no mention."""
    try:
        conversion = Conversion.of([path], None, FORMATS["jsonl"], Options())
        records = [without_mark(record) for record in conversion.records()]
    except InputError as error:  # Its remedy may be a flag that `train` lacks.
        if error.is_skippable or "--" in error.remedy:
            error.is_skippable = False
            error.remedy += " For flags such as --from and --on-error, run `nnertk convert` on the file first."
            error.remedy += " A term list teaches through `nnertk match`."
        raise
    for reason, times in conversion.account.reasons.most_common():
        warn(f"{path}: left out {plural(times, 'mention')}: {reason}.")
    whole = [record for record in records if record.entities is not None and not coverage_of(record).is_partial]
    if not any(record.entities for record in whole):
        remedy = "Give unlabelled text as --raw, and partial labels, such as those of `match`, as TRAIN."
        raise InputError(path, "it has no guesses, apart from any in partial records", remedy)
    if left_out := len(records) - len(whole):
        warn(f"{path}: left out {plural(left_out, 'record')} with no labels or partial ones.")
    corpus = read_corpus(whole, str(path), warn)
    corpus.summary.name = valid_utf8(path.resolve().name)
    corpus.summary.sha256 = checksum(path)
    return Guesses(path, corpus)
