"""Hugging Face's `tokens` and `ner_tags`: JSON Lines, Parquet or a saved dataset, read by the general JSON reader."""

from collections.abc import Iterable, Iterator
from typing import Any

from nnertk.converters.columns.tags import STACKED
from nnertk.converters.formats.base import Format
from nnertk.converters.json import reader as json_reader
from nnertk.converters.json.rows import sample_rows
from nnertk.converters.standoff.documents import substitute
from nnertk.data import Account, Mention, Record
from nnertk.io.json import encode_json
from nnertk.io.rows.arrow import is_arrow, is_dataset_cache
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    if is_arrow(source):
        return source.named or not is_dataset_cache(source.relative)
    return any("tokens" in row and "ner_tags" in row for row in sample_rows(source))


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """`ner_tags` has the longest mentions that do not overlap. `nested_ner_tags` has each token's tags for the rest.

    The rows have the same types however deep their mentions nest, as `datasets` needs.
    """
    for number, sentence in enumerate(sentences):
        row: dict[str, Any] = {"id": str(number), "tokens": sentence.words}
        if sentence.doc_id is not None:
            row["doc_id"] = str(sentence.doc_id)
        if sentence.pos:
            row["pos_tags"] = sentence.pos
        if sentence.entities is not None:
            mentions = substitute(sentence, account, types=rf"\n|^\s|\s$|{STACKED.pattern}").mentions
            outer, *nested = _layers(mentions, len(sentence.words))
            row["ner_tags"] = outer
            row["nested_ner_tags"] = list(zip(*nested, strict=True))
        yield encode_json(row) + b"\n"


def _layers(mentions: list[Mention], length: int) -> list[list[str]]:
    """At least two layers of IOB2. Longest first, each mention takes the first layer that has room for it."""
    layers = [["O"] * length, ["O"] * length]
    longest_first = sorted(mentions, key=lambda mention: (mention.start - mention.end, mention))
    for start, end, type_, _ in longest_first:
        # No mention in a layer is shorter than this one, so any that overlaps it covers one of its ends.
        layer = next((tags for tags in layers if tags[start] == tags[end - 1] == "O"), None)
        if layer is None:
            layer = ["O"] * length
            layers.append(layer)
        layer[start:end] = [f"B-{type_}"] + [f"I-{type_}"] * (end - start - 1)
    return layers


FORMAT = Format(
    name="huggingface",
    fits=fits,
    read=json_reader.json_reader(),
    write=write,
    ending=".jsonl",
    options=json_reader.OPTIONS,
    fallback=True,
)
