"""Whether a span's edges look as a mention's do. It is the only check of offsets that come with no text."""

from nnertk.data import tokenize


def has_odd_edge(text: str, start: int, end: int) -> bool:
    """Whether the span is empty or out of range, cuts a word, or has a space at an edge."""
    if not 0 <= start < end <= len(text):
        return True
    return text[start].isspace() or text[end - 1].isspace() or _cuts_word(text, start) or _cuts_word(text, end)


def _cuts_word(text: str, offset: int) -> bool:
    edge = text[max(0, offset - 1) : offset + 1]
    return len(edge) == 2 and tokenize(edge) == [edge]
