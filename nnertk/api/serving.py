"""Tagging over HTTP."""

import os
from collections.abc import Callable, Iterable

from nnertk.api.arguments import as_names
from nnertk.api.reporting import LOG
from nnertk.api.settings import SettingValues, as_mapping
from nnertk.errors import InputError
from nnertk.inference.recognizer import Recognizer
from nnertk.io.datasets import StrPath
from nnertk.io.extras import import_extra
from nnertk.storage.hub import tagger_path
from nnertk.taggers.loading import tagger_info


def serve(
    model: StrPath,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    allow_hosts: Iterable[str] = (),
    device: str = "auto",
    settings: SettingValues | None = None,
    max_bytes: int = 1_000_000,
    max_queue: int = 256,
    max_batch: int = 64,
    report: Callable[[str], None] | None = None,
) -> None:
    """Tag over HTTP, until SIGTERM or Ctrl-C. If the variable `NNERTK_TOKEN` is set, a request must bear it.

    Args:
        model: A model folder or `hf://owner/name`, which may be a token classifier's, or an LLM's TOML file.
        host: The address to listen on. `0.0.0.0` is all of them.
        port: The port to listen on. 0 takes a free one.
        allow_hosts: Further names by which a browser may reach the server, such as a proxy's.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        settings: Decoding settings to change, as in `{"threshold": 0.7}`.
        max_bytes: The largest body of a request.
        max_queue: The most requests that may wait.
        max_batch: The most requests that are tagged together.
        report: Is called with each line that the command would print. By default they are logged.

    Returns:
        Nothing, once the server has stopped.

    Example:
        >>> nnertk.serve("model", port=8080)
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
    allowed_hosts = [allowed_name(name) for name in as_names(allow_hosts)]
    changes = as_mapping(settings)
    with bind(host, port) as listener:
        folder = tagger_path(model)
        recognizer = Recognizer.load(folder, device=device, settings=changes)
        recognizer.engine.warm_up()
        if recognizer.profile and recognizer.profile.notice:
            LOG.warning(recognizer.profile.notice)
        service = Service(recognizer, tagger_info(folder), max_bytes, max_queue, max_batch, token)
        listen(service, listener, host, allowed_hosts, report or LOG.info)
