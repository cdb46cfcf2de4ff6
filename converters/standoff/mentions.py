"""Checking a source's mentions against its text, and the policy for those with gaps."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from nnertk.converters.options import Discontinuous, Options
from nnertk.data import Account, Entity, Record, Span, squeeze
from nnertk.data.records import trim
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
        if record.tokens is None:
            start, end = entity.char_span
            found = (record.text or "")[start:end]
        else:
            found = " ".join(record.words[entity.start : entity.end])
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
        return out_of_range(place, spans[0][0], spans[-1][1], text)
    if not entity.type.strip():
        return InputError(place, "the type is empty", "Give every mention a type.")
    if entity.text is not None and not spells(found, entity.text):
        return mismatch(place, found, entity.text)
    return None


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
        runs = mention.spans
        if len(runs) > 1:
            fragments = [(start, end) for start, end in runs if not text[start:end].isspace()]
            runs = _join(fragments, lambda end, start: not text[end:start].strip())  # Whitespace is no gap.
        for run in bridge_gaps(runs, mention.entity, mention.place, options, account):
            start, end = trim(text, *run)
            entities.append(replace(mention.entity, char_start=start, char_end=end, text=squeeze(text[start:end])))
    account.read += len(entities)
    return entities


def bridge_gaps(runs: list[Span], entity: Entity, place: str, options: Options, account: Account) -> list[Span]:
    """Apply `--discontinuous` to a mention's runs of characters or tokens, and give the spans to keep."""
    if len(runs) == 1:
        return runs
    if options.discontinuous is Discontinuous.DROP:
        account.read_and_drop([entity], "discontinuous", place)
        return []
    if options.discontinuous is Discontinuous.SPAN:
        account.note("discontinuous mentions stretched over their gaps")
        return [(runs[0][0], runs[-1][1])]
    account.note("discontinuous mentions split, each part counted as one read")
    return runs


def token_entities(
    runs: list[Span], entity: Entity, record: Record, options: Options, account: Account
) -> list[Entity]:
    """The entities for a mention given as runs of tokens. A faulty run is left for `validated` to report."""
    for start, end in runs:
        if not 0 <= start < end <= len(record.words):
            return [replace(entity, start=start, end=end)]
    if len(runs) > 1:
        runs = _join(runs, lambda end, start: start <= end)
        text = " ".join(word for start, end in runs for word in record.words[start:end])
        runs = bridge_gaps(runs, replace(entity, text=text), record.place, options, account)
    return [replace(entity, start=start, end=end) for start, end in runs]


def _join(spans: list[Span], touch: Callable[[int, int], bool]) -> list[Span]:
    """The spans in order, with neighbours joined if `touch` holds for the first's end and the second's start."""
    runs: list[Span] = []
    for start, end in sorted(spans):
        if runs and touch(runs[-1][1], start):
            run_start, run_end = runs[-1]
            runs[-1] = (run_start, max(end, run_end))
        else:
            runs.append((start, end))
    return runs
