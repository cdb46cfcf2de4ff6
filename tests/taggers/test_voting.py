"""How teachers' answers are combined, and how the gold outweighs them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnertk
from nnertk.data import Mention
from nnertk.data.supervision import Labelled, Supervision
from nnertk.taggers.voting import Poll, Voter
from nnertk.taggers.weighing import weighed
from nnertk.training.corrections import Corrections
from tests.helpers import TINY, records, sentence, write_jsonl

SPAN = Mention(0, 1, "A")
PLAIN = Voter(["A"], can_nest=True)
WEIGHTS = st.floats(0.1, 10)


def probability(voters, *votes):
    return Poll(voters, [{SPAN: vote} for vote in votes]).verdict().probabilities[SPAN]


@given(st.lists(st.tuples(st.floats(0, 1), WEIGHTS), min_size=1, max_size=4))
def test_with_one_weight_a_voter_it_is_the_weighted_mean(votes):
    voters = [Voter(["A"], True, weight, weight) for _, weight in votes]
    mean = sum(p * weight for p, weight in votes) / sum(weight for _, weight in votes)
    assert probability(voters, *(p for p, _ in votes)) == pytest.approx(mean)


def test_the_silence_of_a_voter_that_misses_much_counts_for_less():
    voters = [PLAIN, PLAIN._replace(weight_against=0.5)]
    assert probability(voters, 1, 0) == pytest.approx(2 / 3)
    assert probability(voters, 0, 1) == pytest.approx(1 / 2)


def disputes(times, first_is_right):
    labels = Supervision(frozenset([SPAN] if first_is_right else []))
    return [([{SPAN: 1.0}, {}], labels)] * times


def test_weights_come_to_the_share_of_disputes_that_were_won_and_a_few_change_little():
    many, count = weighed([PLAIN, PLAIN], disputes(180, True) + disputes(20, False))
    assert count == 200
    assert probability(many, 1, 0) == pytest.approx(0.9, abs=0.01)
    few, _ = weighed([PLAIN, PLAIN], disputes(1, True))
    assert 0.5 < probability(few, 1, 0) < 0.7


def test_only_disputes_that_the_gold_can_settle_count():
    unsettled = ([{SPAN: 1.0}, {}], Supervision(complete=False))
    agreed = ([{SPAN: 1.0}, {SPAN: 0.6}], Supervision())
    unanswered = ([{SPAN: 1.0}, None], Supervision())
    assert weighed([PLAIN, PLAIN], [unsettled, agreed, unanswered]) == ([PLAIN, PLAIN], 0)


def test_the_gold_corrects_a_phrase_that_the_teachers_mostly_get_wrong():
    missed = [(sentence("cats", SPAN), {})] * 3
    false = [(sentence("dogs"), {SPAN: 1.0})]
    mostly_right = [(sentence("owls", SPAN), {SPAN: 1.0})] * 2 + [(sentence("owls"), {SPAN: 1.0})]
    values, answers = zip(*missed, *false, *mostly_right, strict=True)
    verdicts = [Poll([PLAIN], [answer]).verdict() for answer in answers]
    corrections = Corrections(list(map(Labelled.of, records(values))), verdicts)
    guesses = {Mention(1, 2, "A"): 0.8, Mention(2, 3, "A"): 0.9}
    expected = {SPAN: 0.75, Mention(1, 2, "A"): 0.4, Mention(2, 3, "A"): 0.9}
    assert corrections.corrected(["cats", "dogs", "owls"], guesses) == expected


def test_a_little_gold_outweighs_much_that_a_teacher_gets_wrong():
    gold = [sentence(f"Jordan {verb}", (0, 1, "GPE")) for verb in ("exports", "imports", "votes")]
    right = [sentence("Ana sang", (0, 1, "PER")), sentence("Ulm fell", (0, 1, "GPE"))]
    texts = [" ".join(value["tokens"]) for value in gold] + [f"Jordan w{number}" for number in range(100)]
    guesses = write_jsonl("guesses.jsonl", [*right, *(sentence(text, (0, 1, "PER")) for text in texts)])
    student = nnertk.train(gold + right, "student", teacher=guesses, settings=TINY | {"epochs": 5})
    assert [entity.type for entity in student("Jordan w7")] == ["GPE"]
