"""Every plan in examples/plans, in miniature: the sample corpus in each corpus's format, and tiny encoders."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from benchmarks.reader_inputs import sentences_of, write_input
from nnertk.converters.formats import conll
from nnertk.data.account import Account
from nnertk.data.records import documents
from nnertk.features.pos import PosTagger, PosTaggerData
from tests.helpers import ROOT

pytestmark = pytest.mark.usefixtures("preloaded")
PLANS = ROOT / "examples/plans"
SMALL = {"epochs": 1, "hidden_dim": 4, "pos_dim": 2}
LOCAL = {"char_dim": 4, "generator_dim": 4, "encoder": "tiny"}
# For each plan: the corpora to run, what else is made small, and how many runs and models that leaves.
MINIATURES = {
    "segmental-overlap": (["ace2004"], {"span_dim": 4, "optimizer": "adagrad"}, 4, 4),
    "segmental-length-caps": (["genia"], {"span_dim": 4}, 9, 9),
    "segmental-conll": ([], {"span_dim": 4, "optimizer": "adagrad"}, 14, 14),
    "local-corpora": ([], LOCAL, 4, 4),
    "local-queries": (["ace2004"], LOCAL, 3, 3),
    "local-end-thresholds": (["genia"], LOCAL, 5, 1),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory, transformers):
    """A folder that holds all that the plans name."""
    folder = tmp_path_factory.mktemp("corpora")
    texts = [document[1:3] for document in documents(sentences_of(1))]
    for name in ("ace2004", "ace2005"):
        write_input("ace", [sentence for text in texts[:3] for sentence in text], folder / name)
        (folder / "splits" / name).mkdir(parents=True)
        for part, path in zip(("train", "dev", "test"), sorted((folder / name).rglob("*.sgm")), strict=True):
            (folder / "splits" / name / f"{part}.txt").write_text(path.stem)
    for name, text in zip(("15E29", "15E68", "16E31", "16E73", "17E55"), texts, strict=False):
        write_input("kbp (Rich ERE)", text, folder / f"LDC20{name}")
    (folder / "LDC2017E54").mkdir()
    for source in (path for path in (folder / "LDC2017E55").rglob("*.xml") if "rich_ere" not in path.name):
        source.rename(folder / "LDC2017E54" / source.name)
    write_input("genia", [sentence for text in texts[:5] for sentence in text], folder / "GENIAcorpus3.02.tgz")
    (folder / "conll2003").mkdir()
    for name, text in zip(("train", "testa", "testb"), texts, strict=False):
        tagged = [replace(sentence, pos=["NN"] * len(sentence.words)) for sentence in text]
        (folder / "conll2003" / f"eng.{name}").write_bytes(b"".join(conll.write(tagged, Account())))
    for name in ("glove.6B.100d.txt", "glove.6B.300d.txt"):
        (folder / name).write_text("the 0.1 0.2\nof 0.3 0.1\n")
    (folder / "PubMed-shuffle-win-30.bin").write_bytes(b"2 1\nthe \0\0\x80?of \0\0\0@")
    (folder / "tiny").symlink_to(transformers["wordpiece"])
    return folder


@pytest.fixture(autouse=True)
def stock_tagger(monkeypatch):
    for module in ("nnertk.experiments.checks", "nnertk.features.pos"):
        monkeypatch.setattr(f"{module}.nltk_pos_tagger", lambda: PosTagger(PosTaggerData({}, {}, ["NN"])))


def test_every_plan_has_a_miniature_and_is_in_the_docs():
    names = {path.stem for path in PLANS.glob("*.toml")}
    assert names == MINIATURES.keys()
    assert names == {*re.findall(r"plans/([\w-]+)\.toml", (ROOT / "docs/reproducing.md").read_text(encoding="utf-8"))}


@pytest.mark.parametrize("name", MINIATURES)
def test_a_plan_runs(cli, data, name):
    corpora, changes, runs, models = MINIATURES[name]
    command = ["experiment", PLANS / f"{name}.toml", "-o", "out", "--data", data]
    assert "seed 3" in cli(*command, "--dry-run").out  # As it stands, with all its corpora.
    flags = [f"--corpus={corpus}" for corpus in corpora] + [f"--set={k}={v}" for k, v in (SMALL | changes).items()]
    said = cli(*command, "--seeds", "1", *flags).err
    converted = re.findall(r"^(\S+\.jsonl): ", said, re.MULTILINE)
    assert converted
    assert all(Path(path).exists() for path in converted)

    rows = json.loads(Path(f"out/{name}.json").read_bytes())["rows"]
    done = [run for row in rows for run in row["runs"]]
    assert (len(done), len({run["model"] for run in done})) == (runs, models)
    assert all(run["result"]["test"]["gold"] for run in done)
    plan = tomllib.loads((PLANS / f"{name}.toml").read_text(encoding="utf-8"))
    for figures in (plan.get("published", {}), plan.get("cited", {})):
        for row in (row for row in rows if row["row"] in figures.get(row["corpus"], ())):
            assert row["published"] == figures[row["corpus"]][row["row"]]
    assert Path(f"out/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_published_f1_fits_its_precision_and_recall():
    """Guards against a slip in copying. The two that do not fit are printed so in the paper."""
    misfits = set()
    for path in PLANS.glob("*.toml"):
        plan = tomllib.loads(path.read_text(encoding="utf-8"))
        for corpus, rows in (*plan.get("published", {}).items(), *plan.get("cited", {}).items()):
            for name, row in rows.items():
                for prefix in (key.removesuffix("recall") for key in row if key.endswith("recall")):
                    precision, recall, f1 = (row[prefix + key] for key in ("precision", "recall", "f1"))
                    if abs(2 * precision * recall / (precision + recall) - f1) > 0.15:
                        misfits.add((corpus, name))
    assert misfits == {("ace2004", "(a) zero query"), ("kbp2017", "Yuan et al. (2021)")}
