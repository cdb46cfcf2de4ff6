"""Running a frozen transformer once over a corpus, to write the cache that training reads."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from nnertk.config.settings import Settings
from nnertk.data import Example
from nnertk.inputs.batches import plan_batches
from nnertk.inputs.cache import INDEX_FILE, VECTORS_FILE, CacheIndex, cache_key
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.io.json import encode_json
from nnertk.io.staging import staged
from nnertk.nn.devices import autocast, choose_dtype, explain_out_of_memory, to_device
from nnertk.nn.transformer import Transformer, load_pretrained


def write_cache(
    folder: Path,
    examples: list[Example],
    settings: Settings,
    device: torch.device,
    progress: Callable[[int, int], None],
) -> None:
    """Write the words' vectors as float16, at two bytes for each word and dimension."""
    pieces, transformer = load_pretrained(settings.encoder, settings.transformer)
    index = CacheIndex.empty(encoder_digest(pieces, transformer), settings.transformer)
    distinct, total = [], 0
    for example in examples:
        if example.words and (key := cache_key(example)) not in index.rows:
            index.rows[key] = total
            distinct.append(example)
            total += len(example.words)
    batches = plan_batches(pieces.sizes(distinct), settings.loop.tokens)
    dtype = choose_dtype(settings.precision, device)
    remedy = "Lower batch_tokens, window or context."
    with staged(folder, (INDEX_FILE, VECTORS_FILE)) as draft, explain_out_of_memory(device, remedy):
        draft.mkdir()
        transformer.to(device).eval()
        stored = np.lib.format.open_memmap(draft / VECTORS_FILE, "w+", np.float16, (total, transformer.size))
        for done, numbers in enumerate(batches, 1):
            batch = [distinct[number] for number in numbers]
            with torch.inference_mode(), autocast(dtype, device):
                vectors = transformer(to_device(pieces(batch), device)).half().cpu().numpy()
            for example, rows in zip(batch, vectors, strict=True):
                first = index.rows[cache_key(example)]
                stored[first : first + len(example.words)] = rows[: len(example.words)]
            progress(done, len(batches))
        stored.flush()
        (draft / INDEX_FILE).write_bytes(encode_json(index))


def encoder_digest(pieces: PieceTokenizer, transformer: Transformer) -> str:
    digest = hashlib.sha256(encode_json(sorted(pieces.tokenizer.get_vocab().items())))
    for _, weight in sorted(transformer.named_parameters()):
        digest.update(weight.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()
