"""Reading and checking a plan. Nothing here trains."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from nnertk.config.configure import from_flags
from nnertk.experiments.plan import read_plan
from nnertk.experiments.runs import Experiment
from tests.helpers import SENTENCES, write_jsonl

CORPUS = '[corpora.toy]\ntrain = "a.jsonl"\ntest = "a.jsonl"\n'


@pytest.fixture(autouse=True)
def corpus(cli):
    write_jsonl("a.jsonl", SENTENCES)


def runs_of(text, *changes, data="."):
    Path("plan.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    plan = Path("plan.toml")
    return Experiment(plan, read_plan(plan), Path(data), Path("out"), from_flags(changes)).runs()


def test_a_grid_is_every_combination_and_decoding_settings_share_a_model():
    runs = runs_of(f"seeds = [4, 5]\n{CORPUS}[[rows]]\nname = 'a'\ngrid = {{ beta = [1, 2], threshold = [0.3, 0.5] }}")
    assert list(map(str, runs))[:3] == [
        "toy, a, beta=1, threshold=0.3, seed 4",
        "toy, a, beta=1, threshold=0.3, seed 5",
        "toy, a, beta=1, threshold=0.5, seed 4",
    ]
    assert (len(runs), len({run.folder for run in runs}), len({run.model for run in runs})) == (8, 8, 4)
    assert {run.settings.segmental.threshold for run in runs} == {"auto"}
    assert runs[0].decoding == {"threshold": 0.3}


def test_the_order_of_settings():
    plan = "[settings]\nhidden_dim = 1\nspan_dim = 1\nchar_dim = 1\nlayers = 3\n"
    plan += f"{CORPUS}preset = 'segmental-genia'\nsettings = {{ span_dim = 2, char_dim = 2, hidden_dim = 2 }}\n"
    plan += "[[rows]]\nname = 'own'\nsettings = { hidden_dim = 4 }\n[[rows]]\nname = 'local'\nsettings.model = 'local'"
    own, local = (SimpleNamespace(**run.settings.as_dict()) for run in runs_of(plan, "hidden_dim=3", "char_dim=3"))
    assert (own.input_dropout, own.layers, own.span_dim, own.char_dim, own.hidden_dim) == (0.6, 3, 2, 3, 4)
    assert (local.hidden_dim, local.span_dim) == (3, 256)  # It reads no span_dim, and so keeps the preset's.


def test_a_run_is_known_by_its_data_and_settings_and_not_by_names_or_places():
    Path("v.txt").write_text("a 1\n")
    plan = f"settings.vectors = 'v.txt'\n{CORPUS}"
    (first,) = runs_of(plan)
    Path("moved").mkdir()
    for name in ("a.jsonl", "v.txt"):
        Path("moved", name).write_bytes(Path(name).read_bytes())
    assert runs_of(f"{plan}[[rows]]\nname = 'x'\nsettings.threshold = 'auto'", data="moved")[0].folder == first.folder
    Path("v.txt").write_text("a 2\n")
    write_jsonl("moved/a.jsonl", SENTENCES[1:])
    changed = [*runs_of(plan), *runs_of(plan, data="moved"), *runs_of(plan, "epochs=2")]
    assert len({run.model for run in (first, *changed)}) == 4


def test_names_inside_a_folder_count():
    Path("lists").mkdir()
    Path("lists/dev.txt").write_text("a\n")
    (before,) = runs_of(plan := "[corpora.toy]\nsource = 'a.jsonl'\nsplit_lists = 'lists'")
    Path("lists/dev.txt").rename("lists/test.txt")
    assert runs_of(plan)[0].data != before.data


def test_a_decoding_setting_for_all_rows_needs_no_new_model():
    (plain,) = runs_of(CORPUS)
    (changed,) = runs_of(CORPUS, "threshold=0.3")
    assert (changed.model, changed.decoding) == (plain.model, {"threshold": 0.3})
    assert changed.folder != plain.folder


def test_a_row_that_prunes_nothing_trains_its_own_model():
    pruned, other, exact = runs_of(f"{CORPUS}[[rows]]\ngrid = {{ prune_margin = [1, 2, 'none'] }}")
    assert pruned.model == other.model != exact.model
    assert exact.settings.segmental.prune_margin == "none"


def test_the_report_never_replaces_a_corpus(cli):
    before = write_jsonl("plan.json", SENTENCES).read_bytes()
    Path("plan.toml").write_text(CORPUS.replace("a.jsonl", "plan.json"))
    assert "also an input" in cli.fails("experiment", "plan.toml", "-o", ".")
    assert Path("plan.json").read_bytes() == before


def test_a_bad_record_is_not_told_of_a_flag_that_experiment_lacks(cli):
    write_jsonl("a.jsonl", [*SENTENCES, {"tokens": 3}])
    Path("plan.toml").write_text(CORPUS)
    assert "a.jsonl:8" in (error := cli.fails("experiment", "plan.toml", "-o", "out"))
    assert "--on-error" not in error


def test_a_plan_saved_on_windows():
    assert runs_of(b"\xef\xbb\xbf\r\n" + CORPUS.replace("\n", "\r\n").encode()) == runs_of(CORPUS)


def test_a_dry_run_lists_the_runs_and_writes_nothing(cli):
    Path("plan.toml").write_text(f"{CORPUS}[[rows]]\ngrid.threshold = [0.2, 0.4]")
    result = cli("experiment", "plan.toml", "-o", "out", "--dry-run", "--seeds", "7, 8")
    assert result.out.count(" new ") == 4
    assert "toy, threshold=0.4, seed 8" in result.out
    assert "4 runs, of 2 models" in result.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("plan", "flags", "message"),
    [
        ("", "", "lacks the required field `corpora`"),
        ("title = ", "", "broken TOML"),
        (f"seed = 1\n{CORPUS}", "", "no key 'seed'. Did you mean 'seeds'?"),
        (f"{CORPUS}taggr = 'nltk'", "", "no key 'taggr'. Did you mean 'tagger'?"),
        (f"{CORPUS}[[rows]]\ngird = {{}}", "", "rows[0]: there is no key 'gird'. Did you mean 'grid'?"),
        (f"{CORPUS}[[rows]]\ngrid.beta = 2", "", "Expected `array`"),
        (f"{CORPUS}[[rows]]\ngrid.beta = []", "", "length >= 1"),
        (f"{CORPUS}[[rows]]\ngrid.beta = [1, 'x']", "", "row 'beta=x': 'x' is not a valid beta"),
        (f"{CORPUS}[[rows]]\ngrid.seed = [1, 2]", "", "a plan has seeds"),
        (f"{CORPUS}[[rows]]\ngrid = {{ model = ['segmental', 'local'], beta = [1] }}", "", "needs --model segmental"),
        (f"{CORPUS}[[rows]]\ngrid.end_threshold = [0.1]", "", "needs --model local"),
        (f"{CORPUS}[[rows]]\nsettings.optimizer = 'lbfgs'", "", "trains --encoder features only"),
        (f"{CORPUS}[[rows]]\nname = 'a'\n[[rows]]\nname = 'b'", "", "rows 'a' and 'b' have the same settings"),
        (f"{CORPUS}[[rows]]\n[[rows]]\nsettings.beta = 1", "", "two rows are named 'default'"),
        (f"{CORPUS}[[rows]]\ngrid = {{ beta = {list(range(200))}, clip = {list(range(200))} }}", "", "past the limit"),
        (f"{CORPUS}preset = 'segmental-genua'", "", "Did you mean 'segmental-genia'?"),
        (f"measures = ['F1']\n{CORPUS}", "", "no measure 'F1'. Did you mean 'f1'?"),
        (f"{CORPUS}[published.toy]\nother.f1 = 1", "", "there is no row 'other'"),
        (f"{CORPUS}[cited.tox]\nother.f1 = 1", "", "Did you mean 'toy'?"),
        (CORPUS.replace("toy", '"../toy"'), "", "cannot be that of a folder"),
        ("[corpora.toy]\ntrain = 'a.jsonl'", "", "it has no data"),
        (f"{CORPUS}split = '8:1:1'", "", "no source to split"),
        (f"{CORPUS}folds = 3", "", "Give it a source alone"),
        ("[corpora.toy]\nsource = 'a.jsonl'\nfolds = 100", "", "Use fewer folds"),
        (CORPUS, "--set=betta=1", "Did you mean 'beta'?"),
        (CORPUS, "--set=encoders=4", "no row reads it"),
        (f"{CORPUS}[[rows]]\ngrid.beta = [1, 2]", "--set=beta=3", "each has its own"),
        (CORPUS, "--corpus=tox", "Did you mean 'toy'?"),
        (CORPUS, "--row=defualt", "Did you mean 'default'?"),
        (CORPUS, "--seeds=1-3", "not seeds"),
        (CORPUS, "--devices=gpu", "--devices gpu: there is no such device"),
        (CORPUS, "--set=encoder=no/such-model", "cannot be loaded"),
        (CORPUS, "--set=pos_dim=4", "its runs read POS tags, and it has none"),
        (CORPUS, "--set=encoder=features --set=features=pos", "POS tags"),
        ("[corpora.toy]\nsource = 'a.jsonl'\nsplit = '1:1:0'", "", "it has no test part"),
        ("[corpora.toy]\nsource = 'a.jsonl'\nvariant = 'wang-lu'", "", "Did you mean 'wang-lu-2018'?"),
        ("[corpora.toy]\nsource = 'a.jsonl'", "", "toy: this corpus has no split of its own. Give it `split`"),
        ("[corpora.toy]\nsource = '~no-such-user/a.jsonl'", "", "it is missing"),
        (CORPUS, "--set=vectors=~no-such-user/v.txt", "the file of vectors is missing"),
        (f"{CORPUS}[[rows]]\ngrid.threshold = [0.1, 0.2]", "--set=threshold=0.3", "each has its own"),
        (f"{CORPUS}[corpora.other]\nsource = '.'", "--corpus=toy", "would lie in the input folder"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_plan_is_refused_before_any_run(cli, plan, flags, message):
    Path("plan.toml").write_text(plan)
    assert message in cli.fails("experiment", "plan.toml", "-o", "out", *flags.split())
    assert not Path("out/models").exists()


def test_all_missing_files_are_named_at_once(cli):
    corpora = {"a": "source = 'gone-1'\nsplit_lists = 'gone-2'", "b": "train = 'a.jsonl'\ntest = ['gone-3']"}
    text = "".join(f"[corpora.{name}]\n{keys}\ntagger = 'gone-4'\n" for name, keys in corpora.items())
    Path("plan.toml").write_text(f"settings = {{ vectors = {json.dumps('gone-5')}, pos_dim = 2 }}\n{text}")
    message = cli.fails("experiment", "plan.toml", "-o", "out", "--dry-run")
    assert all(f"gone-{number}" in message for number in range(1, 6))
    only_b = cli.fails("experiment", "plan.toml", "-o", "out", "--corpus=b", "--set=pos_dim=0", "--set=vectors=train")
    assert only_b.count("gone-") == 1


def test_chosen_rows_alone_are_run(cli):
    Path("plan.toml").write_text(f"{CORPUS}[[rows]]\ngrid = {{ beta = [1, 2, 3] }}")
    listed = cli("experiment", "plan.toml", "-o", "out", "--row", "beta=3", "--row", "beta=1", "--dry-run").out
    assert [f"beta={n}" in listed for n in (1, 2, 3)] == [True, False, True]
