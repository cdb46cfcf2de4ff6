from hypothesis import given
from hypothesis import strategies as st

from nnertk.data.examples import Example
from nnertk.data.passages import by_sentence, is_in_one_sentence, to_passages
from tests.helpers import records, sentence


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from(["a", "b", ""])), max_size=8), st.integers(1, 14))
def test_sentences_and_mentions_survive_the_trip(shapes, words):
    sentences = records(
        sentence(f"{name or n} " * size, *[(0, size, "X"), (size - 1, size, "Y")] * bool(size), doc_id=name or None)
        for n, (size, name) in enumerate(shapes)
    )
    passages = list(to_passages(map(Example, sentences), words))
    parts = [part for passage in passages for part in by_sentence(passage, dict.fromkeys(passage.record.mentions, 1))]
    assert list(map(list, parts)) == [record.mentions for record in sentences]
    assert [word for passage in passages for word in passage.words] == [word for s in sentences for word in s.words]
    for passage in passages:
        assert len(passage.starts) == 1 or len(passage.words) + len(passage.starts) <= words
        assert len(set(passage.words)) <= 1  # A document's words are its name.


def test_no_mention_spans_two_sentences():
    (passage,) = to_passages(map(Example, records([sentence("a b", doc_id="d"), sentence("c", doc_id="d")])), 9)
    inside = [(start, end) for end in range(4) for start in range(end) if is_in_one_sentence(passage, start, end)]
    assert inside == [(0, 1), (0, 2), (1, 2), (2, 3)]
