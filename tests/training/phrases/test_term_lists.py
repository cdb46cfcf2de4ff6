"""From `match` to a model, with no dev file."""

from pathlib import Path

import pytest

import nnertk
from nnertk.data import Mention
from nnertk.data.supervision import Labelled
from nnertk.training import student
from nnertk.training.phrases.matches import MatchesTagger, split_matches
from nnertk.training.phrases.nesting import Nesting
from nnertk.training.plan import Stage
from nnertk.training.stages.distillation import supervision_of
from nnertk.training.targets import UnknownSpans, batch_targets
from tests.faults import strike
from tests.helpers import TINY, TINY_FLAGS, read_jsonl, records, sentence, write_jsonl
from tests.tiny_models import untrained
from tests.training.phrases.pharmacy import HIDDEN, NAMES, as_matches, pharmacy, without_hidden
from tests.training.test_teaching import verdicts

GOLD = pharmacy()
MATCHES = as_matches(without_hidden(GOLD))


def labelled(values):
    return list(map(Labelled.of, records(values)))


def test_the_guides_two_commands_find_the_names_that_the_list_lacks(cli, monkeypatch):
    monkeypatch.setattr(student, "FEW_SENTENCES", 100)
    Path("terms.tsv").write_text("".join(f"{name}\t{type_}\n" for name, type_ in NAMES.items() if name not in HIDDEN))
    cli("match", "terms.tsv", write_jsonl("raw.jsonl", [{"tokens": v["tokens"]} for v in GOLD]), "-o", "marked.jsonl")
    command = ["train", "marked.jsonl", "-o", "model", "--epochs=3", *TINY_FLAGS, "--set=batch_size=32"]
    assert "likely phrases" in strike("kill", "nnertk.training.engine.optimizer.Optimizer.step", 2, *command)
    log = cli(*command, "--resume").err
    assert "likely phrases" not in log
    assert "the best on held-out labels" in log
    assert nnertk.evaluate(GOLD, nnertk.Recognizer.load("model").stream(GOLD)).total.f1 > 97  # The list has 85.7.
    assert nnertk.info("model")["dev"] is None
    assert read_jsonl("model/log.jsonl")[-1]["dev"]
    assert "marked.jsonl" in Path("model/model-card.md").read_text()


def test_peoples_partial_labels_are_not_taken_for_a_list():
    forgetful = [value | {"entities": []} if number % 5 == 0 else value for number, value in enumerate(MATCHES)]
    for values in (forgetful, MATCHES[:20], GOLD):
        assert split_matches(labelled(values)) == (labelled(values), [])


def test_peoples_labels_in_a_marked_file_stay_gold():
    rejecting = sentence("a b", nnertk={"complete": False, "rejected": [{"start": 0, "end": 1, "type": "DRUG"}]})
    gold, matches = split_matches(labelled([GOLD[0], *MATCHES, rejecting]))
    assert [words.words for words, _ in gold] == [GOLD[0]["tokens"], ["a", "b"]]
    assert len(matches) == len(MATCHES)


@pytest.mark.parametrize(
    ("in_gold", "keeps_other_type"), [(None, True), (Nesting(True, True), True), (Nesting(False, False), False)]
)
def test_a_term_inside_one_of_its_own_type_is_left_out(in_gold, keeps_other_type):
    outer = Mention(0, 3, "ILLNESS")
    other = Mention(0, 1, "DRUG")
    tagger = MatchesTagger(labelled([sentence("iron heart failure", outer, (1, 3, "ILLNESS"), other)]), in_gold)
    own, new = tagger.tag(records([sentence("iron heart failure"), sentence("no heart failure")]))
    assert set(own) == ({outer, other} if keeps_other_type else {outer})
    assert tagger.left_out == 3 - len(own)
    assert new == {Mention(1, 3, "ILLNESS"): 1.0}


def test_a_list_teaches_nothing_of_the_types_that_only_the_gold_has():
    gold = [*GOLD[:4], *(sentence(f"{word} Monday", (1, 2, "DAY")) for word in ("on", "by", "late"))]
    marked = write_jsonl("marked.jsonl", [*MATCHES, *as_matches([sentence("late on Monday")]) * 30])
    files = [write_jsonl("gold.jsonl", gold), marked]
    assert nnertk.plan(files).types == ["DAY", "DRUG", "ILLNESS"]
    model = nnertk.train(files, "model", settings=TINY | {"epochs": 4, "batch_size": 32})
    assert ("Monday", "DAY") in [(entity.text, entity.type) for entity in model("late on Monday")]


def test_an_untyped_term_is_not_taught_as_no_mention():
    value = sentence("zinc iron", (1, 2, "DRUG"), nnertk={"complete": False, "unknown": [{"start": 0, "end": 1}]})
    tagger = MatchesTagger(labelled([value]), None)
    (verdict,) = verdicts([tagger], records([value]))
    predictor, (example,) = untrained([value])
    example.supervision = [supervision_of(verdict, frozenset(["DRUG"]))]
    unknown = UnknownSpans([], [], ["DRUG"], "auto")
    targets = batch_targets(predictor.model, [example], ["DRUG"], unknown)
    assert targets["taught"].ravel().tolist() == [False, True]
    assert targets["unknown"].ravel().tolist() == [True, False]
    assert not targets["unlisted_cost"].any()


def test_fine_tuning_takes_matches_as_partial_labels(model_folder):
    assert Stage.MISSED_PHRASES in nnertk.plan(MATCHES).stages
    assert Stage.MISSED_PHRASES not in nnertk.plan(MATCHES, init=model_folder).stages
