"""How a layer's weights grow when a model gains words, features or types. Each layer says so itself."""

from enum import Enum, auto
from typing import NamedTuple, Protocol, runtime_checkable

from torch import Tensor, nn


class Table(Enum):
    """What a weight has a row for."""

    WORDS = auto()
    CHARACTERS = auto()
    TAGS = auto()
    WORD_FEATURES = auto()
    SPAN_FEATURES = auto()


class Layout(NamedTuple):
    """A weight with the default layout has a new type's entries after the old ones, along each axis that grows."""

    table: Table | None = None
    blocks: int = 1
    """Its outputs are [block, type], so a new type has a place at the end of each block."""
    is_output: bool = True
    """Whether its new entries give scores directly, and so may be learned at a high rate."""


@runtime_checkable
class Growing(Protocol):
    def layouts(self) -> dict[Tensor, Layout]:
        """Of its weights that do not have the default one."""


def layouts_of(model: nn.Module) -> dict[Tensor, Layout]:
    """Of all the model's weights."""
    layouts: dict[Tensor, Layout] = dict.fromkeys(model.parameters(), Layout())
    for module in model.modules():
        if isinstance(module, Growing):
            layouts |= module.layouts()
    return layouts


def copy_into(target: Tensor, source: Tensor, blocks: int) -> None:
    """Along each axis that has grown, the source fills the start of each of the target's `blocks`."""
    for axis in reversed(range(source.dim())):
        if source.shape[axis] != target.shape[axis]:
            source = source.unflatten(axis, (blocks, -1))
            target = target.unflatten(axis, (blocks, -1)).narrow(axis + 1, 0, source.shape[axis + 1])
    target.copy_(source)
