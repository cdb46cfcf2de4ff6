"""TAC KBP 2015 to 2017: Rich ERE or EDL annotation, over newswire and forum sources. docs/kbp.md has the rules."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from nnertk.converters.formats.base import Format
from nnertk.converters.markup import ldc
from nnertk.converters.markup.forum import ForumPage
from nnertk.converters.markup.xml import number, parse_xml, place_of
from nnertk.converters.options import Annotation, Language, Options
from nnertk.converters.standoff import kbp_annotation
from nnertk.converters.standoff.kbp_annotation import AnnotatedDocument
from nnertk.converters.standoff.mentions import MISMATCH, Standoff, best_reading
from nnertk.data import Account, Record, Span
from nnertk.data.tokens import tokens_touched
from nnertk.errors import InputError, suggest
from nnertk.io.source import Source, strip_ending, with_line_feeds

_ENDINGS = (".mpdf.xml", ".ltf.xml", ".cmp.txt", ".mp.txt", ".rsd.txt", ".xml", ".txt")
_LANGUAGES = {"eng": Language.ENGLISH, "cmn": Language.CHINESE, "spa": Language.SPANISH}
_DECLARATION = re.compile(r"<\?xml[^>]*>\s*")
_LONGEST_LTF = 2**26


def fits(source: Source) -> bool:
    return kbp_annotation.is_ere(source) or kbp_annotation.is_edl(source)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    texts: dict[str, list[Source]] = {}
    for source in sources:
        if source.ends_with(*_ENDINGS) and not kbp_annotation.is_ere(source):
            texts.setdefault(_plain_id(source.without(*_ENDINGS)), []).append(source)
    documents = kbp_annotation.read(_annotation_files(sources, options), lambda name: _plain_id(name) in texts, account)
    unannotated = texts.keys() - {_plain_id(document.doc_id) for document in documents}
    account.note("source documents without annotation, left out", len(unannotated))
    languages = options.languages(set(map(_language, documents)))
    for document in documents:
        if _language(document) not in languages:
            account.note("documents of other languages, left out")
            document.read_and_drop("document in another language", account)
        elif candidates := texts.get(_plain_id(document.doc_id)):
            # The source of the same package, and the raw file rather than its LTF copy.
            raw = [source for source in candidates if not source.ends_with(".ltf.xml")] or candidates
            nearest = max(raw, key=document.nearness)
            yield from account.attempt(_document, document, nearest, options, account)
        else:
            place = document.mentions[0].place if document.mentions else document.file.name
            remedy = "Name the whole package, or add the folder of source documents to the command."
            account.tolerate(InputError(place, f"the source document {document.doc_id} is missing", remedy))
            account.note_name("documents whose text is missing, left out", document.doc_id)
            document.read_and_drop("source document missing", account)


def _plain_id(doc_id: str) -> str:
    """The id as annotation files and source files share it."""
    return strip_ending(doc_id, (".df", ".nw")).lower()


def _annotation_files(sources: list[Source], options: Options) -> list[Source]:
    """The files of the one kind of annotation that was asked for, or that the source has."""
    tests = {Annotation.ERE: kbp_annotation.is_ere, Annotation.EDL: kbp_annotation.is_edl}
    if options.annotation and options.annotation not in tests:
        raise InputError(f"--annotation {options.annotation}", "KBP has no such annotation", suggest("", tests))
    found = []
    for kind, is_of_kind in tests.items():
        if options.annotation in (None, kind):
            files = [source for source in sources if is_of_kind(source)]
            if files:
                found.append(files)
    if not found:
        remedy = "Name a package with .rich_ere.xml files, or with the EDL gold .tab table."
        raise InputError(sources[0].name, f"there is no {options.annotation or 'Rich ERE or EDL'} annotation", remedy)
    if len(found) > 1:
        cause = f"this is Rich ERE, with whole extents, and {found[1][0].name} is EDL, with heads"
        raise InputError(found[0][0].name, cause, "Choose one with --annotation ere or --annotation edl.")
    return found[0]


def _language(document: AnnotatedDocument) -> Language | None:
    words = (*re.split("[_-]", document.doc_id.lower()), *document.file.folders[:3])
    return next((_LANGUAGES[word] for word in words if word in _LANGUAGES), None)


def _document(document: AnnotatedDocument, source: Source, options: Options, account: Account) -> Iterator[Record]:
    saved = _from_ltf(source) if source.ends_with(".ltf.xml") else source.read_text()
    text = _annotated_text(saved, document.mentions, account)
    page = ForumPage.of(text)
    account.read += len(document.mentions)
    account.note("quotes, left out", len(page.quotes))
    kept = []
    authors = {span for span, is_poster in page.authors.items() if is_poster}
    for mention in document.mentions:
        (span,) = mention.spans
        entity = mention.entity
        place = mention.place
        if error := ldc.offset_error(text, mention):
            account.reject(entity, MISMATCH, error)
        elif entity.type.upper() == "TTL":
            account.drop(entity, "title (TTL)", place)
        elif _overlaps_any(page.quotes, *span):
            account.drop(entity, "inside a quote", place)
        elif author := _enclosing(page.author_spans, *span):
            if options.authors:
                authors.add(author)
                kept.append(mention)
            else:
                account.drop(entity, "forum author", place)
        elif _enclosing(page.tags, *span):
            account.drop(entity, "inside markup", place)
        else:
            kept.append(mention)
    blocks = page.blocks
    if options.authors:
        blocks = sorted(blocks + [[span] for span in authors])
    for sentence in ldc.VisibleText(text, blocks).sentences(document.doc_id, kept, document.file.name, account):
        if sentence.offsets and _enclosing(page.author_spans, *sentence.offsets[0]):
            sentence.extra = {"author": True}
        yield sentence


def _annotated_text(saved: str, mentions: list[Standoff], account: Account) -> str:
    """The text that the offsets count in. Some packages count an XML declaration, and others do not."""
    lacks_declaration = {}  # By each text that may be the one.
    for text in (with_line_feeds(saved), saved):
        lacks_declaration[text] = False
        if declaration := _DECLARATION.match(text):
            lacks_declaration[text[declaration.end() :]] = True
        elif text.lstrip().startswith("<"):
            lacks_declaration.setdefault(text.lstrip(), False)

    def errors_in(text: str) -> int:
        return sum(ldc.offset_error(text, mention) is not None for mention in mentions)

    best = best_reading(lacks_declaration, errors_in)
    account.note("documents whose offsets do not count their XML declaration", lacks_declaration[best])
    return best


def _from_ltf(source: Source) -> str:
    """The raw source, rebuilt from its segments. What lay between them was line ends."""
    parts = []
    length = 0
    for segment in parse_xml(source).iter("SEG"):
        start = number(segment, "start_char", source)
        text = segment.findtext("ORIGINAL_TEXT") or ""
        if not length <= start <= _LONGEST_LTF:
            cause = f"the segment starts at {start:,}, inside the one before it or past the limit of {_LONGEST_LTF:,}"
            raise InputError(place_of(segment, source), cause, "Copy the file again, or give the raw source.")
        parts += ["\n" * (start - length), text]
        length = start + len(text)
    return "".join(parts)


def _enclosing(spans: list[Span], start: int, end: int) -> Span | None:
    """The span that encloses `start` to `end`, if any. The spans are sorted, and do not overlap."""
    index = bisect_right(spans, start, key=lambda span: span[0]) - 1
    return spans[index] if index >= 0 and end <= spans[index][1] else None


def _overlaps_any(spans: list[Span], start: int, end: int) -> bool:
    first, last = tokens_touched(spans, start, end)
    return first < last


FORMAT = Format(
    name="kbp",
    fits=fits,
    read=read,
    package=(".xml", ".txt", ".tab", ".tsv"),
    options=("language", "annotation", "authors"),
)
