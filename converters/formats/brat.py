"""brat standoff: `x.txt`, and `x.ann` with a `T` line for each mention."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from nnertk.converters.support import Options, Source
from nnertk.converters.support.documents import substitute, to_texts
from nnertk.converters.support.mentions import Standoff, best_reading, count_errors, locate_all
from nnertk.data import Account, Entity, Record
from nnertk.errors import InputError
from nnertk.io.reading import decode_utf8

HOLDS_TEXT, PACKAGE = True, (".ann", ".txt")
_MENTION = re.compile(r"(T\S*)\s+(\S+)\s+([0-9]{1,12} +[0-9]{1,12}(?:; ?[0-9]{1,12} +[0-9]{1,12})*)(?:\s(.*))?")
_OTHER_LINES = "REAMN#*"
_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029\t]*\S)?")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,100}")


def fits(source: Source) -> bool:
    return source.ends_with(".ann")


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    annotations = {source.name: source for source in sources if not source.ends_with(".txt")}
    for text in (source for source in sources if source.ends_with(".txt")):
        if found := text.beside(f"{text.stem}.ann"):
            annotations.setdefault(found.name, found)
        else:
            account.note_name("text files without an .ann, left out", text.name)
    for source in annotations.values():
        yield from account.attempt(_document, source, options, account)


def _document(source: Source, options: Options, account: Account) -> Iterator[Record]:
    mentions = [m for number, line in source.lines() for m in account.attempt(_line, line, source, number, account)]
    if (text_file := source.beside(f"{source.stem}.txt")) is None:
        account.tolerate(
            InputError(source.name, f"its text, {source.stem}.txt, is missing", "Put it in the same folder.")
        )
        account.read_and_drop((mention.entity for mention in mentions), "source document missing", source.name)
        return
    # brat counts a CR and a byte order mark, but an editor may have added either since.
    saved = decode_utf8(data := text_file.read_bytes(), text_file.name)
    readings = [saved, saved.replace("\r\n", "\n")]
    if data.startswith(BOM_UTF8):
        readings.append(f"\ufeff{saved}")
    text = best_reading(readings, lambda text: count_errors(text, mentions))
    entities = locate_all(text, mentions, options, account)
    yield Record(doc_id=str(source.relative.with_name(source.stem)), text=text, entities=entities, place=source.name)


def _line(line: str, source: Source, number: int, account: Account) -> Iterator[Standoff]:
    place, line = f"{source.name}:{number}", line.strip()
    if match := _MENTION.fullmatch(line):
        name, type_, numbers, spelling = match.groups()
        spans = [(int(start), int(end)) for start, end in map(str.split, numbers.split(";"))]
        yield Standoff(spans, Entity(type=type_, text=spelling), f"{place}, mention {name}")
    elif line and line[0] in _OTHER_LINES:
        account.note("relations, events, attributes and comments, which are not mentions")
    elif line:
        raise InputError(place, "this is not a line of brat standoff", "Write T1<tab>TYPE START END<tab>text.")


def write_folder(records: Iterable[Record], account: Account) -> Iterator[tuple[str, bytes]]:
    """The files of a folder. A document is named by its id only if that is a plain, unused name."""
    taken: set[str] = set()
    types: set[str] = set()
    for number, document in enumerate(to_texts(records), 1):
        name, text = str(document.doc_id), document.text or ""
        if document.doc_id is None or not _PLAIN_NAME.fullmatch(name) or name.lower() in taken:
            account.note("documents whose id is no plain file name, numbered instead", document.doc_id is not None)
            name = f"_{number:06}"
        taken.add(name.lower())
        lines = []
        for index, entity in enumerate(substitute(document, account, types=r"\s").entities or (), 1):
            # A line cannot hold a line end, so a mention that has one is written in fragments.
            fragments = list(_LINE.finditer(text, *entity.char_span))
            if not fragments:
                account.drop(entity, "no visible text", document.place)
                continue
            spans = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
            lines.append(f"T{index}\t{entity.type} {spans}\t{' '.join(fragment[0] for fragment in fragments)}\n")
            types.add(entity.type)
        yield f"{name}.txt", text.encode()
        yield f"{name}.ann", "".join(lines).encode()
    overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    sections = ["[entities]", *sorted(types), "[relations]", overlap, "[events]", "[attributes]", ""]
    yield "annotation.conf", "\n".join(sections).encode()
