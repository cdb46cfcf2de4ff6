from dataclasses import astuple

import pytest
from hypothesis import given

from nnertk.errors import InputError
from nnertk.evaluation.breakdowns import Evaluation
from tests.evaluation.test_statistics import mention_lists
from tests.helpers import records, sentence


def evaluate(gold, predicted):
    return Evaluation.of(records(gold), records(predicted))


def counts(rows):
    return {name: astuple(row) for name, row in rows.items() if row.gold or row.predicted}


def test_a_worked_example():
    text = "the mayor of Velmora met Ana"
    gold = [sentence(text, (0, 4, "PER"), (3, 4, "GPE"), (5, 6, "PER"), (5, 6, "PER")), sentence("Tom", (0, 1, "PER"))]
    predicted = [sentence(text, (3, 4, "GPE"), (5, 6, "ORG")), sentence("Tom", (0, 1, "PER"))]
    result = evaluate(gold, predicted)
    assert (result.total.precision, result.total.recall, result.total.f1) == pytest.approx((200 / 3, 50, 400 / 7))
    assert (result.gold_duplicates, result.predicted_duplicates) == (1, 0)
    assert counts(result.by_type) == {"GPE": (1, 1, 1), "ORG": (0, 1, 0), "PER": (3, 1, 1)}
    assert counts(result.by_length) == {"1": (3, 3, 2), "4": (1, 0, 0)}
    assert counts(result.by_nesting) == {"flat": (2, 2, 1), "outer": (1, 0, 0), "inner": (1, 1, 1)}
    assert counts(result.by_sentence) == {"with_overlap": (3, 2, 1), "without_overlap": (1, 1, 1)}


@given(mention_lists, mention_lists)
def test_breakdowns_add_up_and_order_does_not_matter(gold, predicted):
    result = evaluate([sentence("w " * 10, *gold)], [sentence("w " * 10, *predicted)])
    assert astuple(result.total) == (len(set(gold)), len(set(predicted)), len(set(gold) & set(predicted)))
    for rows in result.breakdowns.values():
        assert tuple(sum(astuple(row)[i] for row in rows.values()) for i in range(3)) == astuple(result.total)
    assert evaluate([sentence("w " * 10, *gold[::-1])], [sentence("w " * 10, *predicted[::-1])]) == result


GOLD = [
    sentence("Zq-4 gene", (0, 2, "DNA"), (0, 1, "protein"), doc_id=7, offsets=[[0, 4], [5, 9]]),
    sentence("Kx", (0, 1, "protein"), doc_id=7, offsets=[[10, 12]]),
]


def raw(text, *mentions, **keys):
    return {"text": text, "entities": [{"char_start": s, "char_end": e, "type": t} for s, e, t in mentions], **keys}


def test_other_tokens_are_compared_by_characters():
    offsets = [[0, 2], [2, 3], [3, 4], [5, 9], [10, 12]]
    finer = sentence("Zq - 4 gene Kx", (0, 4, "DNA"), (0, 1, "protein"), (4, 5, "protein"), doc_id="7", offsets=offsets)
    for predicted in (finer, raw("Zq-4 gene Kx", (0, 9, "DNA"), (0, 2, "protein"), (10, 12, "protein"), id=7)):
        result = evaluate(GOLD, [predicted])
        assert result.compared_by == "characters"
        assert counts(result.by_sentence) == {"with_overlap": (2, 2, 1), "without_overlap": (1, 1, 1)}
        assert counts(result.by_length) == {"1": (2, 2, 1), "2": (1, 1, 1)}


def test_raw_records_without_ids_align_by_line():
    values = [raw("Ana", (0, 3, "PER")), raw("Tom")]
    assert astuple(evaluate(values, values).total) == (1, 1, 1)


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [
        ([sentence("Zq-4 gene")], "gold file has 2 records and the predicted one 1"),
        ([sentence("Zq-4 gene"), sentence("Ky")], "test:2: the tokens are not those of"),
        ([raw("Zq-4 gene Ky", id=8)], "'7' is missing from the predicted file"),
        ([raw("Zq-4 gene Kx", id=7), raw("x", id=8)], "'8' is missing from the gold file"),
        ([raw("Zq-4 gene Kx", id=7)] * 2, "already stands"),
        (GOLD[:1], "the text of the document '7' is not"),
    ],
)
def test_files_that_do_not_align(predicted, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(GOLD, predicted)
