"""KBP's two kinds of annotation, Rich ERE and the EDL table, as mentions by document."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nnertk.converters.markup.ldc import decode_references
from nnertk.converters.markup.xml import Element, attribute, child, number, parse_xml, place_of
from nnertk.converters.scores import as_score
from nnertk.converters.standoff.mentions import Standoff
from nnertk.data import Account, Entity, squeeze
from nnertk.errors import InputError
from nnertk.io.source import Source

_ERE_ENDING = ".rich_ere.xml"
_PART = re.compile(r"_[0-9]+-[0-9]+$")
_LOCATION = re.compile(r"\s*(.+?) ?: ?([0-9]{1,12}) ?[-\u2013] ?([0-9]{1,12})\s*")


class AnnotatedDocument(NamedTuple):
    doc_id: str
    file: Source
    mentions: list[Standoff]

    def nearness(self, source: Source) -> int:
        """How many folders, from the root down, a source document shares with this annotation."""
        shared = 0
        for folder, source_folder in zip(self.file.folders[::-1], source.folders[::-1], strict=False):
            if folder != source_folder:
                break
            shared += 1
        return shared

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


def read(files: list[Source], is_source: Callable[[str], bool], account: Account) -> list[AnnotatedDocument]:
    """Each document's annotation.

    ERE files for parts of one document are joined. If two packages annotate a document, the first is kept.
    `is_source` tells whether an id is that of a source document.
    """
    documents: dict[str, AnnotatedDocument] = {}
    first_seen: dict[str, Source] = {}
    for file in files:
        pieces = account.attempt(_ere, file) if is_ere(file) else _edl(file, account)
        for piece in pieces:
            part = _PART.search(piece.doc_id)
            if part and is_ere(file) and not is_source(piece.doc_id):
                account.note("ERE files for a part of a document, whose other parts may be unannotated")
                piece = piece._replace(doc_id=piece.doc_id[: part.start()])
            name = file.relative.name.lower() if is_ere(file) else piece.doc_id
            if first_seen.setdefault(name, file) is not file:
                account.note_name("documents that an earlier package has too, read once", piece.doc_id)
                piece.read_and_drop("document repeated in a later package", account)
            elif piece.doc_id in documents:
                documents[piece.doc_id].mentions.extend(piece.mentions)
            else:
                documents[piece.doc_id] = piece
    return list(documents.values())


def _ere(file: Source) -> Iterator[AnnotatedDocument]:
    root = parse_xml(file)
    if root.tag != "deft_ere":
        raise InputError(file.name, "this is not Rich ERE: its root is not <deft_ere>", "Copy the file again.")
    mentions = []
    for entity in root.iterfind("entities/entity"):
        for element in entity.iterchildren("entity_mention"):
            mentions.append(_ere_mention(element, entity, file))
    yield AnnotatedDocument(file.without(_ERE_ENDING), file, mentions)


def _ere_mention(element: Element, entity: Element, file: Source) -> Standoff:
    start = number(element, "offset", file)
    extra: dict[str, object] = {
        "id": element.get("id"),
        "entity_id": entity.get("id"),
        "mention_type": element.get("noun_type"),
    }
    head = child(element, "nom_head")
    if head is not None:
        head_start = number(head, "offset", file)
        head_end = head_start + number(head, "length", file)
        head_text = squeeze(decode_references(head.text or ""))
        extra["head"] = {"text": head_text, "char_start": head_start, "char_end": head_end}
    found = Entity(type=attribute(entity, "type", file), extra={key: value for key, value in extra.items() if value})
    mention_text = child(element, "mention_text")
    if mention_text is not None:
        found.text = mention_text.text or ""
    end = start + number(element, "length", file)
    return Standoff([(start, end)], found, f"{place_of(element, file)}, mention {element.get('id')}")


def _edl(file: Source, account: Account) -> list[AnnotatedDocument]:
    documents: dict[str, AnnotatedDocument] = {}
    for line_number, line in account.until_fault(file.lines()):
        if line.strip():
            for doc_id, mention in account.attempt(_edl_row, line, f"{file.name}:{line_number}"):
                documents.setdefault(doc_id, AnnotatedDocument(doc_id, file, [])).mentions.append(mention)
    return sorted(documents.values(), key=lambda document: document.doc_id)


def _edl_row(line: str, place: str) -> Iterator[tuple[str, Standoff]]:
    fields = line.split("\t")  # Never as CSV: a mention may hold a quotation mark.
    location = _LOCATION.fullmatch(fields[3][:500]) if len(fields) >= 8 else None
    if location is None or not fields[5].strip():
        remedy = "A row has 8 or more columns with tabs between them: DOCUMENT:START-END is the 4th, the type the 6th."
        raise InputError(place, "this is not a row of an EDL table", remedy)
    _, mention_id, text, _, entity_id, type_, mention_type, confidence = fields[:8]
    extra = {"id": mention_id, "entity_id": entity_id.strip(), "mention_type": mention_type.strip()}
    entity = Entity(type=type_.strip(), text=text, extra=extra)
    score = as_score(confidence)
    entity.score = None if score == 1 else score  # The column is required, and gold tables fill it with 1.
    doc_id, first, last = location.groups()
    yield doc_id, Standoff([(int(first), int(last) + 1)], entity, f"{place}, mention {mention_id}")
