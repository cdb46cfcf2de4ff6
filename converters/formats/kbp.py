"""TAC KBP 2015 to 2017: Rich ERE or EDL annotation, over newswire and forum sources. docs/kbp.md has the rules."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from nnertk.converters.markup import ldc as markup
from nnertk.converters.markup.xml import number, parse_xml, place_of
from nnertk.converters.options import Annotation, Language, Options
from nnertk.converters.standoff import kbp_annotation
from nnertk.converters.standoff.kbp_annotation import Annotated
from nnertk.converters.standoff.mentions import MISMATCH, Standoff, best_reading
from nnertk.data import Account, Record, Span
from nnertk.data.tokens import tokens_touched
from nnertk.errors import InputError, suggest
from nnertk.io.source import Source, strip_ending, with_line_feeds

PACKAGE, OPTIONS = (".xml", ".txt", ".tab", ".tsv"), ("language", "annotation", "authors")
_ENDINGS = (".mpdf.xml", ".ltf.xml", ".cmp.txt", ".mp.txt", ".rsd.txt", ".xml", ".txt")
_LANGUAGES = {"eng": Language.ENGLISH, "cmn": Language.CHINESE, "spa": Language.SPANISH}
_TAG = re.compile(r"""<(/?)[!?]?([A-Za-z][\w:-]*)(?=[\s/>])(?:"[^"<]*"|[^<>])*+>""")
_AUTHOR = re.compile(r"""\s(orig_)?author\s*=\s*("[^"]*"|'[^']*')""", re.IGNORECASE)
_DECLARATION = re.compile(r"<\?xml[^>]*>\s*")
_LONGEST_LTF = 2**26


def fits(source: Source) -> bool:
    return kbp_annotation.is_ere(source) or kbp_annotation.is_edl(source)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    texts: dict[str, list[Source]] = {}
    for source in sources:
        if source.ends_with(*_ENDINGS) and not kbp_annotation.is_ere(source):
            texts.setdefault(_bare(source.without(*_ENDINGS)), []).append(source)
    documents = kbp_annotation.read(_annotation_files(sources, options), lambda name: _bare(name) in texts, account)
    unannotated = texts.keys() - {_bare(document.doc_id) for document in documents}
    account.note("source documents without annotation, left out", len(unannotated))
    languages = options.languages({*map(_language, documents)})
    for document in documents:
        if _language(document) not in languages:
            account.note("documents of other languages, left out")
            document.read_and_drop("document in another language", account)
        elif candidates := texts.get(_bare(document.doc_id)):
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


def _bare(doc_id: str) -> str:
    return strip_ending(doc_id, (".df", ".nw")).lower()


def _annotation_files(sources: list[Source], options: Options) -> list[Source]:
    tests = {Annotation.ERE: kbp_annotation.is_ere, Annotation.EDL: kbp_annotation.is_edl}
    if options.annotation and options.annotation not in tests:
        raise InputError(f"--annotation {options.annotation}", "KBP has no such annotation", suggest("", tests))
    found = [
        files for kind in tests if options.annotation in (None, kind) and (files := [*filter(tests[kind], sources)])
    ]
    if not found:
        remedy = "Name a package with .rich_ere.xml files, or with the EDL gold .tab table."
        raise InputError(sources[0].name, f"there is no {options.annotation or 'Rich ERE or EDL'} annotation", remedy)
    if len(found) > 1:
        cause = f"this is Rich ERE, with whole extents, and {found[1][0].name} is EDL, with heads"
        raise InputError(found[0][0].name, cause, "Choose one with --annotation ere or --annotation edl.")
    return found[0]


def _language(document: Annotated) -> Language | None:
    words = (*re.split("[_-]", document.doc_id.lower()), *document.file.folders[:3])
    return next((_LANGUAGES[word] for word in words if word in _LANGUAGES), None)


def _document(document: Annotated, source: Source, options: Options, account: Account) -> Iterator[Record]:
    saved = _from_ltf(source) if source.ends_with(".ltf.xml") else source.read_text()
    text = _counted(saved, document.mentions, account)
    page = Page.of(text)
    account.read += len(document.mentions)
    account.note("quotes, left out", len(page.quotes))
    kept, authors = [], {span for span, posted in page.authors.items() if posted}
    for mention in document.mentions:
        (span,), entity, place = mention
        if error := markup.offset_error(text, mention):
            account.reject(entity, MISMATCH, error)
        elif entity.type.upper() == "TTL":
            account.drop(entity, "title (TTL)", place)
        elif _touching(page.quotes, *span):
            account.drop(entity, "inside a quote", place)
        elif author := _around(page.author_spans, *span):
            if options.authors:
                authors.add(author)
                kept.append(mention)
            else:
                account.drop(entity, "forum author", place)
        elif _around(page.tags, *span):
            account.drop(entity, "inside markup", place)
        else:
            kept.append(mention)
    blocks = sorted(page.blocks + [[span] for span in authors if options.authors])
    for sentence in markup.View(text, blocks).sentences(document.doc_id, kept, document.file.name, account):
        if sentence.offsets and _around(page.author_spans, *sentence.offsets[0]):
            sentence.extra = {"author": True}
        yield sentence


def _counted(saved: str, mentions: list[Standoff], account: Account) -> str:
    """The text that the offsets count in. Some packages count an XML declaration, and others do not."""
    readings = {}
    for text in (with_line_feeds(saved), saved):
        readings[text] = False
        if declaration := _DECLARATION.match(text):
            readings[text[declaration.end() :]] = True
        elif text.lstrip().startswith("<"):
            readings.setdefault(text.lstrip(), False)
    best = best_reading(readings, lambda text: sum(markup.offset_error(text, m) is not None for m in mentions))
    account.note("documents whose offsets do not count their XML declaration", readings[best])
    return best


def _from_ltf(source: Source) -> str:
    """The raw source, rebuilt from its segments. What lay between them was line ends."""
    parts, length = [], 0
    for segment in parse_xml(source).iter("SEG"):
        start, text = number(segment, "start_char", source), segment.findtext("ORIGINAL_TEXT") or ""
        if not length <= start <= _LONGEST_LTF:
            cause = f"the segment starts at {start:,}, inside the one before it or past the limit of {_LONGEST_LTF:,}"
            raise InputError(place_of(segment, source), cause, "Copy the file again, or give the raw source.")
        parts += ["\n" * (start - length), text]
        length = start + len(text)
    return "".join(parts)


class Page(NamedTuple):
    """A source by what its parts are. Every list is in order."""

    blocks: list[list[Span]]
    """Text outside quotes. Any tag but a link ends a block."""
    quotes: list[Span]
    tags: list[Span]
    authors: dict[Span, bool]
    """The values of author attributes, each with whether it names a post's own author."""
    author_spans: list[Span]

    @classmethod
    def of(cls, text: str) -> "Page":
        page = cls([[]], [], [], {}, [])
        position = depth = 0
        for tag in _TAG.finditer(text):
            closing, name = bool(tag[1]), tag[2].lower()
            if not depth:
                page.blocks[-1].append((position, tag.start()))
                page.blocks.extend([] if name == "a" else [[]])
            before, position = depth, tag.end()
            if name == "quote" and not tag[0].endswith("/>"):
                depth = max(0, depth + (-1 if closing else 1))
            elif name == "post":  # A quote that was never closed ends with its post.
                depth = 0
            if depth and not before:
                page.quotes.append((position, len(text)))
            elif before and not depth:
                page.quotes[-1] = page.quotes[-1][0], tag.start()
            page.tags.append(tag.span())
            if not (before and depth):
                for author in _AUTHOR.finditer(text, *tag.span()):
                    page.authors[author.start(2) + 1, author.end(2) - 1] = not author[1]
        if not depth:
            page.blocks[-1].append((position, len(text)))
        return page._replace(blocks=[*filter(None, page.blocks)], author_spans=[*page.authors])


def _around(spans: list[Span], start: int, end: int) -> Span | None:
    """The one of some sorted, separate spans that holds all of another."""
    index = bisect_right(spans, start, key=lambda span: span[0]) - 1
    return spans[index] if index >= 0 and end <= spans[index][1] else None


def _touching(spans: list[Span], start: int, end: int) -> bool:
    first, last = tokens_touched(spans, start, end)
    return first < last
