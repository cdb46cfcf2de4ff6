"""Records as sentences to be drawn: a line of text each, with marks that count its characters."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from nnertk.data import Mention, Record, gaps_of
from nnertk.data.partial import refuse_partial_gold
from nnertk.data.raw import sentence_starts
from nnertk.errors import InputError, plural
from nnertk.evaluation.alignment import share_tokens
from nnertk.evaluation.pairing import pair_documents
from nnertk.evaluation.verdicts import Mark, Verdict, judge
from nnertk.io.datasets import Data, load_annotated, load_records

_LONGEST_DOCUMENT = 2**26

Scores = Mapping[Mention, float | None]


class Excerpt(NamedTuple):
    name: str
    text: str
    marks: list[Mark]

    @property
    def has_error(self) -> bool:
        return any(mark.verdict.is_error for mark in self.marks)


def select_excerpts(data: Data, predicted: Data | None, errors: bool, limit: int | None) -> tuple[list[Excerpt], str]:
    """The excerpts to show, and a remark if those are none, or not all."""
    if limit is not None and limit < 1:
        raise InputError(f"limit={limit}", "it would show nothing", "Give 1 or more, or None.")
    if predicted is not None:
        refuse_partial_gold(gold := load_annotated(data, "gold"))
        found = _compared(gold, load_annotated(predicted, "predicted"))
    elif errors:
        raise InputError("errors", "there is nothing to compare with", "Give the gold and then the predictions.")
    else:
        found = _plain(load_records(data, "records"))
    wanted = (excerpt for excerpt in found if excerpt.has_error or not errors)
    if not (chosen := list(islice(wanted, limit))):
        return [], "There are no errors." if errors else "There are no records."
    remark = f"Shown: the first {plural(len(chosen), 'sentence')}. Raise the limit for more."
    return chosen, remark if any(wanted) else ""


def excerpts_of_errors(gold: Sequence[Record], predicted: Sequence[Record], most: int) -> tuple[list[Excerpt], str]:
    """As `select_excerpts`, for records that have been read."""
    faulty = [excerpt for excerpt in _compared(gold, predicted) if excerpt.has_error]
    remark = f"Shown: {most:,} of {plural(len(faulty), 'sentence')} with errors. `nnertk show --errors` draws them all."
    return faulty[:most], remark if len(faulty) > most else "" if faulty else "There are no errors."


def _plain(records: Iterable[Record]) -> Iterator[Excerpt]:
    for record in records:
        if record.tokens is None:
            yield from _of_text(_name(record), record.text or "", None, _by_characters([record]))
        else:
            yield _of_sentence(record, None, _by_tokens(record))


def _compared(gold: Sequence[Record], predicted: Sequence[Record]) -> Iterator[Excerpt]:
    """Excerpts with verdicts, aligned as `evaluate` aligns the two sides."""
    if share_tokens(gold, predicted):
        yield from (_of_sentence(g, _by_tokens(g), _by_tokens(p)) for g, p in zip(gold, predicted, strict=True))
        return
    for sides in pair_documents(gold, predicted):
        raw = next((side[0] for side in sides if side[0].tokens is None), None)
        text = raw.text or "" if raw else _laid_out(sides[0])
        yield from _of_text(_name(sides[0][0]), text, *map(_by_characters, sides))


def _name(record: Record) -> str:
    name = record.extra.get("id") if record.doc_id is None else record.doc_id
    return record.place if name is None or name == record.place else f"{record.place} ({name})"


def _by_tokens(sentence: Record) -> Scores:
    return {entity.mention: entity.score for entity in sentence.entities or ()}


def _by_characters(records: list[Record]) -> Scores:
    return {Mention(*e.char_span, e.type): e.score for record in records for e in record.entities or ()}


def _verdicts(gold: Iterable[Mention] | None, scores: Scores) -> Mapping[Mention, Verdict]:
    return dict.fromkeys(scores, Verdict.PLAIN) if gold is None else judge(gold, scores)


def _of_sentence(sentence: Record, gold: Scores | None, scores: Scores) -> Excerpt:
    return marked_sentence(sentence, _verdicts(gold, scores), scores)


def marked_sentence(sentence: Record, verdicts: Mapping[Mention, Verdict], scores: Scores | None = None) -> Excerpt:
    words, scores = sentence.words, scores or {}
    pieces = [gap + word for gap, word in zip(["", *gaps_of(sentence)], words, strict=False)]
    ends = list(accumulate(map(len, pieces)))
    marks = [
        Mark(ends[m.start] - len(words[m.start]), ends[m.end - 1], m.type, verdicts[m], scores.get(m))
        for m in sorted(verdicts)
    ]
    return Excerpt(_name(sentence), "".join(pieces), marks)


def _of_text(name: str, text: str, gold: Scores | None, scores: Scores) -> Iterator[Excerpt]:
    starts = sentence_starts(text, (mention[:2] for mention in (*(gold or ()), *scores)))
    shares: list[tuple[list[Mention], dict[Mention, float | None]]] = [([], {}) for _ in starts]
    for mention in gold or ():
        shares[bisect_right(starts, mention.start) - 1][0].append(mention)
    for mention, score in scores.items():
        shares[bisect_right(starts, mention.start) - 1][1][mention] = score
    for (start, end), (own_gold, own) in zip(pairwise([*starts, len(text)]), shares, strict=True):
        verdicts = sorted(_verdicts(None if gold is None else own_gold, own).items())
        marks = [Mark(m.start - start, m.end - start, m.type, verdict, own.get(m)) for m, verdict in verdicts]
        yield Excerpt(name, text[start:end], marks)


def _laid_out(sentences: list[Record]) -> str:
    """A text in which each token stands at its offset. Where its source spelled it longer, spaces fill the rest."""
    parts, length = [], 0
    for sentence in sentences:
        if sentence.offsets and sentence.offsets[-1][1] > _LONGEST_DOCUMENT:
            cause = f"the offsets run past the limit of {_LONGEST_DOCUMENT:,} for drawing"
            raise InputError(sentence.place, cause, "Count them from the start of the document.")
        for number, (word, (start, end)) in enumerate(zip(sentence.words, sentence.offsets or (), strict=True)):
            parts += [(" " if number else "\n") * (start - length), word[: end - start].ljust(end - start)]
            length = end
    return "".join(parts)
