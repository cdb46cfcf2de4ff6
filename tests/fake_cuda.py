"""CUDA tensors without a GPU. They hold no values, but follow CUDA's autocast rules and its checks on devices.

`install` changes torch for good, so it is for a process of its own.
"""

import ctypes
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_CUDA = 1
_PRIVATE_USE = 20


class _Guard(torch._C._acc.DeviceGuard):
    def type_(self):
        return torch._C._autograd.DeviceType.CUDA


def install():
    """Let autocast believe in a GPU with bf16, and give a CPU-only build the device guard that indexing asks for."""
    torch.cuda.amp.common.amp_definitely_not_available = lambda: False
    torch.cuda.is_bf16_supported = lambda *_, **__: True
    if not torch.backends.cuda.is_built():
        # Python can register a guard only for the spare device type, so it is copied from there.
        _setup_privateuseone_for_python_backend("spare", device_guard=_Guard())
        c10 = ctypes.CDLL(str(next(Path(torch.__file__).parent.glob("lib/libc10.*"))))
        guards = (ctypes.c_void_p * (_PRIVATE_USE + 1)).in_dll(c10, "_ZN3c104impl26device_guard_impl_registryE")
        guards[_CUDA] = guards[_PRIVATE_USE]


def move(model, mode):
    """Replace the model's weights with fake ones on the GPU."""
    for module in model.modules():
        for name, weight in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
            fake = on_gpu(weight, mode)
            setattr(
                module, name, torch.nn.Parameter(fake, weight.requires_grad) if name in module._parameters else fake
            )


def on_gpu(tensor, mode):
    with mode:
        return torch.empty(tensor.shape, dtype=tensor.dtype, device="cuda:0")


def gradients(loss):
    """Each weight's gradient, by its id. It runs the graph's nodes itself, since autograd's engine needs streams."""
    users = defaultdict(list, {loss.grad_fn: []})
    waiting = [loss.grad_fn]
    for node in waiting:
        for source, _ in node.next_functions:
            if source is not None:
                waiting += [] if source in users else [source]
                users[source].append(node)
    incoming = {(loss.grad_fn, 0): torch.ones_like(loss)}
    found = {}
    with torch.no_grad():
        for node in TopologicalSorter(users).static_order():
            given = [incoming.pop((node, slot), None) for slot in range(len(node._input_metadata))]
            if hasattr(node, "variable"):
                found[id(node.variable)] = given[0]
                continue
            results = node(*given)
            for (source, slot), result in zip(node.next_functions, _as_tuple(results), strict=True):
                if source is not None and result is not None:
                    wanted = source._input_metadata[slot]
                    result = (result if result.is_sparse else result.sum_to_size(wanted.shape)).to(wanted.dtype)
                    incoming[source, slot] = incoming[source, slot] + result if (source, slot) in incoming else result
    return found


def _as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


class FloatTypes(TorchDispatchMode):
    """Collects the floating-point dtypes that operations give."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        self.seen |= {t.dtype for t in tree_leaves(result) if torch.is_tensor(t) and t.dtype.is_floating_point}
        return result
