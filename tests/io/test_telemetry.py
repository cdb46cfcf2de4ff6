"""No library reports to its maker. ONNX Runtime is a stub wherever its switch is not known to be off."""

import hashlib
import json
import os
import pickle
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

import nnertk
from tests.helpers import ROOT

SWITCHES = ("TELEMETRY", "DO_NOT_TRACK", "SAFETENSORS_CONVERSION", "OFFLINE", "HF_TOKEN")
STUB = """
import os

def note(event):
    with open("events", "a") as log:
        print(event, file=log)

def disable_telemetry_events():
    note("events off")

def SessionOptions():
    note("session")
    os._exit(0)

note(f"loaded with {os.environ.get('ORT_DISABLE_TELEMETRY')}")
"""


def run_python(script, *arguments, **variables):
    """In a process that inherits no switch."""
    inherited = {name: value for name, value in os.environ.items() if not any(part in name for part in SWITCHES)}
    command = [sys.executable, "-c", script, *arguments]
    result = subprocess.run(command, env=inherited | variables, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


def onnxruntime_events(script, *arguments):
    Path("stubs").mkdir()
    Path("stubs/onnxruntime.py").write_text(STUB)
    run_python(f"import sys\n{script}", *arguments, PYTHONPATH=str(Path("stubs").absolute()))
    return Path("events").read_text().splitlines()


@pytest.mark.parametrize(
    "script",
    [
        "import nnertk; nnertk.Recognizer.load(sys.argv[1])",
        "from nnertk.cli.main import run; run(['serve', sys.argv[1], '--port', '0'])",
        "import spacy; nlp = spacy.blank('en'); nlp.add_pipe('nnertk', config={'folder': sys.argv[1]}); nlp('Ana')",
        "import nnertk; nnertk.export(sys.argv[2], 'out')",
    ],
    ids=["load", "serve", "spaCy", "export"],
)
def test_onnx_runtime_loads_with_its_telemetry_off(script, exported_folder, model_folder):
    events = onnxruntime_events(script, exported_folder, model_folder)
    assert events[:2] == ["loaded with 1", "events off"]


def test_a_worker_that_inherits_nothing_turns_it_off_too(exported_folder):
    Path("sent").write_bytes(pickle.dumps(nnertk.Recognizer.load(exported_folder)))
    events = onnxruntime_events("import pickle; pickle.load(open('sent', 'rb'))")
    assert events == ["loaded with 1", "events off", "session"]


def test_a_runtime_that_the_program_loaded_first_hears_of_no_session(exported_folder):
    events = onnxruntime_events("import onnxruntime, nnertk; nnertk.Recognizer.load(sys.argv[1])", exported_folder)
    assert events == ["loaded with None", "events off", "session"]


def test_no_module_loads_onnx_runtime_as_it_is_imported():
    sources = [path for folder in ("nnertk", "cli", "converters") for path in (ROOT / folder).rglob("*.py")]
    importers = [path.name for path in sources if re.search(rb"^(import|from) onnxruntime", path.read_bytes(), re.M)]
    assert importers == []


def test_importing_nnertk_changes_no_variable():
    script = "import os; before = {**os.environ}; import nnertk; nnertk.Recognizer; print(os.environ == before)"
    assert run_python(script) == "True\n"


@pytest.fixture
def hub(tmp_path):
    """A stand-in that serves the folder `repository` under any name. Gives its variables, and the requests."""
    requests = []
    commit = "a" * 40

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            requests.append((path, self.headers["User-Agent"]))
            body = answer(path)
            self.send_response(404 if body is None else 200)
            if body is None:
                self.send_header("X-Error-Code", "EntryNotFound")
                body = b""
            self.send_header("Content-Length", len(body))
            self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", commit)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def answer(path):
        files = {file.name: file.read_bytes() for file in (tmp_path / "repository").iterdir()}
        if "/resolve/" in path:
            return files.get(path.rpartition("/")[2])
        if path.endswith(("/tree/main", f"/tree/{commit}")):
            rows = [{"type": "file", "path": name, "size": len(data), "oid": commit} for name, data in files.items()]
            return json.dumps(rows).encode()
        if path.endswith(("/ana/model", "/revision/main")):
            return json.dumps(
                {"id": "ana/model", "sha": commit, "siblings": [{"rfilename": n} for n in files]}
            ).encode()
        return None

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        yield {"HF_ENDPOINT": endpoint, "HF_HOME": str(tmp_path / "home"), "no_proxy": "127.0.0.1"}, requests
        server.shutdown()


@pytest.mark.parametrize("first", ["", "import huggingface_hub.constants"], ids=["alone", "hub imported first"])
def test_a_download_asks_only_for_the_model_and_describes_no_machine(hub, model_folder, first):
    variables, requests = hub
    Path("repository").symlink_to(model_folder)
    run_python(f"{first}\nimport nnertk; nnertk.info('hf://ana/model')", **variables)
    assert [path for path, _ in requests if "ana/model" not in path] == []
    assert [agent for _, agent in requests if "torch" in agent] == []


def test_an_encoder_with_old_weights_starts_no_conversion_on_the_hub(hub):
    import torch
    from safetensors.torch import load_file

    from tests.tiny_transformers import build

    variables, requests = hub
    weights = Path(build(Path("repository"), "wordpiece"), "model.safetensors")
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    script = """
import os, transformers.modeling_utils
from nnertk.config.settings import TransformerSettings
from nnertk.nn.transformer import load_pretrained

transformers.modeling_utils.auto_conversion = lambda *_, **__: print("asked for a conversion")
load_pretrained("ana/model", TransformerSettings())
print(os.environ.get("DISABLE_SAFETENSORS_CONVERSION"))
"""
    assert run_python(script, **variables) == "None\n"
    assert [path for path, _ in requests if "ana/model" not in path] == []
    assert all("telemetry/off" in agent for _, agent in requests if "session_id" in agent)
