"""The command line in a real process of its own, which meets a fault at a chosen point."""

import multiprocessing
import os
import resource
import signal
import sys
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from tempfile import NamedTemporaryFile

_SERVER = multiprocessing.get_context("forkserver")  # It imports torch once for all.
_SERVER.set_forkserver_preload(
    ["nnertk.cli.main", "nnertk.training.run", "nnertk.inference.recognizer", "torch._dynamo"]
)
_SIGNALS = {"kill": signal.SIGKILL, "ctrl-c": signal.SIGINT, "term": signal.SIGTERM}
STATUS = {"kill": -signal.SIGKILL, "ctrl-c": 130, "term": 143, "full disk": 1}
SMALL_BLOCKS = 2


def strike(fault, function, call, *arguments):
    """Run a command until the `call`th call of `function`, and give what it wrote to standard error."""
    with NamedTemporaryFile("r") as log:
        options = (fault, function, call, [*map(str, arguments)], Path.cwd(), log.name)
        process = _SERVER.Process(target=_run, args=options)
        process.start()
        process.join()
        errors = log.read()
    assert process.exitcode == STATUS[fault] and "Traceback" not in errors, errors
    return errors


def _run(fault, function, call, arguments, folder, log):
    from nnertk.cli.main import main
    from nnertk.inference import torch_backend

    owner, _, name = function.rpartition(".")
    original, calls = getattr(resolve_name(owner), name), count(1)

    def faulty(*arguments, **options):
        if next(calls) == call:
            if fault == "full disk":  # No file may grow past this, which the log never reaches.
                resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
            else:
                os.kill(os.getpid(), _SIGNALS[fault])
        return original(*arguments, **options)

    setattr(resolve_name(owner), name, faulty)
    torch_backend.BATCH_TOKENS["cpu"] = SMALL_BLOCKS
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(folder)
    os.dup2(os.open(log, os.O_WRONLY), 2)
    sys.argv[1:] = arguments
    main()
