"""A loop whose number of steps depends on the data, in a form that can be exported."""

from collections.abc import Callable
from contextvars import ContextVar

import torch
from torch import Tensor

Tensors = tuple[Tensor, ...]
Step = Callable[..., tuple[Tensors, Tensors]]
"""From a state's tensors, to the next state and this step's outputs."""


def run_loop(step: Step, state: Tensors) -> Tensors:
    outputs: list[Tensors] = []
    while not outputs or len(state[0]):
        state, output = step(*state)
        outputs.append(output)
    return tuple(map(torch.cat, zip(*outputs, strict=True)))


RUNNER: ContextVar[Callable[[Step, Tensors], Tensors]] = ContextVar("runner", default=run_loop)
"""Export puts a function here that records the loop."""


def repeat(step: Step, state: Tensors) -> Tensors:
    """Step at least once, and until the state's first tensor is empty. Each output is joined along its first axis."""
    return RUNNER.get()(step, state)
