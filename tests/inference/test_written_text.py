"""Models and term lists on text as it is really written."""

from pathlib import Path
from random import Random

import pytest

import nnertk
from nnertk.data import Mention
from tests.helpers import TINY, parse_jsonl, read_jsonl, sentence, texts, write_jsonl
from tests.invented import QUICK, corpus

PLAIN = "the mayor of Velmora spoke to Ana Rue"
MENTIONS = ["the mayor of Velmora", "Velmora", "Ana Rue"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PLAIN, MENTIONS),
        ("**the mayor of Velmora** spoke to [Ana Rue](http://x.org)", MENTIONS),
        ("<p>the mayor of Velmora spoke to <a href='x'>Ana Rue</a></p>", MENTIONS),
        ("the mayor of Vel-\nmora spoke to Ａｎａ Rue", ["the mayor of Vel- mora", "Vel- mora", "Ａｎａ Rue"]),
        ("> the mayor of Velmora spoke\n> to Ana Rue", MENTIONS),
        (f"{'x' * 20_000}\n\n{PLAIN}", MENTIONS),
    ],
)
@pytest.mark.parametrize("folder", ["model_folder", "exported_folder"])
def test_a_model_finds_the_same_mentions_raw_or_converted(cli, request, folder, text, expected):
    write_jsonl("raw.jsonl", [{"text": text, "entities": []}])
    cli("convert", "raw.jsonl", "-o", "converted.jsonl")
    for name in ("raw.jsonl", "converted.jsonl"):
        tagged = parse_jsonl(cli("predict", request.getfixturevalue(folder), name).out)
        entities = [entity for record in tagged for entity in record["entities"] if "xxx" not in entity["text"]]
        assert [" ".join(text[e["char_start"] : e["char_end"]].split()) for e in entities] == expected
        assert [entity["text"] for entity in entities] == expected


def korean(size, seed):
    random = Random(seed)
    values = []
    for _ in range(size):
        name = random.choice(["서울", "부산", "대구시"])
        before = random.choice(["그는 ", "오늘 우리는 ", ""])
        text = f"{before}{name}{random.choice(['에', '에서', '은'])} 갔다."
        values.append(
            {"text": text, "entities": [{"char_start": len(before), "char_end": len(before + name), "type": "LC"}]}
        )
    return values


def test_a_model_makes_the_cuts_that_its_corpus_needs_and_no_gold_cut_helps_it(cli):
    write_jsonl("train.jsonl", korean(80, seed=1))
    nnertk.train("train.jsonl", "model", settings=TINY | {"epochs": 8})
    nnertk.export("model", "exported")
    test = korean(20, seed=2)
    for value in test[:5]:  # The model's mention now ends where conversion makes no cut.
        value["entities"][0]["char_end"] -= 1
    write_jsonl("raw.jsonl", test)
    cli("convert", "raw.jsonl", "-o", "converted.jsonl")
    for folder in ("model", "exported"):
        for gold in ("raw.jsonl", "converted.jsonl"):
            cli("predict", folder, gold, "-o", f"{folder}-{gold}")
            total = nnertk.evaluate(gold, f"{folder}-{gold}").total
            assert (total.gold, total.predicted, total.correct) == (20, 20, 15)
    record = read_jsonl("converted.jsonl")[0]
    (entity,) = nnertk.Recognizer.load("model")(record)
    assert "".join(record["tokens"][entity.start : entity.end]) == entity.text

    student = nnertk.train(korean(8, 3), "student", teacher="model", raw="train.jsonl", settings=TINY | {"epochs": 8})
    assert nnertk.evaluate(test[5:], student.stream(test[5:])).total.f1 == 100


def test_dev_mentions_that_the_model_cannot_reach_count_as_missed():
    inside = {"text": "mayor of Velmoraville", "entities": [{"char_start": 9, "char_end": 16, "type": "GPE"}]}
    epochs = []
    nnertk.train(corpus(20, 1), "model", dev=[inside], settings=QUICK, callback=epochs.append)
    assert epochs[-1].dev.gold == 1
    assert epochs[-1].dev.correct == 0


def test_a_model_of_other_tokens_tags_raw_text_and_keeps_the_tokens_that_it_is_given():
    values = [sentence("the U.S. sold IL-2 to Tarn-Oden", (1, 2, "GPE"), (3, 4, "GENE"), (5, 6, "ORG"))] * 4
    model = nnertk.train(values, "model", settings=TINY | {"epochs": 40})
    assert [entity.text for entity in model("the U.S. sold IL-2 to Tarn-Oden")] == ["U.S.", "IL-2", "Tarn-Oden"]
    (record,) = model.stream(values[:1])
    assert record.tokens == values[0]["tokens"]
    assert record.mentions == [Mention(1, 2, "GPE"), Mention(3, 4, "GENE"), Mention(5, 6, "ORG")]


def test_letter_case_costs_a_model_little():
    """With no word vectors, only training in lower case can teach it that `ana` is `Ana`."""
    test = corpus(100, seed=3)

    def losses(share):
        settings = QUICK | {"word_dim": 0, "shape_dim": 0, "char_dim": 24, "epochs": 6, "lowercase_share": share}
        model = nnertk.train(corpus(200, seed=1), f"model-{share}", settings=settings)
        scores = []
        for case in (str, str.lower, str.upper):
            gold = [value | {"tokens": list(map(case, value["tokens"]))} for value in test]
            scores.append(nnertk.evaluate(gold, model.stream(gold)).total.f1)
        return [scores[0] - score for score in scores[1:]]

    assert max(losses(0.15)) < 5
    assert min(losses(0)) > 10


@pytest.mark.parametrize(
    ("terms", "text", "expected"),
    [
        ("IL-2\tA\nQuessfield\tA\nVG7\tA", "IL‐2 was sent to Quessﬁeld by ＶＧ７.", ["IL‐2", "Quessﬁeld", "ＶＧ７"]),
        ("ＩＬ‐2\tA\nO’Dell\tA", "**IL**-2 and O'Dell", ["IL**-2", "O'Dell"]),
        ("Velmora Gas\tA", "The pipe belongs to Vel-\nmora Gas.", ["Vel- mora Gas"]),
        ("Velmora\tA\nbeta-blocker\tA", "A Velmora-\nbased beta-\nblocker.", ["Velmora", "beta- blocker"]),
        ("İzvelik\tA\nÇelikor\tA", "ÇELİKOR dün izvelik limanına geldi.", ["ÇELİKOR", "izvelik"]),
        ("Velmora Gas\tA", "News from Velmora\n\nGas prices rose again.", []),
        ("Velmora Gas\tA\nhref\tA", "<h1>Velmora</h1><a href=x>Gas</a>", []),
        ("Ana Harl\tA", "Ana\nHarl² came to the town on the first day of the spring.", ["Ana Harl"]),
        ("St. Oden. Gas\tA", "At St. Oden. Gas it is.", ["St. Oden. Gas"]),
    ],
)
def test_a_term_list_shares_the_normal_form(cli, terms, text, expected):
    Path("terms.tsv").write_text(terms, encoding="utf-8")
    Path("input.txt").write_text(text, encoding="utf-8")
    marked = parse_jsonl(cli("match", "terms.tsv", "input.txt", "--ignore-case").out)
    assert texts(marked) == [("A", spelling) for spelling in expected]
