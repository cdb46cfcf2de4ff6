"""CNN-NER: a sentence a line. It is a layout for the general JSON reader."""

from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import has_keys, mentions_have
from nnertk.converters.json.layout import Layout, Spans
from nnertk.converters.json.reader import json_reader
from nnertk.converters.json.spans import Counting, SpanKeys
from nnertk.io.source import Source

_KEYS = SpanKeys("start", "end", "entity_type", "text", kept=("mention_type",))
_SPANS = Spans("entity_mentions", _KEYS, Counting(in_tokens=True))
_LAYOUT = Layout(tokens="tokens", doc_id="doc_id", spans=(_SPANS,))


def fits(source: Source) -> bool:
    has_lists = has_keys(source, tokens=list, entity_mentions=list)
    return has_lists and mentions_have(source, "entity_mentions", "start", "entity_type")


FORMAT = Format(name="cnn-ner", fits=fits, read=json_reader(_LAYOUT))
