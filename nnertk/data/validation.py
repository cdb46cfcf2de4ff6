"""From a decoded JSON value to a record that keeps the contract, or a message that says why not."""

from itertools import islice
from typing import Any

import msgspec

from nnertk.data.fragments import checked_bounds, mention_in_text, take_fragments
from nnertk.data.records import FRAGMENT_KEYS, Entity, Mention, Record, Span, trim
from nnertk.data.strings import align_strings
from nnertk.data.tokens import MAX_TOKEN_CHARACTERS, each_token_span, tokens_touched
from nnertk.errors import InputError

MAX_SENTENCE_TOKENS = 100_000
MAX_NESTING = 100

_RECORD_KEYS = frozenset(Record.__struct_fields__) - {"extra", "place", "file", "line"}
_ENTITY_KEYS = frozenset(Entity.__struct_fields__) - {"extra", *FRAGMENT_KEYS}
_EXAMPLE = '{"tokens": ["Velmora", "fell"], "entities": [{"start": 0, "end": 1, "type": "GPE"}]}'
_COUNTING = "Indices start at 0 and ends are exclusive."


def parse_record(value: Any, file: str, line: int = 0) -> Record:
    """The checked record, whose entities have every offset that can be derived from their others."""
    return checked(to_record(value, f"{file}:{line}" if line else file), file, line)


def checked(record: Record, file: str, line: int) -> Record:
    """As `parse_record`, for a record whose keys have the right types."""
    place = f"{file}:{line}" if line else file
    record.place = place
    record.file = file
    record.line = line
    check_size(record)
    check_tokens_and_text(record)
    if all(_is_as_converted(entity, record) for entity in record.entities or ()):
        return record
    if any(entity.start is None and entity.char_start is None for entity in record.entities or ()):
        record.entities = _with_strings_placed(record)
    for number, entity in enumerate(record.entities or (), 1):
        check_entity(entity, record, f"{place}, entity {number}")
    return record


def _is_as_converted(entity: Entity, record: Record) -> bool:
    """A quick test that most entities pass: `check_entity` would find nothing to refuse or fill in."""
    start = entity.start
    end = entity.end
    offsets = record.offsets
    if start is None or end is None or not offsets or record.tokens is None or entity.has_gaps:
        return False
    if not entity.type or entity.type != entity.type.strip() or not 0 <= start < end <= len(offsets):
        return False
    return entity.char_start == offsets[start][0] and entity.char_end == offsets[end - 1][1]


def _with_strings_placed(record: Record) -> list[Entity]:
    """The entities, with one for each place of those that have only a text."""
    alignment = align_strings(record)
    if alignment.missing:
        string = alignment.missing[0].text or ""
        cause = f"the entity {string[:80]!r} has no offsets, and the text does not spell it in whole tokens"
        remedy = "Correct it, or run the file through nnertk convert, which counts such strings and leaves them out."
        raise InputError(record.place, cause, remedy)
    return alignment.entities


def to_record(value: Any, place: str) -> Record:
    """The record, with only its keys' types checked."""
    if not isinstance(value, dict):
        raise InputError(place, "the line is not a JSON object", f"Write one record a line, as in {_EXAMPLE}")
    fields = _set_unknown_keys_aside(value, _RECORD_KEYS)
    if fields.get("text", "") is None and fields.get("tokens") is None:  # As an empty cell of a table is saved.
        fields["text"] = ""
    entities = fields.get("entities")
    if isinstance(entities, list):
        fields["entities"] = [
            _set_unknown_keys_aside(entity, _ENTITY_KEYS) if isinstance(entity, dict) else entity for entity in entities
        ]
    try:
        record = msgspec.convert(fields, Record)
    except msgspec.ValidationError as error:
        raise InputError(place, f"not a valid record: {error}", f"A record looks like {_EXAMPLE}") from None
    if record.extra or any(entity.extra for entity in record.entities or ()):
        _check_nesting(record.extra | {"entities": [entity.extra for entity in record.entities or ()]}, place)
        for number, entity in enumerate(record.entities or (), 1):
            if entity.extra:
                take_fragments(entity, f"{place}, entity {number}")
    record.place = place
    return record


def check_tokens_and_text(record: Record) -> None:
    """Check everything but the entities and the length."""
    if record.tokens is not None:
        _check_sentence(record)
    elif record.text is None:
        raise InputError(record.place, 'the record has neither "tokens" nor "text"', f"Write it as in {_EXAMPLE}")


def check_entity(entity: Entity, record: Record, place: str) -> None:
    entity.type = entity.type.strip()
    if not entity.type:
        raise InputError(place, "the type is empty", "Give every entity a type.")
    if entity.fragments or entity.char_fragments:
        _check_entity_with_fragments(entity, record, place)
    elif record.tokens is None:
        _check_raw_entity(entity, record.text or "", place)
    else:
        _check_sentence_entity(entity, record, place)


def _set_unknown_keys_aside(value: dict[str, Any], known: frozenset[str]) -> dict[str, Any]:
    if value.keys() <= known:
        return dict(value)
    extra = {key: item for key, item in value.items() if key not in known}
    return {key: value[key] for key in known & value.keys()} | {"extra": extra}


def check_length(tokens: int, place: str) -> None:
    if tokens > MAX_SENTENCE_TOKENS:
        cause = f"the sentence has {tokens:,} tokens, past the limit of {MAX_SENTENCE_TOKENS:,}"
        raise InputError(place, cause, "Split it into several records.")


def check_text_length(text: str, start: int, end: int, place: str) -> None:
    """Refuse a sentence of too many tokens, before all are cut."""
    if end - start <= MAX_SENTENCE_TOKENS:
        return
    past_the_limit = islice(each_token_span(text, start, end), MAX_SENTENCE_TOKENS, None)
    if any(past_the_limit):
        cause = f"a sentence runs past the limit of {MAX_SENTENCE_TOKENS:,} tokens"
        raise InputError(place, cause, "Put blank lines in the text, or split it into several records.")


def check_size(record: Record) -> None:
    """Refuse a sentence that is past a limit. A raw text has none, since it is cut to fit them."""
    tokens = record.tokens or []
    check_length(len(tokens), record.place)
    if len("".join(tokens)) <= MAX_TOKEN_CHARACTERS:  # Much quicker than looking at each.
        return
    longest = max(tokens, key=len)
    if len(longest) > MAX_TOKEN_CHARACTERS:
        cause = f"a token has {len(longest):,} characters, past the limit of {MAX_TOKEN_CHARACTERS:,}"
        raise InputError(record.place, cause, f"Remove it, or put spaces in it. It starts {longest[:20]!r}.")


def too_deep_error(place: str) -> InputError:
    return InputError(place, f"the JSON is nested too deeply, past the limit of {MAX_NESTING} levels", "Flatten it.")


def lone_surrogate_error(place: str) -> InputError:
    return InputError(place, "the text holds a lone surrogate, which is half a character", "Remove or replace it.")


def _check_nesting(value: Any, place: str) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        inner: list[Any] = []
        for container in level:
            items = container.values() if isinstance(container, dict) else container
            inner.extend(item for item in items if isinstance(item, dict | list))
        if not inner:
            return
        level = inner
    raise too_deep_error(place)


def _check_sentence(record: Record) -> None:
    tokens = record.words
    place = record.place
    if "" in tokens:
        raise InputError(place, f"token {tokens.index('')} is empty", "Remove it, and shift the spans.")
    for key, values in (("pos", record.pos), ("offsets", record.offsets)):
        if values is not None and len(values) != len(tokens):
            cause = f'"{key}" has {len(values)} items for {len(tokens)} tokens'
            raise InputError(place, cause, "Give one for each token, or leave the key out.")
    previous = 0
    for start, end in record.offsets or ():
        if not previous <= start < end:
            cause = f"the offsets [{start}, {end}] are empty, out of order or overlap the token before"
            raise InputError(place, cause, _COUNTING)
        previous = end


def _span(start: int | None, end: int | None, prefix: str, place: str) -> Span | None:
    if start is None and end is None:
        return None
    if start is None or end is None:
        raise InputError(place, f'only one of "{prefix}start" and "{prefix}end" is given', "Give both.")
    if not 0 <= start < end:
        raise InputError(place, f"the span {start}-{end} is empty, reversed or negative", _COUNTING)
    return start, end


def _check_raw_entity(entity: Entity, text: str, place: str) -> None:
    span = _span(entity.char_start, entity.char_end, "char_", place)
    if span is None or entity.start is not None or entity.end is not None:
        cause = 'in a record without "tokens", an entity has "char_start" and "char_end" only'
        raise InputError(place, cause, '"start" and "end" count tokens: rename them, or add "tokens".')
    if span[1] > len(text):
        cause = f"the span {span[0]}-{span[1]} is out of range for a text of {len(text)} characters"
        raise InputError(place, cause, f"Offsets count code points. {_COUNTING}")
    entity.char_start, entity.char_end = trim(text, *span)
    if entity.char_start == entity.char_end:
        raise InputError(place, f"the span {span[0]}-{span[1]} holds only whitespace", _COUNTING)


def _check_sentence_entity(entity: Entity, record: Record, place: str) -> None:
    tokens = _span(entity.start, entity.end, "", place)
    chars = _span(entity.char_start, entity.char_end, "char_", place)
    if tokens and tokens[1] > len(record.words):
        cause = f"the span {tokens[0]}-{tokens[1]} is out of range for {len(record.words)} tokens"
        raise InputError(place, cause, _COUNTING)
    if chars and record.offsets:
        covered = _tokens_covered(chars, record.offsets)
        if covered is None or (tokens and tokens != covered):
            other = f"tokens {tokens[0]}-{tokens[1]}" if tokens else "the token boundaries"
            cause = f'characters {chars[0]}-{chars[1]} disagree with {other} in "offsets"'
            raise InputError(place, cause, "Correct the spans, or keep the token span only.")
        tokens = covered
    if tokens is None:
        raise InputError(place, 'an entity of a sentence needs "start" and "end"', _COUNTING)
    entity.start, entity.end = tokens
    if record.offsets:
        entity.char_start = record.offsets[entity.start][0]
        entity.char_end = record.offsets[entity.end - 1][1]


def _check_entity_with_fragments(entity: Entity, record: Record, place: str) -> None:
    """Check it, put its fragments in order and merge those that touch. If that leaves no gap, it keeps none."""
    if record.tokens is None and entity.fragments:
        cause = 'in a record without "tokens", an entity has "char_fragments", and not "fragments"'
        raise InputError(place, cause, '"fragments" counts tokens: rename the key, or add "tokens".')
    if entity.fragments:
        entity.start, entity.end = checked_bounds(entity.fragments, entity.start, entity.end, "fragments", place)
    if entity.char_fragments:
        bounds = checked_bounds(entity.char_fragments, entity.char_start, entity.char_end, "char_fragments", place)
        entity.char_start, entity.char_end = bounds
    if record.tokens is None:
        _check_raw_entity(entity, record.text or "", place)
        _set_characters(entity, mention_in_text(record.text or "", entity.char_fragments or (), entity.type))
        return
    _check_sentence_entity(entity, record, place)
    mention = _mention_of_fragments(entity, record, place)
    entity.start = mention.start
    entity.end = mention.end
    entity.fragments = list(mention.fragments) if mention.gaps else None
    if record.offsets:
        _set_characters(entity, mention.in_characters(record.offsets))
    elif entity.char_fragments and mention.gaps:
        _set_characters(entity, entity.char_mention)
    else:
        entity.char_fragments = None


def _set_characters(entity: Entity, mention: Mention) -> None:
    entity.char_start = mention.start
    entity.char_end = mention.end
    entity.char_fragments = list(mention.fragments) if mention.gaps else None


def _mention_of_fragments(entity: Entity, sentence: Record, place: str) -> Mention:
    """The tokens that an entity's fragments give. Those in tokens and those in characters must agree."""
    if not entity.char_fragments:
        return entity.mention
    if not sentence.offsets:
        if not entity.fragments and entity.char_mention.gaps:
            cause = 'the entity has fragments in characters, and the sentence has no "offsets" to place them'
            raise InputError(place, cause, 'Give "fragments", which counts tokens.')
        return entity.mention
    remedy = 'Correct the fragments, or keep "fragments" only.'
    runs = []
    for start, end in entity.char_mention.fragments:
        covered = _tokens_covered((start, end), sentence.offsets)
        if covered is None:
            cause = f'the fragment of characters {start}-{end} disagrees with the token boundaries in "offsets"'
            raise InputError(place, cause, remedy)
        runs.append(covered)
    mention = Mention.of_fragments(runs, entity.type)
    if entity.fragments and mention != entity.mention:
        raise InputError(place, '"char_fragments" and "fragments" cover different tokens', remedy)
    return mention


def _tokens_covered(chars: Span, offsets: list[Span]) -> Span | None:
    """The tokens that a character span covers, or None if it cuts a token or leaves the sentence."""
    start, end = tokens_touched(offsets, *chars)
    inside = offsets[0][0] <= chars[0] and chars[1] <= offsets[-1][1]
    whole = start < end and chars[0] <= offsets[start][0] and offsets[end - 1][1] <= chars[1]
    return (start, end) if inside and whole else None
