"""What a model says of itself, and models on a hub, for which a server on loopback stands in."""

import hashlib
import json
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants, hf_api

import nnertk
from nnertk.decoding.calibration import Calibration
from nnertk.evaluation.scores import Counts
from nnertk.storage.description import DevScores, read_description, write_description
from nnertk.storage.info import write_card
from tests.helpers import ROOT, SENTENCES, TINY, TINY_FLAGS, read_jsonl, sentence, write_jsonl

COMMIT = "1" * 40


def test_info_and_the_card_describe_the_model_and_keep_its_types_as_text(cli):
    values = [*SENTENCES, sentence("x", (0, 1, "<b>|\x1b"))]
    nnertk.train(values, "model", dev=SENTENCES, settings=TINY | {"epochs": 9})
    info = json.loads(cli("info", "model", "--json").out)
    card = Path("model/model-card.md").read_text()
    assert info == nnertk.info("model")
    assert info["types"] == ["<b>|\x1b", "GPE", "ORG", "PER"]
    assert info["id"] == hashlib.sha256(Path("model/model.json").read_bytes()).hexdigest()[:12]
    assert info["dev"]["f1"] == max(epoch["dev"]["f1"] for epoch in read_jsonl("model/log.jsonl"))
    assert info["data"]["train"]["sentences"] == 8
    assert "focal_alpha" not in info["settings"]
    assert info["id"] in card
    assert "holds words of the training text" in card
    assert r"\<b\>\|" in card
    assert "\x1b" not in card + cli("info", "model").out
    assert nnertk.info(ROOT / "tests/storage/format_1/local")["versions"] == {
        "nnertk": "0.1.0",
        "format": 1,
        "tokenizer": 1,
    }


def test_types_that_dev_lacks_are_neither_scored_nor_called_calibrated(cli, model_folder):
    folder = shutil.copytree(model_folder, Path("model"))
    description = read_description(folder)
    description.calibration = Calibration([-1, 1], {type_: [-1, 1] for type_ in description.types})
    by_type = {"GPE": Counts(0, 10, 0), "PER": Counts(5, 5, 4)}
    description.dev = DevScores("dev.jsonl", Counts(5, 15, 4), by_type)
    write_description(description, folder)
    write_card(folder)
    dev = nnertk.info(folder)["dev"]
    assert (dev["f1"], dev["f1_of_present_types"], dev["absent_types"]) == (40, 80, ["GPE", "ORG"])
    for shown in (cli("info", folder).out, (folder / "model-card.md").read_text()):
        words = " ".join(shown.replace("|", " ").split())
        assert "has no mention of GPE, ORG, so their probabilities are uncalibrated" in words
        assert "f1 40.00 f1 of the types that dev has 80.00" in words
        assert "f1 of GPE no mention in dev" in words


def test_trainings_last_line_names_a_new_type_that_dev_lacks(cli, model_folder, sentences_file):
    new = write_jsonl("new.jsonl", [sentence("Mars rose", (0, 1, "STAR"))])
    log = cli("train", new, "--init", model_folder, "--dev", sentences_file, "--epochs=1", "-o", "model").err
    last_line = log.splitlines()[-1]
    assert f"{nnertk.info('model')['dev']['f1_of_present_types']:.2f} on the types that dev has" in last_line
    assert "Dev has no mention of STAR, so its probabilities are uncalibrated" in last_line


def test_long_cells_are_wrapped_in_a_pipe(cli, model_folder):
    folder = shutil.copytree(model_folder, Path("model"))
    description = read_description(folder)
    description.types = [f"astronomicalobject{number}" for number in range(20)]
    write_description(description, folder)
    shown = cli("info", folder).out
    assert max(map(len, shown.splitlines())) <= 110
    assert set(description.types) <= set(shown.replace(",", " ").split())


def test_a_card_of_the_users_own_is_never_replaced(cli, model_folder, sentences_file):
    card = shutil.copytree(model_folder, Path("model")) / "model-card.md"
    command = ["train", sentences_file, "-o", "model", "--overwrite", "--epochs=1", *TINY_FLAGS]
    cli(*command)
    assert nnertk.info("model")["id"] in card.read_text()
    card.write_text("Mine.")
    assert "nnertk did not write it" in cli.fails(*command)
    assert card.read_text() == "Mine."


@pytest.fixture
def hub(exported_folder, tmp_path, monkeypatch):
    """It has the repository `ana/tagger`. Yields the paths that were asked for."""
    files = {path.name: path.read_bytes() for path in exported_folder.iterdir()} | {"run.py": b"raise SystemExit"}
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(path := unquote(urlsplit(self.path).path))
            if "/resolve/" in path:
                body = files[path.rpartition("/")[2]]
            elif "/tree/" in path:
                body = json.dumps(
                    [{"type": "file", "path": n, "size": len(b), "oid": digest(b)} for n, b in files.items()]
                ).encode()
            else:
                body = json.dumps(
                    {"id": "ana/tagger", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
                ).encode()
            self.send_response(200 if "ana/tagger" in path else 404)
            for pair in (("Content-Length", len(body)), ("ETag", f'"{digest(body)}"'), ("X-Repo-Commit", COMMIT)):
                self.send_header(*pair)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def digest(data):
        return hashlib.sha1(data).hexdigest()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        changes = {"ENDPOINT": url, "HF_HUB_OFFLINE": False, "HF_HUB_CACHE": str(tmp_path / "cache")}
        changes |= {"HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}"}
        for name, value in (changes | {"HF_HUB_DISABLE_TELEMETRY": True}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        yield asked
        server.shutdown()


def test_a_hub_name_is_downloaded_and_no_other(cli, hub, exported_folder, sentences_file):
    assert "no such model" in cli.fails("predict", "ana/tagger", sentences_file)
    assert not hub
    assert "not the name of a model" in cli.fails("info", "hf://tagger")
    assert not hub
    assert cli("predict", "hf://ana/tagger", sentences_file).out == cli("predict", exported_folder, sentences_file).out
    assert any(path.endswith("model.onnx") for path in hub)
    assert not any(path.endswith(".py") for path in hub)
    assert nnertk.Recognizer.load("hf://ana/tagger@v2").types == ("GPE", "ORG", "PER")
    assert any(path.endswith("/v2") for path in hub)
    assert "hf://ana/other: the model cannot be downloaded" in cli.fails("info", "hf://ana/other")
