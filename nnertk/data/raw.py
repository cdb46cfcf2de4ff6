"""From text with character-offset mentions to tokenised sentences, without losing or moving a mention."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain, pairwise

from msgspec.structs import replace

from nnertk.data.account import Account
from nnertk.data.partial import Coverage, coverage_of, with_coverage
from nnertk.data.records import Entity, Record, Span, gaps_of, squeeze
from nnertk.data.sentences import sentence_spans
from nnertk.data.tokens import cut, token_spans, tokens_touched
from nnertk.data.validation import check_size, check_text_length
from nnertk.errors import InputError, plural

TOKEN_CUTS = "token cuts at a mention's boundary"


def as_sentences(records: Iterable[Record], report: Callable[[str], None]) -> Iterator[Record]:
    """The records, with raw ones cut into sentences. `report` hears of mentions that fit no tokens."""
    account, misaligned = Account(offers_skip=False), MisalignedMentions()
    named = (r if r.tokens is not None else replace(r, doc_id=r.document_name) for r in records)
    for record in with_distinct_ids(named, account):
        if record.tokens is not None:
            yield record
            continue
        for sentence in to_sentences(record, account):
            check_size(sentence)
            yield sentence
        misaligned.add(record)
    if misaligned.total:
        report(f"{misaligned} Tokens are cut to fit them here, but in new text a model cannot find such mentions.")
    for dropped in account.dropped:
        report(f"{dropped.place}: a mention of type {dropped.type} has no visible text, and is left out.")


@dataclass
class MisalignedMentions:
    """The mentions of raw records that start or end inside a token."""

    total: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, record: Record) -> None:
        if record.tokens is not None or not record.entities:
            return
        text = record.text or ""
        tokens = token_spans(text)
        for start, end in (entity.char_span for entity in record.entities):
            first, last = tokens_touched(tokens, start, end)
            if first < last and (tokens[first][0] < start or end < tokens[last - 1][1]):
                self.total += 1
                if len(self.examples) < 3:
                    whole = text[tokens[first][0] : tokens[last - 1][1]]
                    self.examples.append(f"{text[start:end][:60]!r} in {whole[:80]!r} at {record.place}")

    def __str__(self) -> str:
        return f"Off a token boundary: {plural(self.total, 'mention')}, such as {'; '.join(self.examples)}."


def as_raw(sentence: Record) -> Record:
    """A sentence as a raw record, spaced as its text or offsets show, or else with a space between all tokens."""
    words = sentence.words
    pieces = [gap + word for gap, word in zip(["", *gaps_of(sentence)], words, strict=False)]
    ends = [*accumulate(map(len, pieces))]
    entities = [
        Entity(type=type_, char_start=ends[start] - len(words[start]), char_end=ends[end - 1])
        for start, end, type_ in sentence.mentions
    ]
    return Record(text="".join(pieces), entities=entities, place=sentence.place)


def with_distinct_ids(records: Iterable[Record], account: Account) -> Iterator[Record]:
    """The records, with a raw one renamed if it has its neighbour's id, so that their sentences stay apart."""
    previous, run = None, 1
    for record in records:
        run = run + 1 if record.tokens is None and record.doc_id == previous else 1
        previous = record.doc_id
        if run > 1:
            account.note("documents with the id of the one before, given one of their own")
            record.doc_id = f"{previous}#{run}"
        yield record


def to_sentence(
    raw: Record, account: Account, tokens: list[Span] | None = None, pos: list[str] | None = None, origin: int = 0
) -> Record:
    """A raw record as one sentence, its tokens cut at the mentions' boundaries.

    `tokens` and `pos` are the source's own, if it has them. `origin` is where the text starts in its document.
    """
    text = raw.text or ""
    chars = [entity.char_span for entity in raw.entities or ()]
    whole = token_spans(text) if tokens is None else tokens
    spans = cut(whole, chain.from_iterable(chars))
    if tokens is None and len(spans) > len(whole):  # A cut may leave a soft hyphen at a piece's edge, or alone.
        spans = [span for piece in spans for span in token_spans(text, *piece)]
    account.note(TOKEN_CUTS, len(spans) - len(whole))
    entities = []
    for entity, span in zip(raw.entities or (), chars, strict=True):
        start, end = tokens_touched(spans, *span)
        if start >= end:
            account.drop(entity, "no visible text", raw.place)
            continue
        first, last = spans[start][0], spans[end - 1][1]
        found = replace(entity, start=start, end=end, char_start=origin + first, char_end=origin + last)
        found.text = squeeze(text[first:last])
        entities.append(found)
    return replace(
        raw,
        text=squeeze(text),
        tokens=[text[start:end] for start, end in spans],
        pos=None if pos is None else [pos[tokens_touched(whole, *span)[0]] for span in spans],
        offsets=[(origin + start, origin + end) for start, end in spans],
        entities=None if raw.entities is None else entities,
    )


def to_sentences(raw: Record, account: Account, blocks: Sequence[Span] | None = None) -> Iterator[Record]:
    """A raw record as sentences. No sentence runs on from one of the `blocks` to the next, unless a mention does."""
    text = raw.text or ""
    starts = [start for block in blocks or [(0, len(text))] for start, _ in sentence_spans(text, *block)][1:]
    return carry_coverage(raw, split_text(raw, starts, account), account)


def carry_coverage(raw: Record, sentences: Iterable[Record], account: Account) -> Iterator[Record]:
    """A raw record's sentences, each with those of its rejected and unknown spans that lie on its tokens."""
    coverage = coverage_of(raw)
    if not coverage.rejected and not coverage.unknown:
        yield from sentences
        return
    kinds = [sorted(spans, key=_char_start) for spans in (coverage.rejected, coverage.unknown)]
    lost = sum(map(len, kinds))
    for sentence in sentences:
        offsets = sentence.offsets or [(0, 0)]
        edges = offsets[0][0], offsets[-1][1]
        near = (spans[slice(*(bisect_left(spans, edge, key=_char_start) for edge in edges))] for spans in kinds)
        own = Coverage(coverage.complete, *map(tuple, near)).moved(partial(_on_tokens, offsets))
        lost -= len(own.rejected) + len(own.unknown)
        yield with_coverage(sentence, own)
    account.note("rejected or unknown spans off the tokens, which no model could mark, left out", lost)


def _char_start(span: Entity) -> int:
    return span.char_span[0]


def _on_tokens(offsets: list[Span], span: Entity) -> Entity | None:
    start, end = tokens_touched(offsets, *span.char_span)
    fits = start < end and (offsets[start][0], offsets[end - 1][1]) == span.char_span
    return replace(span, start=start, end=end) if fits else None


def split_text(raw: Record, starts: list[int], account: Account) -> Iterator[Record]:
    """A raw record as sentences, given the character at which each but the first starts."""
    text = raw.text or ""
    pieces = _by_sentence(raw.entities or [], lambda entity: entity.char_span, starts, len(text), account)
    for start, end, group in pieces:
        try:
            check_text_length(text, start, end, raw.place)
        except InputError as error:
            leave_out(group, error, account)
            continue
        group = [replace(e, char_start=e.char_span[0] - start, char_end=e.char_span[1] - start) for e in group]
        piece = replace(raw, text=text[start:end], entities=None if raw.entities is None else group)
        sentence = to_sentence(piece, account, origin=start)
        if sentence.tokens or len(pieces) == 1:
            yield sentence


def leave_out(entities: list[Entity] | None, error: InputError, account: Account) -> None:
    """Account for a sentence past a limit, or raise its error unless the user asked to skip faults."""
    account.tolerate(error)
    account.note("sentences past the limit of tokens, left out")
    for entity in entities or ():
        account.drop(entity, "sentence past the limit of tokens", error.place)


def split_tokens(whole: Record, starts: list[int], account: Account) -> Iterator[Record]:
    """A tokenised document as sentences, given the token at which each but the first starts."""
    pieces = _by_sentence(whole.entities or [], lambda entity: entity.mention[:2], starts, len(whole.words), account)
    for start, end, group in pieces:
        group = [replace(e, start=e.mention.start - start, end=e.mention.end - start) for e in group]
        yield replace(
            whole,
            text=whole.text if len(pieces) == 1 else None,
            tokens=whole.words[start:end],
            pos=whole.pos and whole.pos[start:end],
            offsets=whole.offsets and whole.offsets[start:end],
            entities=None if whole.entities is None else group,
        )


def sentence_starts(text: str, mentions: Iterable[Span]) -> list[int]:
    """Where to cut a text into sentences that leave every mention whole. The first is 0."""
    return [0, *_uncrossed([start for start, _ in sentence_spans(text)][1:], mentions)]


def _uncrossed(starts: list[int], spans: Iterable[Span]) -> list[int]:
    crossed = {
        start for first, last in spans for start in starts[bisect_right(starts, first) : bisect_right(starts, last - 1)]
    }
    return [start for start in starts if start not in crossed]


def _by_sentence(
    entities: list[Entity], span_of: Callable[[Entity], Span], starts: list[int], length: int, account: Account
) -> list[tuple[int, int, list[Entity]]]:
    """Each sentence's start, end and entities. Sentences are joined wherever a mention crosses an end."""
    spans = [*map(span_of, entities)]
    edges = [0, *_uncrossed(starts, spans), length]
    account.note("sentence ends removed because a mention crosses them", len(starts) + 2 - len(edges))
    pieces: list[tuple[int, int, list[Entity]]] = [(start, end, []) for start, end in pairwise(edges)]
    for entity, (first, _) in zip(entities, spans, strict=True):
        pieces[bisect_right(edges, first, hi=len(pieces)) - 1][2].append(entity)
    return pieces


def retokenize(sentence: Record) -> Record:
    """The sentence with each token cut by nnertk's tokeniser. Pieces inherit its tag, and no mention moves."""
    words = sentence.words
    pieces = [token_spans(word) or [(0, len(word))] for word in words]
    owners = [(index, start, end) for index, spans in enumerate(pieces) for start, end in spans]
    first = [0, *accumulate(map(len, pieces))]
    result = replace(sentence, tokens=[words[index][start:end] for index, start, end in owners], offsets=None)
    if sentence.pos:
        result.pos = [sentence.pos[index] for index, _, _ in owners]
    if sentence.text is None and not sentence.offsets:
        result.text = " ".join(words)
    # Offsets can be shared out only where each token is spelled as in its source.
    if (offsets := sentence.offsets) and all(
        end - start == len(word) or len(spans) == 1
        for word, spans, (start, end) in zip(words, pieces, offsets, strict=True)
    ):
        result.offsets = [
            offsets[i] if len(pieces[i]) == 1 else (offsets[i][0] + start, offsets[i][0] + end)
            for i, start, end in owners
        ]

    def moved(entity: Entity) -> Entity:
        return replace(entity, start=first[entity.mention.start], end=first[entity.mention.end])

    if sentence.entities:
        result.entities = [*map(moved, sentence.entities)]
    return with_coverage(result, coverage_of(sentence).moved(moved))
