"""From text with character-offset mentions to tokenised sentences, without losing or moving a mention."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise

from msgspec.structs import replace

from nnertk.data.account import Account
from nnertk.data.partial import Coverage, coverage_of, with_coverage
from nnertk.data.records import Entity, Record, Span, at_characters, at_tokens, gaps_of, squeeze
from nnertk.data.sentences import sentence_spans
from nnertk.data.tokens import MAX_TOKEN_CHARACTERS, cut, token_spans, tokens_touched
from nnertk.data.validation import check_size, check_text_length
from nnertk.errors import InputError

_TELLING_LINE_BREAK = re.compile(
    r"""  (?<=[^\W\d_][-\u2010\xad]) [ \t]*\r?\n[ \t]* (?=[^\W\d_])     # in a broken word
        | \r?\n[ \t]* (?=>)                                          # in a Markdown quote""",
    re.VERBOSE,
)
"""A sentence's text keeps these line breaks, without which a model would read it differently."""
TOKEN_CUTS = "token cuts at a mention's boundary"


def as_sentences(records: Iterable[Record], report: Callable[[str], None]) -> Iterator[Record]:
    """The records, with raw ones cut into sentences. `report` hears of any mention that is left out."""
    account = Account(offers_skip=False)
    for record in with_distinct_ids(map(_with_doc_id, records), account):
        if record.tokens is not None:
            yield record
            continue
        for sentence in to_sentences(record, account):
            check_size(sentence)
            yield sentence
    for dropped in account.dropped:
        report(f"{dropped.place}: a mention of type {dropped.type} has no visible text, and is left out.")


def _with_doc_id(record: Record) -> Record:
    """A raw text needs one, to keep its sentences together."""
    if record.tokens is not None:
        return record
    return replace(record, doc_id=record.document_name)


def as_raw(sentence: Record) -> Record:
    """A sentence as a raw record, spaced as its text or offsets show, or else with a space between all tokens."""
    words = sentence.words
    pieces = [gap + word for gap, word in zip(["", *gaps_of(sentence)], words, strict=False)]
    ends = list(accumulate(map(len, pieces)))
    offsets = [(end - len(word), end) for word, end in zip(words, ends, strict=True)]
    entities = [at_characters(Entity(type=m.type), m.in_characters(offsets)) for m in sentence.mentions]
    return Record(text="".join(pieces), entities=entities, place=sentence.place)


def with_distinct_ids(records: Iterable[Record], account: Account) -> Iterator[Record]:
    """The records, with a raw one renamed if it has its neighbour's id, so that their sentences stay apart."""
    previous = None
    copies = 1
    for record in records:
        is_repeated = record.tokens is None and record.doc_id == previous
        copies = copies + 1 if is_repeated else 1
        previous = record.doc_id
        if is_repeated:
            account.note("documents with the id of the one before, given one of their own")
            record.doc_id = f"{previous}#{copies}"
        yield record


def to_sentence(
    raw: Record, account: Account, tokens: list[Span] | None = None, pos: list[str] | None = None, origin: int = 0
) -> Record:
    """A raw record as one sentence, its tokens cut at the edges of the mentions' fragments.

    `tokens` and `pos` are the source's own, if it has them. `origin` is where the text starts in its document.
    """
    text = raw.text or ""
    mentions = [entity.char_mention for entity in raw.entities or ()]
    whole = token_spans(text) if tokens is None else tokens
    if tokens is None and len(text) > MAX_TOKEN_CHARACTERS:
        whole = cut(whole, (edge for start, end in whole for edge in range(start, end, MAX_TOKEN_CHARACTERS)))
    spans = cut(whole, (edge for mention in mentions for fragment in mention.fragments for edge in fragment))
    if tokens is None and len(spans) > len(whole):  # A cut may leave a soft hyphen at a piece's edge, or alone.
        spans = [span for piece in spans for span in token_spans(text, *piece)]
    account.note(TOKEN_CUTS, len(spans) - len(whole))
    entities = []
    touched = partial(tokens_touched, spans)
    for entity, mention in zip(raw.entities or (), mentions, strict=True):
        in_tokens = mention.moved(touched)
        if in_tokens.start >= in_tokens.end:
            account.drop(entity, "no visible text", raw.place)
            continue
        if len(in_tokens.gaps) < len(mention.gaps):
            account.note("mentions with a gap or a fragment that holds no token, read without it")
        in_text = in_tokens.in_characters(spans)
        found = at_characters(at_tokens(entity, in_tokens), in_text.shifted(origin))
        found.text = in_text.text_in(text)
        entities.append(found)
    return replace(
        raw,
        text="\n".join(map(squeeze, _TELLING_LINE_BREAK.split(text))),
        tokens=[text[start:end] for start, end in spans],
        pos=None if pos is None else [pos[tokens_touched(whole, *span)[0]] for span in spans],
        offsets=[(origin + start, origin + end) for start, end in spans],
        entities=None if raw.entities is None else entities,
    )


def to_sentences(raw: Record, account: Account, blocks: Sequence[Span] | None = None) -> Iterator[Record]:
    """A raw record as sentences. No sentence runs on from one of the `blocks` to the next, unless a mention does."""
    text = raw.text or ""
    blocks = blocks or [(0, len(text))]
    starts = [start for block in blocks for start, _ in sentence_spans(text, *block)]
    return carry_coverage(raw, split_text(raw, starts[1:], account), account)


def carry_coverage(raw: Record, sentences: Iterable[Record], account: Account) -> Iterator[Record]:
    """A raw record's sentences, each with those of its rejected and unknown spans that lie on its tokens."""
    coverage = coverage_of(raw)
    if not coverage.rejected and not coverage.unknown:
        yield from sentences
        return
    rejected = sorted(coverage.rejected, key=_char_start)
    unknown = sorted(coverage.unknown, key=_char_start)
    lost = len(rejected) + len(unknown)
    for sentence in sentences:
        offsets = sentence.offsets or [(0, 0)]
        start = offsets[0][0]
        end = offsets[-1][1]
        nearby = Coverage(coverage.complete, _starting_in(rejected, start, end), _starting_in(unknown, start, end))
        kept = nearby.moved(partial(_on_tokens, offsets))
        lost -= len(kept.rejected) + len(kept.unknown)
        yield with_coverage(sentence, kept)
    account.note("rejected or unknown spans off the tokens, which no model could mark, left out", lost)


def _starting_in(spans: list[Entity], start: int, end: int) -> tuple[Entity, ...]:
    """Of spans in the order of their first characters, those that start from `start` up to `end`."""
    first = bisect_left(spans, start, key=_char_start)
    last = bisect_left(spans, end, key=_char_start)
    return tuple(spans[first:last])


def _char_start(span: Entity) -> int:
    return span.char_span[0]


def _on_tokens(offsets: list[Span], span: Entity) -> Entity | None:
    mention = span.char_mention.moved(partial(tokens_touched, offsets))
    fits = mention.start < mention.end and mention.in_characters(offsets) == span.char_mention
    return at_tokens(span, mention) if fits else None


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
        shifted = [at_characters(entity, entity.char_mention.shifted(-start)) for entity in group]
        piece = replace(raw, text=text[start:end], entities=None if raw.entities is None else shifted)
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
        shifted = [at_tokens(entity, entity.mention.shifted(-start)) for entity in group]
        yield replace(
            whole,
            text=whole.text if len(pieces) == 1 else None,
            tokens=whole.words[start:end],
            pos=whole.pos and whole.pos[start:end],
            offsets=whole.offsets and whole.offsets[start:end],
            entities=None if whole.entities is None else shifted,
        )


def sentence_starts(text: str, mentions: Iterable[Span]) -> list[int]:
    """Where to cut a text into sentences that leave every mention whole. The first is 0."""
    starts = [start for start, _ in sentence_spans(text)]
    return [0, *_uncrossed(starts[1:], mentions)]


def _uncrossed(starts: list[int], spans: Iterable[Span]) -> list[int]:
    """The starts that fall inside no span."""
    crossed: set[int] = set()
    for first, last in spans:
        crossed.update(starts[bisect_right(starts, first) : bisect_right(starts, last - 1)])
    return [start for start in starts if start not in crossed]


def _by_sentence(
    entities: list[Entity], span_of: Callable[[Entity], Span], starts: list[int], length: int, account: Account
) -> list[tuple[int, int, list[Entity]]]:
    """Each sentence's start, end and entities. Sentences are joined wherever a mention crosses an end."""
    spans = [span_of(entity) for entity in entities]
    edges = [0, *_uncrossed(starts, spans), length]
    account.note("sentence ends removed because a mention crosses them", len(starts) + 2 - len(edges))
    pieces: list[tuple[int, int, list[Entity]]] = [(start, end, []) for start, end in pairwise(edges)]
    for entity, (first, _) in zip(entities, spans, strict=True):
        _, _, group = pieces[bisect_right(edges, first, hi=len(pieces)) - 1]
        group.append(entity)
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
    if sentence.offsets:
        result.offsets = _offsets_of_pieces(words, pieces, sentence.offsets)

    def moved(entity: Entity) -> Entity:
        return at_tokens(entity, entity.mention.moved(lambda start, end: (first[start], first[end])))

    if sentence.entities:
        result.entities = [moved(entity) for entity in sentence.entities]
    return with_coverage(result, coverage_of(sentence).moved(moved))


def _offsets_of_pieces(words: list[str], pieces: list[list[Span]], offsets: list[Span]) -> list[Span] | None:
    """Each word's offsets, shared out among its pieces. None if a word that is cut is not spelled as in its source."""
    shared = []
    for word, spans, (word_start, word_end) in zip(words, pieces, offsets, strict=True):
        if len(spans) == 1:
            shared.append((word_start, word_end))
        elif word_end - word_start == len(word):
            shared.extend((word_start + start, word_start + end) for start, end in spans)
        else:
            return None
    return shared
