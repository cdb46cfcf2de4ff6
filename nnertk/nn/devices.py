"""Where tensors live, and at what precision. One code path serves the CPU, CUDA and Apple's MPS."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from nnertk.errors import InputError
from nnertk.inputs.batches import Arrays

_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_KERNEL_SWITCHES = RLock()


def choose_device(name: str) -> torch.device:
    """The device that a value of `--device` names."""
    place = f"--device {name}"
    name = name.strip().lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    match = re.fullmatch(r"cpu|mps|cuda(?::([0-9]+))?", name)
    if not match:
        raise InputError(place, "there is no such device", "Use auto, cpu, cuda, cuda:N or mps.")
    if name == "cpu":
        return torch.device("cpu")
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise InputError(place, "PyTorch finds no Apple GPU", "Use --device cpu.")
        return torch.device("mps")
    if not torch.cuda.is_available():
        cause = "PyTorch finds no GPU" if torch.version.cuda else "this build of PyTorch cannot use a GPU"
        raise InputError(place, cause, "Use --device cpu, or install a CUDA driver and a CUDA build of PyTorch.")
    index = int(match[1] or 0)
    gpus = torch.cuda.device_count()
    if index >= gpus:
        raise InputError(place, "there is no such GPU", f"The last one is cuda:{gpus - 1}.")
    return torch.device("cuda", index)


def choose_dtype(precision: str, device: torch.device, *, runs_transformer: bool = False) -> torch.dtype:
    """The network's dtype. On a CPU, `auto` is bf16 only where training runs a transformer, twice as fast."""
    has_bf16 = device.type != "cuda" or torch.cuda.get_device_capability(device)[0] >= 8
    if precision == "auto":
        if device.type == "cuda":
            return torch.bfloat16 if has_bf16 else torch.float32
        return torch.bfloat16 if device.type == "cpu" and runs_transformer and cpu_has_bf16() else torch.float32
    if precision == "bf16" and not has_bf16:
        raise InputError("precision=bf16", "this GPU has no bf16", "Use --set precision=fp16.")
    return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]


def cpu_has_bf16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


def check_precision(device: torch.device, precision: str) -> None:
    """Refuse a precision that the device lacks, before any work is done."""
    choose_dtype(precision, device)


def autocast(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def zero_total(device: torch.device) -> Tensor:
    """A sum to add many losses to. MPS has no float64."""
    return torch.zeros((), dtype=torch.float32 if device.type == "mps" else torch.float64, device=device)


def allows_threads(device: torch.device) -> bool:
    """Whether several threads may use it at once."""
    return device.type != "mps"


@contextmanager
def kernels(dtype: torch.dtype, device: torch.device) -> Iterator[None]:
    """Choose CUDA's kernels for the length of the block.

    cuDNN's attention builds a plan for each new shape, and nearly every batch has one. Its LSTM rounds to TF32, which
    is finer than bf16 but is not fp32. These switches are the whole process's, so threads take turns.
    """
    if device.type != "cuda":
        yield
        return
    with _KERNEL_SWITCHES, sdpa_kernel(_ATTENTION_KERNELS):
        before = torch.backends.cudnn.allow_tf32
        torch.backends.cudnn.allow_tf32 = before and dtype != torch.float32
        try:
            yield
        finally:
            torch.backends.cudnn.allow_tf32 = before


def to_device(arrays: Arrays, device: torch.device) -> dict[str, Tensor]:
    """A batch as tensors, copied without waiting for the device."""
    tensors = {}
    with torch.accelerator.device_index(device.index):  # A new thread would otherwise pin memory through GPU 0.
        for key, array in arrays.items():
            tensor = torch.from_numpy(array)
            if not key.endswith("_on_host"):
                if device.type == "cuda":
                    tensor = tensor.pin_memory()
                tensor = tensor.to(device, non_blocking=device.type == "cuda")
            tensors[key] = tensor
    return tensors


@contextmanager
def explain_out_of_memory(device: torch.device, remedy: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or "can't allocate memory" in str(error):
            raise InputError(device, "out of memory", remedy) from None
        raise
