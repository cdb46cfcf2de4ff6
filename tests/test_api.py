"""The promised Python interface, used only through `nnertk`'s own names, and the engines that it plugs into."""

import json
import logging
import os
import pickle
import runpy
import shutil
import subprocess
import sys
from itertools import islice, repeat
from pathlib import Path
from unittest.mock import Mock

import pytest

import nnertk
from tests.helpers import ROOT, SENTENCES, TINY

pytestmark = pytest.mark.filterwarnings("ignore:This model was trained on tokens")
TEXT = "Bank of Velmora fell"
FOUND = [(0, 15, "ORG"), (8, 15, "GPE")]


def spans(entities):
    return [(entity.char_start, entity.char_end, entity.type) for entity in entities]


def test_every_promised_name_exists():
    assert all(getattr(nnertk, name) for name in nnertk.__all__)
    assert not hasattr(nnertk, "Predictor")


def test_train_tag_write_read_and_score(tmp_path, caplog, capsys):
    with caplog.at_level(logging.INFO, "nnertk"):
        recognizer = nnertk.train(iter(SENTENCES), tmp_path / "model", settings=TINY | {"epochs": 60})
    assert "epoch 60" in caplog.text
    assert tuple(capsys.readouterr()) == ("", "")
    assert recognizer.types == ("GPE", "ORG", "PER")
    assert spans(recognizer(TEXT)) == FOUND
    nnertk.write(recognizer.stream(SENTENCES), path := str(tmp_path / "out.jsonl.gz"))
    assert nnertk.evaluate(SENTENCES, path).total == nnertk.Counts(10, 10, 10)
    assert nnertk.evaluate(nnertk.read(path), SENTENCES).by_type["ORG"].f1 == 100


def test_a_stream_takes_any_form_and_is_lazy(model_folder):
    recognizer = nnertk.Recognizer.load(model_folder)
    given = nnertk.Record(text=TEXT, entities=[])
    forms = list(recognizer.stream([TEXT, {"text": TEXT, "url": "u"}, given]))
    assert [spans(record.entities) for record in forms] == [FOUND] * 3
    assert forms[1].extra == {"url": "u"}
    assert given.entities == []
    assert len(list(islice(recognizer.stream(repeat("nothing " * 200)), 2))) == 2


def test_mistakes_are_named(model_folder):
    recognizer = nnertk.Recognizer.load(model_folder)
    with pytest.raises(TypeError, match="Put it in a list"):
        recognizer.stream(TEXT)
    with pytest.raises(TypeError, match="texts:2: the text is missing"):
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


def test_columns_of_texts_work_and_whole_tables_are_refused(model_folder, tmp_path):
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    recognizer = nnertk.Recognizer.load(model_folder)
    frame = pd.DataFrame({"text": [TEXT, TEXT]}, index=["columns", "b"])
    table = pa.table({"text": [TEXT, TEXT]})
    for texts in (frame["text"], frame["text"].to_numpy(), np.array([TEXT, TEXT]), table["text"]):
        assert [(type(r.text), spans(r.entities)) for r in recognizer.stream(texts)] == [(str, FOUND)] * 2
    polars = type("DataFrame", (), {"__module__": "polars.dataframe.frame", "columns": property()})
    for whole in (frame, table, table.to_batches()[0], polars(), type("Mine", (pd.DataFrame,), {})(frame)):
        for call in (recognizer.stream, recognizer, lambda records: nnertk.write(records, tmp_path / "a.jsonl")):
            with pytest.raises(nnertk.InputError, match="a whole table"):
                call(whole)
    for missing in (None, float("nan"), np.float32("nan"), pd.NA, pa.scalar(None)):
        with pytest.raises(nnertk.InputError, match="texts:2: the text is missing") as caught:
            list(recognizer.stream([TEXT, missing]))
        assert isinstance(pickle.loads(pickle.dumps(caught.value)), TypeError)


def test_numpy_values_in_a_record_become_pythons_own(model_folder):
    import numpy as np

    given = {"doc_id": np.int64(7), "tokens": np.array(TEXT.split())}
    extra = {"x": {"w": np.float32(0.5), "ok": np.True_, "v": np.eye(1), "day": np.datetime64("2020-01-02", "ns")}}
    entity = {"start": np.int32(0), "end": np.uint8(1), "type": np.str_("X"), "score": np.float64(1)}
    forms = [
        given | extra | {"entities": [entity]},
        nnertk.Record(**given, entities=[nnertk.Entity(**entity)], extra=extra),
    ]
    for record in nnertk.Recognizer.load(model_folder).stream(forms):
        assert (type(record.doc_id), record.tokens, len(record.entities)) == (int, TEXT.split(), 2)
        assert (
            json.dumps(record.extra["x"])
            == '{"w": 0.5, "ok": true, "v": [[1.0]], "day": "2020-01-02T00:00:00.000000000"}'
        )


def test_as_dict_is_a_copy_of_what_the_file_holds(tmp_path):
    entity = {"start": 0, "end": 1, "type": "GPE", "char_start": 2, "char_end": 5, "link": "Q1"}
    value = {"tokens": ["Ana"], "offsets": [[2, 5]], "entities": [entity], "line": [1], "extra": 2}
    nnertk.write([value], tmp_path / "a.jsonl")
    (record,) = nnertk.read(tmp_path / "a.jsonl")
    record.as_dict()["line"].append(2)
    assert record.as_dict() == value
    assert record.entities[0].as_dict() == entity


def test_write_goes_by_the_name_or_the_format(tmp_path):
    from pyarrow import parquet

    nnertk.write(SENTENCES, tmp_path / "a.parquet")
    assert parquet.read_table(tmp_path / "a.parquet")["document"].to_pylist() == list("aaaaabbbbb")
    nnertk.write(SENTENCES, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines()[1] == "a,records:1,ORG,,,,,0,3,Bank of Velmora fell,,"
    nnertk.write(SENTENCES, tmp_path / "a.csv", format="jsonl")
    assert [record.as_dict() for record in nnertk.read(tmp_path / "a.csv")] == SENTENCES
    with pytest.raises(nnertk.InputError, match="Did you mean 'parquet'"):
        nnertk.write(SENTENCES, tmp_path / "a", format="parket")


def test_it_pickles_with_its_options(model_folder):
    data = pickle.dumps(nnertk.Recognizer.load(model_folder, types="GPE"))
    assert spans(pickle.loads(data)(TEXT)) == FOUND[1:]
    assert len(data) < 1000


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
    assert all(0.5 < score <= 1 for score in first.spans["sc"].attrs["scores"])
    assert not empty.spans["sc"]
    coarse = (doc := nlp(Doc(nlp.vocab, ["Bank of Velmora", "fell"]))).spans["sc"]
    assert len(doc) == 2
    assert [span.text for span in coarse] == ["Bank of Velmora"] * 2
    assert coarse.attrs["offsets"] == [[0, 15], [8, 15]]


@pytest.fixture
def on_the_hub(model_folder, monkeypatch):
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **_: {"ana/tagger": model_folder}[name])
    return "hf://ana/tagger"


def test_the_spacy_component_takes_a_hubs_model_and_saves_it(on_the_hub, tmp_path):
    import spacy

    nlp = spacy.blank("xx")
    nlp.add_pipe("nnertk", config={"folder": on_the_hub})
    doc = nlp(TEXT)
    assert [(span.start_char, span.end_char, span.label_) for span in doc.spans["sc"]] == FOUND
    nlp.to_disk("pipeline")
    assert spans(nnertk.Recognizer.load("pipeline/nnertk")(TEXT)) == FOUND


def test_a_saved_pipeline_has_the_model_and_not_the_data_beside_it(model_folder, monkeypatch):
    import spacy

    shutil.copytree(model_folder, "model")
    Path("model/train.jsonl").write_text("private")
    nlp = spacy.blank("xx")
    nlp.add_pipe("nnertk", config={"folder": "model"})
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for _ in range(2):
        nlp.to_disk("pipeline")
    assert {path.name for path in Path("pipeline/nnertk").iterdir()} == {path.name for path in model_folder.iterdir()}


def test_the_ray_data_example_takes_a_hubs_model(on_the_hub, monkeypatch):
    dataset = Mock()
    monkeypatch.setattr("ray.data.read_text", lambda _: dataset)
    example = runpy.run_path(str(ROOT / "examples/ray_data.py"))
    example["main"](on_the_hub, "texts.txt", "out")
    tag = example["Tag"](*dataset.map_batches.call_args.kwargs["fn_constructor_args"])
    assert spans(tag.recognizer(TEXT)) == FOUND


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
    blank = {"text": "Ana \u200b left", "entities": [{"char_start": 0, "char_end": 3, "type": "PER"}]}
    blank["entities"].append({"char_start": 4, "char_end": 5, "type": "PER"})
    nnertk.train([blank], tmp_path / "data/model", settings=TINY | {"epochs": 1})
    nnertk.read(tmp_path)
    invisible, *_, left_out = caplog.messages
    assert "has no visible text" in invisible
    assert left_out.startswith("Left out ")
