"""A format for nnertk, with a sentence a line: `[ORG Bank of [GPE Velmora ] ] fell`."""

from collections.abc import Iterator

from nnertk.converters.formats import Format
from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    return source.ends_with(".brackets")


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    for source in sources:
        for number, line in source.lines():
            if line.strip():
                yield from account.attempt(_sentence, line, f"{source.name}:{number}", account)


def _sentence(line: str, place: str, account: Account) -> Iterator[Record]:
    tokens: list[str] = []
    entities: list[Entity] = []
    unclosed: list[Entity] = []
    for word in line.split():
        if word.startswith("["):
            entity = Entity(start=len(tokens), type=word[1:])
            entities.append(entity)
            unclosed.append(entity)
        elif word != "]":
            tokens.append(word)
        elif unclosed:
            unclosed.pop().end = len(tokens)
        else:
            raise InputError(place, "a ] closes no mention", "Remove it.")
    if unclosed:
        raise InputError(place, f"[{unclosed[0].type} is not closed", "Add a ] after its last word.")
    yield validated(Record(tokens=tokens, entities=entities, place=place), account)


FORMAT = Format(name="brackets", fits=fits, read=read)
