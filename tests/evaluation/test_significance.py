import json
from itertools import product
from random import Random

import pytest

from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.significance import compare
from tests.helpers import records, sentence, write_jsonl


def system(hits):
    """A document for each mention, of which those with a true hit get the right type."""
    return [sentence("a", (0, 1, "X" if hit else "Y"), doc_id=n, offsets=[[0, 1]]) for n, hit in enumerate(hits)]


def compared(ours, theirs, samples=4000, seed=1):
    return compare(*(records(system(hits)) for hits in ([1] * len(ours), ours, theirs)), samples, seed)


def test_p_is_that_of_enumerating_every_draw():
    gold = records(system([1] * 5))
    ours = records(system([1, 1, 1, 0, 1]))
    theirs = records(system([0, 1, 0, 1, 0]))
    theirs[1].entities = []

    def difference(draw):
        f1 = [Evaluation.of([gold[n] for n in draw], [side[n] for n in draw]).total.f1 for side in (ours, theirs)]
        return f1[0] - f1[1]

    observed = difference(range(5))
    known = {draw: difference(draw) for draw in {tuple(sorted(draw)) for draw in product(range(5), repeat=5)}}
    extreme = [abs(known[tuple(sorted(draw))] - observed) >= observed for draw in product(range(5), repeat=5)]
    comparison = compare(gold, ours, theirs, 50_000, 1)
    assert comparison.difference == pytest.approx(observed)
    assert comparison.p == pytest.approx(sum(extreme) / len(extreme), abs=0.01)


def test_equal_systems_do_not_differ_and_the_order_only_changes_the_sign():
    ours = [1, 1, 1, 0] * 20
    theirs = [1, 0, 0, 0] * 20
    assert compared(ours, ours).p == 1
    assert compared(ours, ours).interval == (0, 0)
    forward = compared(ours, theirs)
    backward = compared(theirs, ours)
    assert forward.p == backward.p == 1 / 4001
    assert forward.difference == -backward.difference == 50
    assert 35 < forward.interval[0] < 50 < forward.interval[1] < 65


def test_systems_of_one_quality_are_seldom_told_apart():
    random = Random(0)
    ps = [compared(*([random.random() < 0.7 for _ in range(60)] for _ in "ab"), 200, seed).p for seed in range(100)]
    assert sum(p < 0.05 for p in ps) <= 10
    assert 30 < sum(p < 0.5 for p in ps) < 70


def test_the_command_pairs_tokens_with_raw_text(cli):
    write_jsonl("gold.jsonl", system([1] * 8))
    write_jsonl("ours.jsonl", system([1] * 7 + [0]))
    raw = [{"doc_id": n, "text": "a", "entities": [{"char_start": 0, "char_end": 1, "type": "X"}]} for n in range(8)]
    write_jsonl("other.jsonl", [value | {"entities": value["entities"] * (value["doc_id"] < 7)} for value in raw[::-1]])
    command = ["evaluate", "gold.jsonl", "ours.jsonl", "--against", "other.jsonl"]
    result = json.loads(cli(*command, "--json").out)
    assert (result["f1"], result["against"]["f1"], result["against"]["documents"]) == (87.5, 93.3333, 8)
    assert result["against"]["interval"][1] == 0  # Both fail on the same document, and only ours with a false mention.
    assert "| 87.50 | 93.33 | -5.83 |" in cli(*command, "--format", "markdown").out


def test_too_few_documents(cli):
    write_jsonl("a.jsonl", [value | {"doc_id": "one"} for value in system([1] * 9)])
    assert "only 1 document" in cli.fails("evaluate", "a.jsonl", "a.jsonl", "--against", "a.jsonl")


def test_a_fault_in_the_other_file_says_so(cli):
    write_jsonl("a.jsonl", system([1] * 9))
    write_jsonl("short.jsonl", system([1] * 8))
    assert "the file of --against" in cli.fails("evaluate", "a.jsonl", "a.jsonl", "--against", "short.jsonl")
