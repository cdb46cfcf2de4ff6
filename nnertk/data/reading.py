"""`Reading`: a tokenised sentence as one model reads it, and the way between its tokens and the model's words.

The words are cut from the sentence's text. Its tokens are not used, since conversion cuts those at the gold's edges.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as replace_fields
from functools import partial
from itertools import accumulate, chain

from msgspec import Struct
from msgspec.structs import replace

from nnertk.data.cuts import learn_cuts
from nnertk.data.partial import coverage_of, with_coverage
from nnertk.data.records import Entity, Mention, Record, Span, at_tokens, gaps_of
from nnertk.data.supervision import Labelled, Supervision
from nnertk.data.text.normal_form import fold_case, normal_form
from nnertk.data.tokenizer import Tokenizer
from nnertk.data.tokens import JOINER, cut, tokenize, tokens_touched, with_plain_words

_TREEBANK_SPELLINGS = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "``": '"',
    "''": '"',
}


class Reading(Struct):
    source: Record
    sentence: Record
    """The source with the model's words as its tokens."""
    token_spans: list[Span] | None = None
    word_spans: list[Span] | None = None
    """Both count the characters of the source's spelled text. They are None if each token is one word."""

    @classmethod
    def of(cls, source: Record, tokenizer: Tokenizer) -> "Reading":
        if tokenizer.version < 3:
            return cls(source, source if tokenizer.version == 1 else with_plain_words(source))
        if not tokenizer.retokenizes:
            return cls(source, replace(source, tokens=[normal_form(word).strip() or word for word in source.words]))
        if source.text is not None and tokenizer.gives(source.text, source.words):
            return cls(source, source)
        is_bare = source.text is None and not source.offsets
        if is_bare and tokenizer.gives(" ".join(source.words), source.words):
            return cls(source, source)
        text, token_spans = spelled(source)
        words, word_spans = tokenizer(text, may_be_markdown=not is_bare).all_words()  # Markdown needs its spacing.
        if word_spans == token_spans:
            return cls(source, replace(source, text=None, tokens=words, offsets=word_spans))
        pos = source.pos and [source.pos[tokens_touched(token_spans, *span)[0]] for span in word_spans]
        sentence = replace(source, text=None, tokens=words, pos=pos, offsets=word_spans, entities=None, extra={})
        return cls(source, sentence, token_spans, word_spans)

    def on_words(self, mention: Mention) -> Mention | None:
        """A mention of the source's tokens, in words.

        None if a fragment starts or ends inside a word, or if a fragment or a gap has no word.
        """
        if self.token_spans is None or self.word_spans is None:
            return mention
        runs = []
        for start, end in mention.in_characters(self.token_spans).fragments:
            first, last = tokens_touched(self.word_spans, start, end)
            if first >= last or self.word_spans[first][0] < start or end < self.word_spans[last - 1][1]:
                return None
            runs.append((first, last))
        in_words = Mention.of_fragments(runs, mention.type)
        return in_words if len(in_words.gaps) == len(mention.gaps) else None

    def on_tokens(self, mention: Mention) -> Mention | None:
        """A mention of the words, in the source's tokens. None if one of those holds a word outside it too."""
        if self.token_spans is None or self.word_spans is None:
            return mention
        widened = mention.in_characters(self.word_spans).moved(partial(tokens_touched, self.token_spans))
        return widened if self.on_words(widened) == mention else None

    def labelled(self) -> Labelled:
        """The sentence with the source's labels on its words, and with only what training and teachers read."""

        def moved(entity: Entity) -> Entity | None:
            mention = self.on_words(entity.mention)
            return mention and at_tokens(Entity(type=entity.type, score=entity.score), mention)

        entities = self.source.entities or ()
        sentence = replace(self.sentence, text=spacing_of(self.sentence), offsets=None, extra={})
        sentence.entities = list(filter(None, map(moved, entities)))
        sentence = with_coverage(sentence, coverage_of(self.source).moved(moved))
        unreachable = frozenset(entity.mention for entity in entities if not self.on_words(entity.mention))
        return Labelled(sentence, Supervision.of(sentence)._replace(unreachable=unreachable))

    def tagged(self, found: Mapping[Mention, float], may_cut_tokens: bool) -> Record:
        """The source, with these mentions of the words as its entities.

        A fragment that starts or ends inside a token is widened to it. But if `may_cut_tokens`, and the source was
        converted from a text, a word is cut there, as conversion cuts it for the gold.
        """
        record = self.source
        if found and self.token_spans is not None and self.word_spans is not None:
            in_text = {mention: mention.in_characters(self.word_spans) for mention in found}
            token_spans = self.token_spans
            if may_cut_tokens and record.offsets and record.doc_id is not None:
                record, token_spans = _cut_at(record, token_spans, _edges(in_text.values()))
            by_score = sorted(found, key=found.__getitem__)  # If two become one, the likelier stays.
            touched = partial(tokens_touched, token_spans)
            found = {in_text[mention].moved(touched): found[mention] for mention in by_score}
        positions = record.token_positions if found else []
        return replace(record, entities=[record.entity(m, found[m], positions) for m in sorted(found)])


def spelled(sentence: Record) -> tuple[str, list[Span]]:
    """The sentence's tokens as a text, and where each lies in it. With no `text` or `offsets`, spaces part them."""
    words = [_TREEBANK_SPELLINGS.get(word, word) for word in sentence.words]
    if sentence.text is None and not sentence.offsets:
        gaps = ["" if word.startswith(JOINER) or word == "n't" else " " for word in words[1:]]
    else:
        gaps = [" " if gap not in ("", " ") and tokenize(gap) else gap for gap in gaps_of(sentence)]
    pieces = [gap + word for gap, word in zip(["", *gaps], words, strict=False)]
    ends = accumulate(map(len, pieces))
    return "".join(pieces), [(end - len(word), end) for word, end in zip(words, ends, strict=True)]


def spacing_of(sentence: Record, part: slice = slice(None)) -> str | None:
    """A text for some of the sentence's words that keeps their spacing. None if the sentence shows none."""
    if not sentence.words or (sentence.text is None and not sentence.offsets):
        return None
    text, spans = spelled(sentence)
    kept = spans[part]
    return text[kept[0][0] : kept[-1][1]]


def learn_tokenizer(sentences: Sequence[Record], retokenizes: bool = True) -> Tokenizer:
    """The tokeniser for a new model of these sentences, with the cuts that their mentions need."""
    tokens = Counter(word for sentence in sentences for word in sentence.words)
    known_words = frozenset(fold_case(word) for word, times in tokens.items() if times > 1)
    tokenizer = Tokenizer(retokenizes=retokenizes, known_words=known_words)
    if not retokenizes:
        return tokenizer
    words: Counter[str] = Counter()
    edges: Counter[tuple[str, int]] = Counter()
    for sentence in sentences:
        reading = Reading.of(sentence, tokenizer)
        words.update(reading.sentence.words)
        edges.update(_edges_inside_words(reading))
    mentions = sum(len(sentence.entities or ()) for sentence in sentences)
    return replace_fields(tokenizer, cuts=learn_cuts(words, edges, mentions))


def _edges_inside_words(reading: Reading) -> list[tuple[str, int]]:
    """Each word inside which a mention's fragment starts or ends, with the position in it."""
    if reading.token_spans is None or reading.word_spans is None:
        return []
    text, _ = spelled(reading.source)
    inside = []
    for edge in _edges(mention.in_characters(reading.token_spans) for mention in reading.source.mentions):
        first, last = tokens_touched(reading.word_spans, edge, edge)
        if first < last:
            word = reading.sentence.words[first]
            position = len(normal_form(text[reading.word_spans[first][0] : edge]))
            if 0 < position < len(word):
                inside.append((word, position))
    return inside


def _edges(mentions: Iterable[Mention]) -> set[int]:
    """Where any of their fragments starts or ends."""
    return {edge for mention in mentions for edge in chain.from_iterable(mention.fragments)}


def _cut_at(record: Record, token_spans: list[Span], edges: Iterable[int]) -> tuple[Record, list[Span]]:
    """The record and its token spans, with each token that is a plain word cut at any of these edges inside it."""
    words = record.words
    offsets = record.offsets or []

    def may_cut(edge: int) -> bool:
        first, last = tokens_touched(token_spans, edge, edge)
        if first >= last:
            return False
        start, end = offsets[first]
        return tokenize(words[first]) == [words[first]] and end - start == len(words[first])

    pieces = cut(token_spans, filter(may_cut, edges))
    if len(pieces) == len(token_spans):
        return record, token_spans
    new_words = []
    new_offsets = []
    owners = [tokens_touched(token_spans, *piece)[0] for piece in pieces]
    for owner, piece in zip(owners, pieces, strict=True):
        if piece == token_spans[owner]:
            new_words.append(words[owner])
            new_offsets.append(offsets[owner])
        else:
            start, end = (edge - token_spans[owner][0] for edge in piece)
            new_words.append(words[owner][start:end])
            new_offsets.append((offsets[owner][0] + start, offsets[owner][0] + end))
    pos = record.pos and [record.pos[owner] for owner in owners]
    return replace(record, tokens=new_words, pos=pos, offsets=new_offsets), pieces
