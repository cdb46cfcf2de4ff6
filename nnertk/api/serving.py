"""Tagging over HTTP."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from nnertk.errors import InputError
from nnertk.inference.recognizer import Recognizer
from nnertk.io.datasets import StrPath
from nnertk.io.extras import import_extra
from nnertk.storage.hub import model_folder
from nnertk.storage.info import read_info

_LOG = logging.getLogger("nnertk")


def serve(
    model: StrPath,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    allow_hosts: Iterable[str] = (),
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    max_bytes: int = 1_000_000,
    max_queue: int = 256,
    max_batch: int = 64,
    report: Callable[[str], None] = _LOG.info,
) -> None:
    """Tag over HTTP until SIGTERM or Ctrl-C. If the variable NNERTK_TOKEN is set, a request must bear it.

    `allow_hosts` has further names by which a browser may reach the server, such as a proxy's.
    """
    for module in ("fastapi", "httptools", "uvicorn"):
        import_extra(module, "serve", "serve")
    from nnertk.integrations.server.guard import allowed_name
    from nnertk.integrations.server.listen import bind, listen
    from nnertk.integrations.server.service import Service

    token = os.environ.get("NNERTK_TOKEN")
    if token is not None and not (token := token.strip()):
        raise InputError("NNERTK_TOKEN", "it is set, but empty", "Give it a token, or unset it to require none.")
    if min(max_bytes, max_queue, max_batch) < 1:
        raise InputError("serve", "a limit is under 1", "Raise max_bytes, max_queue or max_batch.")
    allowed_hosts = [*map(allowed_name, [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts)]
    with bind(host, port) as listener:
        recognizer = Recognizer.load(folder := model_folder(model), device=device, settings=settings)
        recognizer.predictor.warm_up()
        service = Service(recognizer, read_info(folder), max_bytes, max_queue, max_batch, token)
        listen(service, listener, host, allowed_hosts, report)
