"""Training the language model on raw text, and giving its weights to a model."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import safetensors.torch
import torch

from nnertk.config.settings import Settings
from nnertk.data import Example, Record
from nnertk.errors import plural
from nnertk.io.writing import open_output
from nnertk.models.base import Model
from nnertk.nn.devices import cpu_has_bf16, to_device
from nnertk.nn.embeddings import Embeddings
from nnertk.nn.language_model import LanguageModel, NextWord
from nnertk.nn.protocols import Batch
from nnertk.structures.masks import word_mask
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.log import Listener
from nnertk.training.passages import Ranked, read_passages
from nnertk.training.prepare import prepare

_ROWS, _ROW_WORDS = 32, 48
_RATE, _WARMUP_STEPS, _MOST_PASSES = 0.006, 50, 3
_PASSAGES_AT_ONCE, _SAMPLE_ROWS = 500, 256


class Pretraining:
    """Reads about `pretrain_words` words: the passages and the training text, in up to three passes."""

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
        self._passes = max(1, min(_MOST_PASSES, round(settings.raw.pretrain_words / words)))
        self.words, self._device = words * self._passes, device
        self._in_bf16 = device.type == "cpu" and settings.precision in ("auto", "bf16") and cpu_has_bf16()
        model, self._preprocessor = prepare(train, [], settings.changed(pos_dim=0), Listener())
        self._model = NextWord(_language_model(model)).to(device)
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

    @torch.no_grad()
    def save(self, path: Path) -> None:
        """Write the weights, once the states have been measured on rows that are spread over the training text."""
        model, rows = self._model.model, _rows(record.words for record in self._train)
        batch = self._batch(rows[:: 1 + len(rows) // _SAMPLE_ROWS])
        model.standardizer.fit(model(batch)[word_mask(batch["lengths"], batch["forms"].shape[1])])
        with open_output(path) as stream:
            stream.write(safetensors.torch.save({name: own.detach().cpu() for name, own in model.learned().items()}))

    def _batches(self) -> Iterator[list[list[str]]]:
        shuffle, offsets = Random(self._seed), [passage.offset for passage in self._chosen]
        parts = 1 + len(offsets) // _PASSAGES_AT_ONCE
        own = _rows(record.words for record in self._train)
        for _ in range(self._passes):
            shuffle.shuffle(offsets)
            for part in range(parts):
                raw = _rows(chain.from_iterable(read_passages(self._passages, offsets[part::parts])))
                rows = [row for row in raw + own[part::parts] if len(row) > 1]
                shuffle.shuffle(rows)
                yield from (rows[first : first + _ROWS] for first in range(0, len(rows), _ROWS))

    def _batch(self, rows: list[list[str]]) -> Batch:
        return to_device(self._preprocessor([Example(Record(tokens=words)) for words in rows]), self._device)

    def _step(self, rows: list[list[str]], share_of_rate: float) -> None:
        self._optimizer.param_groups[0]["lr"] = _RATE * share_of_rate
        self._model(self._batch(rows), self._in_bf16).backward()
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()

    def _state(self, steps: int) -> dict[str, Any]:
        weights, optimizer = self._model.state_dict(), self._optimizer.state_dict()
        return {"steps": steps, "weights": weights, "optimizer": optimizer}

    def _restore(self, state: dict[str, Any]) -> int:
        self._model.load_state_dict(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        return int(state["steps"])


def start_from(model: Model, path: Path) -> None:
    """Give the model what `Pretraining.save` wrote. Its other networks start to read spelling in the same way."""
    weights = safetensors.torch.load_file(path)
    _language_model(model).load_state_dict(weights, strict=False)
    spelling = {name.removeprefix("embeddings."): weight for name, weight in weights.items()}
    for module in model.modules():
        if isinstance(module, Embeddings):
            module.load_state_dict(spelling, strict=False)


def _language_model(model: Model) -> LanguageModel:
    return next(module for module in model.modules() if isinstance(module, LanguageModel))


def _rows(sentences: Iterable[Sequence[str]]) -> list[list[str]]:
    """Running text in rows of one length, which need no padding and teach the model to read past a sentence's end."""
    words = [*chain.from_iterable(sentences)]
    return [words[first : first + _ROW_WORDS] for first in range(0, len(words), _ROW_WORDS)]
