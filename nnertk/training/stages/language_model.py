"""The stage that pretrains a small language model on the raw and the training text."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from random import Random

import safetensors.torch
import torch

from nnertk.config.settings import Settings
from nnertk.data import Example, Record
from nnertk.errors import plural
from nnertk.io.writing import open_output
from nnertk.nn.devices import cpu_has_bf16, to_device
from nnertk.nn.language_model import NextWord, language_model_of
from nnertk.nn.protocols import Batch
from nnertk.structures.masks import word_mask
from nnertk.training.engine.checkpoints import Checkpoint
from nnertk.training.log import Listener
from nnertk.training.plan import Stage
from nnertk.training.prepare import prepare
from nnertk.training.stages.context import Context
from nnertk.training.stages.passages import closest_passages, read_passages

_ROWS_A_BATCH = 32
_WORDS_A_ROW = 48
_LEARNING_RATE = 0.006
_WARMUP_STEPS = 50
_MOST_PASSES = 3
_PASSAGES_AT_ONCE = 500
_SAMPLE_ROWS = 256


def pretrain(context: Context) -> None:
    work = context.work
    pretraining = Pretraining(
        work.artefact(Stage.READ_RAW), context.vocabulary_sentences, context.settings, context.device
    )
    context.listener.note(f"Training a language model on {plural(pretraining.words, 'word')}.")
    checkpoint = work.checkpoint(Stage.LANGUAGE_MODEL)
    pretraining.run(checkpoint, context.listener)
    pretraining.save(work.artefact(Stage.LANGUAGE_MODEL))
    checkpoint.path.unlink(missing_ok=True)


class Pretraining:
    """Reads about `pretrain_words` words: two passes over the closest passages, or three if they are few."""

    def __init__(self, passages: Path, train: Sequence[Record], settings: Settings, device: torch.device) -> None:
        self._passages = passages
        self._chosen = closest_passages(passages, train, math.ceil(settings.raw.pretrain_words / 2))
        self._train = train
        self._seed = settings.seed
        self._device = device
        words_a_pass = sum(passage.words for passage in self._chosen) + sum(len(record.words) for record in train)
        self._passes = max(1, min(_MOST_PASSES, round(settings.raw.pretrain_words / words_a_pass)))
        self.words = words_a_pass * self._passes
        self._in_bf16 = device.type == "cpu" and settings.precision in ("auto", "bf16") and cpu_has_bf16()
        types = None if any(record.entities for record in train) else ["any"]  # The outputs for types are not used.
        alone = settings.changed(encoder="lstm", pos_dim=0)
        model, self._preprocessor = prepare(train, [], alone, Listener(), types=types)
        self._model = NextWord(language_model_of(model)).to(device)
        self._optimizer = torch.optim.AdamW(self._model.parameters(), _LEARNING_RATE, fused=True)

    def run(self, checkpoint: Checkpoint, listener: Listener) -> None:
        steps_done = self._restore(checkpoint)
        words_done = 0
        for step, rows in enumerate(self._batches(), 1):
            if step > steps_done:
                self._step(rows, share_of_rate=min(step / _WARMUP_STEPS, 1 - words_done / self.words))
                listener.preparing("language model", words_done, self.words)
                if checkpoint.is_due():
                    state = {"weights": self._model.state_dict(), "optimizer": self._optimizer.state_dict()}
                    checkpoint.save({**state, "steps": step})
            words_done += sum(map(len, rows))

    @torch.no_grad()
    def save(self, path: Path) -> None:
        """Write the weights, once the states have been measured on rows that are spread over the training text."""
        model = self._model.model
        rows = _rows(record.words for record in self._train)
        batch = self._batch(rows[:: 1 + len(rows) // _SAMPLE_ROWS])
        model.standardizer.fit(model(batch)[word_mask(batch["lengths"], batch["forms"].shape[1])])
        weights = {name: weight.detach().cpu() for name, weight in model.learned().items()}
        with open_output(path) as stream:
            stream.write(safetensors.torch.save(weights))

    def _batches(self) -> Iterator[list[list[str]]]:
        """The passages are read a part at a time, so that memory does not grow with them."""
        random = Random(self._seed)
        offsets = [passage.offset for passage in self._chosen]
        parts = 1 + len(offsets) // _PASSAGES_AT_ONCE
        train_rows = _rows(record.words for record in self._train)
        for _ in range(self._passes):
            random.shuffle(offsets)
            for part in range(parts):
                raw_rows = _rows(chain.from_iterable(read_passages(self._passages, offsets[part::parts])))
                rows = [row for row in raw_rows + train_rows[part::parts] if len(row) > 1]
                random.shuffle(rows)
                for first in range(0, len(rows), _ROWS_A_BATCH):
                    yield rows[first : first + _ROWS_A_BATCH]

    def _batch(self, rows: list[list[str]]) -> Batch:
        return to_device(self._preprocessor([Example(Record(tokens=words)) for words in rows]), self._device)

    def _step(self, rows: list[list[str]], share_of_rate: float) -> None:
        self._optimizer.param_groups[0]["lr"] = _LEARNING_RATE * share_of_rate
        self._model(self._batch(rows), self._in_bf16).backward()
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()

    def _restore(self, checkpoint: Checkpoint) -> int:
        """The steps that are done."""
        if not (state := checkpoint.load()):
            return 0
        self._model.load_state_dict(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        return int(state["steps"])


def _rows(sentences: Iterable[Sequence[str]]) -> list[list[str]]:
    """Running text in rows of one length, which need no padding and teach the model to read past a sentence's end."""
    words = list(chain.from_iterable(sentences))
    return [words[first : first + _WORDS_A_ROW] for first in range(0, len(words), _WORDS_A_ROW)]
