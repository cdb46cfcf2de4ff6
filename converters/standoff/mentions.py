"""Checking a source's mentions against its text."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from nnertk.converters.options import Options
from nnertk.converters.standoff.gaps import as_chosen
from nnertk.data import Account, Entity, Mention, Record, Span, squeeze
from nnertk.data.fragments import fragment_fault, mention_in_text
from nnertk.data.records import at_characters, at_tokens
from nnertk.data.tokens import visible
from nnertk.data.validation import check_entity, check_tokens_and_text
from nnertk.errors import InputError

MISMATCH = "offsets do not match the text"


class Standoff(NamedTuple):
    """A mention as character offsets into a text, in one or more fragments."""

    spans: list[Span]
    entity: Entity
    """Its type, and its text if the source gives one."""
    place: str


def validated(record: Record, account: Account) -> Record:
    """The record, without the mentions that are invalid or do not match its text. All are counted as read."""
    check_tokens_and_text(record)
    if not record.entities:
        return record
    account.read += len(record.entities)
    kept = []
    positions = [] if record.tokens is None else record.token_positions
    for number, entity in enumerate(record.entities, 1):
        place = f"{record.place}, entity {number}"
        try:
            check_entity(entity, record, place)
        except InputError as error:
            account.reject(entity, "faulty span or type", error)
            continue
        if entity.has_gaps and entity.text and spells(_between_bounds(entity, record), entity.text):
            entity.text = None  # The source spells it with what lies in its gaps.
        found = _covered(entity, record) if entity.has_gaps else _between_bounds(entity, record)
        if entity.text is None and record.tokens is None:
            entity.text = squeeze(found)
        elif entity.text is None:
            entity.text = record.entity(entity.mention, None, positions).text
        elif not spells(found, entity.text):
            account.reject(entity, MISMATCH, mismatch(place, found, entity.text))
            continue
        kept.append(entity)
    record.entities = kept
    return record


def _between_bounds(entity: Entity, record: Record) -> str:
    if record.tokens is None:
        return (record.text or "")[entity.char_start : entity.char_end]
    return " ".join(record.words[entity.start : entity.end])


def _covered(entity: Entity, record: Record) -> str:
    if record.tokens is None:
        return entity.char_mention.text_in(record.text or "")
    return " ".join(entity.mention.words_in(record.words))


def spells(found: str, spelling: str) -> bool:
    """Whether the two are equal, but for spacing and for how accents are composed."""
    return found == spelling or normalize("NFC", visible(found)) == normalize("NFC", visible(spelling))


def mismatch(place: str, found: str, spelling: str) -> InputError:
    cause = f"the offsets give {squeeze(found)[:80]!r}, but the annotation says {squeeze(spelling)[:80]!r}"
    return InputError(place, cause, "Use the text exactly as it was annotated, or correct the offsets.")


def out_of_range(place: str, start: int, end: int, text: str) -> InputError:
    cause = f"the span {start}-{end} is empty, or out of range for {len(text):,} characters"
    return InputError(place, cause, "Use the text exactly as it was annotated, or correct the offsets.")


def offset_error(text: str, mention: Standoff) -> InputError | None:
    """The error for a mention whose offsets do not give its text, or None. The text is never searched for."""
    spans, entity, place = mention
    fragments = [text[start:end] for start, end in spans if 0 <= start < end <= len(text)]
    found = " ".join(fragments)
    if len(fragments) < len(spans) or not found.strip():
        faulty = [(start, end) for start, end in spans if not 0 <= start < end <= len(text)]
        return out_of_range(place, *(faulty or spans)[0], text)
    if not entity.type.strip():
        return InputError(place, "the type is empty", "Give every mention a type.")
    if entity.text is None or spells(found, entity.text) or _spells_otherwise(text, spans, entity.text):
        return None
    return mismatch(place, found, entity.text)


def _spells_otherwise(text: str, spans: list[Span], spelling: str) -> bool:
    """Whether several spans give the spelling once they are in order, with or without what lies between them."""
    if len(spans) == 1:
        return False
    mention = Mention.of_fragments(spans, "")
    return spells(mention.text_in(text), spelling) or spells(text[mention.start : mention.end], spelling)


def count_errors(text: str, mentions: Sequence[Standoff]) -> int:
    return sum(offset_error(text, mention) is not None for mention in mentions)


def best_reading(texts: Iterable[str], errors_in: Callable[[str], int]) -> str:
    """The text with the fewest errors, and on a tie the first. If all are the same, no errors are counted."""
    first, *others = dict.fromkeys(texts)
    return min(first, *others, key=errors_in) if others else first


def locate_all(text: str, mentions: Sequence[Standoff], options: Options, account: Account) -> list[Entity]:
    """The mentions as the entities of a raw record, checked against its text. All are counted as read."""
    entities = []
    for mention in mentions:
        if error := offset_error(text, mention):
            account.read += 1
            account.reject(mention.entity, MISMATCH if mention.entity.type.strip() else "no type", error)
            continue
        spans, entity, place = mention
        _note_overlap(spans, account)
        for part in as_chosen(mention_in_text(text, spans, entity.type), entity, place, options, account):
            located = at_characters(entity, part)
            located.text = part.text_in(text)
            entities.append(located)
    account.read += len(entities)
    return entities


def token_entities(
    runs: list[Span], entity: Entity, record: Record, options: Options, account: Account
) -> list[Entity]:
    """The entities for a mention given as runs of tokens. Any fault is left for `validated` to report."""
    words = record.words
    for start, end in runs:
        if not 0 <= start < end <= len(words):
            return [replace(entity, start=start, end=end)]
    if len(runs) == 1:
        return [replace(entity, start=runs[0][0], end=runs[0][1])]
    _note_overlap(runs, account)
    mention = Mention.of_fragments(runs, entity.type)
    found = " ".join(mention.words_in(words))
    stretch = " ".join(words[mention.start : mention.end])
    if entity.text is not None and not (spells(found, entity.text) or spells(stretch, entity.text)):
        return [at_tokens(entity, mention)]
    parts = as_chosen(mention, replace(entity, text=found), record.place, options, account)
    return [at_tokens(replace(entity, text=None), part) for part in parts]


def _note_overlap(spans: list[Span], account: Account) -> None:
    """Published corpora have such mentions, and what they cover is clear, so they are no fault."""
    if len(spans) > 1 and fragment_fault(spans):
        account.note("mentions whose fragments overlap, read as all that those cover")
