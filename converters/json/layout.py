"""Where a file's rows hold their text and mentions: what `--field` says, and for the rest what the first rows show."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from nnertk.converters.columns.tags import spelling_of
from nnertk.converters.json import keys as json_keys
from nnertk.converters.json.class_labels import class_names
from nnertk.converters.json.keys import Object, as_spans, find_key, is_strings, mention_keys
from nnertk.converters.json.spans import Counting, Example, SpanKeys, detect_counting, detect_span_keys
from nnertk.converters.json.strings import typed_strings
from nnertk.converters.json.tags import Tags, inside_tags, is_sure_tag, no_names_error
from nnertk.converters.options import Options
from nnertk.errors import InputError, first_few, normalize_name
from nnertk.io.fields import find_column

_EXAMPLES = 500


class Spans(NamedTuple):
    """A key that holds a list of spans."""

    key: str
    keys: SpanKeys = SpanKeys()
    counting: Counting = Counting()
    names: tuple[str, ...] = ()
    """Of integer types."""


class Layout(NamedTuple):
    """The keys of a file's rows. A format that is JSON with fixed keys is one of these."""

    text: str | None = None
    tokens: str | None = None
    doc_id: str | None = None
    id: str | None = None
    """A row's own id, which names a raw text and is only kept beside a sentence."""
    pos: Tags | None = None
    tags: tuple[Tags, ...] = ()
    spans: tuple[Spans, ...] = ()
    strings: tuple[str, ...] = ()
    """The keys that hold mentions as strings with no offsets."""


def tokens_in(value: Any) -> list[str] | None:
    """A list of strings as it is, a string split at its spaces, and None for anything else."""
    if isinstance(value, str):
        return value.split()
    return value if is_strings(value) else None


def tagged_units(text: str, count: int) -> list[str]:
    """What `count` tags belong to in a text that comes with no tokens: its words, or as in Chinese its characters."""
    words = text.split()
    return list(text) if len(words) != count == len(text) else words


def detect_layout(rows: list[Object], options: Options, features: Any, place: str) -> Layout:
    """The layout of these flattened rows. `features` are Hugging Face's, if the file has any."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    if not keys:
        return Layout()
    fields = dict(options.field)
    if "sentence" in fields:
        raise InputError(
            "--field sentence", "this role is for files with a token a row", "Name the text or the tokens."
        )

    def named(role: str) -> list[str]:
        names = (name for its_role, name in options.field if its_role == role)
        return list(dict.fromkeys(keys[find_column(name, keys, place)] for name in names))

    def single(role: str) -> str | None:
        found = named(role)
        if len(found) > 1:
            raise InputError(f"--field {role}", f"only one key can hold the {role}", "Give it once.")
        return found[0] if found else None

    first = {key: value for row in reversed(rows) for key, value in row.items() if value is not None}
    strings = [key for key in keys if isinstance(first.get(key), str)]
    lists = [key for key in keys if isinstance(first.get(key), list) and is_strings(first[key][:1])]
    layout = Layout(
        text=single("text") or find_key(strings, json_keys.TEXT),
        tokens=single("tokens") or find_key(lists, json_keys.TOKENS) or find_key(strings, ["tokens"]),
        doc_id=single("id") or find_key(keys, json_keys.DOCUMENT),
        id=None if "id" in fields else find_key(keys, ["id"]),
    )
    sample = _Sample(rows, layout, options, features, place)
    tags = named("tags")
    spans = named("entities")
    if not tags and not spans:
        tags, spans = sample.mention_keys()
    if pos := find_key(keys, json_keys.POS):
        layout = layout._replace(pos=Tags(pos, class_names(features, pos)))
    if spans and not tags and all(map(sample.holds_strings, spans)):
        return layout._replace(strings=tuple(spans))
    layout = layout._replace(tags=tuple(map(sample.tags, tags)), spans=tuple(map(sample.spans, spans)))
    in_tokens = {layer.counting.in_tokens for layer in layout.spans}
    if tags:
        in_tokens.add(True)
    if len(in_tokens) > 1:
        cause = "some of these keys count tokens, and some count characters"
        raise InputError(place, cause, "Give --field only the keys of one kind.")
    return layout


class _Sample(NamedTuple):
    """A file's first rows, once their text and tokens are known."""

    rows: list[Object]
    layout: Layout
    options: Options
    features: Any
    place: str

    def mention_keys(self) -> tuple[list[str], list[str]]:
        """The keys of tags and the keys of spans that are to be read. Rival keys are refused."""
        filled = list(dict.fromkeys(key for row in self.rows for key in mention_keys(row)))
        empty = list(dict.fromkeys(key for row in self.rows for key in row if row[key] == [] and key not in filled))
        if not filled:
            sure = [key for key in empty if json_keys.is_sure_name(key)]
            tags = [key for key in sure if normalize_name(key).endswith("tags")]
            return tags, [key for key in sure if key not in tags]
        roles = {}
        for key in filter(json_keys.is_mention_name, filled):
            role = self._role(key)
            if role:
                roles[key] = role
        layers = [key for key in roles if roles[key] == "tags" and _first_layer(key) in roles]
        rivals = [key for key in roles if key not in layers and key.rpartition(".")[0] not in roles]
        rivals = [key for key in rivals if normalize_name(key.partition(".")[0]) in json_keys.MENTIONS] or rivals
        if not rivals:
            raise json_keys.unread_key_error(filled[0], self.place)
        if "entities" in empty:  # As when `predict` found nothing, and passed the gold through.
            rivals.append("entities")
        if len(rivals) > 1:
            flags = " or ".join(f"--field {roles.get(key, 'entities')}={key}" for key in rivals)
            raise InputError(self.place, f"several keys may hold the mentions: {first_few(rivals)}", f"Give {flags}.")
        if roles[rivals[0]] == "tags":
            return [*rivals, *(key for key in layers if _first_layer(key) in rivals)], []
        return [], rivals

    def _role(self, key: str) -> str | None:
        """Whether the key holds "tags" or "entities". None if it holds neither, as with POS tags and phrase chunks."""
        if self.holds_strings(key):
            return "entities"
        values = [row[key] for row in self.rows if row.get(key)]
        spans = [span for value in values for span in as_spans(value) or ()][:_EXAMPLES]
        if any(not name.isdecimal() or {int, str} <= set(map(type, span.values())) for span in spans for name in span):
            return "entities"
        if normalize_name(key) in ("nertags", "nestednertags"):
            return "tags"
        pairs = [(_cells(row.get(key)), self._tokens(row, key)) for row in self.rows if row.get(key)]
        if 2 * sum(0 < len(cells) == len(tokens or ()) for cells, tokens in pairs) < len(pairs):
            return None
        inside = self._inside_tags(key)
        has_outside = len(inside) < sum(len(cells) for cells, _ in pairs)
        is_chunks = {"B-NP", "B-VP"} <= set(inside)
        return "tags" if (has_outside or any(map(is_sure_tag, inside))) and not is_chunks else None

    def holds_strings(self, key: str) -> bool:
        """Whether most rows have strings with types under the key, and a good share of those quote the text."""
        fields = dict(self.options.field)
        if "start" in fields or "end" in fields or normalize_name(key) == "nestednertags":  # Two tags are no string.
            return False
        rows = [row for row in self.rows if row.get(key)]
        readable_rows = 0
        is_quoted = []
        for row in rows:
            text = self._content(row)
            strings = typed_strings(row[key], text, fields.get("type"))
            if strings is not None:
                readable_rows += 1
                is_quoted += [bool(string.type and string.text and string.text in text) for string in strings]
        return 2 * readable_rows > len(rows) and 4 * sum(is_quoted) >= len(is_quoted) > 0

    def _content(self, row: Object) -> str:
        """The row's text, or else its tokens with spaces between them."""
        text = row.get(self.layout.text or "")
        if isinstance(text, str):
            return text
        return " ".join(tokens_in(row.get(self.layout.tokens or "")) or ())

    def _tokens(self, row: Object, key: str) -> list[str] | None:
        text = row.get(self.layout.text or "")
        if not self.layout.tokens and isinstance(text, str):
            return tagged_units(text, len(_cells(row.get(key))))
        return tokens_in(row.get(self.layout.tokens or ""))

    def _names(self, *path: str) -> tuple[str, ...]:
        return self.options.tag_names or class_names(self.features, *".".join(path).split("."))

    def _inside_tags(self, key: str) -> list[str]:
        """The tags under a key that are not O, as far as each row's can be read."""
        names = self._names(key)
        found: list[str] = []
        for row in self.rows:
            with suppress(InputError):
                found += (name for *_, name in inside_tags(_cells(row.get(key)), names, self.place))
        return found

    def tags(self, key: str) -> Tags:
        names = self._names(key)
        cells = [cell for row in self.rows for cell in _cells(row.get(key))]
        if not names and all(isinstance(cell, int) for cell in cells) and any(cell >= 0 for cell in cells):
            raise no_names_error(self.place)  # No record could be read, so skipping would not help.
        spelling = spelling_of([*self._inside_tags(key), *(name for name in names if name != "O")])
        is_padded = any(isinstance(cell, list) and len(cell) > 1 and "O" in cell for cell in cells)
        return Tags(key, names, spelling, layered=is_padded or _first_layer(key) is not None)

    def spans(self, key: str) -> Spans:
        fields = dict(self.options.field)
        layout = self.layout
        if ("text" in fields) != ("tokens" in fields):
            in_tokens = ["tokens" in fields]
        elif layout.tokens and layout.text:
            in_tokens = [True, False]
        else:
            in_tokens = [bool(layout.tokens)]
        examples = list(islice(self._examples(key), _EXAMPLES))
        if not examples:
            return Spans(key, counting=Counting(in_tokens[0]))
        keys = detect_span_keys(examples, fields, self.place)
        if not layout.text and not layout.tokens:  # The reader says so.
            return Spans(key, keys)
        counting = detect_counting(examples, keys, in_tokens, self.options.ends, self.place)
        return Spans(key, keys, counting, self._names(key, keys.type))

    def _examples(self, key: str) -> Iterator[Example]:
        for row in self.rows:
            text = row.get(self.layout.text or "")
            tokens = tokens_in(row.get(self.layout.tokens or ""))
            for span in as_spans(row.get(key)) or ():
                yield Example(span, text if isinstance(text, str) else None, tokens)


def _cells(value: Any) -> list[Any]:
    if isinstance(value, str):
        return value.split()
    return value if isinstance(value, list) else []


def _first_layer(key: str) -> str | None:
    """`ner_tags` for `nested_ner_tags` and `ner_tags_2`. None for a key that is not a further layer."""
    first = re.sub(r"^nested_|_?[0-9]+$", "", key)
    return first if first != key else None
