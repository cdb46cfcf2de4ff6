"""The longest mention that a model can find."""

import pytest

import nnertk
from nnertk.config.settings import Settings
from nnertk.models.segmental import SegmentalModel
from tests.helpers import TINY, TINY_FLAGS, records, sentence, write_jsonl

WORDS = "word " * 40


def with_lengths(lengths, **keys):
    return [sentence(WORDS, (0, length, "A"), **keys) for length in lengths]


def cap(train, dev=None, teacher=(), setting="auto"):
    return nnertk.plan(train, dev=dev, teacher=teacher, settings={"max_length": setting}).settings.spans.max_length


@pytest.mark.parametrize(
    ("setting", "expected", "coverage"), [("auto", 3, "99.50%"), (2, 2, "95.00%"), ("none", "none", "every")]
)
def test_it_covers_nearly_all_of_training(setting, expected, coverage):
    train = with_lengths([1] * 190 + [3] * 9 + [40])
    assert cap(train, setting=setting) == expected
    mentions = [set(record.mentions) for record in records(train)]
    assert coverage in SegmentalModel.coverage_note(Settings().changed(max_length=expected), mentions)


def test_it_covers_what_dev_and_a_teacher_show():
    assert cap(with_lengths([2]), dev=with_lengths([1, 7])) == 7
    nnertk.train(with_lengths([5]), "teacher", settings=TINY | {"epochs": 1})
    assert cap(with_lengths([2]), teacher="teacher") == 5


def test_partial_labels_leave_room_for_longer_mentions():
    assert cap(with_lengths([2], nnertk={"complete": False})) == 12
    assert cap(with_lengths([2], nnertk={"complete": ["A"]})) == 2
    assert cap(with_lengths([2], nnertk={"unknown": [{"start": 0, "end": 20}]})) == 20


def test_a_cap_that_the_user_sets_says_what_it_hides_of_dev(cli):
    files = [write_jsonl("train.jsonl", with_lengths([2])), "--dev", write_jsonl("dev.jsonl", with_lengths([3, 4]))]
    log = cli("train", *files, "-o", "model", "--epochs=1", "--set=max_length=2", *TINY_FLAGS).err
    assert "Dev has 2 mentions of over 2 tokens" in log
