"""The sentence of each mention, as a table shows it."""

from bisect import bisect_right

from nnertk.data import Record, Span, squeeze
from nnertk.data.records import gaps_of, locate
from nnertk.data.sentences import sentence_spans

LONGEST_SENTENCE = 1_000
"""In characters. Of a longer one, only `CONTEXT` characters on each side of the mention are shown."""
CONTEXT = 250
ELLIPSIS = "…"


def mention_sentences(record: Record) -> list[str]:
    """One for each entity, with runs of whitespace as one space. A mention that crosses sentences gets them all."""
    if not record.entities:
        return []
    if record.tokens is not None:
        text, positions = _text_and_token_positions(record)
        spans = [mention.in_characters(positions)[:2] for mention in record.mentions]
        return [_excerpt(text, (0, len(text)), span) for span in spans]
    text = record.text or ""
    sentences = sentence_spans(text)
    spans = [entity.char_span for entity in record.entities]
    return [_excerpt(text, _covering(sentences, span), span) for span in spans]


def _text_and_token_positions(sentence: Record) -> tuple[str, list[Span]]:
    """Its own text if that spells its tokens, and otherwise the tokens joined."""
    words = sentence.words
    if sentence.text and (located := locate(words, sentence.text)):
        return sentence.text, located
    pieces = []
    positions = []
    end = 0
    for gap, word in zip(["", *gaps_of(sentence)], words, strict=True):
        start = end + len(gap)
        end = start + len(word)
        pieces.append(gap + word)
        positions.append((start, end))
    return "".join(pieces), positions


def _covering(sentences: list[Span], mention: Span) -> Span:
    """The mention, widened to the sentences that it touches."""
    start, end = mention
    first = bisect_right(sentences, start, key=lambda sentence: sentence[1])
    after_last = bisect_right(sentences, end - 1, key=lambda sentence: sentence[0])
    if first >= after_last:
        return mention
    return min(start, sentences[first][0]), max(end, sentences[after_last - 1][1])


def _excerpt(text: str, sentence: Span, mention: Span) -> str:
    """The sentence, or of a long one the whole words near the mention."""
    first, last = sentence
    if last - first <= LONGEST_SENTENCE:
        return squeeze(text[first:last])
    start, end = mention
    before = text[max(first, start - CONTEXT) : start]
    if start - first > CONTEXT:
        before = f"{ELLIPSIS} {before[before.find(' ') + 1 :]}"
    after = text[end : min(last, end + CONTEXT)]
    if last - end > CONTEXT:
        after = f"{after.rsplit(' ', 1)[0]} {ELLIPSIS}"
    return squeeze(before + text[start:end] + after)
