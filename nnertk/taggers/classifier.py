"""A Hugging Face token classifier as a `Tagger`. Code that comes with a model is never run."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch

from nnertk.data import Record, Span
from nnertk.decoding.calibration import Floats
from nnertk.errors import InputError
from nnertk.inputs.batches import plan_batches
from nnertk.inputs.pretrained import load_config, loading_encoder, longest_window
from nnertk.nn.devices import choose_device, explain_out_of_memory, kernels
from nnertk.taggers.base import Answer
from nnertk.taggers.classifier_folder import read_tags, types_of
from nnertk.taggers.spelling import sentence_text
from nnertk.taggers.word_tags import mentions_of

_BATCH_PIECES = 2_000
_SENTENCES_AT_ONCE = 2_000


class _Window(NamedTuple):
    """A run of a sentence's pieces that the network reads at once."""

    sentence: int
    read: range
    kept: range
    """The pieces that it answers for, which have context on both sides."""


class ClassifierTagger:
    """Each word gets the tag of its first piece, so a mention is always whole words."""

    can_nest = False

    def __init__(self, folder: Path, device: str) -> None:
        self._tags = read_tags(folder)
        self.types = types_of(self._tags)
        self._device = choose_device(device)
        self._tokenizer, network = _load(folder)
        self._network = network.to(self._device).eval()
        self._before, self._after = _special_pieces(self._tokenizer)
        self._capacity = longest_window(self._tokenizer, network.config) - len(self._before) - len(self._after)
        self._tokenizer_lock = Lock()  # Each call sets the tokeniser's options.

    def announce(self, sentences: Iterable[Record]) -> None:
        """Nothing leaves the machine."""

    def tag(self, sentences: Sequence[Record]) -> Iterator[Answer]:
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            yield from self._tag_together(sentences[first : first + _SENTENCES_AT_ONCE])

    def _tag_together(self, sentences: Sequence[Record]) -> Iterator[Answer]:
        spelled = [sentence_text(sentence) for sentence in sentences]
        with self._tokenizer_lock:
            encoded = self._tokenizer(
                [text for text, _ in spelled],
                add_special_tokens=False,
                split_special_tokens=True,
                return_offsets_mapping=True,
                verbose=False,
            )
        by_piece = self._probabilities(encoded["input_ids"])
        for (_, words), pieces, probabilities in zip(spelled, encoded["offset_mapping"], by_piece, strict=True):
            firsts = _first_pieces(words, pieces)
            seen = list(firsts)  # The tokeniser may drop a word, such as a control character.
            found = mentions_of(probabilities[list(firsts.values())], self._tags)
            yield {
                mention._replace(start=seen[mention.start], end=seen[mention.end - 1] + 1): score
                for mention, score in found.items()
            }

    def _probabilities(self, sentences: list[list[int]]) -> list[Floats]:
        """For each sentence, [piece, tag]."""
        results = [np.zeros((len(pieces), len(self._tags))) for pieces in sentences]
        windows = [
            window
            for number, pieces in enumerate(sentences)
            for window in _windows(number, len(pieces), self._capacity)
        ]
        rows = [self._before + sentences[number][read.start : read.stop] + self._after for number, read, _ in windows]
        for batch in plan_batches([len(row) for row in rows], _BATCH_PIECES):
            for index, probabilities in zip(batch, self._run([rows[index] for index in batch]), strict=True):
                number, read, kept = windows[index]
                first = len(self._before) + kept.start - read.start
                results[number][kept.start : kept.stop] = probabilities[first : first + len(kept)]
        return results

    def _run(self, rows: list[list[int]]) -> Floats:
        """[row, piece, tag], padded on the right."""
        ids = torch.full((len(rows), max(map(len, rows))), self._tokenizer.pad_token_id or 0)
        mask = torch.zeros_like(ids)
        for number, row in enumerate(rows):
            ids[number, : len(row)] = torch.tensor(row)
            mask[number, : len(row)] = 1
        with (
            torch.inference_mode(),
            explain_out_of_memory(self._device, "Use --device cpu."),
            kernels(self._network.dtype, self._device),
        ):
            logits = self._network(input_ids=ids.to(self._device), attention_mask=mask.to(self._device)).logits
        probabilities: Floats = logits.softmax(2).cpu().double().numpy()
        return probabilities


def _load(folder: Path) -> tuple[Any, Any]:
    """The tokeniser and the network."""
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    name = str(folder)
    with loading_encoder(name, place=name):
        config = load_config(name, name)
        tokenizer = AutoTokenizer.from_pretrained(name, config=config, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(folder, "the model has no tokeniser", "Save its tokeniser into the same folder.")
        if not hasattr(tokenizer, "backend_tokenizer"):
            remedy = "Tag with transformers, and give the file of its guesses as --teacher."
            raise InputError(folder, "its tokeniser is written in Python, and gives no offsets", remedy)
        network, report = AutoModelForTokenClassification.from_pretrained(
            name, config=config, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):
        raise InputError(folder, f"the model lacks weights, such as {missing[0]}", "Give a trained classifier.")
    return tokenizer, network


def _special_pieces(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Those that stand before a text, and those after it."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    is_special = encoded["special_tokens_mask"]
    end = len(is_special) - is_special[::-1].index(0)
    return encoded["input_ids"][: is_special.index(0)], encoded["input_ids"][end:]


def _windows(sentence: int, length: int, capacity: int) -> Iterator[_Window]:
    """Neighbours overlap by a quarter. Each piece is kept by exactly one."""
    margin = capacity // 8
    done = 0
    while done < length:
        start = max(0, min(done - margin, length - capacity))
        stop = min(start + capacity, length)
        end = length if stop == length else stop - margin
        yield _Window(sentence, range(start, stop), range(done, end))
        done = end


def _first_pieces(words: Sequence[Span], pieces: Sequence[Span]) -> dict[int, int]:
    """For each word that has one, the first piece that covers any of its characters."""
    ends = [end for _, end in pieces]
    firsts = {}
    for number, (start, end) in enumerate(words):
        first = bisect_right(ends, start)
        if first < len(pieces) and pieces[first][0] < end:
            firsts[number] = first
    return firsts
