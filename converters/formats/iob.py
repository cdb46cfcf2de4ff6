"""Nested IOB: a token a line, then a column for each level of nesting, or (ragged) a tag for each mention over it."""

from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.reader import encode_tags, read_columns, writable
from nnertk.converters.formats.base import Format
from nnertk.data import Account, Entity, Record
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    return layout_of(source).format == "iob"


def accepts(source: Source) -> bool:
    return layout_of(source).format in ("iob", "conll", "nametag")


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """Every line has as many columns as the deepest sentence needs, so the lines wait in a temporary file."""
    deepest = 1
    with TemporaryFile() as lines:
        for sentence in writable(sentences, account):
            columns = [encode_tags(layer, len(sentence.words)) for layer in _layers(sentence)]
            deepest = max(deepest, len(columns))
            rows = zip(sentence.words, *columns, strict=True)
            lines.write("".join("\t".join(row) + "\n" for row in rows).encode() + b"\n")
        lines.seek(0)
        for line in lines:
            if line == b"\n":
                yield line
            else:
                missing_columns = deepest - line.count(b"\t")
                yield line[:-1] + b"\tO" * missing_columns + b"\n"


def _layers(sentence: Record) -> list[list[Entity]]:
    """The entities in layers. Shortest first, each goes one above all that it overlaps, so crossing ones fit too."""
    layers: list[list[Entity]] = []
    heights = [0] * len(sentence.words)
    for entity in sorted(sentence.entities or (), key=lambda entity: entity.mention.end - entity.mention.start):
        start, end = entity.mention[:2]
        height = max(heights[start:end])
        heights[start:end] = [height + 1] * (end - start)
        if height == len(layers):
            layers.append([])
        layers[height].append(entity)
    return layers


FORMAT = Format(
    name="iob", fits=fits, read=read_columns, write=write, accepts=accepts, ending=".iob2", options=("field",)
)
