"""The BioNLP shared tasks' standoff: `x.txt`, and `x.a1` with brat's `T` lines. `x.a2` holds events."""

from collections.abc import Iterator

from nnertk.converters.formats import brat
from nnertk.converters.support import Options, Source
from nnertk.data import Account, Record
from nnertk.errors import InputError

PACKAGE = (".a1", ".a2", ".txt")

_STRUCTURE = ("Title", "Paragraph")
"""The Bacteria Biotope tasks mark the parts of a text with T lines too."""


def fits(source: Source) -> bool:
    return source.ends_with(".a1")


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    if not (others := [source for source in sources if not source.ends_with(".a2")]):
        raise InputError(sources[0].name, "an .a2 file holds events, and no mentions", "Name the .a1, or the folder.")
    account.note(".a2 files, whose event triggers and events are not mentions", len(sources) - len(others))
    for record in brat.read(others, options, account, ".a1"):
        for entity in record.entities or ():
            if entity.type in _STRUCTURE:
                account.drop(entity, "a title or a paragraph", record.place)
        record.entities = record.entities and [entity for entity in record.entities if entity.type not in _STRUCTURE]
        yield record
