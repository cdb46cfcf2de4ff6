"""The backend that runs a torch model, on the CPU or a GPU."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from threading import Barrier
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nnertk.decoding.rule import Decoding
from nnertk.inputs.batches import Arrays
from nnertk.models.base import Model
from nnertk.nn.devices import allows_threads, autocast, choose_dtype, explain_out_of_memory, kernels, to_device
from nnertk.nn.protocols import Batch

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_TOKENS = {"cpu": 4_000, "cuda": 32_000, "mps": 8_000}
_GPU_THREADS = 2


@dataclass
class TorchBackend:
    model: Model

    @property
    def batch_tokens(self) -> int:
        return BATCH_TOKENS[self.model.device.type]

    @property
    def can_nest(self) -> bool:
        return self.model.can_nest

    @property
    def survives_fork(self) -> bool:
        return self.model.device.type == "cpu" and not self.model.settings.has_transformer

    def decode(self, batches: Iterable[Arrays], decoding: Decoding) -> list[NDArray[np.float64]]:
        def rows(batch: Batch) -> Tensor:
            """One copy a batch. float32 holds every position of a batch exactly."""
            columns = self.model.decode(batch, decoding).columns()
            return torch.column_stack([column.float() for column in columns])

        return self._run(rows, batches)

    def entropies(self, batches: Iterable[Arrays], decoding: Decoding) -> list[NDArray[np.float64]]:
        """[batch, word] for each batch, if the model has an exact entropy."""
        return self._run(lambda batch: self.model.entropies(batch, decoding), batches)

    def _run(self, compute: Callable[[Batch], Tensor], batches: Iterable[Arrays]) -> list[NDArray[np.float64]]:
        device = self.model.eval().device
        dtype = choose_dtype(self.model.settings.precision, device)

        def run(arrays: Arrays) -> NDArray[np.float64]:
            with torch.inference_mode(), autocast(dtype, device):
                return compute(to_device(arrays, device)).cpu().double().numpy()

        with explain_out_of_memory(device, "Lower --batch-size."), kernels(dtype, device):
            return map_batches(run, batches, device)


def map_batches(run: Callable[[Item], Result], batches: Iterable[Item], device: torch.device) -> list[Result]:
    """The results, in order. The caller's thread builds the batches, while others run them.

    On a CPU each core takes whole batches, which beats sharing out small operations. On a GPU one thread queues a
    batch while another waits to fetch its own.
    """
    threads = torch.get_num_threads() if device.type == "cpu" else _GPU_THREADS
    if threads == 1 or not allows_threads(device):
        return list(map(run, batches))
    return list(_workers(threads, os.getpid()).map(run, batches))


@cache
def _workers(threads: int, process: int) -> ThreadPoolExecutor:
    """A pool for each process. It is kept, since the maths libraries never free a finished thread's buffers."""
    everyone = Barrier(threads)
    cores = torch.get_num_threads()

    def take_one_core(_: int) -> None:
        torch.get_num_threads()  # Settles this thread's default now, or it would later replace the 1.
        torch.set_num_threads(1)
        everyone.wait()

    pool = ThreadPoolExecutor(threads)
    list(pool.map(take_one_core, range(threads)))
    torch.set_num_threads(cores)
    return pool
