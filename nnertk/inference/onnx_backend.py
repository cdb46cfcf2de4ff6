"""The backend that runs an exported model, on ONNX Runtime and the CPU."""

import math
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnertk.config.settings import Settings
from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError
from nnertk.inputs.batches import Arrays
from nnertk.io.extras import import_extra

FIXED_BY_EXPORT = ("decoding", "precision")
"""The decoding settings that shape the graph. The others are its inputs."""
_FORMAT_3_INPUTS = {"merge_threshold": "threshold"}


def decoding_inputs(decoding: Decoding) -> Arrays:
    """The graph's inputs besides a batch, by the names of the rule's fields."""
    values = {
        "prune_margin": math.inf if decoding.prune_margin is None else decoding.prune_margin,
        "mention_penalty": decoding.mention_penalty,
        "gap_penalty": decoding.gap_penalty,
        "decode_lambda": decoding.decode_lambda,
        "end_threshold": decoding.end_threshold,
    }
    if decoding.threshold is not None:
        values["threshold"] = decoding.threshold
    return {name: np.array(value, np.float32) for name, value in values.items()}


def usable_cores() -> int:
    """How many cores to use, as torch counts them: `OMP_NUM_THREADS`, or else those that the process may run on."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit) > 0:
        return int(limit)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Graph:
    """An ONNX file, which takes those of the given arrays that it reads."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        runtime = import_extra("onnxruntime", "export", "an exported model")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Its faults are raised too.
        options.enable_mem_pattern = False  # It would keep a plan for each shape of batch.
        self._session = runtime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        self._names = [input_.name for input_ in self._session.get_inputs()]

    def __call__(self, inputs: Arrays) -> list[NDArray[Any]]:
        try:
            feed = {name: inputs[_FORMAT_3_INPUTS.get(name, name)] for name in self._names}
            outputs: list[NDArray[Any]] = self._session.run(None, feed)
        except Exception as error:  # Its errors have no base class.
            if "allocate memory" in str(error) or "bad_alloc" in str(error):
                raise InputError("cpu", "out of memory", "Lower --batch-size.") from None
            raise
        return outputs

    def only_output(self, inputs: Arrays) -> NDArray[Any]:
        (output,) = self(inputs)
        return output


class OnnxBackend:
    """Each core takes whole batches. Only a transformer's products are large enough to be shared out."""

    batch_tokens = 2_000
    can_nest = True

    def __init__(self, path: Path, settings: Settings) -> None:
        self._graph = Graph(path, threads=usable_cores() if settings.has_transformer else 1)
        self._shares_products = settings.has_transformer
        self.survives_fork = not settings.has_transformer

    def decode(self, batches: Iterable[Arrays], decoding: Decoding) -> list[NDArray[np.float64]]:
        run = partial(self._run, decoding_inputs(decoding))
        batches = list(batches)  # All at once, while the tables of words are in the processor's cache.
        threads = 1 if self._shares_products or len(batches) < 2 else usable_cores()
        if threads == 1:
            return [run(batch) for batch in batches]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(run, batches))

    def _run(self, rule: Arrays, batch: Arrays) -> NDArray[np.float64]:
        spans, scores, *others = self._graph(batch | rule)
        # A graph of format 3 gives no complements.
        return np.column_stack([spans.astype(np.float64), scores, *(others or [1 - scores])])
