"""Each writer, through its reader."""

import json
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nnertk.converters.formats import FORMATS, WRITTEN
from nnertk.converters.options import Options
from nnertk.converters.output import Output
from nnertk.converters.pipeline import Conversion
from nnertk.data import Mention
from nnertk.data.tokens import visible
from nnertk.io.jsonl import read_records
from tests.converters.samples import SPANS, TEXT, lines, save
from tests.helpers import ROOT, SENTENCES, sentence, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:The same doc_id")  # Drawn sentences may repeat.

OF_TOKENS = ["jsonl", "spert", "statnlp", "iob", "gliner", "docbin", "huggingface"]
OF_TEXT = ["brat", "doccano", "label-studio"]
WORDS = [
    "Ana",
    "of",
    "O",
    "B",
    "#",
    ".",
    "|",
    '"',
    "7",
    "e\u0301",
    "Zoë",
    "😀",
    "👩\u200d🔬",
    "東",
    "नमस्ते",
    "\\",
    "1,000",
    "=",
    "s-1",
]
TYPES = ["PER", "cell_type", "Ört-lich", "O", "😀"]
NESTED_AND_CROSSING = [
    sentence("😀 e\u0301 of Ana .", (0, 3, "PER"), (1, 4, "O"), (1, 2, "PER"), (1, 2, "O"), doc_id="a")
]


@st.composite
def sentences(draw):
    tokens = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=7))
    spans = st.sampled_from(list(combinations(range(len(tokens) + 1), 2)))
    mentions = draw(st.lists(st.tuples(spans, st.sampled_from(TYPES)), max_size=5, unique=True))
    return sentence(" ".join(tokens), *((*span, type_) for span, type_ in mentions), doc_id=draw(st.sampled_from("ab")))


corpora = st.lists(sentences(), min_size=1, max_size=4).map(lambda values: sorted(values, key=lambda v: v["doc_id"]))


def convert(source, from_, to, target):
    conversion = Conversion.of([source], from_, FORMATS[to], Options())
    with ExitStack() as stack:
        output = Output(conversion, stack, may_be_empty=False)
        output.folder(target, None, {}) if FORMATS[to].write_folder else output.file(target)
    return conversion.account


def round_trip(values, name):
    """The records before and after, and the mentions that the writer says it left out."""
    with TemporaryDirectory() as scratch:
        before, between, after = (Path(scratch, file) for file in ("a.jsonl", f"b{FORMATS[name].ending}", "c.jsonl"))
        dropped = convert(write_jsonl(before, values), "jsonl", name, between).dropped
        assert not convert(between, name, "jsonl", after).dropped
        return list(read_records(before)), list(read_records(after)), dropped


def by_characters(records):
    """A document's characters, and its mentions' places among them: neither depends on tokens or sentences."""
    documents = {}
    for record in records:
        text, mentions = documents.get(record.doc_id, ("", set()))
        for start, end, type_, _ in record.mentions:
            mentions.add((*(len(text + visible("".join(record.words[:index]))) for index in (start, end)), type_))
        documents[record.doc_id] = text + visible("".join(record.words)), mentions
    return documents


def test_every_writer_is_tested():
    assert sorted([*OF_TOKENS, *OF_TEXT, "conll", "pubtator"]) == sorted(WRITTEN)


@pytest.mark.parametrize("name", OF_TOKENS)
@given(corpora)
@example(NESTED_AND_CROSSING)
@example([{"doc_id": "a", "tokens": ["Ana", "O"], "entities": [{"start": 0, "end": 1, "type": t} for t in "XYZ"]}])
def test_tokens_and_mentions_survive(name, values):
    before, after, dropped = round_trip(values, name)
    assert [(r.words, sorted(r.mentions)) for r in after] == [(r.words, sorted(r.mentions)) for r in before]
    assert not dropped


@pytest.mark.parametrize("name", [*OF_TEXT, "pubtator"])
@given(corpora)
@example(NESTED_AND_CROSSING)
def test_documents_and_mentions_survive(name, values):
    before, after, dropped = round_trip(values, name)
    assert by_characters(after) == by_characters(before)
    assert not dropped


@given(corpora)
@example(NESTED_AND_CROSSING)
def test_conll_keeps_all_that_a_flat_format_can_and_counts_the_rest(values):
    before, after, dropped = round_trip(values, "conll")
    assert sum(len(record.mentions) for record in after) + len(dropped) == sum(len(r.mentions) for r in before)
    for whole, flat in zip(before, after, strict=True):
        assert flat.words == whole.words
        assert set(flat.mentions) <= set(whole.mentions)
        for lost in set(whole.mentions) - set(flat.mentions):
            overlapping = [kept for kept in flat.mentions if kept.start < lost.end and lost.start < kept.end]
            assert max(kept.end - kept.start for kept in overlapping) >= lost.end - lost.start


@pytest.mark.parametrize("name", WRITTEN)
def test_the_sample_corpus_comes_back_without_naming_the_format(cli, converted, name):
    original = converted(ROOT / "examples/sample")
    summary = cli("convert", ROOT / "examples/sample", "--to", name, "-o", f"out{FORMATS[name].ending}").err
    back = converted(f"out{FORMATS[name].ending}")
    assert back.summary.startswith(f"{name}: ")
    assert back.tokens == original.tokens
    assert f"645 mentions read = {len(back.entities)} written" in summary
    assert (len(back.entities) < 645) == (name == "conll")


@pytest.mark.parametrize("name", OF_TEXT)
def test_a_text_keeps_its_spacing_and_offsets(cli, converted, name):
    text = TEXT.replace(" of ", "\nof ") + "\r\n\t "
    save({"a.jsonl": lines({"id": "d", "text": text, "label": SPANS})})
    cli("convert", "a.jsonl", "--to", name, "-o", f"out{FORMATS[name].ending}")
    cli("convert", f"out{FORMATS[name].ending}", "--to", "doccano", "-o", "back.jsonl")
    assert json.loads(Path("back.jsonl").read_bytes()) == {"doc_id": "d", "text": text, "label": list(map(list, SPANS))}


@pytest.mark.parametrize("name", ["spert", "statnlp", "conll", "docbin"])
def test_pos_tags_survive(name):
    _, (record,), _ = round_trip([sentence("Ana left", (0, 1, "PER"), pos=["NNP", "VBD"])], name)
    assert record.pos == ["NNP", "VBD"]


@pytest.mark.parametrize(("name", "tokens", "type_"), [("statnlp", "a_b c_d", "x_y_z"), ("iob", "a b c_d", "x y_z")])
def test_what_a_format_cannot_hold_is_counted(cli, converted, name, tokens, type_):
    write_jsonl(
        "a.jsonl", [{"tokens": ["a b", "c\td"], "entities": [{"start": 0, "end": 1, "type": "x y|z"}]}, *SENTENCES]
    )
    summary = cli("convert", "a.jsonl", "--to", name, "-o", "out.txt").err
    assert "written as _" in summary
    assert "1 empty sentences" in summary
    back = converted("out.txt")
    assert (back.tokens[0], back.entities[0]["type"]) == (tokens, type_)


def test_a_document_id_never_chooses_where_a_file_is_written(cli, converted, tmp_path):
    names = ["../up", str(tmp_path / "root"), "plain", "PLAIN", ".hidden", "a/b"]
    write_jsonl("a.jsonl", [sentence("Ana", (0, 1, "PER"), doc_id=name) for name in names])
    assert "5 documents whose id is no plain file name" in cli("convert", "a.jsonl", "--to", "brat", "-o", "out").err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "out"]
    assert len(converted("out").texts) == len(names)
    assert "not empty" in cli.fails("convert", "a.jsonl", "--to", "brat", "-o", "out")


@pytest.mark.parametrize("name", ["conll", "iob"])
def test_a_token_never_reads_as_a_mark_of_the_format(name):
    _, (record,), _ = round_trip([sentence("\ufeff -DOCSTART-", (1, 2, "X"))], name)
    assert (record.words, record.mentions) == (["_", "_DOCSTART-"], [Mention(1, 2, "X")])
