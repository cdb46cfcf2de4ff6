"""Training a network as a language model, and starting a model's networks from it."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import safetensors.torch
import torch

from nnertk.config.settings import Settings
from nnertk.data import Example, Record
from nnertk.errors import plural
from nnertk.inputs.batches import plan_batches
from nnertk.io.writing import open_output
from nnertk.models.base import Model
from nnertk.nn.devices import to_device
from nnertk.nn.language_model import LanguageModel
from nnertk.nn.words import Network
from nnertk.training.checkpoints import Checkpoints, random_state, set_random_state
from nnertk.training.log import Listener
from nnertk.training.passages import Ranked, read_passages
from nnertk.training.prepare import prepare

_BATCH_TOKENS, _RATE, _WARMUP_STEPS, _MOST_PASSES = 1500, 0.004, 50, 3
_PASSAGES_AT_ONCE = 500
_TUNING_FACTOR = 0.25
"""At the full rate, training on the labels washes out much of what was learned."""


class Pretraining:
    """Reads about `pretrain_words` words: the passages, up to three times if they are few, and the training text."""

    def __init__(
        self,
        passages: Path,
        chosen: Sequence[Ranked],
        train: Sequence[Record],
        settings: Settings,
        device: torch.device,
    ) -> None:
        self._passages, self._chosen, self._train, self._seed = passages, chosen, train, settings.seed
        words = sum(passage.words for passage in chosen) + sum(len(record.words) for record in train)
        self._passes = max(1, min(_MOST_PASSES, settings.raw.pretrain_words // words))
        self.words, self._device = words * self._passes, device
        model, self._preprocessor = prepare(train, [], settings.changed(rare_word_dropout=0), Listener())
        self._network = _networks(model)[0]
        if self._network.embeddings.words:  # They stay as they are, like those of the words outside the table.
            self._network.embeddings.words.requires_grad_(False)
        self._model = LanguageModel(self._network, settings.lstm.hidden_dim).to(device)
        self._optimizer = torch.optim.AdamW(self._model.parameters(), _RATE, fused=True)

    def run(self, seconds: float, checkpoints: Checkpoints, saved: dict[str, Any] | None, listener: Listener) -> None:
        """Train until the words or the time run out. `saved` is what an earlier call put in a checkpoint."""
        deadline, done, steps_done = time.monotonic() + seconds, 0, self._restore(saved) if saved else 0
        for step, batch in enumerate(self._batches(), 1):
            if step > steps_done:
                if time.monotonic() > deadline:
                    listener.warn(f"raw_minutes allows the language model only {plural(done, 'word')}.")
                    return
                self._step(batch, min(step / _WARMUP_STEPS, 1 - done / self.words))
                listener.preparing("language model", done, self.words)
                if checkpoints.is_due():
                    checkpoints.save({"pretraining": self._state(step)})
            done += sum(map(len, batch))

    def save(self, path: Path) -> None:
        weights = {name: weight.detach().cpu() for name, weight in self._network.pretrainable().items()}
        with open_output(path) as stream:
            stream.write(safetensors.torch.save(weights))

    def _batches(self) -> Iterator[list[list[str]]]:
        shuffle, offsets = Random(self._seed), [passage.offset for passage in self._chosen]
        parts = 1 + len(offsets) // _PASSAGES_AT_ONCE
        for _ in range(self._passes):
            shuffle.shuffle(offsets)
            for part in range(parts):
                raw = chain.from_iterable(read_passages(self._passages, offsets[part::parts]))
                sentences = [s for s in chain(raw, (r.words for r in self._train[part::parts])) if len(s) > 1]
                for batch in plan_batches([*map(len, sentences)], _BATCH_TOKENS, None, shuffle):
                    yield [sentences[index] for index in batch]

    def _step(self, sentences: list[list[str]], share_of_rate: float) -> None:
        self._optimizer.param_groups[0]["lr"] = _RATE * share_of_rate
        batch = self._preprocessor([Example(Record(tokens=words)) for words in sentences])
        self._model(to_device(batch, self._device)).backward()
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()

    def _state(self, steps: int) -> dict[str, Any]:
        weights, optimizer = self._model.state_dict(), self._optimizer.state_dict()
        return {"steps": steps, "weights": weights, "optimizer": optimizer, "random": random_state(self._device)}

    def _restore(self, state: dict[str, Any]) -> int:
        self._model.load_state_dict(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        set_random_state(state["random"], self._device)
        return int(state["steps"])


def start_from(model: Model, path: Path) -> None:
    """Give each of the model's networks the weights that `Pretraining.save` wrote."""
    for network in _networks(model):
        network.load_state_dict(safetensors.torch.load_file(path), strict=False)
        model.rate_factors |= dict.fromkeys(network.pretrainable().values(), _TUNING_FACTOR)


def _networks(model: Model) -> list[Network]:
    return [module for module in model.modules() if isinstance(module, Network)]
