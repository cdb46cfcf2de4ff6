"""L-BFGS with L2 on the whole training set, as the hand-crafted baselines were trained."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from nnertk.models.base import Model
from nnertk.nn.devices import zero_total

ITERATIONS_AN_EPOCH = 10
_HISTORY = 6  # Each costs two copies of the weights.


class LBFGS:
    """Minimises the summed loss plus `weight_decay` times the squared weights. It has the methods of `Optimizer`."""

    def __init__(self, model: Model, progress: Callable[[float], None]) -> None:
        """Its one step is a whole epoch, so `progress` hears how much of that is done."""
        self._progress = progress
        self._model = model
        self._weights = [weight for weight in model.parameters() if weight.requires_grad]
        limits = {"max_iter": ITERATIONS_AN_EPOCH, "max_eval": 5 * ITERATIONS_AN_EPOCH, "history_size": _HISTORY}
        self._lbfgs = torch.optim.LBFGS(self._weights, line_search_fn="strong_wolfe", **limits)
        self.state_dict = self._lbfgs.state_dict
        self.load_state_dict = self._lbfgs.load_state_dict

    def train_step(self, losses: Sequence[Callable[[], Tensor]]) -> Tensor:
        """The summed loss at the last point that was tried."""
        self._model.eval()  # A line search needs the same loss each time, so there is no dropout.
        decay = self._model.settings.optimizer.weight_decay
        totals = []

        def objective() -> Tensor:
            for weight in self._weights:  # Dense, so that the batches' sparse gradients are added in place.
                weight.grad = 2 * decay * weight.detach()
            totals.append(zero_total(self._model.device))
            for compute in losses:
                loss = compute()
                loss.backward()
                totals[-1] += loss.detach()
            self._progress(min(1, len(totals) / (ITERATIONS_AN_EPOCH + 1)))
            return totals[-1] + decay * sum(weight.detach().square().sum() for weight in self._weights)

        self._lbfgs.step(objective)
        return totals[-1]

    def end_epoch(self, dev: object) -> None:
        """It has no schedule."""

    def cool_down(self, steps: int) -> None:
        """It has no learning rate."""

    def averaged(self) -> AbstractContextManager[None]:
        return nullcontext()
