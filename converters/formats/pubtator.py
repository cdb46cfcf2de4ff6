"""PubTator: lines `id|t|title` and `id|a|abstract`, then a line for each mention and relation."""

import re
from collections.abc import Iterable, Iterator

from nnertk.converters.formats.base import Format
from nnertk.converters.options import Options
from nnertk.converters.standoff.blocks import Block, Document
from nnertk.converters.standoff.byte_offsets import from_bytes_if_better
from nnertk.converters.standoff.documents import substitute, to_texts
from nnertk.converters.standoff.mentions import Standoff, best_reading, count_errors, locate_all
from nnertk.converters.standoff.respelling import respelled
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError
from nnertk.io.source import Source

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.IGNORECASE)
_MENTION = re.compile(r"([^\t]+)\t *([0-9]{1,12}) *\t *([0-9]{1,12}) *\t([^\t]*)\t([^\t]*)(?:\t([^\t]*).*)?")
_RELATION = re.compile(r"[^\t]+\t[^\W\d_][^\t]*(\t[^\t]*){2,3}\s*")
_BREAKS = r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"

NumberedLine = tuple[int, str]


def fits(source: Source) -> bool:
    """Whether it starts with a title, or has one soon whose id comes again. The first line may be damaged."""
    if re.match(r'\s*[^|\s"]+\|[tT]\|', source.head):  # An id has no quotation mark, as a line of JSON would.
        return True
    lines = source.head.lstrip().split("\n", 50)[:50]
    titles = [re.match(r'([^|\t"]+)\|[tT]\|', line) for line in lines]
    ids = [title[1] for title in titles if title]
    continuations = tuple(id_ + mark for id_ in ids for mark in ("|a|", "|A|", "\t"))
    return any(line.startswith(continuations) for line in lines)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    for source in sources:
        for lines in account.until_fault(_documents(source)):
            yield from account.attempt(_document, lines, source, options, account)


def _documents(source: Source) -> Iterator[list[NumberedLine]]:
    """Each document's lines. A title starts one, and so does another id after a blank line."""
    lines: list[NumberedLine] = []
    after_blank = False
    for number, line in source.lines():
        if not line.strip():
            after_blank = True
            continue
        if lines and (_title_in(line) is not None or (after_blank and _id_of(line) != _id_of(lines[0][1]))):
            yield lines
            lines = []
        lines.append((number, line))
        after_blank = False
    if lines:
        yield lines


def _id_of(line: str) -> str:
    return re.split(r"[|\t]", line, maxsplit=1)[0].strip()


def _title_in(line: str) -> str | None:
    """The title, if this is a title line."""
    match = _TEXT.match(line)
    return match[3] if match and match[2] in "tT" else None


def _document(lines: list[NumberedLine], source: Source, options: Options, account: Account) -> Iterator[Record]:
    (first_number, first_line), *rest = lines
    place = f"{source.name}:{first_number}"
    doc_id = _id_of(first_line)
    title = _title_in(first_line)
    if title is None:
        raise InputError(place, "the document does not start with its title", "Write ID|t|title on its first line.")
    abstract = ""
    if rest:
        _, second_line = rest[0]
        match = _TEXT.match(second_line)
        if match and _id_of(second_line) == doc_id:
            abstract = match[3]
            rest = rest[1:]
    mentions = []
    for number, line in rest:
        mentions += account.attempt(_annotation, line, doc_id, f"{source.name}:{number}", account)

    after_title = f"\n{abstract}" if abstract else ""
    # Offsets count the spaces at a title's end, but an editor may have added them since.
    title = best_reading([title, title.rstrip()], lambda title: _count_errors(title + after_title, mentions))
    text = title + after_title
    blocks = [Block(0, len(title))]
    if abstract:
        blocks.append(Block(len(title) + 1, len(text)))
    if _count_errors(text, mentions):
        mentions = from_bytes_if_better(text, mentions, account)
    entities = locate_all(text, respelled(text, mentions), options, account)
    yield Document(doc_id=doc_id, text=text, entities=entities, blocks=blocks, place=place)


def _count_errors(text: str, mentions: list[Standoff]) -> int:
    return count_errors(text, respelled(text, mentions))


def _annotation(line: str, doc_id: str, place: str, account: Account) -> Iterator[Standoff]:
    mention = _MENTION.fullmatch(line)
    if not mention and not _RELATION.fullmatch(line):
        remedy = "Write a mention as ID, start, end, text and type, with tabs between them."
        raise InputError(place, "this is not a line of PubTator", remedy)
    if _id_of(line) != doc_id:
        cause = f"the line has the id {_id_of(line)[:80]!r}, but stands in the document {doc_id[:80]!r}"
        raise InputError(place, cause, "Move it below its own title and abstract.")
    if not mention:
        account.note("relations, which are not mentions")
        return
    _, start, end, spelling, type_, identifier = (field.strip() for field in mention.groups(""))
    entity = Entity(type=type_, text=spelling or None, extra={"identifier": identifier} if identifier else {})
    yield Standoff([(int(start), int(end))], entity, place)


def write(records: Iterable[Record], account: Account) -> Iterator[bytes]:
    """A text's first line is the title. Other line ends and tabs become spaces, so that no offset moves."""
    for number, document in enumerate(to_texts(records), 1):
        name = "" if document.doc_id is None else str(document.doc_id)
        doc_id = re.sub(rf'{_BREAKS}|[|"\ufeff]|^\s|\s$', "_", name) or str(number)
        account.note("ids with a character that the format cannot hold, written as _", bool(name) and doc_id != name)
        account.note("texts without annotation, which PubTator shows as having no mentions", document.entities is None)
        title_length = len((document.text or "").partition("\n")[0])
        text = re.sub(_BREAKS, " ", document.text or "")
        lines = [f"{doc_id}|t|{text[:title_length]}", f"{doc_id}|a|{text[title_length + 1 :]}"]
        for entity in substitute(document, account, types=_BREAKS).entities or ():
            start, end = entity.char_span
            if not text[start:end].strip():
                account.drop(entity, "no visible text", document.place)
                continue
            identifier = re.sub(_BREAKS, " ", str(entity.extra.get("identifier") or ""))
            lines.append(f"{doc_id}\t{start}\t{end}\t{text[start:end]}\t{entity.type}\t{identifier}")
        yield "\n".join(lines).encode() + b"\n\n"


FORMAT = Format(name="pubtator", fits=fits, read=read, write=write, ending=".pubtator", holds_text=True)
