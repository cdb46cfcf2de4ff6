"""A frozen transformer's word vectors on disk, so that training need not run it."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nnertk.config.settings import Settings, user_path
from nnertk.data.examples import Example
from nnertk.errors import InputError, first_line
from nnertk.inputs.batches import plan_batches
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.io.writing import check_replaceable, staged
from nnertk.nn.devices import autocast, choose_dtype, explain_out_of_memory, to_device
from nnertk.nn.transformer import Transformer

_INDEX, _VECTORS = "embeddings.json", "vectors.npy"
_SHAPING_SETTINGS = ("pooling", "window", "context")
_REMAKE = "Run `nnertk features embed` again, on the training and dev files, with the encoder and settings of this run."


class Index(msgspec.Struct):
    encoder: str
    """A digest of the weights and the vocabulary: a name could stand for another model tomorrow."""
    settings: dict[str, str | int]
    rows: dict[str, int]
    """From a digest of a sentence and its context to the row of its first word."""


def check_target(folder: Path) -> None:
    check_replaceable(folder, (_INDEX, _VECTORS), "a cache of embeddings")


def write_cache(
    folder: Path,
    examples: Sequence[Example],
    encoder: tuple[PieceTokenizer, Transformer],
    settings: Settings,
    device: torch.device,
    progress: Callable[[int, int], None],
) -> None:
    """Vectors are stored as float16, at two bytes for each word and dimension."""
    splitter, transformer = encoder
    index = Index(_fingerprint(*encoder), _shaping(settings), {})
    distinct, total = [], 0
    for example in examples:
        if example.words and (key := _key(example)) not in index.rows:
            index.rows[key] = total
            distinct.append(example)
            total += len(example.words)
    batches = plan_batches([*map(splitter.size, distinct)], settings.batch_tokens)
    dtype = choose_dtype(settings.precision, device)
    with staged(folder) as draft, explain_out_of_memory(device, "Lower batch_tokens, window or context."):
        draft.mkdir()
        transformer.to(device).eval()
        stored = np.lib.format.open_memmap(draft / _VECTORS, "w+", np.float16, (total, transformer.size))
        for done, numbers in enumerate(batches, 1):
            batch = [distinct[number] for number in numbers]
            with torch.inference_mode(), autocast(dtype, device):
                vectors = transformer(to_device(splitter(batch), device)).half().cpu().numpy()
            for example, rows in zip(batch, vectors, strict=True):
                first = index.rows[_key(example)]
                stored[first : first + len(example.words)] = rows[: len(example.words)]
            progress(done, len(batches))
        stored.flush()
        (draft / _INDEX).write_bytes(msgspec.json.encode(index))


class Cache:
    """Stands in for the splitter. Refuses a folder made with another model, other settings or other data."""

    def __init__(
        self, examples: Sequence[Example], encoder: tuple[PieceTokenizer, Transformer], settings: Settings
    ) -> None:
        folder = user_path(settings.embeddings)
        try:
            index = msgspec.json.decode((folder / _INDEX).read_bytes(), type=Index)
            self._vectors = np.load(folder / _VECTORS, mmap_mode="r")
        except (OSError, ValueError, EOFError, msgspec.DecodeError) as error:
            cause = f"this is not a whole cache of embeddings ({first_line(error)})"
            raise InputError(folder, cause, _REMAKE) from None
        if index.encoder != _fingerprint(*encoder):
            raise InputError(folder, f"the cache was made with another model than {settings.encoder}", _REMAKE)
        for key, value in _shaping(settings).items():
            if (made_with := index.settings.get(key)) != value:
                raise InputError(folder, f"the cache was made with {key}={made_with}, not {value}", _REMAKE)
        for example in examples:
            if example.words and _key(example) not in index.rows:
                cause = f"the cache {folder} was made from other data: it lacks this sentence"
                raise InputError(example.record.place, cause, _REMAKE)
        self._rows = index.rows

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        rows = (self._vectors[self._rows[_key(example)] :][: len(example.words)] for example in examples)
        return {"cached": pad_sequence([torch.tensor(np.array(r), dtype=torch.float32) for r in rows], True)}


def _shaping(settings: Settings) -> dict[str, str | int]:
    return {key: getattr(settings, key) for key in _SHAPING_SETTINGS}


def _key(example: Example) -> str:
    read = msgspec.json.encode((example.before, example.words, example.after))
    return hashlib.blake2b(read, digest_size=12).hexdigest()


def _fingerprint(splitter: PieceTokenizer, transformer: Transformer) -> str:
    digest = hashlib.sha256(msgspec.json.encode(sorted(splitter.tokenizer.get_vocab().items())))
    for _, weight in sorted(transformer.named_parameters()):
        digest.update(weight.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()
