"""A detected JSON layout, as the flags that would give the same records."""

from nnertk.converters.json.keys import LENGTH
from nnertk.converters.json.layout import Layout, Spans
from nnertk.converters.options import Ends, Options
from nnertk.io.fields import field_flags


def layout_flags(layout: Layout, options: Options) -> list[str]:
    """The arguments of `convert` that name this layout's keys, and say how its spans end."""
    fields: dict[str, str | None] = {"text": layout.text, "tokens": layout.tokens}
    if layout.spans and layout.text and layout.tokens:
        # Naming only one of the two says what the spans count.
        uncounted = "text" if layout.spans[0].counting.in_tokens else "tokens"
        if uncounted not in dict(options.field):
            del fields[uncounted]
    if layout.id is None:  # Or else naming the document's id would leave out the row's.
        fields["id"] = layout.doc_id
    flags = field_flags(fields.items())
    flags += field_flags(("tags", tags.key) for tags in layout.tags)
    flags += field_flags(("entities", spans.key) for spans in layout.spans)
    flags += field_flags(("entities", key) for key in layout.strings)
    if layout.strings:
        flags += field_flags([("type", dict(options.field).get("type"))])
    if layout.spans:
        flags += _span_flags(layout.spans)
    return flags


def _span_flags(layers: tuple[Spans, ...]) -> list[str]:
    """These flags hold for every list of spans, so lists that differ get none."""
    first = layers[0]
    if any(layer.keys != first.keys or layer.counting != first.counting for layer in layers):
        return []
    flags = field_flags([("start", first.keys.start), ("end", first.keys.end), ("type", first.keys.type)])
    if (first.keys.end or "").lower() not in LENGTH:
        flags += ["--ends", Ends.INCLUSIVE if first.counting.inclusive else Ends.EXCLUSIVE]
    return flags
