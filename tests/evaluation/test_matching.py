"""Looser matching, the further figures of `evaluate`, and its report."""

import json
from itertools import permutations
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nervaluate import Evaluator

import nnertk
from nnertk.data import Mention, token_spans
from nnertk.evaluation.matching import Match, assign
from tests.helpers import sentence, write_jsonl

mentions = st.sets(
    st.builds(lambda s, n, t: Mention(s, s + n, t), st.integers(0, 4), st.integers(1, 3), st.sampled_from("AB")),
    max_size=4,
)
GOLD = [sentence("Bank of Velmora fell", (0, 3, "ORG"), (2, 3, "GPE")), sentence("Ana Rue left", (0, 2, "<i>"))]
PREDICTED = [sentence("Bank of Velmora fell", (0, 3, "GPE"), (2, 3, "GPE")), sentence("Ana Rue left", (0, 1, "<i>"))]
for entity, score in zip((e for value in PREDICTED for e in value["entities"]), (0.6, 1.0, 0.8), strict=True):
    entity["score"] = score


@given(mentions, mentions, st.sampled_from(Match))
def test_the_assignment_has_the_most_pairs_and_then_the_most_exact_ones(gold, predicted, match):
    def merit(pairs):
        allowed = [(g, p) for g, p in pairs if g and match.allows(g, p)]
        return len(allowed), sum(g == p for g, p in allowed)

    pairs = assign(gold, predicted, match)
    everything = permutations([*gold, *[None] * len(predicted)], len(predicted))
    assert merit((g, p) for p, g in pairs.items()) == max(
        merit(zip(order, predicted, strict=True)) for order in everything
    )
    assert len(set(pairs.values())) == len(pairs) == merit((g, p) for p, g in pairs.items())[0]
    assert assign(dict.fromkeys(sorted(gold)[::-1]).keys(), dict.fromkeys(sorted(predicted)).keys(), match) == pairs


def test_flat_data_is_scored_as_nervaluate_scores_it():
    random = Random(0)

    def flat():
        """At most one in each stretch of four words, so that no choice of partner is left to the order."""
        spans = (
            sorted(random.sample(range(first, first + 5), 2)) for first in range(0, 20, 4) if random.random() < 0.7
        )
        return [(start, end, random.choice("AB")) for start, end in spans]

    sides = [[flat() for _ in range(60)] for _ in range(2)]
    theirs = [[[{"label": t, "start": s, "end": e - 1} for s, e, t in mentions] for mentions in side] for side in sides]
    results = Evaluator(*theirs, tags=["A", "B"], loader="dict").evaluate()["overall"]
    ours = [[sentence("w " * 20, *mentions) for mentions in side] for side in sides]
    for match, name in {"strict": "strict", "type": "ent_type", "boundary": "exact", "overlap": "partial"}.items():
        result = results[name]
        assert nnertk.evaluate(*ours, match=match).total == nnertk.Counts(
            result.possible, result.actual, result.correct + result.partial
        )


def test_the_further_figures(cli):
    files = write_jsonl("gold.jsonl", GOLD), write_jsonl("predicted.jsonl", PREDICTED)
    train = write_jsonl(
        "train.jsonl", [{"text": "in Velmora", "entities": [{"char_start": 3, "char_end": 10, "type": "X"}]}]
    )
    scores = {m: json.loads(cli("evaluate", *files, "--json", "--match", m, "--train", train).out) for m in Match}
    assert [counts["correct"] for counts in scores.values()] == [1, 2, 2, 3]
    strict = scores["strict"]
    assert (strict["macro_f1"], strict["calibration_error"]) == pytest.approx((200 / 9, 140 / 3), abs=1e-3)
    assert [(counts["gold"], counts["predicted"]) for counts in strict["by_training"].values()] == [(1, 1), (2, 2)]
    confusion = {(cell["gold"], cell["predicted"]): cell["count"] for cell in strict["confusion"]}
    assert confusion == {("GPE", "GPE"): 1, ("ORG", "GPE"): 1, ("<i>", None): 1, (None, "<i>"): 1}
    assert "| ORG | 0 | 1 | 0 | 0 |" in cli("evaluate", *files, "--confusion", "--format", "markdown").out
    assert scores["overlap"]["by_type"]["ORG"]["f1"] == 100
    assert nnertk.evaluate(GOLD, GOLD).calibration_error is None


def test_the_gate_and_the_report(cli):
    command = ["evaluate", write_jsonl("gold.jsonl", GOLD), write_jsonl("predicted.jsonl", PREDICTED)]
    cli(*command, "--fail-under", 33.3)
    result = cli._run([*command, "--fail-under", 33.4, "-o", "report.html"])
    assert result.code == 1
    assert "all mentions" in result.out
    assert "under 33.4" in result.err
    page = Path("report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 2
    assert page.count('<circle class="dot"') == 3
    assert '<div data-verdict="wrong boundary">' in page
    assert "<i>" not in page
    assert all("in percent" in cli.fails(*command, "--fail-under", value) for value in (0.8, "nan", 101))
    assert "Name it .html" in cli.fails(*command, "-o", "report.json")
    cli(*command[:2], "gold.jsonl", "-o", "report.html")
    assert "nothing to plot" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("score", [87, -3, 1e308])
def test_scores_that_are_no_probabilities_have_no_calibration_error(score):
    scored = [{"tokens": ["a"], "entities": [{"start": 0, "end": 1, "type": "A", "score": score}]}]
    assert nnertk.evaluate(scored, scored).as_dict()["calibration_error"] is None


@pytest.mark.filterwarnings("ignore:This model")
def test_a_converted_folder_is_scored_against_predictions_on_its_texts(cli, model_folder):
    Path("texts/more").mkdir(parents=True)
    for name, text in (("a.102", "Bank of Velmora fell"), ("more/a.102", "nothing happened today")):
        Path(f"texts/{name}.txt").write_text(text)
        Path(f"texts/{name}.ann").write_text("T1\tORG 0 15\tBank of Velmora\n" if "Bank" in text else "")
    cli("convert", "texts", "-o", "gold.jsonl")
    cli("predict", model_folder, "texts", "-o", "predicted.jsonl")
    scores = json.loads(cli("evaluate", "gold.jsonl", "predicted.jsonl", "--json").out)
    assert (scores["gold"], scores["correct"]) == (1, 1)


def test_documents_are_paired_by_their_text_and_copies_by_their_names():
    def document(name, text, *types):
        return {"doc_id": name, "text": text, "entities": [{"char_start": 0, "char_end": 3, "type": t} for t in types]}

    gold = [document("1", "Tom left", "PER"), document("2", "Vel fell", "ORG")]
    gold += [document("a", "Ana", "PER"), document("b", "Ana", "GPE")]
    predicted = [document("1", "Vel fell", "ORG"), document("2", "Tom left", "PER")]
    predicted += [document("in/b.txt", "Ana", "GPE"), document("in/a.txt", "Ana", "PER")]
    assert nnertk.evaluate(gold, predicted).total == nnertk.Counts(4, 4, 4)


def test_two_tokenised_files_may_count_their_offsets_from_different_places():
    def document(tokens, first):
        offsets = token_spans(" ".join(tokens))
        entities = [{"start": 0, "end": 1, "type": "X"}]
        return [
            {
                "doc_id": "d",
                "tokens": tokens,
                "offsets": [[a + first, b + first] for a, b in offsets],
                "entities": entities,
            }
        ]

    assert nnertk.evaluate(document(["Ana", "left", "us"], 354), document(["Ana", "leftus"], 0)).total.f1 == 100
