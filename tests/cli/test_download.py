"""Against a server on loopback, which stands in for the corpus's home."""

import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from nnertk.io import download

DATA = bytes(range(256)) * 1000
NAME = "GENIAcorpus3.02.tgz"


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        output.write(source.read(1000 if self.path.endswith("?cut") else -1))

    def log_message(self, *_):
        pass


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("served")
    (folder / "right").write_bytes(DATA)
    (folder / "wrong").write_bytes(DATA[::-1])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        archive = download.ARCHIVES["genia"]._replace(url=f"{url}/right", sha256=hashlib.sha256(DATA).hexdigest())
        monkeypatch.setitem(download.ARCHIVES, "genia", archive)
        yield url
        server.shutdown()


def test_it_saves_the_archive_once_and_says_what_comes_next(cli, home):
    log = cli("download", "genia", "-o", "my data").err
    assert Path("my data", NAME).read_bytes() == DATA
    assert "CC BY 3.0" in log
    assert f"nnertk convert 'my data/{NAME}' -o 'my data/genia'" in log
    assert "here already" in cli("download", "GENIA", "-o", "my data", "--url", f"{home}/missing").err


@pytest.mark.parametrize(("path", "cause"), [("wrong", "SHA-256"), ("right?cut", "cut short"), ("missing", "404")])
def test_a_failed_download_leaves_nothing(cli, home, path, cause):
    assert cause in cli.fails("download", "genia", "-o", "data", "--url", f"{home}/{path}")
    assert not list(Path().iterdir())


def test_what_is_refused(cli, home):
    assert "LDC" in cli.fails("download", "ace2005")
    assert "not a web address" in cli.fails("download", "genia", "--url", "mirror")
    Path(NAME).write_text("mine")
    assert "not the official archive" in cli.fails("download", "genia")
    assert Path(NAME).read_text() == "mine"
