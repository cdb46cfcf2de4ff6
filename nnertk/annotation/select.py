"""Choosing the texts that are most worth labelling."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace as replace_fields

from msgspec.structs import replace

from nnertk.annotation.entropy import entropies
from nnertk.annotation.shortlist import Shortlist, shingles
from nnertk.data import Record
from nnertk.data.labels import Labels
from nnertk.data.tokens import tokenize
from nnertk.errors import InputError, plural
from nnertk.inference.recognizer import Recognizer

_OVERHEAD_WORDS = 5
"""Opening a text costs about as much as reading these. Without them, fragments of a word or two would always win."""
_LABELLED_SHARE = 0.8
"""A text counts as labelled if this share of its shingles are in labelled texts, however those were cut up."""


def select_texts(
    load: Callable[[], Recognizer],
    pool: Iterable[Record],
    n: int,
    labelled: Iterable[Record],
    note: Callable[[str], None],
) -> list[Record]:
    """The best first, each with the model's suggestions, and with `entropy`, in nats a word."""
    if n < 1:
        raise InputError(f"n={n}", "it would select nothing", "Give 1 or more.")
    known = {shingle for record in labelled for shingle in shingles(_words(record))}
    recognizer = load()
    counts = Counter[str]()
    shortlist = Shortlist[Record](n)

    def unlabelled() -> Iterator[Record]:
        for record in pool:
            is_labelled = Labels.of(record).is_complete or _is_among(record, known)
            counts["labelled" if is_labelled else "new"] += 1
            if not is_labelled:
                yield record

    for record, entropy in entropies(recognizer, unlabelled(), note):
        words = _words(record)
        value = entropy / (len(words) + _OVERHEAD_WORDS)
        if words and shortlist.would_take(value):
            shortlist.offer(value, shingles(words), _standing_alone(record))
    if not (best := shortlist.best()):
        cause = (
            f"there is nothing to select: {counts['labelled']:,} of its {plural(counts.total(), 'text')} are labelled"
        )
        raise InputError("the pool", cause, 'Give texts that have words, and no "entities".')
    note(f"Read {plural(counts.total(), 'text')}, of which {counts['labelled']:,} are labelled already.")
    if len(best) < n:
        note(f"That leaves only {len(best):,}, once near-duplicates and empty texts are set aside.")
    if counts.total() == 1 < n:
        note("If each line of the file is a text, add --from lines.")
    predictor = replace_fields(recognizer.engine, may_cut_tokens=False)  # A record's labels count its tokens.
    tagged = map(recognizer.renamed, predictor.predict(record for _, record in best))
    return [_chosen(record, guessed, value) for (value, record), guessed in zip(best, tagged, strict=True)]


def _chosen(record: Record, guessed: Record, entropy: float) -> Record:
    """The record with its entropy, its own labels, and the suggestions that those leave open."""
    labels = Labels.of(record)
    chosen = guessed if labels.is_empty else labels.onto(record, labels.allowed(guessed.entities or ()))
    return replace(chosen, extra=chosen.extra | {"entropy": round(entropy, 4)})


def _standing_alone(record: Record) -> Record:
    """Two chosen sentences of one document are no neighbours, so each becomes a document of its own."""
    is_part = record.tokens is not None and record.doc_id is not None
    return replace(record, doc_id=f"{record.doc_id}#{record.line}" if is_part else record.doc_id)


def _words(record: Record) -> list[str]:
    return tokenize((record.text or "") if record.tokens is None else " ".join(record.tokens))


def _is_among(record: Record, known: set[int]) -> bool:
    if not known:
        return False
    runs = shingles(_words(record))
    return len(runs & known) >= _LABELLED_SHARE * len(runs)
