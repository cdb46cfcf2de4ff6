"""The command line in a real process of its own, which meets a fault at a chosen point."""

import multiprocessing
import os
import resource
import signal
import sys
from itertools import count
from multiprocessing import forkserver
from pathlib import Path
from pkgutil import resolve_name
from tempfile import NamedTemporaryFile

import pytest

from tests.helpers import ROOT

_SIGNALS = {"kill": signal.SIGKILL, "ctrl-c": signal.SIGINT, "term": signal.SIGTERM}
STATUS = {"kill": -signal.SIGKILL, "ctrl-c": 130, "term": 143, "full disk": 1}
SMALL_BLOCKS = 2


def fork_server():
    """The context of the server that `experiment` forks from too. Whoever starts it chooses what it imports."""
    multiprocessing.set_forkserver_preload(["tests.preloaded"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def strike(fault, function, call, *arguments):
    """Run a command until the `call`th call of `function`, and give what it wrote to standard error."""
    with NamedTemporaryFile("r") as log:
        options = (fault, function, call, list(map(str, arguments)), Path.cwd(), log.name)
        process = fork_server().Process(target=_run, args=options)
        process.start()
        process.join()
        errors = log.read()
    assert process.exitcode == STATUS[fault] and "Traceback" not in errors, errors
    return errors


def _run(fault, function, call, arguments, folder, log):
    from nnertk.cli.main import main
    from nnertk.inference import torch_backend

    owner, _, name = function.rpartition(".")
    original = getattr(resolve_name(owner), name)
    calls = count(1)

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
