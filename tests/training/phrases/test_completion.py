import numpy as np
import pytest

from nnertk.data import Mention
from nnertk.training.phrases.completion import Completion
from nnertk.training.phrases.nesting import Nesting
from nnertk.training.phrases.retyping import true_types
from tests.helpers import records
from tests.training.phrases.pharmacy import HIDDEN, NAMES, name_in, pharmacy, without_hidden

GOLD = pharmacy()
FLAT = Nesting(same_type=False, other_type=False)


def completion_of(values):
    sentences = records(values)
    answers = [dict.fromkeys(sentence.mentions, 1.0) for sentence in sentences]
    return Completion([sentence.words for sentence in sentences], answers, ["DRUG", "ILLNESS"])


def completed(values):
    return completion_of(values).complete(None, FLAT, may_retype=True, seed=1, on_step=lambda: None)


def share_right(answers):
    marked = [[mention for mention, probability in answer.items() if probability >= 0.5] for answer in answers]
    return np.mean([found == gold.mentions for found, gold in zip(marked, records(GOLD), strict=True)])


def test_names_that_are_never_given_are_added_and_mistyped_ones_are_corrected():
    noisy = without_hidden(pharmacy())
    mistyped = [name for name in NAMES if name not in HIDDEN][::11]
    for value in noisy:
        if name_in(value) in mistyped:
            value["entities"][0]["type"] = "DRUG" if NAMES[name_in(value)] == "ILLNESS" else "ILLNESS"
    result = completed(noisy)
    assert {name for (name,) in result.added} <= set(HIDDEN)
    assert result.retyped > len(mistyped) / 2
    assert share_right(result.answers) > 0.85  # From 0.68.


def test_a_source_that_makes_no_mistake_is_left_alone():
    result = completed(GOLD)
    assert (result.added, result.retyped) == ([], 0)
    assert share_right(result.answers) == 1


def test_punctuation_and_the_commonest_words_are_never_added(monkeypatch):
    def sure_of_all(self, text, shares, *_):
        return np.full_like(shares, 0.5) * [0, 1, 1]

    monkeypatch.setattr(Completion, "_classify", sure_of_all)
    added = completed([*without_hidden(GOLD), {"tokens": ["%"], "entities": []}]).added
    assert (HIDDEN[0],) in added
    assert not {("%",), (".",), ("with",)}.intersection(added)


def test_the_gold_shows_how_many_phrases_a_source_knows():
    completion = completion_of(without_hidden(GOLD))
    assert completion.recall_of([(name.upper(),) for name in NAMES]) == 0.75
    assert completion.recall_of([(name,) for name in HIDDEN[:3]]) is None


def test_a_type_changes_only_if_the_source_is_seen_to_err():
    sure = [[0.97, 0.02, 0.01]] * 20
    doubted = [0.9, 0.09, 0.01]
    for errors, expected in ((0, 1), (4, 0)):
        given = np.array([2] * errors + [0] * (20 - errors) + [1])
        assert true_types(np.array([*sure, doubted]), given)[-1].argmax() == expected


@pytest.mark.parametrize(
    ("inner", "expected"),
    [(Mention(1, 2, "A"), (True, False)), (Mention(0, 1, "B"), (False, True)), (Mention(2, 4, "B"), (False, False))],
)
def test_the_labels_show_which_kinds_of_nesting_a_scheme_has(inner, expected):
    outer = Mention(0, 3, "A")
    assert Nesting.of([{outer, inner}, {outer}]) == expected
    assert Nesting.of([{outer, inner}, *[{outer}] * 100]) == FLAT
