"""CNN-NER: a sentence a line. It is a layout for the general JSON reader."""

from nnertk.converters.support import Source
from nnertk.converters.support.json_items import has_keys, mentions_have
from nnertk.converters.support.json_layout import Layout, Spans
from nnertk.converters.support.json_reader import json_reader
from nnertk.converters.support.json_spans import Counting, SpanKeys

_KEYS = SpanKeys("start", "end", "entity_type", "text", kept=("mention_type",))
_SPANS = Spans("entity_mentions", _KEYS, Counting(in_tokens=True))
read = json_reader(Layout(tokens="tokens", doc_id="doc_id", spans=(_SPANS,)))


def fits(source: Source) -> bool:
    has_lists = has_keys(source, tokens=list, entity_mentions=list)
    return has_lists and mentions_have(source, "entity_mentions", "start", "entity_type")
