import json
import os
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnertk
from nnertk.data.records import Mention
from nnertk.display.excerpts import select_excerpts
from nnertk.display.layout import lanes
from nnertk.display.terminal import draw
from nnertk.evaluation.verdicts import judge
from tests.helpers import SENTENCES, sentence, write_jsonl

WORDS = "the mayor of Velmora spoke to Ana Rue"
GOLD = [SENTENCES[0], sentence(WORDS, (0, 4, "PER"), (3, 4, "GPE"), (6, 8, "PER"), (4, 5, "ACT"))]
PREDICTED = [SENTENCES[0], sentence(WORDS, (1, 4, "PER"), (3, 4, "ORG"), (6, 8, "PER"), (5, 6, "GPE"))]
HOSTILE = "</style><script>document.title='run'</script>\"'&\x1b[31m[bold]"
MENTIONS = st.sets(
    st.builds(lambda s, n, t: Mention(s, s + n, t), st.integers(0, 6), st.integers(1, 4), st.sampled_from("AB"))
)


def raw(text, *mentions, **keys):
    return {"text": text, "entities": [{"char_start": s, "char_end": e, "type": t} for s, e, t in mentions], **keys}


def drawn(value, width=80):
    return [line.plain for excerpt in select_excerpts([value], None, False, None)[0] for line in draw(excerpt, width)]


def test_nested_and_crossing_mentions():
    assert drawn(SENTENCES[0]) == ["Bank of Velmora fell", "        ─────── GPE", "─────────────── ORG"]
    assert drawn(SENTENCES[5]) == ["Port Ansel Rovers won again", "────────── GPE", "     ──────────── ORG"]


def test_wide_characters_and_parts_of_words():
    assert drawn(raw("東京 Velmorans", (1, 2, "X"), (3, 10, "GPE"))) == ["東京 Velmorans", "  ── X", "     ─────── GPE"]


def test_a_mention_goes_on_over_a_line_break():
    assert drawn(SENTENCES[0], 16) == ["Bank of", "───────» ORG", "Velmora", "─────── GPE", "«────── ORG", "fell"]


@given(MENTIONS)
def test_marks_in_one_lane_never_meet(mentions):
    spans = [mention[:2] for mention in mentions]
    found = lanes(spans, [end - start for start, end in spans])
    cells = [(lane, cell) for lane, span in zip(found, spans, strict=True) for cell in range(*span)]
    assert len(cells) == len(set(cells))


@given(MENTIONS, MENTIONS)
def test_verdicts_add_up_to_the_scores(gold, predicted):
    count = [*judge(gold, predicted).values()].count
    assert count("correct") == len(gold & predicted) and count("expected") == count("wrong type") + count(
        "wrong boundary"
    )
    assert count("missed") + count("expected") == len(gold - predicted)
    assert count("false") + count("expected") == len(predicted - gold)


def test_each_kind_of_error_is_marked(cli):
    files = write_jsonl("gold.jsonl", GOLD), write_jsonl("predicted.jsonl", PREDICTED)
    everything, errors = cli("show", *files).out, cli("show", *files, "--errors").out
    assert "Bank" in everything and "Bank" not in errors and "gold.jsonl:2" in errors
    labels = ["ACT: missed", "GPE: false", "ORG: wrong type", "GPE: expected", "PER: wrong boundary", "PER: expected"]
    assert all(label in errors for label in labels)
    assert "There are no errors" in cli("show", files[0], files[0], "--errors").err
    assert "nothing to compare" in cli.fails("show", files[0], "--errors")
    assert "the first 1 sentence" in cli("show", files[0], "--limit", "1").err


@pytest.mark.parametrize(
    "predicted",
    [
        [raw("Ana left. Bank of  Velmora fell", (19, 26, "ORG"), doc_id="d")],
        [sentence("Ana left. Bank of Velmora fell", (4, 5, "ORG"), doc_id="d")],
    ],
)
def test_sides_with_different_tokens_are_compared_by_characters(predicted):
    if "tokens" in predicted[0]:
        predicted[0]["offsets"] = [[0, 3], [4, 9], [10, 14], [15, 17], [19, 26], [27, 31]]
    gold = [
        sentence("Ana left .", doc_id="d", offsets=[[0, 3], [4, 8], [8, 9]]),
        sentence("Bank of Velmora fell", (2, 3, "GPE"), doc_id="d", offsets=[[10, 14], [15, 17], [19, 26], [27, 31]]),
    ]
    (excerpt,), _ = select_excerpts(gold, predicted, True, None)
    marks = [(excerpt.text[mark.start : mark.end], mark.label) for mark in excerpt.marks]
    assert marks == [("Velmora", "GPE: expected"), ("Velmora", "ORG: wrong type")] and "Ana" not in excerpt.text


def test_text_stays_text_in_the_terminal(cli):
    out = cli("show", write_jsonl("a.jsonl", [sentence(HOSTILE, (0, 1, HOSTILE), doc_id=HOSTILE)])).out
    assert "\x1b" not in out and out.count("\\x1b[31m[bold]") >= 2


def test_a_notebook_gets_the_page_without_its_head():
    page = nnertk.show(GOLD, PREDICTED, errors=True)
    assert page.html.endswith(page._repr_html_()) and "<!DOCTYPE" not in page._repr_html_() and "Bank" not in page.html


MEASURE = """<iframe src="page.html" width="400" height="2000" onload="
const page = this.contentDocument, all = name => [...page.querySelectorAll(name)];
const box = node => { const range = page.createRange(); range.selectNodeContents(node);
  const r = (node.matches('.bar') ? node : range).getBoundingClientRect(); return [r.left, r.top, r.right, r.bottom]; };
const shown = () => all('.excerpt').filter(node => node.offsetHeight).length;
const seen = {title: page.title, scripts: all('script').length, text: all('.word').map(w => w.textContent).join(''),
  labels: all('.label').map(l => [l.textContent, box(l)]), words: all('.word').map(box), shown: shown(),
  spans: all('.bar').map(bar => [bar.title, bar.parentNode.firstChild.textContent]), width: page.body.scrollWidth};
page.querySelector('input').click();
document.body.textContent = JSON.stringify({...seen, filtered: shown()});
"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
def test_the_page_in_a_browser(cli, tmp_path):
    hostile = sentence(HOSTILE, (0, 1, '"><i>'), doc_id=HOSTILE)
    write_jsonl("gold.jsonl", [*GOLD, hostile]), write_jsonl("predicted.jsonl", [*PREDICTED, hostile])
    cli("show", "gold.jsonl", "predicted.jsonl", "-o", "page.html")
    Path("measure.html").write_text(MEASURE)
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = [
        "--headless",
        "--no-first-run",
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    flags += [f"--disable-{part}" for part in quiet] + ["--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "measure.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    seen = json.loads(unescape(dom.partition("<body>")[2].partition("</body>")[0]))

    assert (seen["title"], seen["scripts"], seen["shown"], seen["filtered"]) == ("nnertk", 0, 3, 1)
    assert seen["text"].endswith(HOSTILE.replace("\x1b", "\\x1b")) and seen["labels"][-1][0] == '"><i>'
    assert [word for title, word in seen["spans"] if title == "PER: wrong boundary"] == ["mayor ", "of ", "Velmora "]
    boxes = [box for _, box in seen["labels"]] + seen["words"]
    overlaps = [
        (a, b)
        for index, a in enumerate(boxes)
        for b in boxes[:index]
        if min(a[2], b[2]) - max(a[0], b[0]) > 1 and min(a[3], b[3]) - max(a[1], b[1]) > 1
    ]
    assert not overlaps and seen["width"] <= 400 and all(box[2] <= 400 for box in boxes)
