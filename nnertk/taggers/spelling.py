"""A sentence as text, for taggers that have tokenisers of their own."""

from nnertk.data import Record, Span
from nnertk.data.reading import spelled
from nnertk.data.tokens import JOINER


def sentence_text(sentence: Record) -> tuple[str, list[Span]]:
    """Its text, and where each word lies in that. The pieces of a word that a student cuts are joined again."""
    text, spans = spelled(sentence)
    if JOINER not in text:
        return text, spans

    def moved(position: int) -> int:
        return position - text.count(JOINER, 0, position)

    return text.replace(JOINER, ""), [(moved(start), moved(end)) for start, end in spans]
