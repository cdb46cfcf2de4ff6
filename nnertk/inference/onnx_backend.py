"""The backend that runs an exported model, on ONNX Runtime and the CPU."""

import math
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnertk.config.settings import KEYS, Settings
from nnertk.errors import InputError
from nnertk.inputs.batches import Arrays
from nnertk.io.extras import import_extra

FIXED_BY_EXPORT = ("decoding", "precision")
"""The decoding settings that shape the graph. The others are its inputs."""


def setting_inputs(settings: Settings) -> Arrays:
    values = settings.as_dict()
    if values["prune_margin"] in ("none", "auto"):
        values["prune_margin"] = math.inf
    if values["mention_penalty"] == "auto":
        values["mention_penalty"] = 0
    keys = [key for key in KEYS if KEYS[key].about.decoding and settings.uses(key) and key not in FIXED_BY_EXPORT]
    return {key: np.array(values[key], np.float32) for key in keys}


def usable_cores() -> int:
    """As torch counts them: `OMP_NUM_THREADS`, or else those that the process may run on."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxBackend:
    """Each core takes whole batches. Only a transformer's products are large enough to be shared out."""

    batch_tokens = 2_000

    def __init__(self, graph: str | bytes, settings: Settings) -> None:
        runtime = import_extra("onnxruntime", "export", "an exported model")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = usable_cores() if settings.has_transformer else 1
        options.log_severity_level = 4  # Its faults are raised too.
        options.enable_mem_pattern = False  # It would keep a plan for each shape of batch.
        self._session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._names, self._settings = [own.name for own in self._session.get_inputs()], setting_inputs(settings)
        self._shares_products = settings.has_transformer

    def decode(self, batches: Iterable[Arrays]) -> list[NDArray[np.float64]]:
        first = [*islice(rest := iter(batches), 2)]
        if self._shares_products or len(first) < 2 or (cores := usable_cores()) == 1:
            return [*map(self._run, chain(first, rest))]
        with ThreadPoolExecutor(cores) as pool:
            return [*pool.map(self._run, chain(first, rest))]

    def _run(self, arrays: Arrays) -> NDArray[np.float64]:
        inputs: dict[str, Any] = arrays | self._settings
        try:
            spans, scores = self._session.run(None, {name: inputs[name] for name in self._names})
        except Exception as error:  # Its errors have no base class.
            if "allocate memory" in str(error) or "bad_alloc" in str(error):
                raise InputError("cpu", "out of memory", "Lower --batch-size.") from None
            raise
        return np.column_stack([spans.astype(np.float64), scores])
