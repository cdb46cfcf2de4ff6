"""That what a report draws adds up to what `evaluate` scores."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnertk.display import sampling
from nnertk.display.examples import CORRECT, ERROR_KINDS, Examples
from nnertk.display.excerpts import Excerpt, compared_excerpts
from nnertk.display.least_scores import LEAST_SCORES, counts_by_least_score
from nnertk.display.marks import Mark
from nnertk.display.passages import paragraphs, passages_of
from nnertk.evaluation.alignment import align
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.matching import Match
from nnertk.evaluation.scores import Counts
from nnertk.evaluation.verdicts import Verdict
from tests.helpers import records

TEXT = "Aa bb cc dd. Ee ff gg hh ii jj."
MENTION = st.tuples(st.integers(0, 6), st.integers(1, 4), st.sampled_from("AB"), st.sampled_from([0, 0.29, 0.295, 1]))
MENTIONS = st.lists(MENTION, max_size=7)


def record(mentions, is_raw):
    """A mention is its first word, its length, its type and its score."""
    starts = [TEXT.index(word) for word in TEXT.split()]
    entities = []
    for first, length, type_, score in mentions:
        if is_raw:
            span = {"char_start": starts[first], "char_end": starts[first + length - 1] + 2}
        else:
            span = {"start": first, "end": first + length}
        entities.append({**span, "type": type_, "score": score})
    text = {"text": TEXT} if is_raw else {"tokens": TEXT.split()}
    return records([{**text, "entities": entities}])


@pytest.mark.parametrize("match", Match)
@given(MENTIONS, MENTIONS, st.booleans())
def test_marks_add_up_to_the_scores_and_the_confusion_table(match, gold_mentions, predicted_mentions, is_raw):
    gold = record(gold_mentions, is_raw)
    predicted = record(predicted_mentions, is_raw)
    evaluation = Evaluation.of(gold, predicted, match)
    excerpts = list(compared_excerpts(gold, predicted, match))
    examples = Examples(excerpts, [*ERROR_KINDS, CORRECT])
    _, missed, false, wrong_type, wrong_boundary = (examples.count(kind) for kind in ERROR_KINDS)
    correct = examples.count(CORRECT)
    paired = correct + wrong_type + wrong_boundary
    assert Counts(paired + missed, paired + false, correct) == evaluation.total
    for type_, counts in evaluation.by_type.items():
        assert examples.count(CORRECT, type_) == counts.correct
    assert Counter(mark.cell for excerpt in excerpts for mark in excerpt.marks if mark.cell) == evaluation.confusion


@pytest.mark.parametrize("match", [Match.STRICT, Match.OVERLAP])
@given(MENTIONS, MENTIONS)
def test_a_step_of_the_slider_is_an_evaluation_of_what_it_keeps(match, gold_mentions, predicted_mentions):
    gold = record(gold_mentions, is_raw=False)
    _, sentences = align(gold, record(predicted_mentions, is_raw=False))
    by_type = counts_by_least_score(sentences, match)
    for step in (0, 29, 30, 100):
        kept = [mention for mention in predicted_mentions if mention[3] >= LEAST_SCORES[step]]
        expected = Evaluation.of(gold, record(kept, is_raw=False), match).by_type
        assert {type_: steps[step] for type_, steps in by_type.items() if steps[step] != Counts()} == expected


def test_every_outcome_has_an_example_though_there_is_no_room(monkeypatch):
    def excerpt(type_, verdict):
        return Excerpt("a", "word", [Mark(((0, 4),), type_, verdict)])

    excerpts = [excerpt("A", Verdict.CORRECT)] * 100 + [excerpt("A", Verdict.FALSE)] * 100
    excerpts.append(excerpt("B", Verdict.MISSED))
    assert len(sampling.choose_excerpts(excerpts)) == 201
    monkeypatch.setattr(sampling, "_MOST_BYTES", 50_000)
    assert sum(index < 100 for index in sampling.choose_excerpts(excerpts)) == 25
    monkeypatch.setattr(sampling, "_MOST_BYTES", 0)
    assert sampling.choose_excerpts(excerpts) == {0, 100, 200}


def test_a_text_with_no_stop_is_cut_into_passages_between_its_mentions():
    text = "one two " * 3000
    marks = [Mark(((start, start + 7),), "X") for start in range(0, len(text), 8)]
    passages = passages_of(Excerpt("a", text, marks))
    assert len(passages) == 5
    assert " ".join(passage.text for passage in passages) == text.strip()
    assert {passage.text[mark.start : mark.end] for passage in passages for mark, _ in passage.marks} == {"one two"}


def test_sentences_that_did_not_follow_each_other_are_not_joined():
    first, second, third = Excerpt("a", "One. Two. Three.", []).split([0, 5, 10])
    assert [paragraph.text for paragraph in paragraphs([first, second, third])] == ["One. Two. Three."]
    assert [paragraph.text for paragraph in paragraphs([first, third])] == ["One. ", "Three."]
