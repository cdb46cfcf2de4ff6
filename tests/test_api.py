"""The promised Python interface, used only through `nnertk`'s own names, and the engines that it plugs into."""

import json
import logging
import os
import pickle
import subprocess
import sys
from itertools import islice, repeat
from pathlib import Path

import pytest

import nnertk
from tests.helpers import ROOT, SENTENCES, TINY

pytestmark = pytest.mark.filterwarnings("ignore:This model was trained on tokens")
TEXT = "Bank of Velmora fell"
FOUND = [(0, 15, "ORG"), (8, 15, "GPE")]


def spans(entities):
    return [(entity.char_start, entity.char_end, entity.type) for entity in entities]


def test_every_promised_name_exists_and_is_documented():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert all(getattr(nnertk, name) and f"`{name}" in page for name in nnertk.__all__)
    assert not hasattr(nnertk, "Predictor")


def test_train_tag_write_read_and_score(tmp_path, caplog, capsys):
    with caplog.at_level(logging.INFO, "nnertk"):
        recognizer = nnertk.train(iter(SENTENCES), tmp_path / "model", settings=TINY | {"epochs": 60})
    assert "epoch 60" in caplog.text and tuple(capsys.readouterr()) == ("", "")
    assert recognizer.types == ("GPE", "ORG", "PER") and spans(recognizer(TEXT)) == FOUND
    nnertk.write(recognizer.stream(SENTENCES), path := str(tmp_path / "out.jsonl.gz"))
    assert nnertk.evaluate(SENTENCES, path).total == nnertk.Counts(10, 10, 10)
    assert nnertk.evaluate(nnertk.read(path), SENTENCES).by_type["ORG"].f1 == 100


def test_a_stream_takes_any_form_and_is_lazy(model_folder):
    recognizer = nnertk.Recognizer.load(model_folder)
    given = nnertk.Record(text=TEXT, entities=[])
    forms = list(recognizer.stream([TEXT, {"text": TEXT, "url": "u"}, given]))
    assert [spans(record.entities) for record in forms] == [FOUND] * 3
    assert forms[1].extra == {"url": "u"} and given.entities == []
    assert len([*islice(recognizer.stream(repeat("nothing " * 200)), 2)]) == 2


def test_mistakes_are_named(model_folder):
    recognizer = nnertk.Recognizer.load(model_folder)
    with pytest.raises(TypeError, match="Put it in a list"):
        recognizer.stream(TEXT)
    with pytest.raises(TypeError, match="texts:2 is of type NoneType"):
        list(recognizer.stream([TEXT, None]))
    with pytest.raises(nnertk.InputError, match="texts:1: the record has neither"):
        list(recognizer.stream([{"body": TEXT}]))
    for item, message in [("a\ud800", "lone surrogate"), ({"text": "a", "id": object()}, "that JSON can hold")]:
        with pytest.raises(nnertk.InputError, match=message):
            recognizer(item)
    with pytest.raises(nnertk.InputError, match="1 or more"):
        nnertk.show(SENTENCES, limit=0)
    for options, message in [({"keep": "outer"}, "'outermost'"), ({"settings": {"treshold": 1}}, "'threshold'")]:
        with pytest.raises(nnertk.InputError, match=message):
            nnertk.Recognizer.load(model_folder, **options)


def test_it_pickles_with_its_options(model_folder):
    data = pickle.dumps(nnertk.Recognizer.load(model_folder, types="GPE"))
    assert spans(pickle.loads(data)(TEXT)) == FOUND[1:] and len(data) < 1000


def test_the_spacy_component(model_folder, tmp_path):
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.blank("xx")
    nlp.add_pipe("nnertk", config={"folder": str(model_folder)})
    nlp.to_disk(tmp_path / "pipeline")
    config = tmp_path / "pipeline/config.cfg"
    config.write_text(config.read_text().replace(str(model_folder), "gone"))
    first, empty = spacy.load(tmp_path / "pipeline").pipe([TEXT, ""])
    assert [(span.start_char, span.end_char, span.label_) for span in first.spans["sc"]] == FOUND
    assert all(0.5 < score <= 1 for score in first.spans["sc"].attrs["scores"]) and not empty.spans["sc"]
    coarse = (doc := nlp(Doc(nlp.vocab, ["Bank of Velmora", "fell"]))).spans["sc"]
    assert len(doc) == 2
    assert [span.text for span in coarse] == ["Bank of Velmora"] * 2 and coarse.attrs["offsets"] == [[0, 15], [8, 15]]


def test_the_ray_data_example(model_folder, tmp_path):
    from pyarrow import parquet

    (tmp_path / "texts.txt").write_text(f"{TEXT}\nnothing happened today\n" * 20)
    start = "import ray; ray.init('local', num_cpus=3, include_dashboard=False, object_store_memory=10**8)"
    script = f"{start}; import runpy; runpy.run_path({str(ROOT / 'examples/ray_data.py')!r}, run_name='__main__')"
    private = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # Loopback only.
    command = [sys.executable, "-c", script, model_folder, tmp_path / "texts.txt", tmp_path / "out"]
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | private, cwd=tmp_path, timeout=300
    )
    assert result.returncode == 0, result.stderr
    rows = parquet.read_table(Path(tmp_path, "out")).to_pylist()
    found = [(row["text"], [tuple(entity.values())[:3] for entity in json.loads(row["entities"])]) for row in rows]
    assert sorted(found) == [(TEXT, FOUND)] * 20 + [("nothing happened today", [])] * 20


def test_what_is_wrong_with_the_data_is_a_warning(tmp_path, caplog):
    misfit = {"text": "Velmorans sang", "entities": [{"char_start": 0, "char_end": 7, "type": "GPE"}]}
    nnertk.train([misfit], tmp_path / "data/model", settings=TINY | {"epochs": 1})
    nnertk.read(tmp_path)
    assert [message[:9] for message in caplog.messages] == ["Off a tok", "Left out "]
