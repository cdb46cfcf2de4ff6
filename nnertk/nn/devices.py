"""Where tensors live, and at what precision. One code path serves the CPU and CUDA."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch
from torch import Tensor

from nnertk.errors import InputError

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def choose_device(name: str) -> torch.device:
    place, name = f"--device {name}", name.strip().lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not (match := re.fullmatch(r"cpu|cuda(?::([0-9]+))?", name)):
        raise InputError(place, "there is no such device", "Use auto, cpu, cuda or cuda:N.")
    if name == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        cause = "PyTorch finds no GPU" if torch.version.cuda else "this build of PyTorch cannot use a GPU"
        raise InputError(place, cause, "Use --device cpu, or install a CUDA driver and a CUDA build of PyTorch.")
    index, gpus = int(match[1] or 0), torch.cuda.device_count()
    if index >= gpus:
        raise InputError(place, "there is no such GPU", f"The last one is cuda:{gpus - 1}.")
    return torch.device("cuda", index)


def choose_dtype(precision: str, device: torch.device, *, fine_tuning: bool = False) -> torch.dtype:
    """A CPU with bf16 instructions fine-tunes a transformer twice as fast with them. Otherwise it keeps to fp32."""
    has_bf16 = device.type != "cuda" or torch.cuda.get_device_capability(device)[0] >= 8
    if precision == "auto":
        gains = has_bf16 if device.type == "cuda" else fine_tuning and torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if gains else torch.float32
    if precision == "bf16" and not has_bf16:
        raise InputError("precision=bf16", "this GPU has no bf16", "Use --set precision=fp16.")
    return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]


def set_up_device(device: torch.device, precision: str) -> None:
    """Check the precision and limit the CPU's kernels, before the first computation: oneDNN reads its variables once.

    It would keep a kernel for each of 1,024 shapes of batch, so that memory would grow all through a long job.
    """
    choose_dtype(precision, device)
    if device.type == "cpu":
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
        os.environ.setdefault("LRU_CACHE_CAPACITY", "1")


def autocast(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def to_device(tensors: Mapping[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    """Copy a batch without waiting for the device. A tensor named `..._on_host` stays."""

    def moved(tensor: Tensor) -> Tensor:
        return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)

    return {key: tensor if key.endswith("_on_host") else moved(tensor) for key, tensor in tensors.items()}


def random_state(device: torch.device) -> list[Tensor]:
    """The host's generator, and a GPU's."""
    return [torch.get_rng_state(), *([torch.cuda.get_rng_state(device)] if device.type == "cuda" else [])]


def set_random_state(state: list[Tensor], device: torch.device) -> None:
    torch.set_rng_state(state[0])
    if device.type == "cuda" and len(state) > 1:
        torch.cuda.set_rng_state(state[1], device)


def map_batches(run: Callable[[Batch], Result], batches: Iterable[Batch], device: torch.device) -> list[Result]:
    """On the CPU each core takes whole batches, which is faster than sharing out small operations."""
    cores = torch.get_num_threads()
    if device.type != "cpu" or cores == 1:
        return [*map(run, batches)]
    return [*_workers(cores, os.getpid()).map(run, batches)]


@cache
def _workers(cores: int, process: int) -> ThreadPoolExecutor:
    """Kept for good, since the maths libraries never free a finished thread's buffers. A fork needs its own."""
    everyone = Barrier(cores)

    def take_one_core(_: int) -> None:
        torch.get_num_threads()  # Settles this thread's default now, or it would later replace the 1.
        torch.set_num_threads(1)
        everyone.wait()

    pool = ThreadPoolExecutor(cores)
    list(pool.map(take_one_core, range(cores)))
    torch.set_num_threads(cores)
    return pool


@contextmanager
def explain_out_of_memory(device: torch.device, remedy: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or "can't allocate memory" in str(error):
            raise InputError(device, "out of memory", remedy) from None
        raise
