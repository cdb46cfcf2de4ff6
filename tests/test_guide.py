"""The tutorial and the loop of docs/active-learning.md, run as they are written, but for a shorter training."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from tests.helpers import ROOT, read_jsonl


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def run_script(script, cli, monkeypatch):
    """Returns all that nnertk printed."""
    printed = ""
    for line in script.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            monkeypatch.chdir(*arguments)
        elif program == "nnertk":
            result = cli(*arguments, *shortening(arguments))
            printed += result.err + result.out
            if arguments[0] == "select":
                accept_suggestions()
        else:
            subprocess.run(line, shell=True, check=True)
    return printed


def shortening(arguments):
    if arguments[0] == "train":
        if arguments[-1] == "model":
            return ["--epochs", 10]
        return ["--epochs", 1, "--set", "pretrain_words=2000"] if "--raw" in arguments else ["--epochs", 1]
    if arguments[0] == "audit":
        return ["--folds", 2, "--set", "epochs=1"]
    return []


def accept_suggestions():
    tasks = json.loads(Path("tasks.json").read_bytes())
    Path("reviewed.json").write_text(json.dumps([task | {"annotations": task["predictions"]} for task in tasks]))


def test_its_commands_and_python_run_and_the_defaults_learn_from_a_few_hundred_sentences(cli, capsys, monkeypatch):
    shutil.copytree(ROOT / "examples/sample", "examples/sample")
    installation, *steps = blocks("docs/tutorial.md", "sh")
    assert "pip install" in installation
    without_download = "".join(steps).replace("hf://dslim/bert-base-NER --rename LOC=GPE --rename MISC=", "model")
    printed = run_script(without_download, cli, monkeypatch)
    conversion_summary = blocks("docs/tutorial.md", "text")[0]
    assert conversion_summary in printed
    assert "covers" in printed
    assert "epoch 10/10" in printed
    assert "Stages:" in printed
    assert '<div data-verdict="wrong boundary">' in Path("errors.html").read_text(encoding="utf-8")
    assert len(read_jsonl("tagged.jsonl")) == 9
    assert len(Path("mentions.tsv").read_bytes().splitlines()) > 1
    for name in ("from-terms", "with-raw-text", "shipped", "corrected-export"):
        assert Path(name, "model.json").exists()

    exec("\n".join(blocks("docs/tutorial.md", "python")), {})
    assert re.search(r"^\d+ \d+ [A-Z]{3} 0\.\d+ \w", capsys.readouterr().out, re.MULTILINE)

    files = sorted(path.name for path in Path("model").iterdir())
    assert files == ["log.jsonl", "model-card.md", "model.json", "vocabulary.json", "weights.safetensors"]
    cli("predict", "model", "data/dev.jsonl", "-o", "predicted.jsonl.gz")
    f1 = json.loads(cli("evaluate", "data/dev.jsonl", "predicted.jsonl.gz", "--json").out)["f1"]
    assert f1 == max(epoch["dev"]["f1"] for epoch in read_jsonl("model/log.jsonl"))
    assert f1 > 45

    Path("tasks.json").unlink()
    Path("pool").mkdir()
    Path("pool/new.txt").write_text("The mayor of Velmora thanked her driver. He works for the police.")
    run_script("".join(blocks("docs/active-learning.md", "sh")), cli, monkeypatch)
    assert any(record["entities"] for record in read_jsonl("round2.jsonl"))
    assert "data/train.jsonl:" in Path("doubts.html").read_text(encoding="utf-8")
    assert json.loads(cli("info", "shipped2", "--json").out)["calibration"]["thresholds"]
