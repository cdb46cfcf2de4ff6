"""Dealing runs among devices. Each model has a process of its own, so that its crash takes nothing else along."""

import re
from collections import deque
from collections.abc import Generator, Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

import torch

from nnertk.errors import InputError
from nnertk.experiments import worker
from nnertk.experiments.runs import ERROR, Run
from nnertk.inference.processes import start_process
from nnertk.io.staging import write_errors
from nnertk.nn.devices import choose_device

_IMPORTED_ONCE = [worker.__name__, "torch._dynamo", "transformers.modeling_utils", "nltk", "gensim"]


def choose_devices(names: str) -> list[torch.device]:
    """The devices of a list, where a number is a GPU. One that is named twice takes two runs at once."""
    if not (listed := re.findall(r"[^\s,;]+", names)):
        raise InputError("--devices", "no device is named", "Write them as in 0,1 or cpu,cpu.")
    try:
        return [choose_device(f"cuda:{name}" if name.isdigit() else name) for name in listed]
    except InputError as error:
        raise InputError(f"--devices {names}", error.cause, error.remedy.replace("--device ", "--devices ")) from None


def execute(runs: Sequence[Run], devices: Sequence[torch.device]) -> Generator[Run, None, None]:
    """Yields each run when it has ended, with a result or an error. Closing this stops those under way."""
    by_model: dict[Path, list[Run]] = {}
    for run in runs:
        by_model.setdefault(run.model, []).append(run)
    waiting = deque(by_model.values())
    free = list(devices)
    threads = max(1, torch.get_num_threads() // max(1, min(len(devices), len(waiting))))
    busy: dict[object, tuple[BaseProcess, torch.device, list[Run]]] = {}
    try:
        while waiting or busy:
            while waiting and free:
                device = free.pop(0)
                model_runs = waiting.popleft()
                process = _start(model_runs, device, threads)
                busy[process.sentinel] = process, device, model_runs
            for sentinel in wait([process.sentinel for process, _, _ in busy.values()]):
                process, device, model_runs = busy.pop(sentinel)
                process.join()
                free.append(device)
                for run in model_runs:
                    if not run.result() and not run.error():
                        cause = f"its process ended with status {process.exitcode}, perhaps for lack of memory"
                        worker.fail(run, f"{cause}. See {worker.log_of(run)}.")
                    yield run
    finally:
        for process, _, _ in busy.values():
            process.kill()
            process.join()


def _start(runs: list[Run], device: torch.device, threads: int) -> BaseProcess:
    with write_errors(runs[0].model):
        runs[0].model.parent.mkdir(parents=True, exist_ok=True)
        for run in runs:
            (run.folder / ERROR).unlink(missing_ok=True)
    return start_process(worker.work, (runs, device, threads), _IMPORTED_ONCE)
