"""spaCy's DocBin, through spaCy. Mentions are `doc.spans["sc"]`, where spancat has them, and `doc.ents`."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate
from math import isfinite
from numbers import Real
from typing import Any

from nnertk.converters.formats.base import Format
from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.converters.suggestions import is_suggestion
from nnertk.data import Account, Entity, Record, gaps_of
from nnertk.data.partial import Coverage, coverage_of, with_coverage
from nnertk.data.raw import split_tokens, to_sentence
from nnertk.errors import InputError, first_line
from nnertk.io.extras import import_extra
from nnertk.io.source import MAX_FILE_BYTES, Source

_SPANS = "sc"
_PARTIAL = "nnertk_partial"
"""A key of `user_data`, on a Doc that is only partly labelled."""

_TypedSpan = tuple[int, int, str]


def fits(source: Source) -> bool:
    return source.ends_with(".spacy")


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    spacy = import_extra("spacy", "spacy", "docbin")
    for source in sources:
        previous_id = None
        origin = 0  # Offsets count in a document's Docs, joined by single spaces.
        for number, (doc, ents) in enumerate(account.until_fault(_docs(source, spacy)), 1):
            name = doc.user_data.get("doc_id")
            text = doc.text
            doc_id = name if isinstance(name, str | int) else f"{source.stem}:{number}"
            if doc_id != previous_id:
                origin = 0
            previous_id = doc_id
            raw = Record(doc_id=doc_id, text=text, place=f"{source.name}, doc {number}")
            raw = with_coverage(raw, Coverage(complete=_PARTIAL not in doc.user_data))
            yield from account.attempt(_sentences, doc, ents, raw, origin, options, account)
            origin += len(text) + 1


def _docs(source: Source, spacy: Any) -> Iterator[tuple[Any, Any]]:
    """Each Doc, with its `ents`."""
    data = source.read_bytes()
    try:
        if any(size > MAX_FILE_BYTES for size in accumulate(_unpacked_sizes(data))):
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // 2**30} GB")
        for doc in spacy.tokens.DocBin().from_bytes(data).get_docs(spacy.vocab.Vocab()):
            has_ents = any(token.ent_type for token in doc)
            yield doc, (doc.ents if has_ents else ())
    except Exception as error:  # zlib, msgpack, NumPy and spaCy each have their own.
        cause = f"this cannot be read as a DocBin ({first_line(error)})"
        raise InputError(source.name, cause, "Save it again with DocBin.to_disk.") from None


def _unpacked_sizes(data: bytes) -> Iterator[int]:
    """The size of each piece that the data unpacks to, without keeping the pieces."""
    unpacker = zlib.decompressobj()
    for start in range(0, len(data), 2**14):
        yield len(unpacker.decompress(data[start : start + 2**14]))


def _sentences(doc: Any, ents: Any, raw: Record, origin: int, options: Options, account: Account) -> Iterator[Record]:
    raw.entities = locate_all(raw.text or "", _mentions(doc, ents, raw.place, account), options, account)
    tokens = [token for token in doc if not token.text.isspace()]
    token_spans = [(token.idx, token.idx + len(token)) for token in tokens]
    has_pos = any(token.tag for token in doc)
    pos = [token.tag_ or "_" for token in tokens] if has_pos else None
    whole = to_sentence(raw, account, token_spans, pos, origin)

    offsets = whole.offsets or []
    starts = {bisect_left(offsets, (origin + token.idx, 0)) for token in doc if token.is_sent_start}
    starts -= {0, len(offsets)}
    if not starts:
        return iter([whole])
    return split_tokens(whole, sorted(starts), account)


def _mentions(doc: Any, ents: Any, place: str, account: Account) -> list[Standoff]:
    """The spans of spancat's group, or of every group if it has none, and then the `ents` that are not among those."""
    spans: list[_TypedSpan] = []
    scores: dict[_TypedSpan, float] = {}
    for name, group in doc.spans.items():
        if name == _SPANS or _SPANS not in doc.spans:
            group_spans = [(span.start_char, span.end_char, span.label_) for span in group]
            spans += group_spans
            scores |= _scores(group_spans, group.attrs.get("scores"))
        else:
            others = (Entity(type=span.label_, text=span.text) for span in group)
            account.read_and_drop(others, f"span group other than {_SPANS}", place)
    ent_spans = {(span.start_char, span.end_char, span.label_) for span in ents}
    spans += sorted(ent_spans.difference(spans))
    return [
        Standoff([(start, end)], Entity(type=type_, score=scores.get((start, end, type_))), place)
        for start, end, type_ in spans
    ]


def _scores(spans: list[_TypedSpan], scores: Any) -> dict[_TypedSpan, float]:
    """The score of each span that has one. A model's spans keep their scores, and so stay suggestions."""
    if not isinstance(scores, Iterable):
        return {}
    pairs = zip(spans, scores, strict=False)
    return {span: round(float(score), 4) for span, score in pairs if isinstance(score, Real) and isfinite(score)}


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """A Doc for each sentence, with the document's id in its `user_data`."""
    spacy = import_extra("spacy", "spacy", "docbin")
    vocab = spacy.vocab.Vocab()
    docs = spacy.tokens.DocBin(store_user_data=True)
    for sentence in sentences:
        spaces = [any(map(str.isspace, gap)) for gap in gaps_of(sentence)]
        if sentence.words:
            spaces.append(False)  # Nothing follows the last word.
        user_data = {} if sentence.doc_id is None else {"doc_id": str(sentence.doc_id)}
        if not coverage_of(sentence).complete:
            user_data[_PARTIAL] = "true"
        doc = spacy.tokens.Doc(vocab, words=sentence.words, spaces=spaces, tags=sentence.pos, user_data=user_data)
        doc.spans[_SPANS] = [spacy.tokens.Span(doc, start, end, type_) for start, end, type_, _ in sentence.mentions]
        if is_suggestion(sentence):  # spancat keeps its scores there too.
            doc.spans[_SPANS].attrs["scores"] = [entity.score for entity in sentence.entities or ()]
        docs.add(doc)
    yield docs.to_bytes()


FORMAT = Format(name="docbin", fits=fits, read=read, write=write, ending=".spacy", marks_suggestions=True)
