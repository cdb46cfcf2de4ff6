"""KBP's two kinds of annotation, Rich ERE and the EDL table, as mentions by document."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from nnertk.converters.markup.ldc import decode_references
from nnertk.converters.markup.xml import attribute, child, number, parse_xml, place_of
from nnertk.converters.scores import as_score
from nnertk.converters.standoff.mentions import Standoff
from nnertk.data import Account, Entity, squeeze
from nnertk.errors import InputError
from nnertk.io.source import Source

_ERE_ENDING = ".rich_ere.xml"
_PART = re.compile(r"_[0-9]+-[0-9]+$")
_LOCATION = re.compile(r"\s*(.+?) ?: ?([0-9]{1,12}) ?[-\u2013] ?([0-9]{1,12})\s*")


class Annotated(NamedTuple):
    doc_id: str
    file: Source
    mentions: list[Standoff]

    def nearness(self, source: Source) -> int:
        """How many folders, from the root down, a source document shares with this annotation."""
        return sum(takewhile(bool, map(eq, self.file.folders[::-1], source.folders[::-1])))

    def read_and_drop(self, reason: str, account: Account) -> None:
        for _, entity, place in self.mentions:
            account.read_and_drop([entity], reason, place)


def is_ere(source: Source) -> bool:
    return source.ends_with(_ERE_ENDING)


def is_edl(source: Source) -> bool:
    """Whether it is an EDL table. Packages hold other tables too, so a row decides."""
    if not (source.named or source.ends_with(".tab", ".tsv")):
        return False
    rows = (line.split("\t") for line in source.head.split("\n", 20)[:20])
    return any(len(fields) >= 8 and len(fields[3]) < 500 and _LOCATION.fullmatch(fields[3]) for fields in rows)


def read(files: list[Source], is_source: Callable[[str], bool], account: Account) -> list[Annotated]:
    """The documents' annotations, joined from ERE files for their parts. Of two packages' copies the first is kept."""
    documents: dict[str, Annotated] = {}
    origins: dict[str, Source] = {}
    for file in files:
        for piece in account.attempt(_ere, file) if is_ere(file) else _edl(file, account):
            if is_ere(file) and not is_source(piece.doc_id) and (part := _PART.search(piece.doc_id)):
                account.note("ERE files for a part of a document, whose other parts may be unannotated")
                piece = piece._replace(doc_id=piece.doc_id[: part.start()])
            unit = file.relative.name.lower() if is_ere(file) else piece.doc_id
            if origins.setdefault(unit, file) is not file:
                account.note_name("documents that an earlier package has too, read once", piece.doc_id)
                piece.read_and_drop("document repeated in a later package", account)
            elif documents.setdefault(piece.doc_id, piece) is not piece:
                documents[piece.doc_id].mentions.extend(piece.mentions)
    return list(documents.values())


def _ere(file: Source) -> Iterator[Annotated]:
    root = parse_xml(file)
    if root.tag != "deft_ere":
        raise InputError(file.name, "this is not Rich ERE: its root is not <deft_ere>", "Copy the file again.")
    mentions = []
    for entity in root.iterfind("entities/entity"):
        for element in entity.iterchildren("entity_mention"):
            start = number(element, "offset", file)
            extra: dict[str, object] = {"id": element.get("id"), "entity_id": entity.get("id")}
            extra["mention_type"] = element.get("noun_type")
            if (head := child(element, "nom_head")) is not None:
                first, text = number(head, "offset", file), squeeze(decode_references(head.text or ""))
                extra["head"] = {"text": text, "char_start": first, "char_end": first + number(head, "length", file)}
            spelling = child(element, "mention_text")
            found = Entity(type=attribute(entity, "type", file), text=None if spelling is None else spelling.text or "")
            found.extra = {key: value for key, value in extra.items() if value}
            place = f"{place_of(element, file)}, mention {element.get('id')}"
            mentions.append(Standoff([(start, start + number(element, "length", file))], found, place))
    yield Annotated(file.without(_ERE_ENDING), file, mentions)


def _edl(file: Source, account: Account) -> list[Annotated]:
    documents: dict[str, Annotated] = {}
    for line_number, line in account.until_fault(file.lines()):
        if line.strip():
            for doc_id, mention in account.attempt(_row, line, f"{file.name}:{line_number}"):
                documents.setdefault(doc_id, Annotated(doc_id, file, [])).mentions.append(mention)
    return sorted(documents.values(), key=lambda document: document.doc_id)


def _row(line: str, place: str) -> Iterator[tuple[str, Standoff]]:
    fields = line.split("\t")  # Never as CSV: a mention may hold a quotation mark.
    if len(fields) < 8 or not (location := _LOCATION.fullmatch(fields[3][:500])) or not fields[5].strip():
        remedy = "A row has 8 or more columns with tabs between them: DOCUMENT:START-END is the 4th, the type the 6th."
        raise InputError(place, "this is not a row of an EDL table", remedy)
    extra = {"id": fields[1], "entity_id": fields[4].strip(), "mention_type": fields[6].strip()}
    entity = Entity(type=fields[5].strip(), text=fields[2], extra=extra)
    confidence = as_score(fields[7])
    entity.score = None if confidence == 1 else confidence  # The column is required, and gold tables fill it with 1.
    yield location[1], Standoff([(int(location[2]), int(location[3]) + 1)], entity, f"{place}, mention {fields[1]}")
