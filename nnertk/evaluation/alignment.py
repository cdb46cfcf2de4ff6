"""Aligning a predicted file with a gold one, sentence by sentence: by tokens if they share them, else by characters."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from nnertk.data import Mention, Record, Span, documents
from nnertk.data.raw import sentence_starts
from nnertk.data.tokens import token_spans, tokenize, tokens_touched, visible
from nnertk.errors import InputError
from nnertk.evaluation.pairing import PREDICT_REMEDY, first_offset, pair_documents


class AlignedSentence(NamedTuple):
    """One gold sentence's mentions, and the predictions that start in it."""

    document: int
    """The number of the gold document."""
    gold: list[Mention]
    predicted: list[Mention]
    scores: list[float | None]
    """One for each prediction."""
    words: list[str]
    """The sentence's words, or the whole document's if the mentions count characters."""
    tokens: list[Span] | None = None
    """The words' offsets, if the mentions count characters."""

    def length(self, mention: Mention) -> int:
        """The mention's length in gold tokens."""
        return max(1, len(self._words_of(mention)))

    def spelling(self, mention: Mention) -> str:
        """The visible characters of the mention's tokens, which are the same in any tokenisation."""
        return visible("".join(self._words_of(mention)))

    def _words_of(self, mention: Mention) -> list[str]:
        if self.tokens is not None:
            mention = mention.moved(partial(tokens_touched, self.tokens))
        return mention.words_in(self.words)


def align(gold: Sequence[Record], predicted: Sequence[Record]) -> tuple[str, Iterator[AlignedSentence]]:
    """The unit of comparison, "tokens" or "characters", and the aligned sentences."""
    document_numbers = {id(record): number for number, document in enumerate(documents(gold)) for record in document}

    def by_tokens() -> Iterator[AlignedSentence]:
        for sentence, prediction in zip(gold, predicted, strict=True):
            number = document_numbers[id(sentence)]
            yield AlignedSentence(number, sentence.mentions, prediction.mentions, _scores([prediction]), sentence.words)

    def by_characters() -> Iterator[AlignedSentence]:
        for gold_document, predicted_document in pair_documents(gold, predicted):
            number = document_numbers[id(gold_document[0])]
            yield from align_document(number, gold_document, predicted_document)

    if share_tokens(gold, predicted):
        return "tokens", by_tokens()
    return "characters", by_characters()


def share_tokens(gold: Sequence[Record], predicted: Sequence[Record]) -> bool:
    """Whether the two sides have the same tokens. Raises if they do not, and lack offsets to compare by."""
    difference = _first_difference(gold, predicted)
    if difference is None:
        return True
    for record in (*gold, *predicted):
        if record.tokens and (record.offsets is None or record.doc_id is None):
            place, cause = difference
            cause += f', and {record.place} lacks the "doc_id" and "offsets" needed to compare by characters'
            raise InputError(place, cause, PREDICT_REMEDY)
    return False


def _first_difference(gold: Sequence[Record], predicted: Sequence[Record]) -> tuple[str, str] | None:
    """The place where the two sides' tokens first differ, and how."""
    for sentence, prediction in zip(gold, predicted, strict=False):
        if sentence.tokens is None or sentence.tokens != prediction.tokens:
            return prediction.place, f"the tokens are not those of {sentence.place}"
    if len(gold) == len(predicted):
        return None
    shorter, longer = sorted((gold, predicted), key=len)
    first_extra = longer[len(shorter)]
    return first_extra.place, f"the gold file has {len(gold):,} records and the predicted one {len(predicted):,}"


def align_document(number: int, gold: list[Record], predicted: list[Record]) -> list[AlignedSentence]:
    """One document's sentences, with mentions that count characters. A raw text is cut into sentences here."""
    gold_mentions = _char_mentions(gold)
    if gold[0].tokens is None:
        starts = sentence_starts(gold[0].text or "", (mention[:2] for mention in gold_mentions))
    else:
        starts = [first_offset(record) for record in gold]
    tokens = [span for record in gold for span in record.offsets or token_spans(record.text or "")]
    words = [word for record in gold for word in record.tokens or tokenize(record.text or "")]
    sentences = [AlignedSentence(number, gold=[], predicted=[], scores=[], words=words, tokens=tokens) for _ in starts]

    def sentence_of(mention: Mention) -> AlignedSentence:
        return sentences[max(0, bisect_right(starts, mention.start) - 1)]

    for mention in gold_mentions:
        sentence_of(mention).gold.append(mention)
    for mention, score in zip(_char_mentions(predicted), _scores(predicted), strict=True):
        sentence = sentence_of(mention)
        sentence.predicted.append(mention)
        sentence.scores.append(score)
    return sentences


def _scores(records: list[Record]) -> list[float | None]:
    return [entity.score for record in records for entity in record.entities or ()]


def _char_mentions(records: list[Record]) -> list[Mention]:
    return [entity.char_mention for record in records for entity in record.entities or ()]
