"""`convert --rename`, with its account."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from nnertk.data import Account, Record
from nnertk.data.renaming import LEFT_OUT, Renaming

_UNUSED = "types of --rename that no mention has"


def renamed(records: Iterable[Record], renaming: Renaming, account: Account) -> Iterator[Record]:
    unused = {old for old, _ in renaming.pairs}
    for record in records:
        kept = []
        for entity in record.entities or ():
            old = entity.type.strip()
            new = renaming(old)
            unused.discard(old)
            if new == LEFT_OUT:
                account.drop(entity, "of a type that --rename leaves out", record.place)
            else:
                account.note("mentions renamed", new != old)
                kept.append(replace(entity, type=new))
        yield renaming.coverage(record if record.entities is None else replace(record, entities=kept))
    for old in sorted(unused):
        account.note_name(_UNUSED, old)
