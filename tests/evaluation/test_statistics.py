from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from nnertk.data.records import Mention
from nnertk.evaluation.nesting import depths, roles
from nnertk.evaluation.statistics import Statistics
from tests.helpers import records, sentence

mention_lists = st.lists(
    st.builds(lambda s, n, t: Mention(s, s + n, t), st.integers(0, 5), st.integers(1, 4), st.sampled_from("AB")),
    max_size=7,
)


def words(mention):
    return set(range(mention.start, mention.end))


@given(mention_lists)
def test_overlap_rows_equal_their_definitions(mentions):
    def entries(also):
        return sum(
            any(i != j and words(a) & words(b) and also(a, b) for j, b in enumerate(mentions))
            for i, a in enumerate(mentions)
        )

    found = Statistics.of(records([sentence("w " * 10, *mentions)]))
    assert found.overlapping == entries(lambda a, b: True)
    assert found.overlapping_same_type == entries(lambda a, b: a.type == b.type)
    assert found.overlapping_same_type_and_start == entries(lambda a, b: (a.type, a.start) == (b.type, b.start))
    assert found.sentences_with_overlap == (found.overlapping > 0)
    pairs = combinations(map(words, mentions), 2)
    assert found.crossing_pairs == sum(bool(a & b and a - b and b - a) for a, b in pairs)


@given(mention_lists)
def test_depths_and_roles_equal_their_definitions(mentions):
    def depth(mention):
        return 1 + max((depth(other) for other in mentions if words(mention) < words(other)), default=0)

    assert depths(mentions) == list(map(depth, mentions))
    for mention, role in zip(mentions, roles(mentions), strict=True):
        alone = sum(bool(words(mention) & words(other)) for other in mentions) == 1
        assert role == ("inner" if depth(mention) > 1 else "flat" if alone else "outer")


def test_entries_count_as_they_stand():
    values = [
        sentence("w " * 9, (0, 8, "A"), (0, 1, "A"), (0, 1, "B"), doc_id="d"),
        sentence("w w", (0, 2, "A"), (0, 2, "A"), doc_id="d"),
        {"tokens": ["w"]},
    ]
    expected = {
        "documents": 2,
        "sentences": 3,
        "unannotated": 1,
        "sentences_with_overlap": 2,
        "mentions": 5,
        "overlapping": 5,
        "duplicates": 1,
        "spans_with_several_types": 1,
        "longer_than_6": 1,
        "max_length": 8,
        "max_depth": 2,
        "mean_sentence_length": 4,
        "types": {"A": 4, "B": 1},
        "lengths": {1: 2, 2: 2, 8: 1},
        "coverage": {1: 40, 2: 80, 8: 100},
    }
    assert Statistics.of(records(values)).as_dict().items() >= expected.items()
