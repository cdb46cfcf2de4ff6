"""docs/guide.md, run as it is written, but for a shorter training."""

import json
import re
import shlex
import shutil
from pathlib import Path

from tests.helpers import ROOT, read_jsonl


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/guide.md").read_text(encoding="utf-8"), re.DOTALL)


def accept_suggestions():
    tasks = json.loads(Path("tasks.json").read_bytes())
    Path("reviewed.json").write_text(json.dumps([task | {"annotations": task["predictions"]} for task in tasks]))


def test_its_commands_and_python_run_and_the_defaults_learn_from_a_few_hundred_sentences(cli, capsys):
    shutil.copytree(ROOT / "examples/sample", "annotations")
    cli("convert", "annotations", "--to", "label-studio", "-o", "export.json")
    Path("texts").mkdir()
    Path("pool").mkdir()
    Path("pool/new.txt").write_text("The mayor of Velmora thanked her driver. He works for the police.")
    for path in sorted(Path("annotations").glob("*.txt"))[:2]:
        shutil.copy(path, "texts")
    Path("terms.tsv").write_text("Velmora\tGPE\npolice\tORG\nthe\nshe\tPER\nit\tFAC\n")
    log = ""
    for line in "".join(blocks("sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "nnertk"
        epochs = ["--epochs", 10 if arguments[-1] == "model" else 1] if arguments[0] == "train" else []
        quick = ["--folds", 2, "--set", "epochs=1"] if arguments[0] == "audit" else []
        log += cli(*arguments, *epochs, *quick).err
        if arguments[0] == "select":
            accept_suggestions()
    assert '<div data-verdict="wrong boundary">' in Path("errors.html").read_text(encoding="utf-8")
    assert len(read_jsonl("tagged.jsonl")) == 2 and len(Path("mentions.tsv").read_bytes().splitlines()) > 1
    exec("\n".join(blocks("python")), {})
    assert re.search(r"^\d+ \d+ [A-Z]{3} 0\.\d+ \w", capsys.readouterr().out, re.MULTILINE)

    assert all(Path(name, "model.json").exists() for name in ("from-terms", "with-raw-text", "extended", "shipped"))
    assert any(record["entities"] for record in read_jsonl("round2.jsonl"))
    assert "data/train.jsonl:" in Path("doubts.html").read_text(encoding="utf-8")
    assert json.loads(cli("info", "shipped2", "--json").out)["calibration"]["thresholds"]
    assert "covers" in log and "epoch 10/10" in log and "left" in log
    files = sorted(path.name for path in Path("model").iterdir())
    assert files == ["log.jsonl", "model-card.md", "model.json", "vocabulary.json", "weights.safetensors"]
    cli("predict", "model", "data/dev.jsonl", "-o", "predicted.jsonl.gz")
    f1 = json.loads(cli("evaluate", "data/dev.jsonl", "predicted.jsonl.gz", "--json").out)["f1"]
    assert f1 == max(epoch["dev"]["f1"] for epoch in read_jsonl("model/log.jsonl")) > 45
