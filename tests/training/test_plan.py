"""What a run will do, for every mix of its inputs. Nothing here is trained."""

from itertools import product
from pathlib import Path

import pytest

import nnertk
from nnertk.config.configure import from_mapping
from nnertk.config.resolve import configure
from nnertk.errors import InputError
from nnertk.storage.description import Description
from nnertk.training.counts import LabelCounts
from nnertk.training.plan import Facts, Stage, make_plan
from nnertk.training.teachers import model_profile
from tests.helpers import SENTENCES, write_jsonl

TYPES = frozenset({"ORG", "PER"})
ENCODERS = {"lstm": "lstm", "features": "features", "transformer": "some/transformer"}
SIZES = {"small": 200, "large": 15_000}
REFUSED = None

# The stages before TRAIN, by the flags, the encoder and the size of the corpus. "*" is any.
TABLE = [
    ("", "*", "*", ""),
    ("init", "*", "*", "REPLAY"),
    ("teacher", "*", "*", "DISTIL"),
    ("init teacher", "*", "*", "DISTIL REPLAY"),
    ("raw", "lstm", "small", "READ_RAW WORD_VECTORS LANGUAGE_MODEL FIRST_MODEL DISTIL"),
    ("raw", "lstm", "large", "READ_RAW WORD_VECTORS LANGUAGE_MODEL"),
    ("raw", "features", "*", "READ_RAW CLUSTERS"),
    ("raw", "transformer", "*", "READ_RAW WORD_VECTORS LANGUAGE_MODEL"),
    ("raw teacher", "lstm", "*", "READ_RAW DISTIL WORD_VECTORS LANGUAGE_MODEL"),
    ("raw teacher", "features", "*", "READ_RAW DISTIL CLUSTERS"),
    ("raw teacher", "transformer", "*", "READ_RAW DISTIL WORD_VECTORS LANGUAGE_MODEL"),
    ("init raw", "lstm", "small", "READ_RAW FIRST_MODEL DISTIL REPLAY"),
    ("init raw", "lstm", "large", REFUSED),
    ("init raw", "features", "*", REFUSED),
    ("init raw", "transformer", "*", REFUSED),
    ("init raw teacher", "*", "*", "READ_RAW DISTIL REPLAY"),
]
FLAGS = [" ".join(filter(None, flags)) for flags in product(("", "init"), ("", "raw"), ("", "teacher"))]
MIXES = list(product(FLAGS, ENCODERS, SIZES))


def described(encoder="lstm"):
    settings = configure(from_mapping({"encoder": ENCODERS[encoder], "max_length": 6}))
    return Description(sorted(TYPES), 1, own_tokens=True, data={}, settings=settings)


def planned(flags, encoder="lstm", size="small", types=TYPES, dev=None, **settings):
    facts = Facts(
        train=LabelCounts(SIZES[size], types, types, length_cap=4),
        dev=dev,
        has_raw="raw" in flags,
        base=described(encoder) if "init" in flags else None,
        teachers=[model_profile(described(), "teacher", "id")] if "teacher" in flags else [],
    )
    return make_plan(from_mapping({"encoder": ENCODERS[encoder], **settings}), None, facts)


def expected_stages(flags, encoder, size):
    (stages,) = (row[3] for row in TABLE if row[0] == flags and row[1] in ("*", encoder) and row[2] in ("*", size))
    return stages


@pytest.mark.parametrize(("flags", "encoder", "size"), MIXES)
def test_the_stages_and_the_settings_that_go_with_them(flags, encoder, size):
    expected = expected_stages(flags, encoder, size)
    if expected is REFUSED:
        with pytest.raises(InputError, match="--raw: it would have no effect"):
            planned(flags, encoder, size)
        return
    plan = planned(flags, encoder, size)
    settings = plan.settings
    assert [stage.name for stage in plan.stages] == [*expected.split(), "TRAIN"]
    assert bool(settings.language_model_dim) == ("LANGUAGE_MODEL" in expected)
    assert bool(plan.raw_words_to_label) == ("raw" in flags and "DISTIL" in expected)
    assert (settings.mention_penalty == "auto") == ("DISTIL" in expected or encoder == "features")
    assert settings.transformer.freeze == (encoder == "transformer" and size == "small" and "init" not in flags)
    assert settings.spans.max_length == (6 if "init" in flags or "teacher" in flags else 4)
    base = configure().as_dict()
    assert plan.origins.keys() >= {key for key, value in settings.as_dict().items() if value != base[key]}


def test_a_run_that_labels_nothing_has_no_students_defaults():
    assert planned("raw", raw_words=0).settings.mention_penalty == 0
    assert planned("raw", size="large", raw_words=99).settings.mention_penalty == "auto"


@pytest.mark.parametrize(("has_scores", "threshold"), [(True, 0.5), (False, 0.35)])
def test_the_student_of_a_teacher_with_no_scores_needs_less_to_mark_a_mention(has_scores, threshold):
    teacher = model_profile(described(), "teacher", "id")._replace(has_scores=has_scores)
    facts = Facts(LabelCounts(200, TYPES, TYPES, length_cap=4), teachers=[teacher])
    assert make_plan([], None, facts).settings.auto_threshold == threshold


def test_dev_adds_tuning_and_calibration():
    dev = LabelCounts(50, TYPES, TYPES)
    assert list(planned("", dev=dev).stages) == [Stage.TRAIN, Stage.TUNE, Stage.CALIBRATE]
    assert list(planned("", dev=dev, calibrate=False, prune_margin=3).stages) == [Stage.TRAIN]


@pytest.mark.parametrize(
    ("types", "size", "freezes", "invents"),
    [
        ({"DAY"}, "large", True, False),
        ({"DAY", "PER"}, "small", True, False),
        ({"DAY", "PER"}, "large", False, True),
        ({"PER"}, "small", False, True),
        ({"PER", "ORG"}, "small", False, False),
    ],
)
def test_how_fine_tuning_keeps_the_old_types(types, size, freezes, invents):
    fine_tuning = planned("init", size=size, types=frozenset(types)).fine_tuning
    assert fine_tuning.freezes_base == freezes
    assert fine_tuning.invents_text == invents


def test_a_dry_run_prints_the_plan_and_writes_nothing(cli, model_folder):
    files = {write_jsonl("a.jsonl", SENTENCES), write_jsonl("raw.jsonl", [{"text": "Some text."}])}
    flags = ["--raw", "raw.jsonl", "--teacher", model_folder, "--set", "beta=2"]
    printed = cli("train", "a.jsonl", *flags, "-o", "model", "--dry-run").out
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    assert "beta=2.0 --set beta=2" in rows
    assert "language_model_dim=256 default for --raw" in rows
    plan = nnertk.plan("a.jsonl", raw="raw.jsonl", teacher=model_folder)
    assert rows[1:6] == [f"{number}. {action}" for number, action in enumerate(plan.stages.values(), 1)]
    assert set(Path().iterdir()) == set(map(Path, files))


def test_training_needs_a_folder(cli):
    assert "Add -o FOLDER" in cli.fails("train", write_jsonl("a.jsonl", SENTENCES))
