"""PubTator: lines `id|t|title` and `id|a|abstract`, then a line for each mention and relation."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from nnertk.converters.options import Options
from nnertk.converters.standoff.blocks import Block, Document
from nnertk.converters.standoff.byte_offsets import from_bytes_if_better
from nnertk.converters.standoff.documents import substitute, to_texts
from nnertk.converters.standoff.mentions import Standoff, best_reading, count_errors, locate_all
from nnertk.converters.standoff.respelling import respelled
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError
from nnertk.io.source import Source

ENDING, HOLDS_TEXT = ".pubtator", True

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.IGNORECASE)
_MENTION = re.compile(r"([^\t]+)\t *([0-9]{1,12}) *\t *([0-9]{1,12}) *\t([^\t]*)\t([^\t]*)(?:\t([^\t]*).*)?")
_RELATION = re.compile(r"[^\t]+\t[^\W\d_][^\t]*(\t[^\t]*){2,3}\s*")
_BREAKS = r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"

Line = tuple[int, str]


def fits(source: Source) -> bool:
    """A title line shows it, so the first line may be damaged. Its id has no quote, as a line of JSON would."""
    lines = source.head.lstrip().split("\n", 50)[:50]
    titles = [match for line in lines if (match := re.match(r'([^|\t"]+)\|[tT]\|', line))]
    follows = tuple(f"{title[1]}{mark}" for title in titles for mark in ("|a|", "|A|", "\t"))
    return bool(re.match(r'\s*[^|\s"]+\|[tT]\|', source.head)) or any(line.startswith(follows) for line in lines)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    for source in sources:
        for lines in account.until_fault(_documents(source)):
            yield from account.attempt(_document, lines, source, options, account)


def _documents(source: Source) -> Iterator[list[Line]]:
    """Each document's lines. A title starts one, and so does another id after a blank line."""
    lines: list[Line] = []
    after_blank = False
    for number, line in source.lines():
        if not line.strip():
            after_blank = True
            continue
        is_title = (text := _TEXT.match(line)) and text[2] in "tT"
        if lines and (is_title or (after_blank and _id_of(line) != _id_of(lines[0][1]))):
            yield lines
            lines = []
        lines.append((number, line))
        after_blank = False
    if lines:
        yield lines


def _id_of(line: str) -> str:
    return re.split(r"[|\t]", line, maxsplit=1)[0].strip()


def _document(lines: list[Line], source: Source, options: Options, account: Account) -> Iterator[Record]:
    place, doc_id = f"{source.name}:{lines[0][0]}", _id_of(lines[0][1])
    if not (title := _TEXT.match(lines[0][1])) or title[2] not in "tT":
        raise InputError(place, "the document does not start with its title", "Write ID|t|title on its first line.")
    texts, rest = [title[3]], lines[1:]
    if rest and (abstract := _TEXT.match(rest[0][1])) and _id_of(abstract[0]) == doc_id:
        texts += [abstract[3]] if abstract[3] else []
        rest = rest[1:]
    mentions = [
        mention
        for number, line in rest
        for mention in account.attempt(_annotation, line, doc_id, f"{source.name}:{number}", account)
    ]
    # Offsets count the spaces at a title's end, but an editor may have added them since.
    readings = [texts[0], texts[0].rstrip()]
    texts[0] = best_reading(readings, lambda title: _count_errors("\n".join([title, *texts[1:]]), mentions))
    text, starts = "\n".join(texts), accumulate((len(part) + 1 for part in texts), initial=0)
    blocks = [Block(start, start + len(part)) for part, start in zip(texts, starts, strict=False)]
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
