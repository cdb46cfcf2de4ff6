"""Carrying a plan out: skipping, resuming, failing, and the report."""

import csv
import json
import multiprocessing
import shutil
import threading
import time
from pathlib import Path
from statistics import fmean, stdev

import pytest

from nnertk.experiments.plan import read_plan
from nnertk.experiments.plots import draw
from nnertk.experiments.report import summarize
from nnertk.experiments.runs import Experiment
from tests.helpers import ROOT, SENTENCES, TINY, read_jsonl, write_jsonl

pytestmark = pytest.mark.usefixtures("preloaded")
COMMAND = ["experiment", "plan.toml", "-o", "out"]


def write_plan(rows, top="", epochs=12):
    write_jsonl("a.jsonl", SENTENCES)
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (TINY | {"epochs": epochs}).items())
    corpus = "[corpora.toy]\n" + "".join(f"{part} = 'a.jsonl'\n" for part in ("train", "dev", "test"))
    Path("plan.toml").write_text(f"{top}\n[settings]\n{settings}{corpus}{rows}", encoding="utf-8")


def reported():
    return json.loads(Path("out/plan.json").read_bytes())["rows"]


def written(pattern):
    return {path: path.stat().st_mtime_ns for path in Path("out").glob(pattern)}


def test_a_corpus_can_be_thinned_out_and_a_row_has_its_mean_over_the_corpora(cli):
    few = "[corpora.few]\ntrain = 'a.jsonl'\ntest = 'a.jsonl'\ntrain_sentences = 2\n"
    write_plan(few, "mean = true\nmeasures = ['f1', 'dev_f1']")
    cli(*COMMAND)
    (thinned,) = Path("out/corpora").glob("few-*/train.jsonl")
    assert [value["tokens"] for value in read_jsonl(thinned)] == [SENTENCES[0]["tokens"], SENTENCES[3]["tokens"]]
    whole, part, mean = csv.DictReader(Path("out/plan.csv").read_text(encoding="utf-8").splitlines())
    assert whole["F1"] != part["F1"]
    assert float(mean["F1"]) == pytest.approx(fmean([float(whole["F1"]), float(part["F1"])]), abs=0.01)
    assert (mean["runs"], mean["F1, dev"]) == ("2", "")
    write_plan(few.replace("= 2", "= 50"))
    assert "has only 7 training sentences" in cli.fails(*COMMAND)


def test_the_suite_is_a_sound_plan():
    path = ROOT / "benchmarks/suite.toml"
    assert len(Experiment(path, read_plan(path), Path(), Path("out")).runs()) == 8


def test_a_sweep_over_two_seeds_on_two_devices(cli):
    rows = "[[rows]]\ngrid.threshold = [0.05, 0.5]\n[published.toy]\n'threshold=0.5'.f1 = 12.5\n"
    write_plan(rows, "seeds = [1, 2]")
    shown = cli(*COMMAND, "--devices", "cpu,cpu").out
    low, _ = rows = reported()
    for row, threshold in zip(rows, (0.05, 0.5), strict=True):
        f1 = []
        for run in row["runs"]:
            cli("predict", f"out/{run['model']}", "a.jsonl", "-o", "again.jsonl", f"--set=threshold={threshold}")
            assert read_jsonl("again.jsonl") == read_jsonl(f"out/{run['folder']}/test.jsonl")
            f1.append(json.loads(cli("evaluate", "a.jsonl", "again.jsonl", "--json").out)["f1"])
        assert row["measures"]["f1"] == pytest.approx({"mean": fmean(f1), "deviation": stdev(f1)})
    mean, deviation = low["measures"]["f1"].values()
    page = Path("out/plan.md").read_text(encoding="utf-8")
    assert deviation
    assert all(f"{mean:.2f} ± {deviation:.2f}" in text for text in (shown, page))
    assert rf"{mean:.2f} $\pm$ {deviation:.2f}" in Path("out/plan.tex").read_text(encoding="utf-8")
    cells = list(csv.DictReader(Path("out/plan.csv").read_text(encoding="utf-8").splitlines()))
    assert (float(cells[0]["F1, deviation"]), cells[1]["F1, published"]) == (round(deviation, 2), "12.5")
    assert low["runs"][0]["result"]["data"]["test"] in page
    assert ", torch 2." in page

    experiment = Experiment(Path("plan.toml"), plan := read_plan(Path("plan.toml")), Path(), Path("out"))
    (panel,) = draw(plan.measures, summarize(plan, experiment.runs())).axes
    assert panel.get_xlabel() == "threshold"
    assert panel.lines[0].get_xydata()[0].tolist() == [0.05, mean]

    # Only what is missing is done again, and a system that is only cited joins the table as text.
    models = written("models/*/weights.*")
    results = written("runs/*/result.json")
    assert (len(models), len(results)) == (2, 4)
    Path("out", low["runs"][0]["folder"], "result.json").write_text("{")
    with Path("plan.toml").open("a") as plan_file:
        plan_file.write("[cited.toy]\n'=<b>|$\\x$ 100%'.f1 = 1")
    assert "1 of 4 runs to do" in cli(*COMMAND).err
    assert written("models/*/weights.*") == models
    assert len(written("runs/*/result.json").items() & results.items()) == 3
    for ending, text in {"md": r"=\<b\>\|\$", "tex": r"\$\textbackslash{}x\$ 100\%", "csv": "'=<b>"}.items():
        assert text in Path(f"out/plan.{ending}").read_text(encoding="utf-8")
    assert cli(*COMMAND, "--dry-run").out.count("finished") == 4
    cli(*COMMAND, "--row", "threshold=0.5")
    assert [len(row["runs"]) for row in reported()] == [2, 2, 0]


def test_cross_validation_tests_each_document_once_and_keeps_it_whole(cli):
    write_jsonl("a.jsonl", [value | {"doc_id": f"d{number}"} for number in range(7) for value in SENTENCES[:2]])
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (TINY | {"epochs": 4}).items())
    Path("plan.toml").write_text(f"[settings]\n{settings}[corpora.toy]\nsource = 'a.jsonl'\nfolds = 3")
    cli(*COMMAND)
    tested = []
    for folder in Path("out/corpora").glob("toy*"):
        parts = [{own["doc_id"] for own in read_jsonl(folder / f"{part}.jsonl")} for part in ("train", "dev", "test")]
        assert all(parts)
        assert sum(map(len, parts)) == len(set().union(*parts)) == 7
        tested += parts[2]
    assert sorted(tested) == [f"d{number}" for number in range(7)]
    (row,) = reported()
    assert [run["fold"] for run in row["runs"]] == [1, 2, 3]
    assert "over the folds and the seeds" in Path("out/plan.md").read_text(encoding="utf-8")


def test_a_failed_run_does_not_stop_the_rest(cli):
    Path("v.txt").write_text("a 1 2\nb oops\n")
    write_plan("[[rows]]\ngrid.vectors = ['v.txt', 'random']\n[[rows]]\nname = 'shared'\nsettings.beta = 1", epochs=1)
    assert "1 of 3 runs failed" in cli.fails(*COMMAND)
    failed, *others = (row["runs"][0] for row in reported())
    assert "v.txt:2" in failed["error"]
    assert all(run["result"] for run in others)
    assert "| 0 of 1 |" in (page := Path("out/plan.md").read_text(encoding="utf-8"))
    assert "v.txt:2" in page
    assert cli(*COMMAND, "--dry-run").out.count("failed") == 1


def test_a_killed_run_resumes_to_the_same_model(cli):
    write_plan("", epochs=40)
    before = set(multiprocessing.active_children())

    def kill_at_the_first_checkpoint():
        while not any(Path("out").glob("models/*/nnertk.checkpoint")):
            time.sleep(0.01)
        for child in set(multiprocessing.active_children()) - before:
            child.kill()

    threading.Thread(target=kill_at_the_first_checkpoint, daemon=True).start()
    assert "1 of 1 run failed" in cli.fails(*COMMAND)
    assert "ended with status -9" in reported()[0]["runs"][0]["error"]
    weights = []
    for resumed in (True, False):
        cli(*COMMAND)
        (run,) = reported()[0]["runs"]
        assert run["error"] is None
        assert ("Resuming after" in Path(f"out/{run['model']}.log").read_text()) == resumed
        weights.append(Path("out", run["model"], "weights.safetensors").read_bytes())
        shutil.rmtree("out")
    assert weights[0] == weights[1]
