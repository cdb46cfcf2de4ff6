"""One process's work: train a model unless it is there, and score the runs that share it."""

import logging
import platform
import re
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import torch

from nnertk import __version__
from nnertk.errors import InputError, first_line
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.experiments.measures import Result
from nnertk.experiments.runs import ERROR, RESULT, Run
from nnertk.inference.recognizer import Recognizer
from nnertk.io.datasets import load_annotated
from nnertk.io.json import indented_json
from nnertk.io.jsonl import write_records
from nnertk.io.reading import checksum
from nnertk.io.writing import open_output
from nnertk.storage.folder import training_seconds
from nnertk.training.log import LoggingListener
from nnertk.training.request import Request
from nnertk.training.run import Training

_WARM_UP = 32


def work(runs: Sequence[Run], device: torch.device, threads: int) -> None:
    """Train and score. It reports through the runs' folders alone, so a kill loses nothing."""
    torch.set_num_threads(threads)
    first = runs[0]
    logging.basicConfig(filename=log_of(first), encoding="utf-8", level=logging.INFO, format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    logging.getLogger("gensim").setLevel(logging.WARNING)
    parts = first.parts()
    try:
        if not first.model.exists():
            request = Request([parts["train"]], parts.get("dev"), first.choices, first.preset)
            Training(request, first.model, LoggingListener(), resume=True).start(device)
        for run in runs:
            result = indented_json(_score(run, device))
            with open_output(run.folder / RESULT) as stream:
                stream.write(result)
    except Exception as error:
        logging.exception("The run failed.")
        cause = str(error) if isinstance(error, InputError) else f"{first_line(error)}. See {log_of(first)}."
        for run in runs:
            if not run.result():
                fail(run, cause)


def log_of(run: Run) -> Path:
    return run.model.with_name(f"{run.model.name}.log")


def fail(run: Run, cause: str) -> None:
    with open_output(run.folder / ERROR) as stream:
        stream.write(cause.encode(errors="replace"))


def _score(run: Run, device: torch.device) -> Result:
    settings = {"precision": run.settings.precision} | run.decoding
    recognizer = Recognizer.load(run.model, device=str(device), settings=settings)
    parts = run.parts()
    scores = {}
    speeds = {}
    for part in sorted(parts.keys() - {"train"}):
        gold = load_annotated(parts[part], part)
        list(recognizer.predictor.predict(gold[:_WARM_UP]))
        began = time.perf_counter()
        predicted = list(recognizer.predictor.predict(gold))
        speeds[part] = sum(len(record.words) for record in gold) / (time.perf_counter() - began)
        write_records(predicted, run.folder / f"{part}.jsonl")
        scores[part] = Evaluation.of(gold, predicted).as_dict()
    return Result(
        test=scores["test"],
        dev=scores.get("dev"),
        words_a_second=speeds["test"],
        training_seconds=training_seconds(run.model),
        settings=recognizer.settings.as_dict(),
        data={name: checksum(path) for name, path in (parts | run.settings.files).items()},
        machine=_machine(device),
    )


def _machine(device: torch.device) -> dict[str, str]:
    linux = Path("/proc/cpuinfo")
    named = re.findall(r"model name\s*: (.*)", linux.read_text(encoding="utf-8")) if linux.exists() else []
    hardware = {"processor": named[0] if named else platform.machine(), "threads": str(torch.get_num_threads())}
    if device.type == "cuda":
        hardware |= {"GPU": torch.cuda.get_device_name(device), "CUDA": str(torch.version.cuda)}
    software = {"system": platform.system(), "Python": platform.python_version(), "nnertk": __version__}
    return hardware | software | {name: version(name) for name in ("torch", "transformers")}
