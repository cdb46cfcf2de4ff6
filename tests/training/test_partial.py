"""Partial records, from their file to the model that learns from them."""

import math

import pytest

import nnertk
from nnertk.data import Mention, to_examples
from nnertk.data.examples import scorable_mentions
from nnertk.data.partial import coverage_of
from nnertk.data.passages import to_passages
from nnertk.evaluation.scores import Counts
from nnertk.training.corpus import read_corpus
from nnertk.training.targets import UnknownSpans
from tests.helpers import SENTENCES, TINY, TINY_FLAGS, read_jsonl, records, sentence, spans, write_jsonl


def only(types, values=SENTENCES, **labels):
    """The values labelled for these types alone."""
    return [
        value
        | {"entities": [e for e in value["entities"] if e["type"] in types], "nnertk": {"complete": types} | labels}
        for value in values
    ]


def test_corpora_that_label_different_types_train_one_model_of_all(cli):
    files = [write_jsonl(f"{types[0]}.jsonl", only(types)) for types in (["PER"], ["GPE", "ORG"])]
    log = cli("train", *files, "--dev", files[0], "-o", "model", "--epochs", "60", *TINY_FLAGS).err
    assert "dev F1 100.00" in log
    assert "train 2: 7 sentences, 6 mentions" in log
    assert "dev shares 6 of its 6 sentences with train, first at PER.jsonl:1" in log
    assert nnertk.evaluate(SENTENCES, nnertk.Recognizer.load("model").stream(SENTENCES)).total == Counts(10, 10, 10)


@pytest.mark.parametrize(("recall", "marks_everything"), [("auto", False), (0, True)])
def test_the_prior_keeps_true_mentions_alone_from_marking_everything(recall, marks_everything):
    values = [value | {"nnertk": {"complete": False}} for value in SENTENCES]
    tagged = list(nnertk.train(values, "model", settings=TINY | {"epochs": 60, "label_recall": recall}).stream(values))
    total = nnertk.evaluate(SENTENCES, tagged).total
    assert total.correct == 10
    assert total.predicted > 30 if marks_everything else total.predicted == 10
    assert not any("nnertk" in record.extra for record in tagged)


def test_which_spans_of_a_passage_are_unknown_and_what_they_cost():
    labels = {"complete": False, "rejected": [{"start": 1, "end": 2, "type": "A"}], "unknown": [{"start": 0, "end": 2}]}
    values = [
        sentence("a b", (0, 1, "A"), (1, 2, "A"), doc_id=1),
        sentence("c d", (0, 1, "A"), doc_id=1, nnertk=labels),
    ]
    (passage,) = to_passages(to_examples(records(values)), 99)
    arrays = UnknownSpans([passage], [], ["A", "B"], "auto")([passage], 2)
    costs = {
        tuple(index): arrays["unlisted_cost"][0][tuple(index)]
        for index in zip(*arrays["unknown"][0].nonzero(), strict=True)
    }
    assert costs == dict.fromkeys([(2, 0, 1), (2, 1, 0), (2, 1, 1), (3, 0, 1)], 0)
    values[1]["nnertk"] = {"complete": False}
    examples = list(to_examples(records(values)))
    arrays = UnknownSpans(examples, [], ["A"], "auto")(examples, 1)
    assert arrays["unknown"].ravel().tolist() == [False, False, False, True]
    assert arrays["unlisted_cost"][1, 1, 0, 0] == pytest.approx(math.log(2))  # It lists half as many as the other.


def test_dev_is_scored_on_the_types_that_it_is_complete_for():
    labels = {"complete": ["A"], "unknown": [{"start": 1, "end": 2}], "rejected": [{"start": 0, "end": 1, "type": "B"}]}
    (example,) = to_examples(records([sentence("a b c", (2, 3, "B"), nnertk=labels)]))
    found = {Mention(start, start + 1, type_) for start in range(3) for type_ in "AB"}
    assert scorable_mentions(example, found) == {Mention(0, 1, "A"), Mention(2, 3, "A")}


def test_a_texts_rejected_and_unknown_spans_follow_it_into_sentences_and_finer_tokens(cli):
    rejected = [{"char_start": start, "char_end": end, "type": "X"} for start, end in [(4, 8), (10, 13), (11, 13)]]
    labels = {"complete": ["X"], "rejected": rejected, "unknown": [{"char_start": 14, "char_end": 17}]}
    raw = {"text": "Ana left. Tom won.", "entities": [{"char_start": 0, "char_end": 3, "type": "X"}], "nnertk": labels}
    assert "off the tokens" in cli("convert", write_jsonl("raw.jsonl", [raw]), "-o", "out.jsonl").err
    for sentences in (records(read_jsonl("out.jsonl")), read_corpus([raw]).sentences):
        found = [(c.complete, [s.mention[:2] for s in c.rejected + c.unknown]) for c in map(coverage_of, sentences)]
        assert found == [({"X"}, [(1, 2)]), ({"X"}, [(0, 1), (1, 2)])]

    coarse = sentence("IL-2 gene", (0, 1, "X"), nnertk={"rejected": [{"start": 1, "end": 2, "type": "X"}]})
    cli("convert", write_jsonl("coarse.jsonl", [coarse]), "--retokenize", "-o", "fine.jsonl")
    assert read_jsonl("fine.jsonl")[0]["nnertk"] == {"rejected": [{"start": 3, "end": 4, "type": "X"}]}
    assert "look fully labelled" in cli("convert", "out.jsonl", "-o", "out.conll").err


@pytest.mark.parametrize(
    ("labels", "flags", "message"),
    [
        ({"complete": False}, ["--model", "local"], "local model cannot learn from that. Use --model segmental"),
        ({"complete": False}, ["--dev", "a.jsonl"], "complete for no type"),
        ({"complete": ["per"]}, [], "complete for 'per', a type of which training has no mention"),
        ({"complete": "PER"}, [], '"nnertk" is not valid'),
        ("partial", [], '"nnertk" is not valid'),
        ({"completed": False}, [], "unknown field `completed`"),
        ({"rejected": [{"start": 0, "end": 1, "type": "PER"}]}, [], "'Ana' is both a mention of PER and rejected"),
        ({"rejected": [{"start": 0, "end": 3, "type": "PER"}]}, [], "rejected span 1: the span 0-3 is out of range"),
    ],
)
def test_bad_partial_records_are_refused_before_training(cli, labels, flags, message):
    data = write_jsonl("a.jsonl", [sentence("Tom"), sentence("Ana left", (0, 1, "PER"), nnertk=labels)])
    assert message in (error := cli.fails("train", data, "-o", "model", *flags))
    assert "a.jsonl:2" in error


@pytest.mark.parametrize("command", ["evaluate", "show"])
def test_partial_gold_is_refused_and_partial_predictions_are_not(cli, sentences_file, command):
    partial = write_jsonl("partial.jsonl", only(["PER"]))
    assert "partial.jsonl:1: the record is only partly labelled" in cli.fails(command, partial, sentences_file)
    assert cli(command, sentences_file, partial).out


def test_prodigys_accepted_and_rejected_suggestions_are_kept(cli):
    def task(text, answer, *marked, view="ner"):
        found = [{"start": start, "end": end, "label": label} for start, end, label in marked]
        return {"text": text, "spans": found, "answer": answer, "_input_hash": len(text), "_view_id": view}

    tasks = [
        task("Ana left Ulm", "accept", (0, 3, "PER")),
        task("Tom won", "reject", (4, 7, "PER")),
        task("Ana left Ulm", "reject", (9, 12, "PER")),
        task("Ana left Ulm", "reject", (0, 3, "PER")),
        task("Ana left Ulm", "reject", (0, 3, "ORG"), (4, 8, "ORG")),
        task("Ana left Ulm", "ignore", (4, 8, "PER")),
        task("Rue spoke", "accept", (0, 3, "PER"), view="ner_manual"),
        task("Rue spoke", "reject", (4, 9, "PER")),
    ]
    cli("convert", write_jsonl("prodigy.jsonl", tasks), "-o", "out.jsonl")
    values = read_jsonl("out.jsonl")
    found = [(spans(v), v["nnertk"].get("complete"), spans({"entities": v["nnertk"]["rejected"]})) for v in values]
    assert found == [
        ([(0, 1, "PER")], False, [(2, 3, "PER")]),
        ([], False, [(1, 2, "PER")]),
        ([(0, 1, "PER")], None, [(1, 2, "PER")]),
    ]


def test_conversion_never_makes_a_partial_record_a_complete_one(cli):
    value = {
        "body": "Ana left. Bo came.",
        "spans": [{"start": 0, "end": 3, "label": "PER"}],
        "nnertk": {"complete": False},
    }
    cli("convert", write_jsonl("a.jsonl", [value]), "--field", "text=body", "-o", "out.jsonl")
    assert [value["nnertk"] for value in read_jsonl("out.jsonl")] == [{"complete": False}] * 2
    versions = [write_jsonl(f"{type_}.jsonl", only([type_])) for type_ in ("PER", "ORG")]
    assert "only partly labelled" in cli.fails("convert", *versions, "--merge", "union", "-o", "both.jsonl")
