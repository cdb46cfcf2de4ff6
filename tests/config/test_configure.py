import re
from itertools import product
from types import SimpleNamespace
from typing import Literal, get_args, get_origin

import pytest

from nnertk.config.configure import Choice, for_decoding, from_flags
from nnertk.config.defaults import Situation, conditional_defaults
from nnertk.config.resolve import PRESETS, configure, resolve
from nnertk.config.settings import KEYS, Settings
from nnertk.errors import InputError
from nnertk.io.config_files import from_file
from tests.helpers import ROOT


def configured(*arguments, **options):
    """The settings, with their flat keys as attributes."""
    return SimpleNamespace(**configure(*arguments, **options).as_dict())


def test_defaults_then_preset_then_file_then_flags(tmp_path):
    (tmp_path / "c.toml").write_bytes(b"\xef\xbb\xbfspan_dim = 7\r\nbeta = 1\r\n")
    settings = configured([*from_file(tmp_path / "c.toml"), *from_flags(["beta=2"])], "segmental-genia")
    assert (settings.seed, settings.hidden_dim, settings.span_dim, settings.beta) == (1, 256, 7, 2.0)


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("max_length=6", 6),
        ("max_length = None", "none"),
        ("softmax_margin=False", False),
        ("learning_rate=1e-3", 0.001),
        ("learning_rate=.5", 0.5),
        ("vectors=100", "100"),
        ("vectors=My Files/a=b.txt", "My Files/a=b.txt"),
    ],
)
def test_values_as_people_type_them(assignment, value):
    assert getattr(configured(from_flags([assignment])), assignment.split("=")[0].strip()) == value


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        ("max_lenght=6", "no setting 'max_lenght'. Did you mean 'max_length'?"),
        ("beta", "KEY=VALUE"),
        ("beta=high", "not a valid beta"),
        ("beta=nan", "not a valid beta"),
        ("max_length=0", "takes auto, none or a number"),
        ("model=crf", "takes segmental, local"),
        ("input_dropout=1", "not a valid input_dropout"),
        ("encoders=4", "needs --model local"),
        ("model=local beta=2", "needs --model segmental"),
        ("encoder=features prune_margin=2", "no effect with --encoder features"),
        ("context=9", "needs a transformer"),
        ("word_dim=0 shape_dim=0 char_dim=0", "every input is switched off"),
    ],
)
def test_bad_settings(assignments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        configure(from_flags(assignments.split()))


def test_the_accurate_preset_needs_a_neural_encoder():
    assert configure(from_flags(["encoder=some/transformer"]), "accurate").lstm.memory
    with pytest.raises(InputError, match="--preset accurate: 'passage' would have no effect"):
        configure(from_flags(["encoder=features"]), "accurate")


def test_only_decoding_settings_change_after_training():
    assert for_decoding(Settings(), from_flags(["threshold=0.3"])).segmental.threshold == 0.3
    with pytest.raises(InputError, match="fixed by training"):
        for_decoding(Settings(), from_flags(["beta=1"]))


@pytest.mark.parametrize(
    ("corpus", "hidden", "dropout", "beta"),
    [("ace2004", 128, 0.5, 2.5), ("ace2005", 128, 0.5, 2.5), ("genia", 256, 0.6, 3)],
)
def test_presets_hold_the_supplements_table_3(corpus, hidden, dropout, beta):
    s = configured(preset=f"segmental-{corpus}")
    assert (s.word_dim, s.pos_dim, s.hidden_dim, s.span_dim) == (100, 32, hidden, hidden)
    assert (s.input_dropout, s.beta, s.weight_decay, s.optimizer) == (dropout, beta, 0.0001, "adam")


@pytest.mark.parametrize("corpus", ["ace2004", "ace2005", "kbp2017", "genia"])
def test_presets_hold_the_local_papers_section_4_3(corpus):
    s = configured(preset=f"local-{corpus}")
    assert (s.pos_dim, s.char_dim, 2 * s.hidden_dim) == (256, 1024 if corpus == "genia" else 256, 1836)
    assert (s.transformer_learning_rate, s.vector_learning_rate, s.learning_rate) == (1e-5, 1e-6, 2e-4)
    assert (s.epochs, s.encoders, s.train_lambda, s.decode_lambda, s.end_threshold) == (80, 4, 3, 1.5, 0.2)
    assert ("scibert" in s.encoder) == (corpus == "genia")
    assert not s.bidirectional


def words_of(annotation):
    """The words that a setting takes, such as `auto`."""
    if get_origin(annotation) is Literal:
        return [value for value in get_args(annotation) if isinstance(value, str)]
    return [word for part in get_args(annotation) for word in words_of(part)]


def test_the_docs_list_every_setting_and_preset():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \| (.*) \|$", page, re.MULTILINE)
    defaults = Settings().as_dict()
    listed = [(key, default) for key, default, _ in rows]
    assert listed == [(key, str(defaults[key]).lower() or '""') for key in KEYS]
    for key, _, meaning in rows:
        for word in words_of(KEYS[key].type):
            assert f"`{word}`" in meaning, key
    assert all(f"`{preset}`" in page for preset in PRESETS)


@pytest.mark.parametrize(("model", "rate"), [("segmental", 0.002), ("local", 0.004)])
def test_a_transformers_rates_depend_on_the_model(model, rate):
    settings = configured(from_flags([f"model={model}", "encoder=some/transformer"]))
    assert (settings.learning_rate, settings.transformer_learning_rate, settings.min_epochs) == (rate, "auto", 5)


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [(["model=local"], (160, 96)), (["model=local", "encoder=some/transformer"], (192, 128)), ([], (192, 128))],
)
def test_only_the_local_model_with_an_lstm_is_smaller(flags, sizes):
    settings = configured(from_flags(flags))
    assert (settings.hidden_dim, settings.generator_dim) == sizes


def test_the_page_lists_the_defaults_that_depend_on_other_settings():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    table = page.partition("| With | Defaults |")[2].partition("## ")[0]
    listed = from_flags(re.findall(r"`(\w+=[^`]+)`(?=,| \|$)", table, re.MULTILINE))
    defaults = set()
    runs = product(("segmental", "local"), ("lstm", "features", "some/transformer"), ("adamw", "adagrad", "lbfgs"))
    for model, encoder, optimizer in runs:
        given = {"model": model, "encoder": encoder, "optimizer": optimizer}
        if encoder == "some/transformer" and optimizer == "adagrad":
            given["embeddings"] = "cache"
        for facts in product((False, True), repeat=len(Situation._fields)):
            for _, values in conditional_defaults(given, Situation(*facts)):
                defaults.update(values.items())
    assert {(key, value) for key, value, _ in listed} == defaults


@pytest.mark.parametrize(
    ("flags", "preset", "freeze"),
    [
        ([], None, True),
        ([], "accurate", True),
        ([], "local-genia", False),
        (["tuned_layers=2"], None, False),
        (["transformer_learning_rate=1e-5"], "accurate", False),
        (["checkpointing=true", "freeze=true"], None, True),
        (["checkpointing=false"], "accurate", True),
        (["tuned_layers=all", "transformer_learning_rate=auto"], None, True),
    ],
)
def test_a_small_corpus_freezes_the_transformer_unless_a_setting_asks_to_tune_it(flags, preset, freeze):
    settings = resolve(from_flags(["encoder=some/transformer", *flags]), preset, Situation(is_small=True)).settings
    assert settings.transformer.freeze == freeze
    without_preset = 500 if freeze else 1000
    assert settings.loop.min_steps == (3000 if preset == "accurate" else without_preset)


@pytest.mark.parametrize("preset", [None, "accurate"])
@pytest.mark.parametrize("encoder", ["lstm", "some/transformer"])
@pytest.mark.parametrize("is_small", [False, True])
def test_naming_a_key_with_the_value_that_it_has_changes_nothing(preset, encoder, is_small):
    choices = from_flags([f"encoder={encoder}"])
    situation = Situation(is_small=is_small)
    settings = resolve(choices, preset, situation).settings
    for key, value in settings.as_dict().items():
        if settings.uses(key):
            assert resolve([*choices, Choice(key, value, "here")], preset, situation).settings == settings, key
