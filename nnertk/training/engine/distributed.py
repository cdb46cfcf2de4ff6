"""The processes that train one model together, under `torchrun` or `accelerate launch`. Mostly there is one.

Each batch is dealt among them, so the steps, the schedule and the gradients are those of one process.
"""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, distributed, nn

from nnertk.errors import InputError
from nnertk.models.base import Model
from nnertk.nn.protocols import Batch

Item = TypeVar("Item")


class Processes(NamedTuple):
    rank: int = 0
    size: int = 1

    @classmethod
    def from_environment(cls) -> "Processes":
        size = _number_in("WORLD_SIZE", 1)
        return cls(_number_in("RANK", 0), size) if size > 1 and "RANK" in os.environ else cls()

    @property
    def is_main_process(self) -> bool:
        """Whether this is the one process that reports and writes."""
        return self.rank == 0

    def local_rank(self, devices: int) -> int:
        """Which of its machine's devices this process takes. Launchers that do not say number the machines in turn."""
        return _number_in("LOCAL_RANK", self.rank % devices)

    @contextmanager
    def process_group(self, device: torch.device) -> Iterator[torch.device]:
        """Yields this process's own device."""
        if self.size > 1 and device.type == "cuda":
            device = torch.device("cuda", self.local_rank(torch.cuda.device_count()))
            torch.cuda.set_device(device)
        starts = self.size > 1 and not distributed.is_initialized()
        if starts:
            if missing := [name for name in ("MASTER_ADDR", "MASTER_PORT") if name not in os.environ]:
                cause = f"WORLD_SIZE is {self.size}, and nothing says where the other processes are"
                raise InputError(missing[0], cause, "Set it, start with torchrun, or unset WORLD_SIZE.")
            distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        yield device
        self.wait()  # All wait for the save. After a fault none waits, and the launcher ends the rest.
        if starts:
            gc.collect()  # A model's wrapper would keep the group's threads until exit, where they abort the process.
            distributed.destroy_process_group()

    def shard(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def wait(self) -> None:
        """Until every process has come this far."""
        self.all_gather(None)

    def all_gather(self, value: Item) -> list[Item]:
        """Every process's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def broadcast(self, flag: bool) -> bool:
        """The main process's flag. It is cheap enough for every step: nothing is pickled, and no device waits."""
        if self.size == 1 or distributed.get_backend() == "nccl":  # A caller's own group may not reach the host.
            return self.all_gather(flag)[0]
        distributed.broadcast(value := torch.tensor(int(flag)), 0)
        return bool(value)

    def share(self, batch: Sequence[Item]) -> tuple[Sequence[Item], int]:
        """This process's items, and the weight of their loss that makes the processes' mean gradient the batch's."""
        if items := self.shard(batch):
            return items, self.size
        return batch[:1], 0  # With no item of its own, it must still take part.

    def loss_function(self, model: Model) -> Callable[[Batch, bool], Tensor]:
        """The model's loss. The second argument says whether the batch ends a step, and gradients must be exchanged."""
        if self.size == 1:
            return lambda batch, _: model.loss(batch)
        parallel = nn.parallel.DistributedDataParallel(_Loss(model), find_unused_parameters=True)

        def loss(batch: Batch, ends_step: bool) -> Any:
            with nullcontext() if ends_step else parallel.no_sync():
                return parallel(batch)

        return loss


def _number_in(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal():
        raise InputError(variable, f"'{text}' is not a whole number", "Correct it, or unset it.")
    return int(text)


class _Loss(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> Any:
        return self.model.loss(batch)


SINGLE_PROCESS = Processes()
