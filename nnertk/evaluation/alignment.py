"""Setting a predicted file against a gold one: by tokens when they share them, else by characters."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from nnertk.data import Mention, Record, Span, documents
from nnertk.data.raw import sentence_starts
from nnertk.data.tokens import token_spans, tokenize, tokens_touched, visible, without_ignorables
from nnertk.errors import InputError

_PREDICT = "Run `nnertk predict` on the gold file, and give the two files in the order GOLD PREDICTED."


class Pair(NamedTuple):
    """One gold sentence's mentions, and the predictions that start in it."""

    document: int
    """The number of the gold document."""
    gold: list[Mention]
    predicted: list[Mention]
    scores: list[float | None]
    """Of the predictions."""
    words: list[str]
    tokens: list[Span] | None = None
    """The gold document's tokens, when the mentions count characters."""

    def length(self, mention: Mention) -> int:
        return max(1, len(self._words_of(mention)))

    def spelling(self, mention: Mention) -> str:
        """Its tokens' visible characters, which any two tokenisations share."""
        return visible("".join(self._words_of(mention)))

    def _words_of(self, mention: Mention) -> list[str]:
        return self.words[slice(*(mention[:2] if self.tokens is None else tokens_touched(self.tokens, *mention[:2])))]


def align(gold: Sequence[Record], predicted: Sequence[Record]) -> tuple[str, Iterator[Pair]]:
    """The unit of comparison, "tokens" or "characters", and the pairs."""
    numbers = {id(record): number for number, document in enumerate(documents(gold)) for record in document}
    if share_tokens(gold, predicted):
        return "tokens", (
            Pair(numbers[id(g)], g.mentions, p.mentions, _scores([p]), g.words)
            for g, p in zip(gold, predicted, strict=True)
        )
    paired = pair_documents(gold, predicted)
    return "characters", (pair for g, p in paired for pair in _by_characters(numbers[id(g[0])], g, p))


def share_tokens(gold: Sequence[Record], predicted: Sequence[Record]) -> bool:
    """Whether the sides have the same tokens. Raises if they lack the offsets to be compared otherwise."""
    if (difference := _first_difference(gold, predicted)) is None:
        return True
    for record in (*gold, *predicted):
        if record.tokens and (record.offsets is None or record.doc_id is None):
            place, cause = difference
            cause += f', and {record.place} lacks the "doc_id" and "offsets" needed to compare by characters'
            raise InputError(place, cause, _PREDICT)
    return False


def _first_difference(gold: Sequence[Record], predicted: Sequence[Record]) -> tuple[str, str] | None:
    for g, p in zip(gold, predicted, strict=False):
        if g.tokens is None or g.tokens != p.tokens:
            return p.place, f"the tokens are not those of {g.place}"
    if len(gold) != len(predicted):
        extra = max(gold, predicted, key=len)[min(len(gold), len(predicted))]
        return (extra.place, f"the gold file has {len(gold):,} records and the predicted one {len(predicted):,}")
    return None


def _by_name(records: Sequence[Record]) -> dict[str, list[Record]]:
    named: dict[str, list[Record]] = {}
    for document in documents(record for record in records if _spelling([record])):
        name = document[0].document_name
        if name in named:
            cause = f"the document '{name}' already stands at {named[name][0].place}"
            raise InputError(document[0].place, cause, "Give each document its own id, and keep it together.")
        named[name] = sorted(document, key=_start)
    return named


def pair_documents(gold: Sequence[Record], predicted: Sequence[Record]) -> Iterator[tuple[list[Record], list[Record]]]:
    """Each document's records on the two sides. Documents are matched by their text, whatever their names."""
    if len(gold) == len(predicted) and all(
        g.tokens is None and p.tokens is None and g.text == p.text for g, p in zip(gold, predicted, strict=True)
    ):  # The same texts in the same order need no names, and blank lines may have changed those.
        yield from (([g], [p]) for g, p in zip(gold, predicted, strict=True))
        return
    golds = _by_name(gold)
    predictions = _by_name(predicted)
    partners = _partners(golds, predictions)
    paired = set(partners.values())
    lone_golds = [name for name in golds if name not in partners]
    lone_predictions = [name for name in predictions if name not in paired]
    by_stem = {_stem(name): predictions[name] for name in lone_predictions}
    for name in lone_golds:
        if namesake := by_stem.get(_stem(name)):
            cause = f"the text of the document '{name}' is not that of {golds[name][0].place}"
            raise InputError(namesake[0].place, cause, _PREDICT)
    for missing, here, other in ((lone_golds, golds, "predicted"), (lone_predictions, predictions, "gold")):
        if missing:
            cause = f"the document '{missing[0]}' is missing from the {other} file ({len(missing):,} in all)"
            raise InputError(here[missing[0]][0].place, cause, _PREDICT)
    for name, records in golds.items():
        partner = predictions[partners[name]]
        yield records, partner if _same_places(records, partner) else [_moved(partner, records)]


def _partners(golds: dict[str, list[Record]], predictions: dict[str, list[Record]]) -> dict[str, str]:
    """For each gold document's name, that of a predicted one with its text. Among copies, names choose, then order."""
    gold_texts = {name: _spelling(records) for name, records in golds.items()}
    predicted_texts = {name: _spelling(records) for name, records in predictions.items()}
    partners: dict[str, str] = {}
    hints: list[Callable[[str], str]] = [str, _stem, lambda name: ""]
    for hint in hints:
        waiting: defaultdict[tuple[str, str], deque[str]] = defaultdict(deque)
        for name, text in predicted_texts.items():
            waiting[text, hint(name)].append(name)
        for name, text in gold_texts.items():
            if name not in partners and (copies := waiting[text, hint(name)]):
                partners[name] = copies.popleft()
                del predicted_texts[partners[name]]
    return partners


def _stem(name: str) -> str:
    """`predict` names a text by its path, and `convert` without the folder and the ending."""
    return PurePosixPath(name).name.removesuffix(".gz").removesuffix(".txt")


def _moved(predicted: list[Record], gold: list[Record]) -> Record:
    """The predictions at the gold's offsets, where the same visible characters are spaced otherwise."""
    old, new = _visible_places(predicted), _visible_places(gold)
    entities = []
    for entity in chain.from_iterable(record.entities or () for record in predicted):
        first = min(bisect_left(old, entity.char_span[0]), len(old) - 1)
        last = max(first, bisect_left(old, entity.char_span[1]) - 1)
        entities.append(replace(entity, char_start=new[first], char_end=new[last] + 1))
    return Record(tokens=[], entities=entities, place=predicted[0].place)


def _visible_places(document: list[Record]) -> list[int]:
    """The offset of each visible character. A token that its source spells otherwise keeps its two ends."""
    places: list[int] = []
    for record in document:
        text = record.text or ""
        for word, (start, end) in zip(record.tokens or [text], record.offsets or [(0, len(text))], strict=True):
            own = [start + i for span in token_spans(word) for i in range(*span) if without_ignorables(word[i])]
            places += own if len(word) == end - start else [*[start] * (len(own) - 1), end - 1][: len(own)]
    return places


def _same_places(first: list[Record], second: list[Record]) -> bool:
    """Whether each token of one side stands at its offsets in the other's raw text, if there is one."""
    raw, other = sorted((first, second), key=lambda side: side[0].tokens is not None)
    text, other_text = raw[0].text or "", other[0].text or ""
    if raw[0].tokens is not None:
        return True
    if other[0].tokens is None:
        return token_spans(text) == token_spans(other_text)
    tokens = (pair for sentence in other for pair in zip(sentence.words, sentence.offsets or (), strict=True))
    return all(text[start:end] == word or visible(text[start:end]) == visible(word) for word, (start, end) in tokens)


def _by_characters(document: int, gold: list[Record], predicted: list[Record]) -> list[Pair]:
    """A pair for each gold sentence. A raw text is cut into sentences here."""
    tokens = [span for record in gold for span in record.offsets or token_spans(record.text or "")]
    starts = [_start(record) for record in gold]
    if gold[0].tokens is None:
        starts = sentence_starts(gold[0].text or "", (mention[:2] for mention in char_mentions(gold)))
    words = [word for record in gold for word in record.tokens or tokenize(record.text or "")]
    pairs = [Pair(document, [], [], [], words, tokens) for _ in starts]
    for mention in char_mentions(gold):
        pairs[max(0, bisect_right(starts, mention.start) - 1)].gold.append(mention)
    for mention, score in zip(char_mentions(predicted), _scores(predicted), strict=True):
        pair = pairs[max(0, bisect_right(starts, mention.start) - 1)]
        pair.predicted.append(mention)
        pair.scores.append(score)
    return pairs


def _scores(records: list[Record]) -> list[float | None]:
    return [entity.score for record in records for entity in record.entities or ()]


def _start(record: Record) -> int:
    return record.offsets[0][0] if record.offsets else 0


def _spelling(document: list[Record]) -> str:
    return visible("".join(piece for record in document for piece in record.tokens or [record.text or ""]))


def char_mentions(records: list[Record]) -> list[Mention]:
    return [Mention(*entity.char_span, entity.type) for record in records for entity in record.entities or ()]
