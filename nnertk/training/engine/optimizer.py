"""Training by batches: scaling, clipping, the optimiser, its schedule and the average of the weights."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR, ReduceLROnPlateau
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from nnertk.config.settings import Settings
from nnertk.evaluation.scores import Counts
from nnertk.models.base import Model
from nnertk.nn.embeddings import word_tables
from nnertk.nn.transformer import transformers_of

_FIRST_SUM = 1e-6
_NARROW = 384
_NARROW_RATE = 1e-4
_OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adamw": partial(torch.optim.AdamW, fused=True),
    "adam": partial(torch.optim.Adam, fused=True),
    "adagrad": partial(torch.optim.Adagrad, initial_accumulator_value=_FIRST_SUM),
}


def transformer_rate(model: Model, settings: Settings) -> float:
    """`auto` falls with the square of the transformer's width: at MiniLM's rate, RoBERTa's vectors collapse to one."""
    if (rate := settings.transformer.transformer_learning_rate) != "auto":
        return rate
    width = max([_NARROW, *(transformer.size for transformer in transformers_of(model))])
    return _NARROW_RATE * (_NARROW / width) ** 2 * model.transformer_rate_factor


def parameter_groups(model: Model, all_settings: Settings) -> list[dict[str, Any]]:
    """The weights that share a rate and a warm-up. The transformer's and the word vectors' have their own."""
    settings = all_settings.optimizer
    warmup = all_settings.transformer.transformer_warmup
    transformer_schedule = transformer_rate(model, all_settings), settings.warmup if warmup == "same" else warmup
    schedules: dict[Tensor, tuple[float, float]] = {}
    for transformer in transformers_of(model):
        schedules |= dict.fromkeys(transformer.parameters(), transformer_schedule)
    if settings.vector_learning_rate != "same":
        schedules |= dict.fromkeys(word_tables(model), (settings.vector_learning_rate, settings.warmup))
    for weight, factor in model.rate_factors.items():
        schedules[weight] = factor * settings.learning_rate, settings.warmup
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for weight in model.parameters():
        if weight.requires_grad:
            groups.setdefault(schedules.get(weight, (settings.learning_rate, settings.warmup)), []).append(weight)
    return [{"params": weights, "lr": rate, "warmup": share} for (rate, share), weights in groups.items()]


class Optimizer:
    def __init__(
        self, model: Model, all_settings: Settings, steps: int, sentences_per_step: float, dtype: torch.dtype
    ) -> None:
        settings = all_settings.optimizer
        groups = parameter_groups(model, all_settings)
        self.settings = settings
        self.steps_done = 0
        self._warmup = settings.warmup * steps
        self._cooling = range(steps, steps)
        self._model = model
        # One divisor for every step, so that a token weighs the same in a batch of long or short sentences.
        self._divisor = sentences_per_step
        self._weights = nn.ParameterList(weight for group in groups for weight in group["params"])
        self.inner = _OPTIMIZERS[settings.name](groups, weight_decay=settings.weight_decay)
        self._scaler = torch.GradScaler(model.device.type, enabled=dtype == torch.float16)
        self._schedule: LambdaLR | ReduceLROnPlateau
        if settings.schedule == "plateau":
            self._schedule = ReduceLROnPlateau(self.inner, "max", factor=0.1, patience=3, threshold=0, eps=0)
        else:
            self._schedule = LambdaLR(self.inner, [self._rate(group["warmup"] * steps, steps) for group in groups])
        self._average = AveragedModel(self._weights) if settings.average else None

    def _rate(self, warmup: float, steps: int) -> Callable[[int], float]:
        """From the steps done to the share of its peak at which a learning rate stands."""

        def share(done: int) -> float:
            cooled = (done - self._cooling.start) / len(self._cooling) if done in self._cooling else 0.0
            return min((done + 1) / (warmup + 1), (steps - done) / (steps - warmup)) * (1 - cooled)

        return share

    def cool_down(self, steps: int) -> None:
        """Take the rate to 0 over this many further steps, since the run will end early."""
        self._cooling = range(self.steps_done, self.steps_done + steps)

    def train_step(self, losses: Sequence[Callable[[], Tensor]]) -> Tensor:
        """Take one step on these batches' losses, and return their sum."""
        self._model.train()
        total = torch.zeros((), device=self._model.device)
        for compute in losses:
            loss = compute()
            self._scaler.scale(loss / self._divisor).backward()
            total += loss.detach()
        self.step()
        return total

    def step(self) -> None:
        if self.settings.clip:
            self._scaler.unscale_(self.inner)
            nn.utils.clip_grad_norm_(self._weights, self.settings.clip)
        with torch.sparse.check_sparse_tensor_invariants(False):  # Adagrad warns unless this is said.
            self._scaler.step(self.inner)
        self._scaler.update()
        self.inner.zero_grad()
        self.steps_done += 1
        if isinstance(self._schedule, LambdaLR):
            self._schedule.step()
        if self.settings.name == "adagrad" and self.steps_done == int(self._warmup):
            # The first gradients are far larger than any later, and their squares would hold every step back.
            for state in self.inner.state.values():
                state["sum"].fill_(_FIRST_SUM)
        if self._average:
            # The decay grows from 0, so that a short run is not held near its start.
            decay = min(self.settings.average, self.steps_done / (self.steps_done + 9))
            # Not `update_parameters`, which copies its count to the device, and so waits for it.
            get_ema_multi_avg_fn(decay)(list(self._average.parameters()), list(self._weights), 0)

    def end_epoch(self, dev: Counts | None) -> None:
        """Step the plateau schedule, once the model gets a mention of dev right."""
        if isinstance(self._schedule, ReduceLROnPlateau) and dev and dev.correct:
            self._schedule.step(dev.f1)

    def _parts(self) -> dict[str, Any]:
        parts = {"inner": self.inner, "scaler": self._scaler, "schedule": self._schedule, "average": self._average}
        return {name: part for name, part in parts.items() if part}

    def state_dict(self) -> dict[str, Any]:
        steps = {"steps_done": self.steps_done, "cooling": (self._cooling.start, self._cooling.stop)}
        return {name: part.state_dict() for name, part in self._parts().items()} | steps

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps_done = state["steps_done"]
        self._cooling = range(*state["cooling"])
        for name, part in self._parts().items():
            if state[name]:  # A scaler that is switched off has no state.
                part.load_state_dict(state[name])

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Give the model its averaged weights for the length of the block."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        if self._average:
            for weight, average in zip(self._weights, self._average.parameters(), strict=True):
                held = weight.clone()
                weight.copy_(average)
                average.copy_(held)
