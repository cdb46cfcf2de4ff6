import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnertk
from nnertk.data.records import Mention
from nnertk.display.excerpts import select_excerpts
from nnertk.display.layout import lanes
from nnertk.display.terminal import draw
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


def test_each_kind_of_error_is_marked(cli):
    files = write_jsonl("gold.jsonl", GOLD), write_jsonl("predicted.jsonl", PREDICTED)
    everything = cli("show", *files).out
    errors = cli("show", *files, "--errors").out
    assert "Bank" in everything
    assert "Bank" not in errors
    assert "gold.jsonl:2" in errors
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
    assert marks == [("Velmora", "GPE: expected"), ("Velmora", "ORG: wrong type")]
    assert "Ana" not in excerpt.text


def test_text_stays_text_in_the_terminal(cli):
    out = cli("show", write_jsonl("a.jsonl", [sentence(HOSTILE, (0, 1, HOSTILE), doc_id=HOSTILE)])).out
    assert "\x1b" not in out
    assert out.count("\\x1b[31m[bold]") >= 2


def test_a_notebook_gets_the_viewer_without_a_document_around_it():
    output = nnertk.show(GOLD, PREDICTED, errors=True)._repr_html_()
    assert "the mayor of Velmora spoke to Ana Rue" in output
    assert "Bank" not in output
    assert "<!DOCTYPE" not in output


def test_a_gap_is_dotted_in_the_terminal():
    value = sentence("pain and swelling in the knee")
    value["entities"] = [{"start": 0, "end": 6, "type": "X", "fragments": [[0, 1], [3, 6]]}]
    assert drawn(value) == ["pain and swelling in the knee", "────··············─────────── X"]
    assert drawn(value, 12)[:4] == ["pain and", "────····» X", "swelling", "«·······» X"]


@pytest.mark.parametrize("fragments", ["0-1", [], [["a", "b"]], {"a": 1}])
def test_a_users_own_key_called_fragments_is_not_drawn(fragments):
    value = sentence("a b c")
    value["entities"] = [{"start": 0, "end": 3, "type": "X", "fragments": fragments}]
    assert drawn(value) == ["a b c", "───── X"]
