"""Records as sentences to be drawn: a text each, with marks that count its characters."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from nnertk.data import Mention, Record, Span, gaps_of
from nnertk.data.partial import refuse_partial_gold
from nnertk.data.raw import sentence_starts
from nnertk.display.comparison import compare_marks
from nnertk.display.marks import Mark, marks_of
from nnertk.errors import InputError, plural
from nnertk.evaluation.alignment import align_document, share_tokens
from nnertk.evaluation.matching import Match, assign
from nnertk.evaluation.pairing import pair_documents
from nnertk.io.datasets import Data, load_annotated, load_records

_LONGEST_DOCUMENT = 2**26


class Excerpt(NamedTuple):
    name: str
    """Its record's file and line, and any name of its document."""
    text: str
    marks: list[Mark]
    offset: int = 0
    """Where it starts in the text that it was cut from."""

    @property
    def has_error(self) -> bool:
        return any(mark.verdict.is_error for mark in self.marks)

    def split(self, starts: Sequence[int]) -> Iterator["Excerpt"]:
        """Its parts that begin at `starts`, of which the first is 0 and none is inside a mark."""
        marks_by_part: list[list[Mark]] = [[] for _ in starts]
        for mark in self.marks:
            part = bisect_right(starts, mark.start) - 1
            marks_by_part[part].append(mark.shifted(-starts[part]))
        for (start, end), marks in zip(pairwise([*starts, len(self.text)]), marks_by_part, strict=True):
            yield Excerpt(self.name, self.text[start:end], marks, self.offset + start)


def select_excerpts(data: Data, predicted: Data | None, errors: bool, limit: int | None) -> tuple[list[Excerpt], str]:
    """The excerpts to show, and a remark if those are none, or not all."""
    if limit is not None and limit < 1:
        raise InputError(f"limit={limit}", "it would show nothing", "Give 1 or more, or None.")
    if predicted is not None:
        gold = load_annotated(data, "gold")
        refuse_partial_gold(gold)
        excerpts = compared_excerpts(gold, load_annotated(predicted, "predicted"))
    elif errors:
        raise InputError("errors", "there is nothing to compare with", "Give the gold and then the predictions.")
    else:
        excerpts = plain_excerpts(load_records(data, "records"))
    if errors:
        excerpts = (excerpt for excerpt in excerpts if excerpt.has_error)

    chosen = list(islice(excerpts, limit))
    if not chosen:
        return [], "There are no errors." if errors else "There are no records."
    if next(excerpts, None) is None:
        return chosen, ""
    return chosen, f"Shown: the first {plural(len(chosen), 'sentence')}. Raise the limit for more."


def plain_excerpts(records: Iterable[Record]) -> Iterator[Excerpt]:
    for record in records:
        if record.tokens is None:
            yield from _text_excerpts(_name(record), record.text or "", marks_of([record], "characters"))
        else:
            yield sentence_excerpt(record, marks_of([record], "tokens"))


def compared_excerpts(
    gold: Sequence[Record], predicted: Sequence[Record], match: Match = Match.STRICT
) -> Iterator[Excerpt]:
    """Excerpts with verdicts. The two sides are aligned and matched as `evaluate` does it."""
    if share_tokens(gold, predicted):
        for sentence, prediction in zip(gold, predicted, strict=True):
            yield _compared_sentence(sentence, prediction, match)
    else:
        for gold_document, predicted_document in pair_documents(gold, predicted):
            yield from _compared_document(gold_document, predicted_document, match)


def sentence_excerpt(sentence: Record, marks: Iterable[Mark]) -> Excerpt:
    """The excerpt of a tokenised sentence, for marks that count its tokens."""
    pieces = []
    places: list[Span] = []
    length = 0
    for gap, word in zip(["", *gaps_of(sentence)], sentence.words, strict=False):
        pieces += [gap, word]
        length += len(gap) + len(word)
        places.append((length - len(word), length))

    def in_characters(mark: Mark) -> Mark:
        fragments = tuple((places[start][0], places[end - 1][1]) for start, end in mark.fragments)
        return mark._replace(fragments=fragments)

    return Excerpt(_name(sentence), "".join(pieces), [in_characters(mark) for mark in marks])


def _compared_sentence(gold: Record, predicted: Record, match: Match) -> Excerpt:
    partners = assign(set(gold.mentions), set(predicted.mentions), match)
    marks = compare_marks(marks_of([gold], "tokens"), marks_of([predicted], "tokens"), partners)
    return sentence_excerpt(gold, marks)


def _compared_document(gold: list[Record], predicted: list[Record], match: Match) -> Iterator[Excerpt]:
    partners: dict[Mention, Mention] = {}
    for sentence in align_document(0, gold, predicted):
        partners |= assign(set(sentence.gold), set(sentence.predicted), match)
    marks = compare_marks(marks_of(gold, "characters"), marks_of(predicted, "characters"), partners)
    if gold[0].tokens is None:
        text = gold[0].text or ""
    elif predicted[0].tokens is None:
        text = predicted[0].text or ""
    else:
        text = _text_from_offsets(gold)
    return _text_excerpts(_name(gold[0]), text, marks)


def _text_excerpts(name: str, text: str, marks: list[Mark]) -> Iterator[Excerpt]:
    starts = sentence_starts(text, ((mark.start, mark.end) for mark in marks))
    return Excerpt(name, text, marks).split(starts)


def _name(record: Record) -> str:
    name = record.extra.get("id") if record.doc_id is None else record.doc_id
    if name is None or name == record.place:
        return record.place
    return f"{record.place} ({name})"


def _text_from_offsets(sentences: list[Record]) -> str:
    """A text in which each token stands at its offset. Where its source spelled it longer, spaces fill the rest."""
    pieces = []
    length = 0
    for sentence in sentences:
        if sentence.offsets and sentence.offsets[-1][1] > _LONGEST_DOCUMENT:
            cause = f"the offsets run past the limit of {_LONGEST_DOCUMENT:,} for drawing"
            raise InputError(sentence.place, cause, "Count them from the start of the document.")
        filler = "\n"
        for word, (start, end) in zip(sentence.words, sentence.offsets or (), strict=True):
            pieces.append(filler * (start - length))
            pieces.append(word[: end - start].ljust(end - start))
            length = end
            filler = " "
    return "".join(pieces)
