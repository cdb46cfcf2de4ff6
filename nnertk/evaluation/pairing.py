"""Pairing each gold document with the predicted document that has the same text."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath

from nnertk.data import Record, Span, documents
from nnertk.data.records import at_characters
from nnertk.data.tokens import token_spans, visible, without_ignorables
from nnertk.errors import InputError
from nnertk.io.markup_files import MARKUP_ENDINGS
from nnertk.io.source import strip_ending

PREDICT_REMEDY = "Run `nnertk predict` on the gold file, and give the two files in the order GOLD PREDICTED."

DocumentsByName = dict[str, list[Record]]


def pair_documents(gold: Sequence[Record], predicted: Sequence[Record]) -> Iterator[tuple[list[Record], list[Record]]]:
    """Each document's gold records and predicted records. Documents are matched by their text, whatever their names.

    If the two sides space a text differently, the predictions are moved to the gold's offsets.
    """
    if _are_same_raw_texts(gold, predicted):  # They need no names, and blank lines may have changed those.
        for gold_record, predicted_record in zip(gold, predicted, strict=True):
            yield [gold_record], [predicted_record]
        return
    gold_documents = _by_name(gold)
    predicted_documents = _by_name(predicted)
    partners = _match_names(gold_documents, predicted_documents)
    _refuse_unpaired(gold_documents, predicted_documents, partners)
    for name, gold_document in gold_documents.items():
        predicted_document = predicted_documents[partners[name]]
        if not _have_same_offsets(gold_document, predicted_document):
            predicted_document = [_at_gold_offsets(predicted_document, gold_document)]
        yield gold_document, predicted_document


def first_offset(record: Record) -> int:
    """The character of its document at which a record starts."""
    return record.offsets[0][0] if record.offsets else 0


def _are_same_raw_texts(gold: Sequence[Record], predicted: Sequence[Record]) -> bool:
    return len(gold) == len(predicted) and all(
        first.tokens is None and second.tokens is None and first.text == second.text
        for first, second in zip(gold, predicted, strict=True)
    )


def _visible_text(document: list[Record]) -> str:
    return visible("".join(piece for record in document for piece in record.tokens or [record.text or ""]))


def _by_name(records: Sequence[Record]) -> DocumentsByName:
    named: DocumentsByName = {}
    for document in documents(record for record in records if _visible_text([record])):
        name = document[0].document_name
        if name in named:
            cause = f"the document '{name}' already stands at {named[name][0].place}"
            raise InputError(document[0].place, cause, "Give each document its own id, and keep it together.")
        named[name] = sorted(document, key=first_offset)
    return named


def _match_names(gold: DocumentsByName, predicted: DocumentsByName) -> dict[str, str]:
    """For each gold document's name, the name of a predicted document with the same text.

    Copies of one text are paired by their names, then by the stems of their names, and then in order.
    """
    gold_texts = {name: _visible_text(records) for name, records in gold.items()}
    unpaired_texts = {name: _visible_text(records) for name, records in predicted.items()}
    partners: dict[str, str] = {}
    tie_breakers: list[Callable[[str], str]] = [lambda name: name, _stem, lambda name: ""]
    for tie_breaker in tie_breakers:
        candidates: defaultdict[tuple[str, str], deque[str]] = defaultdict(deque)
        for name, text in unpaired_texts.items():
            candidates[text, tie_breaker(name)].append(name)
        for name, text in gold_texts.items():
            if name in partners:
                continue
            if copies := candidates[text, tie_breaker(name)]:
                partner = copies.popleft()
                partners[name] = partner
                del unpaired_texts[partner]
    return partners


def _stem(name: str) -> str:
    """A name without its folder and ending. `predict` names a text by its path, and `convert` by this."""
    return strip_ending(PurePosixPath(name).name.removesuffix(".gz"), (".txt", *MARKUP_ENDINGS))


def _refuse_unpaired(gold: DocumentsByName, predicted: DocumentsByName, partners: dict[str, str]) -> None:
    paired = set(partners.values())
    unpaired_gold = [name for name in gold if name not in partners]
    unpaired_predicted = [name for name in predicted if name not in paired]
    by_stem = {_stem(name): predicted[name] for name in unpaired_predicted}
    for name in unpaired_gold:
        if namesake := by_stem.get(_stem(name)):
            cause = f"the text of the document '{name}' is not that of {gold[name][0].place}"
            raise InputError(namesake[0].place, cause, PREDICT_REMEDY)
    if unpaired_gold:
        raise _missing_error(unpaired_gold, gold, missing_from="predicted")
    if unpaired_predicted:
        raise _missing_error(unpaired_predicted, predicted, missing_from="gold")


def _missing_error(names: list[str], present: DocumentsByName, missing_from: str) -> InputError:
    cause = f"the document '{names[0]}' is missing from the {missing_from} file ({len(names):,} in all)"
    return InputError(present[names[0]][0].place, cause, PREDICT_REMEDY)


def _have_same_offsets(first: list[Record], second: list[Record]) -> bool:
    """Whether two documents' offsets count in the same text."""
    if first[0].tokens is None and second[0].tokens is None:
        return token_spans(first[0].text or "") == token_spans(second[0].text or "")
    if first[0].tokens is None:
        return _tokens_stand_in(first[0].text or "", second)
    if second[0].tokens is None:
        return _tokens_stand_in(second[0].text or "", first)
    return _visible_offsets(first) == _visible_offsets(second)


def _tokens_stand_in(text: str, sentences: list[Record]) -> bool:
    """Whether the text has each token at its offsets."""
    for sentence in sentences:
        for word, (start, end) in zip(sentence.words, sentence.offsets or (), strict=True):
            if text[start:end] != word and visible(text[start:end]) != visible(word):
                return False
    return True


def _at_gold_offsets(predicted: list[Record], gold: list[Record]) -> Record:
    """The predictions at the gold's offsets, for documents that space the same visible characters differently."""
    predicted_offsets = _visible_offsets(predicted)
    gold_offsets = _visible_offsets(gold)

    def moved(start: int, end: int) -> Span:
        first = min(bisect_left(predicted_offsets, start), len(predicted_offsets) - 1)
        last = max(first, bisect_left(predicted_offsets, end) - 1)
        return gold_offsets[first], gold_offsets[last] + 1

    listed = chain.from_iterable(record.entities or () for record in predicted)
    entities = [at_characters(entity, entity.char_mention.moved(moved)) for entity in listed]
    return Record(tokens=[], entities=entities, place=predicted[0].place)


def _visible_offsets(document: list[Record]) -> list[int]:
    """The offset of each visible character."""
    offsets: list[int] = []
    for record in document:
        text = record.text or ""
        for word, (start, end) in zip(record.tokens or [text], record.offsets or [(0, len(text))], strict=True):
            not_spaces = (index for span in token_spans(word) for index in range(*span))
            in_word = [start + index for index in not_spaces if without_ignorables(word[index])]
            if len(word) == end - start:
                offsets += in_word
            elif in_word:  # The source spells the token differently, so only its two ends are known.
                offsets += [start] * (len(in_word) - 1) + [end - 1]
    return offsets
