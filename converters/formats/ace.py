"""ACE 2004 and 2005: `x.sgm`, and `x.apf.xml` with its entities. docs/ace.md has the rules."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from nnertk.converters.formats.base import Format
from nnertk.converters.markup import ldc
from nnertk.converters.markup.xml import Element, attribute, child, number, parse_xml, place_of
from nnertk.converters.options import Annotation, Language, Options
from nnertk.converters.standoff.mentions import MISMATCH, Standoff
from nnertk.data import Account, Entity, Record, Span, squeeze
from nnertk.errors import InputError, suggest
from nnertk.io.source import Source, with_line_feeds

_FINAL_PASSES = (Annotation.TIMEX2NORM, Annotation.ADJ)
_PASSES = (*_FINAL_PASSES, Annotation.FP1, Annotation.FP2)
_TAG = re.compile(r"<[^>]*>")
_TEXT_TAG = re.compile(r"<(/?)TEXT[\s>]", re.IGNORECASE)
_LANGUAGE_FOLDERS = set(Language) - {Language.ALL}


class ApfFile(NamedTuple):
    """One annotation of a document. Its folders, language/genre/pass, say what it is."""

    apf: Source
    doc_id: str
    language: Language | None
    genre: str
    pass_: str | None

    @classmethod
    def of(cls, apf: Source) -> "ApfFile":
        folders = [*apf.folders, "", ""]  # The nearest comes first. The padding stands for missing ones.
        pass_ = folders.pop(0) if folders[0] in _PASSES else None
        language = next((Language(name) for name in folders[:2] if name in _LANGUAGE_FOLDERS), None)
        return cls(apf, apf.without(".apf.xml"), language, genre=folders[0], pass_=pass_)


class TextPiece(NamedTuple):
    """The text between two tags of a source document."""

    start: int
    end: int
    in_text_element: bool


def fits(source: Source) -> bool:
    return source.ends_with(".apf.xml", ".sgm")


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    annotations = {source.name.lower(): source for source in sources if source.ends_with(".apf.xml")}
    texts = [source for source in sources if source.ends_with(".sgm")]
    for text in texts:
        if apf := text.beside(text.without(".sgm") + ".apf.xml"):
            annotations.setdefault(apf.name.lower(), apf)
        else:
            account.note_name("source files without an .apf.xml, left out", text.name)
    if not annotations:
        raise InputError(sources[0].name, "there is no .apf.xml file", "Name the folder of the whole corpus.")
    files = [ApfFile.of(apf) for apf in annotations.values()]
    for file in _select(files, options, account):
        yield from account.attempt(_document, file, options, account)


def _select(files: list[ApfFile], options: Options, account: Account) -> list[ApfFile]:
    """One annotation of each document of the wanted language and genres: that of the best pass."""
    if options.annotation and options.annotation not in _PASSES:
        raise InputError(f"--annotation {options.annotation}", "ACE has no such pass", suggest("", _PASSES))
    genres = {file.genre for file in files}
    for genre in options.genre:
        if genre not in genres:
            raise InputError(f"--genre {genre}", "the source has no such genre", suggest(genre, genres))
    languages = options.languages({file.language for file in files})
    wanted_passes = (options.annotation,) if options.annotation else _FINAL_PASSES

    chosen = []
    for doc_id, passes in _by_document_and_pass(files).items():
        # ACE 2004 has no passes, so its files stand under None.
        best = next((passes[pass_] for pass_ in (*wanted_passes, None) if pass_ in passes), None)
        file = best or next(iter(passes.values()))
        if file.language not in languages or (options.genre and file.genre not in options.genre):
            account.note("documents of other languages or genres, left out")
        elif best is None:
            account.note_name(f"documents with no {' or '.join(wanted_passes)} pass, left out", doc_id)
        else:
            chosen.append(best)
            if best.pass_:
                account.note(f"documents read from {best.pass_}")
    if not chosen:
        present = {str(part) for file in files for part in (file.language, file.genre, file.pass_) if part}
        remedy = f"Choose with --language, --genre and --annotation from what is there: {', '.join(sorted(present))}."
        raise InputError(files[0].apf.name, "no document is of the wanted language, genre and pass", remedy)
    return chosen


def _by_document_and_pass(files: list[ApfFile]) -> dict[str, dict[str | None, ApfFile]]:
    by_document: dict[str, dict[str | None, ApfFile]] = {}
    for file in files:
        passes = by_document.setdefault(file.doc_id, {})
        if file.pass_ in passes:
            cause = f"this document is also in {passes[file.pass_].apf.name}"
            raise InputError(file.apf.name, cause, "Name only one copy.")
        passes[file.pass_] = file
    return by_document


def _document(file: ApfFile, options: Options, account: Account) -> Iterator[Record]:
    pairs = list(_mentions(file.apf, options.heads))
    sgm = file.apf.beside(f"{file.doc_id}.sgm")
    if sgm is None:
        cause = f"its text, {file.doc_id}.sgm, is missing"
        account.tolerate(InputError(file.apf.name, cause, "Put it in the same folder."))
        account.note_name("documents whose text is missing, left out", file.doc_id)
        account.read_and_drop((mention.entity for mention, _ in pairs), "source document missing", file.apf.name)
        return
    account.read += len(pairs)
    saved = with_line_feeds(sgm.read_text())  # The offsets count a line end as one character.
    if saved.lstrip().startswith("<"):
        saved = saved.lstrip()
    text, pieces = _strip_tags(saved)

    mentions = []
    for mention, other in pairs:
        error = ldc.offset_error(text, mention)
        if other and not error:
            error = ldc.offset_error(text, other)
        if error:
            account.reject(mention.entity, MISMATCH, error)
            continue
        if other:
            start, end = ldc.widen(text, *other.spans[0])
            spelling = squeeze(ldc.decode_references(text[start:end]))
            key = "extent" if options.heads else "head"
            mention.entity.extra[key] = {"text": spelling, "char_start": start, "char_end": end}
        mentions.append(mention)
    blocks = [[span] for span in _annotated_spans(text, pieces, mentions, account)]
    yield from ldc.VisibleText(text, blocks).sentences(file.doc_id, mentions, file.apf.name, account)


def _mentions(apf: Source, heads: bool) -> Iterator[tuple[Standoff, Standoff | None]]:
    """Each mention's extent and its head, or with `heads` its head and its extent. The second may be missing."""
    wanted_tag, other_tag = ("head", "extent") if heads else ("extent", "head")
    root = parse_xml(apf)
    if root.find("document") is None:
        raise InputError(apf.name, "this is not APF: it has no <document>", "Copy the file again.")
    for entity in root.iterfind("document/entity"):
        for element in entity.iterchildren("entity_mention"):
            place = f"{place_of(element, apf)}, mention {element.get('ID')}"
            extra = {
                "id": element.get("ID"),
                "entity_id": entity.get("ID"),
                "subtype": entity.get("SUBTYPE"),
                "class": entity.get("CLASS"),
                "mention_type": element.get("TYPE"),
            }
            type_ = attribute(entity, "TYPE", apf)
            wanted = _span(child(element, wanted_tag), type_, place, apf)
            other = _span(child(element, other_tag), type_, place, apf)
            if wanted is None:
                cause = f"it has no <{wanted_tag}> with a <charseq>"
                raise InputError(place, cause, "Add one, or copy the file again.")
            wanted.entity.extra = {key: value for key, value in extra.items() if value}
            yield wanted, other


def _span(extent_or_head: Element | None, type_: str, place: str, apf: Source) -> Standoff | None:
    charseq = child(extent_or_head, "charseq")
    if charseq is None:
        return None
    start = number(charseq, "START", apf)
    end = number(charseq, "END", apf) + 1  # ACE's ends are inclusive.
    return Standoff([(start, end)], Entity(type=type_, text=charseq.text), place)


def _strip_tags(sgm: str) -> tuple[str, list[TextPiece]]:
    """The text without its tags, which is what the offsets count in, and the pieces that it is made of."""
    # The search stops at the last ">", since each "<" after it would be scanned to the end in vain.
    tags = [(match.start(), match.end(), match[0]) for match in _TAG.finditer(sgm, 0, sgm.rfind(">") + 1)]
    end_of_file = (len(sgm), len(sgm), "")
    in_text_element = not re.search(r"<TEXT[\s>]", sgm, re.IGNORECASE)  # With no <TEXT>, all of it is text.
    parts = []
    pieces = []
    position = 0
    length = 0
    for tag_start, tag_end, tag in (*tags, end_of_file):
        part = sgm[position:tag_start]
        if part:
            parts.append(part)
            pieces.append(TextPiece(length, length + len(part), in_text_element))
            length += len(part)
        position = tag_end
        if text_tag := _TEXT_TAG.match(tag):
            in_text_element = text_tag[1] != "/"
    return "".join(parts), pieces


def _annotated_spans(text: str, pieces: list[TextPiece], mentions: list[Standoff], account: Account) -> Iterator[Span]:
    """The pieces inside <TEXT>, and any header field that has a mention. The others were not annotated."""
    starts = [piece.start for piece in pieces]
    with_mention: set[int] = set()
    for mention in mentions:
        start, end = mention.spans[0]
        first = bisect_right(starts, start) - 1
        last = bisect_right(starts, end - 1) - 1
        with_mention.update(range(first, last + 1))
    for index, piece in enumerate(pieces):
        if piece.in_text_element or index in with_mention:
            yield piece.start, piece.end
        elif not text[piece.start : piece.end].isspace():
            account.note("fields outside <TEXT> that hold no mention, left out")


FORMAT = Format(
    name="ace",
    fits=fits,
    read=read,
    package=(".apf.xml", ".sgm"),
    options=("language", "genre", "annotation", "heads"),
)
