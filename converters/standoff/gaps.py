"""What becomes of mentions with gaps: `--discontinuous`, and formats that cannot hold them."""

from msgspec.structs import replace

from nnertk.converters.options import Discontinuous, Options
from nnertk.data import Account, Entity, Mention, Record
from nnertk.data.labels import mention_of
from nnertk.data.records import raw_entity

CANNOT_HOLD = "has gaps, which the format cannot hold; `convert --discontinuous span` writes its outer bounds"


def as_chosen(mention: Mention, entity: Entity, place: str, options: Options, account: Account) -> list[Mention]:
    """What `--discontinuous` makes of the entity's mention. The caller counts each that it gets as read."""
    if not mention.gaps:
        return [mention]
    if options.discontinuous is Discontinuous.KEEP:
        account.note("discontinuous mentions read with their gaps")
        return [mention]
    if options.discontinuous is Discontinuous.DROP:
        account.read_and_drop([entity], "discontinuous", place)
        return []
    if options.discontinuous is Discontinuous.SPAN:
        account.note("discontinuous mentions stretched over their gaps")
        return [mention._replace(gaps=())]
    account.note("discontinuous mentions split, each part counted as one read")
    return [Mention(start, end, mention.type) for start, end in mention.fragments]


def with_gaps_as_chosen(record: Record, options: Options, account: Account) -> Record:
    """The record after `--discontinuous`, for a reader that has checked its entities and counted them as read."""
    if not _has_gaps(record):
        return record
    entities = []
    for entity in record.entities or ():
        mention = mention_of(entity)
        parts = as_chosen(mention, entity, record.place, options, account)
        account.read += len(parts) - 1
        entities += [entity if part == mention else _entity_at(part, entity, record) for part in parts]
    return replace(record, entities=entities)


def without_gaps(record: Record, account: Account) -> Record:
    """The record for a writer that cannot hold gaps. The mentions that have any are dropped, and counted."""
    if not _has_gaps(record):
        return record
    entities = []
    for entity in record.entities or ():
        if entity.has_gaps:
            account.drop(entity, CANNOT_HOLD, record.place)
        else:
            entities.append(entity)
    return replace(record, entities=entities)


def _has_gaps(record: Record) -> bool:
    return any(entity.has_gaps for entity in record.entities or ())


def _entity_at(mention: Mention, original: Entity, record: Record) -> Entity:
    entity = raw_entity(record.text or "", mention) if record.tokens is None else record.entity(mention)
    return replace(entity, score=original.score, extra=original.extra)
