"""GLiNER: an array of sentences. Ends are inclusive. It is a layout for the general JSON reader."""

from collections.abc import Iterable, Iterator

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import encode_array, has_keys, mentions_have
from nnertk.converters.json.layout import Layout, Spans
from nnertk.converters.json.reader import json_reader
from nnertk.converters.json.spans import Counting, SpanKeys
from nnertk.data import Account, Record
from nnertk.io.source import Source

_SPANS = Spans("ner", SpanKeys("1", "2", "3"), Counting(in_tokens=True, inclusive=True))
_LAYOUT = Layout(tokens="tokenized_text", spans=(_SPANS,))


def fits(source: Source) -> bool:
    return has_keys(source, tokenized_text=list, ner=list) and mentions_have(source, "ner", "1", "2", "3")


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    return encode_array(map(_as_json, sentences))


def _as_json(sentence: Record) -> dict[str, object]:
    mentions = [(start, end - 1, type_) for start, end, type_, _ in sentence.mentions]
    return {"tokenized_text": sentence.words, "ner": mentions}


FORMAT = Format(name="gliner", fits=fits, read=json_reader(_LAYOUT), write=write, ending=".json")
