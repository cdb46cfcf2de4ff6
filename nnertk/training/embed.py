"""Running a frozen transformer once over a corpus, to make the cache that training reads."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from nnertk.config.settings import Settings
from nnertk.data import Example, Record, to_examples
from nnertk.inference.torch_backend import map_batches
from nnertk.inputs.batches import plan_batches
from nnertk.inputs.cache import INDEX_FILE, VECTORS_FILE, Cache, CacheIndex, cache_key, shaping_settings
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.inputs.preprocessor import in_passages
from nnertk.io.json import encode_json
from nnertk.io.staging import staged
from nnertk.nn.devices import autocast, check_precision, choose_dtype, explain_out_of_memory, kernels, to_device
from nnertk.nn.transformer import Transformer, load_pretrained

Progress = Callable[[int, int], None]

_SAMPLE_WORDS = 4_000


def examples_of(parts: Iterable[Iterable[Record]], settings: Settings, pieces: PieceTokenizer) -> list[Example]:
    """Each part's sentences as the transformer reads them: with their context, or in passages."""
    context = settings.transformer.context
    passage = settings.lstm.passage
    return [example for part in parts for example in in_passages(to_examples(part, context), passage, pieces)]


def write_cache(
    folder: Path, parts: Iterable[Iterable[Record]], settings: Settings, device: torch.device, progress: Progress
) -> None:
    check_precision(device, settings.precision)
    pieces, transformer = load_pretrained(settings.encoder, settings.transformer)
    digest = encoder_digest(pieces, transformer)
    examples = examples_of(parts, settings, pieces)
    with staged(folder, (INDEX_FILE, VECTORS_FILE)) as draft:
        draft.mkdir()
        allocate = partial(np.lib.format.open_memmap, draft / VECTORS_FILE, "w+")
        # Only the rows are kept, so that the file is unmapped here: Windows renames no folder with a mapped file.
        rows = embed(examples, pieces, transformer.to(device), settings, progress, allocate).rows
        (draft / INDEX_FILE).write_bytes(encode_json(CacheIndex(digest, shaping_settings(settings), rows)))


def embed(
    examples: Sequence[Example],
    pieces: PieceTokenizer,
    transformer: Transformer,
    settings: Settings,
    progress: Progress,
    allocate: Callable[..., NDArray[np.float16]] = np.empty,
) -> Cache:
    """The vectors of each distinct example, at two bytes for each word and dimension."""
    rows = dict[str, int]()
    distinct = []
    total = 0
    for example in examples:
        if example.words and (key := cache_key(example)) not in rows:
            rows[key] = total
            distinct.append(example)
            total += len(example.words)
    stored = allocate(shape=(total, transformer.size), dtype=np.float16)
    device = next(transformer.eval().parameters()).device
    dtype = choose_dtype(settings.precision, device, runs_transformer=True)
    batches = plan_batches(pieces.sizes(distinct), settings.loop.tokens)
    done = count(1)

    def run(numbers: list[int]) -> None:
        batch = [distinct[number] for number in numbers]
        with torch.inference_mode(), autocast(dtype, device):
            vectors = transformer.word_vectors(to_device(pieces(batch), device)).half().cpu().numpy()
        for example, padded in zip(batch, vectors, strict=True):
            stored[rows[cache_key(example)] :][: len(example.words)] = padded[: len(example.words)]
        progress(next(done), len(batches))

    with explain_out_of_memory(device, "Lower batch_tokens, window or context."), kernels(dtype, device):
        map_batches(run, batches, device)
    return Cache(rows, stored)


def fit_standardizer(
    examples: Sequence[Example], pieces: PieceTokenizer, transformer: Transformer, settings: Settings
) -> None:
    """Measure the transformer's vectors on a sample that is spread over the examples."""
    if transformer.standardizer:
        full = [example for example in examples if example.words]
        sample = full[:: max(1, sum(len(example.words) for example in full) // _SAMPLE_WORDS)]
        cache = embed(sample, pieces, transformer, settings.changed(precision="fp32"), lambda *_: None)
        transformer.standardizer.fit(torch.from_numpy(cache.vectors).float())


def encoder_digest(pieces: PieceTokenizer, transformer: Transformer) -> str:
    digest = hashlib.sha256(encode_json(sorted(pieces.tokenizer.get_vocab().items())))
    for _, weight in sorted(transformer.named_parameters()):
        digest.update(weight.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()
