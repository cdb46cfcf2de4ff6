"""The pages of `evaluate` and `audit`."""

import pytest

import nnertk
from benchmarks.viewer import time_steps
from nnertk.annotation import audit
from nnertk.data import Mention
from nnertk.display import sampling
from tests.browser.samples import GOLD, NEWS, PREDICTED, scored
from tests.helpers import sentence, write_jsonl

FOLLOW_EVERY_COUNT = """
const found = [];
for (const link of document.querySelectorAll("td a")) {
  link.click();
  const viewer = document.querySelector("nnertk-viewer");
  const shown = viewer.querySelectorAll(".record:not([hidden]) .passage:not([hidden])").length;
  found.push([link.textContent, viewer.querySelector(".summary").textContent.match(/: ([\\d,]*\\d)/)[1], shown]);
}
return found;
"""


@pytest.fixture
def report(cli):
    other = [sentence(" ".join(value["tokens"])) for value in GOLD]
    files = write_jsonl("gold.jsonl", GOLD), write_jsonl("predicted.jsonl", PREDICTED)
    cli("evaluate", *files, "--against", write_jsonl("other.jsonl", other), "--samples", 100, "-o", "report.html")
    return "report.html"


@pytest.fixture
def doubts(monkeypatch):
    """The page of an audit whose model finds every mention of `right`, and nothing else."""
    right = sentence("Ana Rue left Velmora today", (0, 2, "PER"), (3, 4, "GPE"))
    wrong = [
        sentence("Ana Rue left Velmora today", (0, 2, "PER"), (3, 4, "ORG")),
        sentence("Ana Rue left Velmora today", (0, 2, "PER")),
    ]
    found = {Mention(0, 2, "PER"): 0.99, Mention(3, 4, "GPE"): 0.95}
    monkeypatch.setattr(audit, "held_out_probabilities", lambda sentences, *_: [found] * len(sentences))
    files = write_jsonl("ana.jsonl", [right] * 5 + wrong), write_jsonl("ben.jsonl", [right])
    nnertk.audit(*files, device="cpu", output="doubts.html")
    return "doubts.html"


def test_a_report_names_its_files_and_holds_the_comparison(tab, report):
    tab.open(report)
    assert tab.driver.title == "Evaluation of predicted.jsonl · nnertk"
    assert tab.texts(".facts .file") == ["predicted.jsonl", "gold.jsonl", "other.jsonl"]
    assert "F1 is 57.14 points higher" in tab.text("#against")


def test_a_type_a_kind_of_error_and_a_cell_lead_to_their_examples(tab, report):
    tab.open(report)
    assert tab.text(".summary") == "All errors: 4, in 4 sentences."
    tab.click('#types th a[data-type="PER"]')
    assert tab.texts(".words") == ["the mayor of Velmora spoke", "nothing happened today"]
    assert 0 < tab.boxes("#examples h2")[0].top < 200
    tab.click('#errors a[data-kind="missed"][data-type=""]')
    assert tab.texts(".words") == ["Ana Rue left Ulm"]
    assert tab.labels(".is-chosen .tag") == ["GPE missed"]
    tab.click('a[data-cell="ORG/GPE"]')
    assert tab.text(".summary") == "Gold ORG, predicted GPE: 1, in 1 sentence."
    assert tab.labels() == ["GPE 0.70 wrong type", "ORG expected"]
    tab.click('button[data-kind="everything"]')
    assert len(tab.texts(".words")) == len(GOLD)


@pytest.mark.parametrize("match", ["strict", "overlap"])
def test_a_file_too_large_to_draw_has_true_counts_and_examples_of_each(tab, monkeypatch, match):
    monkeypatch.setattr(sampling, "_MOST_BYTES", 12_000)
    gold = GOLD * 200 + [sentence("the rarest word", (1, 2, "RARE"))]
    predicted = PREDICTED * 200 + [scored("the rarest word")]
    scores = nnertk.evaluate(gold, predicted, match=match, output="report.html")
    tab.open("report.html")
    assert tab.text('button[data-kind="correct"]') == f"correct {scores.total.correct:,}"
    followed = tab.run(FOLLOW_EVERY_COUNT)
    assert len(followed) > 15
    for in_table, in_summary, shown in followed:
        assert in_table == in_summary
        assert 0 < shown < 30
    tab.click('#types th a[data-type="RARE"]')
    assert tab.texts(".words") == ["the rarest word"]


def test_the_slider_gives_precision_and_recall_at_a_least_score(tab, report):
    tab.open(report)
    assert tab.text("#scores .total") == "all mentions 57.14 57.14 57.14 7 4"
    tab.fill("#scores input", 0.7)
    assert tab.text("#scores .total") == "all mentions 75.00 42.86 54.55 4 3"
    assert tab.find(".chosen-point").get_attribute("cy") == "25"
    tab.click(".dropped a")
    assert tab.text(".summary") == "Predictions that score under 0.70: 3, in 3 sentences."
    assert len(tab.labels(".is-dropped .tag")) == 3


def test_on_a_phone_a_wide_table_says_that_it_scrolls(tab, report):
    tab.open(report)
    assert tab.texts(".scroll-hint") == []
    tab.resize(320)
    tab.wait_for_text("#types .scroll-hint", "Scroll sideways")
    assert tab.page_width() == 320


def test_with_scripts_off_a_report_has_its_tables_its_text_and_its_mentions(tab, report):
    tab.allow_scripts(False)
    tab.open(report)
    assert "all mentions 57.14 57.14 57.14 7 7 4" in tab.text("#types")
    assert len(tab.texts(".words")) == len(GOLD)
    assert "mayor of Velmora PER wrong boundary 0.6" in tab.texts(".mentions li")
    assert tab.text('button[data-kind="correct"]') == "correct 4"
    assert tab.texts(".slider") == []


def test_an_audit_counts_ranks_places_and_explains_its_doubts(tab, doubts):
    tab.open(doubts)
    assert tab.driver.title == "Audit of ana.jsonl, ben.jsonl · nnertk"
    assert tab.text("h1") == "2 doubts about ana.jsonl, ben.jsonl"
    assert tab.texts("h3") == ["1 “Velmora” is labelled ORG, but may be GPE", "2 “Velmora” may need the label GPE"]
    assert tab.texts(".place") == ["ana.jsonl:6: wrong type, score 0.68", "ana.jsonl:7: missing, score 0.32"]
    assert tab.texts(".reasons")[0] == (
        "The model gives the label next to nothing, and the suggestion 0.95. "
        "Elsewhere “Velmora” is GPE 6 times, unlabelled once."
    )
    assert tab.texts(".legend dt") == ["missing", "wrong type", "suggested"]
    assert tab.labels() == ["PER", "GPE suggested", "ORG wrong type", "PER", "GPE missing"]
    tab.click('button[data-kind="missing"]')
    assert tab.texts(".rank") == ["2"]


def test_axe_finds_nothing_in_the_files(tab, report, doubts):
    nnertk.show([NEWS], output="show.html")
    for page in ("show.html", report, doubts):
        tab.open(page)
        tab.click("button.typed")
        for theme, width in (("light", 1000), ("dark", 320)):
            tab.set_theme(theme)
            tab.resize(width)
            assert tab.accessibility_faults() == []


def test_the_benchmark_times_each_step(tab, report, tmp_path):
    assert min(time_steps(tab.driver, tmp_path / report).values()) > 0
    assert tab.text("#scores .value") == "0.70"
    assert tab.text(".summary").startswith("Gold ")
