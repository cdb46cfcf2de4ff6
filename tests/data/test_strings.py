"""Where a string with no offsets stands in a text."""

import pytest

from nnertk.data import Entity, Record
from nnertk.data.strings import align_strings


@pytest.mark.parametrize(
    ("text", "string", "spans"),
    [
        ("Ana, Anatol, ana, Ana", "Ana", [(0, 3), (18, 21)]),
        ("Ana\n Rue's", " Ana Rue", [(0, 8)]),
        ("IL - 2", "IL-2", [(0, 6)]),
        ("Zoe\u0308 left", "Zoë", [(0, 4)]),
        ("Vel\u00admora", "Velmora", [(0, 8)]),
        ("去北京了", "北京", [(1, 3)]),
        ("New York", "NewYork", []),
        ("Ana", " ", []),
    ],
)
def test_a_string_is_found_on_token_boundaries(text, string, spans):
    alignment = align_strings(Record(text=text, entities=[Entity(type="X", text=string)]))
    assert [entity.char_span for entity in alignment.entities] == spans
    assert len(alignment.missing) == (0 if spans else 1)


def test_in_a_sentence_its_own_tokens_count():
    strings = [Entity(type="X", text="IL-2", score=0.5), Entity(type="X", text="IL")]
    alignment = align_strings(Record(tokens=["IL-2", "and", "IL", "-", "2"], entities=strings))
    assert [entity.mention[:2] for entity in alignment.entities] == [(0, 1), (2, 5), (2, 3)]
    assert alignment.entities[1].score == 0.5
