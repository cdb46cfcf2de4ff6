"""Raw text in, exact character offsets out."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnertk
from nnertk.data.records import Mention, Record, squeeze
from nnertk.data.tokenizer import Tokenizer
from nnertk.data.tokens import TOKENIZER_VERSION, token_spans, without_ignorables
from nnertk.display.excerpts import select_excerpts
from nnertk.inference.windows import LEAD, LONGEST_WHOLE, REACH, STRIDE, windows
from tests.helpers import SENTENCES, TINY_FLAGS, parse_jsonl, read_jsonl, sentence, write_jsonl

PARTS = [
    "Bank of Velmora fell",
    "Ostravia",
    "😀",
    "👩‍🚒",
    "e\u0301",
    "\r\n",
    "\n\n",
    "\xa0",
    "東京。",
    ". ",
    " ",
    "\ufeff",
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=20).map("".join)


@pytest.fixture(scope="module")
def recognizer(model_folder):
    return nnertk.Recognizer.load(model_folder)


def entities_of(record, find, cap=0, version=TOKENIZER_VERSION):
    mentions = {}
    for window in windows(record, cap, Tokenizer(version)):
        mentions |= window.mentions(find(window.sentence.words))
    return window.tagged(mentions, may_cut_tokens=False).entities


@given(TEXTS | st.text())
def test_version_2_reads_every_token_once_at_its_own_offsets(text):
    found = entities_of(Record(text=text), lambda words: {Mention(i, i + 1, w): 1 for i, w in enumerate(words)}, 0, 2)
    assert [entity.char_span for entity in found] == token_spans(text)
    assert all(without_ignorables(text[entity.char_start : entity.char_end]) == entity.type for entity in found)


def test_a_long_texts_first_window_comes_before_its_other_sentences_are_found(monkeypatch):
    weighed = []
    monkeypatch.setattr("nnertk.data.sentences._is_false_end", lambda *arguments: weighed.append(arguments))
    next(windows(Record(text="Ana left. " * 100), 0, Tokenizer()))
    assert len(weighed) == 1


@pytest.mark.parametrize("length", [LEAD + STRIDE + REACH + extra for extra in (0, 1, STRIDE, STRIDE + 1, 900)])
@pytest.mark.parametrize("cap", [5, 150])
def test_windows_find_each_mention_up_to_the_cap_once(length, cap):
    def longest(words):
        return {Mention(i, i + cap, "X"): 1 for i in range(len(words) - cap + 1)}

    found = entities_of(Record(text=" ".join("a" * length)), longest, cap)
    assert [entity.char_span for entity in found] == [(2 * i, 2 * (i + cap) - 1) for i in range(length - cap + 1)]


@pytest.mark.parametrize("length", [LONGEST_WHOLE, LONGEST_WHOLE + 1, LEAD + 4 * STRIDE + REACH, 3000])
@pytest.mark.parametrize("cap", [5, 150])
def test_a_long_tokenised_record_is_read_in_windows_that_find_each_mention_once(length, cap):
    words = [str(number) for number in range(length)]
    offsets = token_spans(text := "-".join(words))[::2]
    record = Record(doc_id="a", text=text, tokens=words, pos=words, offsets=offsets)
    parts = list(windows(record, cap, Tokenizer()))
    longest = length if length <= LONGEST_WHOLE else LEAD + STRIDE + max(cap, REACH)
    assert max(len(part.sentence.words) for part in parts) == longest
    assert all(part.sentence.pos == part.sentence.words for part in parts)
    assert [part.is_last for part in parts] == [False] * (len(parts) - 1) + [True]

    def of_the_cap(words):
        return {Mention(i, i + cap, "X"): 1 for i in range(len(words) - cap + 1)}

    assert entities_of(record, of_the_cap, cap) == [record.entity(m, 1, offsets) for m in of_the_cap(words)]


@pytest.mark.filterwarnings("ignore:This model was trained on tokens")
@given(st.lists(TEXTS, max_size=4))
def test_offsets_slice_the_original_text(recognizer, texts):
    records = list(recognizer.stream(f"{text}\n\nBank of\xa0Velmora fell" for text in texts))
    assert len(records) == len(texts)
    for record, text in zip(records, texts, strict=True):
        assert record.text.startswith(text)
        assert all(
            e.text == squeeze(record.text[e.char_start : e.char_end]) and e.start is None for e in record.entities
        )
        assert [(e.char_start - len(text), e.type) for e in record.entities[-2:]] == [(2, "ORG"), (10, "GPE")]


@pytest.mark.parametrize("text", ["", " \r\n", "\u200b"])
def test_empty_text(recognizer, text):
    assert recognizer(text) == []


def test_a_megabyte_is_tagged_to_the_end(recognizer):
    paragraph = "Bank of Velmora fell\n\n" + "uncharacteristically " * 12 + "\n\n"
    copies = 2**20 // len(paragraph) + 1
    found = [entity.char_start for entity in recognizer(paragraph * copies) if entity.text == "Bank of Velmora"]
    assert found == [copy * len(paragraph) for copy in range(copies)]


@pytest.mark.parametrize("flags", [["--model", "segmental"], ["--model", "local"]])
def test_twenty_thousand_words_with_no_stop_are_tagged_to_the_end(cli, flags):
    phrase = "we saw Velmora and left "
    values = [sentence(phrase * n, *((5 * i + 2, 5 * i + 3, "GPE") for i in range(n))) for n in (1, 3, 6, 9)]
    cli("train", write_jsonl("a.jsonl", values), "-o", "model", "--epochs", "40", *TINY_FLAGS, *flags)
    found = nnertk.Recognizer.load("model")(phrase * 4000)
    assert [entity.char_start for entity in found] == [7 + copy * len(phrase) for copy in range(4000)]
    found = nnertk.Recognizer.load("model")({"tokens": phrase.split() * 400})
    assert [entity.start for entity in found] == [2 + 5 * copy for copy in range(400)]


def as_raw(value):
    offsets = token_spans(text := " ".join(value["tokens"]).replace("'s", "s"))
    entities = [
        {"char_start": offsets[e["start"]][0], "char_end": offsets[e["end"] - 1][1], "type": e["type"]}
        for e in value["entities"]
    ]
    return {"text": text, "entities": entities}


def test_train_stats_and_evaluate_take_character_offsets_and_report_misfits(cli):
    misfit = {"text": "Velmorans sang. Then they left.", "entities": [{"char_start": 0, "char_end": 7, "type": "GPE"}]}
    write_jsonl("raw.jsonl", [*map(as_raw, SENTENCES), misfit])
    report = "1 mention, such as 'Velmora' in 'Velmorans' at raw.jsonl:8"
    stats = cli("stats", "raw.jsonl", "--json")
    assert [json.loads(stats.out)[0][key] for key in ("documents", "mentions")] == [8, 11]
    log = cli("train", "raw.jsonl", "-o", "model", "--epochs", "60", *TINY_FLAGS).err
    assert "1 start or end inside a word that the model does not cut" in log
    cli("predict", "model", "raw.jsonl", "-o", "out.jsonl")
    scored = cli("evaluate", "raw.jsonl", "out.jsonl", "--json")
    scores = json.loads(scored.out)
    assert report in scored.err
    assert [scores[key] for key in ("gold", "correct", "gold_off_token_boundaries")] == [
        11,
        10,
        1,
    ]


def test_a_raw_gold_is_broken_down_by_sentence():
    spans = [(0, 15, "ORG"), (8, 15, "GPE"), (22, 25, "PER")]
    entities = [{"char_start": start, "char_end": end, "type": type_} for start, end, type_ in spans]
    gold = [{"text": "Bank of Velmora fell. Ana left.", "entities": entities}]
    assert [counts.gold for counts in nnertk.evaluate(gold, gold).by_sentence.values()] == [2, 1]


def test_a_model_that_reads_a_files_own_tokens_warns_of_raw_text_only(cli, sentences_file):
    cli("train", sentences_file, "-o", "model", "--epochs=1", "--set=retokenize=false", *TINY_FLAGS)
    Path("a.txt").write_text("Ostravia")
    assert cli("predict", "model", "a.txt", "a.txt").err.count("retokenize=true") == 1
    assert "retokenize" not in cli("predict", "model", sentences_file).err


def test_text_files_and_folders(cli, model_folder):
    Path("in/deep/.git").mkdir(parents=True)
    Path("in/b.TXT").write_bytes("\ufeff\r\n\r\nOstravia\r\n".encode())
    for name in ("in/deep/empty.txt", "in/a.ann", "in/deep/.git/x.txt"):
        Path(name).touch()
    write_jsonl("in/a.jsonl", [{"id": 7, "text": "Ostravia"}, SENTENCES[3]])
    log = cli("predict", model_folder, "in", "-o", "o.jsonl").err
    assert "Left out 1 file, of no kind that is read: in/a.ann" in log
    raw, tokenised, text, empty = read_jsonl("o.jsonl")
    assert raw["id"] == 7
    assert tokenised["entities"][0]["start"] == 0
    assert (text["doc_id"], text["text"], text["entities"][0]["char_start"]) == ("in/b.TXT", "\r\n\r\nOstravia\r\n", 4)
    assert empty == {"doc_id": "in/deep/empty.txt", "text": "", "entities": []}


def test_a_text_a_line(cli, model_folder):
    Path("a").write_text("Ostravia\n\nnothing happened today\n")
    found = parse_jsonl(cli("predict", model_folder, "a", "--from", "lines").out)
    assert [(value["doc_id"], len(value["entities"])) for value in found] == [("a:1", 1), ("a:3", 0)]


@pytest.mark.parametrize(
    ("data", "text"), [(b"\nOstravia\nwon", "\nOstravia\nwon"), (b'\xef\xbb\xbf\r\n{"text": "Ostravia"}', "Ostravia")]
)
def test_standard_input_is_text_or_records(cli, model_folder, monkeypatch, data, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert [value["text"] for value in parse_jsonl(cli("predict", model_folder, "-").out)] == [text]


@pytest.mark.parametrize("tokenised", [False, True])
@pytest.mark.parametrize("swapped", [False, True])
def test_offsets_into_differently_spaced_texts_are_compared_by_what_they_cover(tokenised, swapped):
    def raw(text, *spans):
        entities = [{"char_start": start, "char_end": end, "type": "X"} for start, end in spans]
        return {"doc_id": "d", "text": text, "entities": entities}

    first = raw("\r\n\r\nAna\r\nRue left", (4, 12), (9, 12))
    if tokenised:
        first = sentence("Ana Rue left", (0, 2, "X"), (1, 2, "X"), doc_id="d", offsets=[[4, 7], [9, 12], [13, 17]])
    sides = [[first], [raw("\nAna\nRue left", (1, 8), (9, 13))]][:: -1 if swapped else 1]
    assert nnertk.evaluate(*sides).total == nnertk.Counts(2, 2, 1)
    (passage,), _ = select_excerpts(*sides, True, None)
    assert [passage.text[mark.start : mark.end].split() for mark in passage.marks] == [
        ["Ana", "Rue"],
        ["Rue"],
        ["left"],
    ]
