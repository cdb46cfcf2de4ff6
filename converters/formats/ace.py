"""ACE 2004 and 2005: `x.sgm`, and `x.apf.xml` with its entities. docs/ace.md has the rules."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from nnertk.converters.markup import ldc as markup
from nnertk.converters.markup.xml import Element, attribute, child, number, parse_xml, place_of
from nnertk.converters.options import Annotation, Language, Options
from nnertk.converters.standoff.mentions import MISMATCH, Standoff
from nnertk.data import Account, Entity, Record, Span, squeeze
from nnertk.errors import InputError, suggest
from nnertk.io.source import Source, with_line_feeds

PACKAGE, OPTIONS = (".apf.xml", ".sgm"), ("language", "genre", "annotation", "heads")
_FINAL = (Annotation.TIMEX2NORM, Annotation.ADJ)
_PASSES = (*_FINAL, Annotation.FP1, Annotation.FP2)
_TAG = re.compile(r"<[^>]*>")


class Copy(NamedTuple):
    """One annotation of a document, placed by its folders: language/genre/pass."""

    apf: Source
    doc_id: str
    language: Language | None
    genre: str
    pass_: str | None

    @classmethod
    def of(cls, apf: Source) -> "Copy":
        folders = [*apf.folders, "", ""]
        pass_ = folders.pop(0) if folders[0] in _PASSES else None
        language = next((Language(name) for name in folders[:2] if name in [*Language] and name != Language.ALL), None)
        return cls(apf, apf.without(".apf.xml"), language, folders[0], pass_)


def fits(source: Source) -> bool:
    return source.ends_with(".apf.xml", ".sgm")


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    annotations = {source.name.lower(): source for source in sources if source.ends_with(".apf.xml")}
    for text in (source for source in sources if source.ends_with(".sgm")):
        if apf := text.beside(text.without(".sgm") + ".apf.xml"):
            annotations.setdefault(apf.name.lower(), apf)
        else:
            account.note_name("source files without an .apf.xml, left out", text.name)
    if not annotations:
        raise InputError(sources[0].name, "there is no .apf.xml file", "Name the folder of the whole corpus.")
    for copy in _select([*map(Copy.of, annotations.values())], options, account):
        yield from account.attempt(_document, copy, options, account)


def _select(copies: list[Copy], options: Options, account: Account) -> list[Copy]:
    """One copy of each document of the wanted language and genres."""
    if options.annotation and options.annotation not in _PASSES:
        raise InputError(f"--annotation {options.annotation}", "ACE has no such pass", suggest("", _PASSES))
    genres = {copy.genre for copy in copies}
    if unknown := [genre for genre in options.genre if genre not in genres]:
        raise InputError(f"--genre {unknown[0]}", "the source has no such genre", suggest(unknown[0], genres))
    languages = options.languages({copy.language for copy in copies})
    order = (options.annotation, None) if options.annotation else (*_FINAL, None)
    by_document: dict[str, dict[str | None, Copy]] = {}
    for copy in copies:
        if (other := by_document.setdefault(copy.doc_id, {}).setdefault(copy.pass_, copy)) is not copy:
            raise InputError(copy.apf.name, f"this document is also in {other.apf.name}", "Name only one copy.")
    chosen = []
    for doc_id, passes in by_document.items():
        best = next((passes[pass_] for pass_ in order if pass_ in passes), None)
        copy = best or next(iter(passes.values()))
        if copy.language not in languages or (options.genre and copy.genre not in options.genre):
            account.note("documents of other languages or genres, left out")
        elif best is None:
            account.note_name(f"documents with no {' or '.join(filter(None, order))} pass, left out", doc_id)
        else:
            chosen.append(best)
            account.note(f"documents read from {best.pass_}", bool(best.pass_))
    if not chosen:
        present = sorted({str(part) for copy in copies for part in copy[2:] if part})
        remedy = f"Choose with --language, --genre and --annotation from what is there: {', '.join(present)}."
        raise InputError(copies[0].apf.name, "no document is of the wanted language, genre and pass", remedy)
    return chosen


def _document(copy: Copy, options: Options, account: Account) -> Iterator[Record]:
    pairs = list(_mentions(copy.apf, options.heads))
    if (sgm := copy.apf.beside(f"{copy.doc_id}.sgm")) is None:
        account.tolerate(
            InputError(copy.apf.name, f"its text, {copy.doc_id}.sgm, is missing", "Put it in the same folder.")
        )
        account.note_name("documents whose text is missing, left out", copy.doc_id)
        account.read_and_drop((mention.entity for mention, _ in pairs), "source document missing", copy.apf.name)
        return
    account.read += len(pairs)
    saved = with_line_feeds(sgm.read_text())  # The corpora have LF, and the offsets count no more.
    counted, pieces = _strip_tags(saved[max(0, saved.find("<")) :] if saved.lstrip()[:1] == "<" else saved)
    mentions = []
    for mention, other in pairs:
        if error := markup.offset_error(counted, mention) or (other and markup.offset_error(counted, other)):
            account.reject(mention.entity, MISMATCH, error)
            continue
        if other:
            start, end = markup.widen(counted, *other.spans[0])
            text = squeeze(markup.decode_references(counted[start:end]))
            key = "extent" if options.heads else "head"
            mention.entity.extra[key] = {"text": text, "char_start": start, "char_end": end}
        mentions.append(mention)
    view = markup.View(counted, ([span] for span in _shown(counted, pieces, mentions, account)))
    yield from view.sentences(copy.doc_id, mentions, copy.apf.name, account)


def _mentions(apf: Source, heads: bool) -> Iterator[tuple[Standoff, Standoff | None]]:
    """Each mention's wanted span, extent or head, and the other one."""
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
            parts = ("head", "extent") if heads else ("extent", "head")
            wanted, other = (_span(child(child(element, part), "charseq"), type_, place, apf) for part in parts)
            if wanted is None:
                raise InputError(place, f"it has no <{parts[0]}> with a <charseq>", "Add one, or copy the file again.")
            wanted.entity.extra = {key: value for key, value in extra.items() if value}
            yield wanted, other


def _span(charseq: Element | None, type_: str, place: str, apf: Source) -> Standoff | None:
    if charseq is None:
        return None
    span = number(charseq, "START", apf), number(charseq, "END", apf) + 1
    return Standoff([span], Entity(type=type_, text=charseq.text), place)


def _strip_tags(sgm: str) -> tuple[str, list[tuple[Span, bool]]]:
    """The text that offsets count in, and its pieces between tags, each with whether it lies in TEXT."""
    parts, pieces = [], []
    position, length, inside = 0, 0, not re.search(r"<TEXT[\s>]", sgm, re.IGNORECASE)
    tags = [(*match.span(), match[0]) for match in _TAG.finditer(sgm, 0, sgm.rfind(">") + 1)]
    for start, end, tag in (*tags, (len(sgm), len(sgm), "")):
        parts.append(sgm[position:start])
        if start > position:
            pieces.append(((length, length + start - position), inside))
        position, length = end, length + start - position
        if edge := re.match(r"<(/?)TEXT[\s>]", tag, re.IGNORECASE):
            inside = not edge[1]
    return "".join(parts), pieces


def _shown(counted: str, pieces: list[tuple[Span, bool]], mentions: list[Standoff], account: Account) -> Iterator[Span]:
    """The spans of TEXT, and of any header field with a mention. The others were not annotated."""
    starts = [start for (start, _), _ in pieces]
    annotated = {
        index
        for ((start, end),), _, _ in mentions
        for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))
    }
    for index, ((start, end), inside) in enumerate(pieces):
        if inside or index in annotated:
            yield start, end
        else:
            account.note("fields outside <TEXT> that hold no mention, left out", not counted[start:end].isspace())
