"""The longest mention that a model can find."""

import pytest

from nnertk.config.settings import Settings
from nnertk.models.segmental import SegmentalModel
from nnertk.training.length_cap import with_length_cap
from tests.helpers import TINY_FLAGS, records, sentence, write_jsonl

WORDS = "word " * 40


def with_lengths(lengths, **keys):
    return [sentence(WORDS, (0, length, "A"), **keys) for length in lengths]


def cap(train, dev=(), taught=(), setting="auto"):
    settings = Settings().changed(max_length=setting)
    return with_length_cap(settings, records(train), records(dev), records(taught)).spans.max_length


@pytest.mark.parametrize(
    ("setting", "expected", "coverage"), [("auto", 3, "99.50%"), (2, 2, "95.00%"), ("none", "none", "every")]
)
def test_it_covers_nearly_all_of_training(setting, expected, coverage):
    train = with_lengths([1] * 190 + [3] * 9 + [40])
    assert cap(train, setting=setting) == expected
    mentions = [set(record.mentions) for record in records(train)]
    assert coverage in SegmentalModel.adapt(Settings().changed(max_length=expected), mentions)[1]


def test_it_covers_what_dev_and_a_teacher_show():
    assert cap(with_lengths([2]), dev=with_lengths([1, 7])) == 7
    assert cap(with_lengths([2]), taught=with_lengths([5])) == 5


def test_partial_labels_leave_room_for_longer_mentions():
    assert cap(with_lengths([2], nnertk={"complete": False})) == 12
    assert cap(with_lengths([2], nnertk={"complete": ["A"]})) == 2
    assert cap(with_lengths([2], nnertk={"unknown": [{"start": 0, "end": 20}]})) == 20


def test_a_cap_that_the_user_sets_says_what_it_hides_of_dev(cli):
    files = [write_jsonl("train.jsonl", with_lengths([2])), "--dev", write_jsonl("dev.jsonl", with_lengths([3, 4]))]
    log = cli("train", *files, "-o", "model", "--epochs=1", "--set=max_length=2", *TINY_FLAGS).err
    assert "Dev has 2 mentions of over 2 tokens" in log
