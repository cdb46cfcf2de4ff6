"""spaCy's DocBin, through spaCy. Mentions are `doc.spans["sc"]`, where spancat has them, and `doc.ents`."""

import struct
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import accumulate, compress
from typing import Any, NamedTuple

from msgspec import msgpack

from nnertk.converters.support.mentions import Standoff, locate_all
from nnertk.converters.support.options import Options
from nnertk.converters.support.sources import MAX_FILE_BYTES, Source
from nnertk.data.account import Account
from nnertk.data.raw import split_tokens, to_sentence
from nnertk.data.records import Entity, Record, Span, gaps_of
from nnertk.errors import InputError, first_line

_SPANS = "sc"
_SPAN = struct.Struct(">QQQllll")  # Id, knowledge-base id, label, two token indices and two character offsets.
_INSIDE, _BEGIN = 1, 3

Labelled = tuple[int, int, str]
Strings = Callable[[int], str]


class Doc(NamedTuple):
    """Everything in it counts characters. Tokens that are only whitespace are left out."""

    name: object
    text: str
    tokens: list[Span]
    tags: list[str] | None
    sentence_starts: list[int]
    groups: dict[str, list[Labelled]]
    entities: list[Labelled]


def fits(source: Source) -> bool:
    return source.ends_with(".spacy")


def _spacy() -> Any:
    try:
        return import_module("spacy")
    except ImportError:
        raise InputError("docbin", "this format needs spaCy", "Install it: pip install 'nnertk[spacy]'") from None


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    spacy = _spacy()
    for source in sources:
        previous, origin = None, 0
        for number, doc in enumerate(account.until_fault(_docs(source, spacy)), 1):
            raw = Record(doc_id=doc.name if isinstance(doc.name, str | int) else f"{source.stem}:{number}")
            raw.text, raw.place = doc.text, f"{source.name}, doc {number}"
            origin, previous = origin if raw.doc_id == previous else 0, raw.doc_id
            yield from account.attempt(_sentences, doc, raw, origin, options, account)
            origin += len(doc.text) + 1


def _docs(source: Source, spacy: Any) -> Iterator[Doc]:
    """From the arrays that spaCy unpacks. Its `get_docs` takes a millisecond a Doc, ten times all the rest."""
    data = source.read_bytes()
    try:
        if len(zlib.decompressobj().decompress(data, MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // 2**30} GB")
        docs = spacy.tokens.DocBin().from_bytes(data)
        string = cache(spacy.strings.StringStore(docs.strings).__getitem__)
        names = [*map({number: name for name, number in spacy.attrs.IDS.items()}.__getitem__, docs.attrs)]
        for tokens, spaces, groups, user in zip(
            docs.tokens, docs.spaces, docs.span_groups, docs.user_data, strict=True
        ):
            columns = dict(zip(names, tokens.T.tolist(), strict=True))
            name = msgpack.decode(user).get("doc_id") if user else None
            yield _doc(name, columns, spaces.ravel().tolist(), _groups(groups, string), string)
    except Exception as error:  # zlib, msgpack, NumPy and spaCy each have their own.
        cause = f"this cannot be read as a DocBin ({first_line(error)})"
        raise InputError(source.name, cause, "Save it again with DocBin.to_disk.") from None


def _groups(packed: bytes, string: Strings) -> dict[str, list[Labelled]]:
    """spaCy packs a map from each group to its keys. Before 3.4 it packed a list of named groups."""
    groups = msgpack.decode(packed) if packed else []
    found: dict[str, list[Labelled]] = {}
    for item in groups:
        group = msgpack.decode(item)
        spans = [(start, end, string(label)) for _, _, label, _, _, start, end in map(_SPAN.unpack, group["spans"])]
        found |= dict.fromkeys(groups[item] if isinstance(groups, dict) else [group["name"]], spans)
    return found


def _doc(
    name: object, columns: dict[str, list[int]], spaces: list[bool], groups: dict[str, list[Labelled]], string: Strings
) -> Doc:
    words = [*map(string, columns["ORTH"])]
    pieces = [f"{word} " if space else word for word, space in zip(words, spaces, strict=True)]
    spans = [
        (start, start + len(word)) for start, word in zip(accumulate(map(len, pieces), initial=0), words, strict=False)
    ]
    entities: list[Labelled] = []
    for (start, end), iob, type_ in zip(spans, columns.get("ENT_IOB", ()), columns.get("ENT_TYPE", ()), strict=False):
        if type_ and iob in (_BEGIN, _INSIDE):
            entities.append((entities.pop()[0] if iob == _INSIDE else start, end, string(type_)))
    kept = [not word.isspace() for word in words]
    tags = [string(tag) or "_" for tag in compress(columns["TAG"], kept)] if any(columns.get("TAG", ())) else None
    starts = [start for (start, _), flag in zip(spans, columns.get("SENT_START", ()), strict=False) if flag == 1]
    return Doc(name, "".join(pieces), [*compress(spans, kept)], tags, starts, groups, entities)


def _sentences(doc: Doc, raw: Record, origin: int, options: Options, account: Account) -> Iterator[Record]:
    spans = []
    for name, group in doc.groups.items():
        if name == _SPANS or _SPANS not in doc.groups:
            spans += group
        else:
            others = (Entity(type=label, text=doc.text[start:end]) for start, end, label in group)
            account.pass_over(others, f"span group other than {_SPANS}", raw.place)
    spans += sorted(set(doc.entities) - set(spans))
    mentions = [Standoff([(start, end)], Entity(type=label), raw.place) for start, end, label in spans]
    raw.entities = locate_all(doc.text, mentions, options, account)
    whole = to_sentence(raw, account, doc.tokens, doc.tags, origin)
    offsets = whole.offsets or []
    starts = {bisect_left(offsets, (origin + start, 0)) for start in doc.sentence_starts} - {0, len(offsets)}
    return split_tokens(whole, sorted(starts), account) if starts else iter([whole])


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """A Doc for each sentence, with the document's id in its `user_data`."""
    spacy = _spacy()
    vocab, docs = spacy.vocab.Vocab(), spacy.tokens.DocBin(store_user_data=True)
    for sentence in sentences:
        spaces = [*(any(map(str.isspace, gap)) for gap in gaps_of(sentence)), False][: len(sentence.words)]
        user_data = {} if sentence.doc_id is None else {"doc_id": str(sentence.doc_id)}
        doc = spacy.tokens.Doc(vocab, words=sentence.words, spaces=spaces, tags=sentence.pos, user_data=user_data)
        doc.spans[_SPANS] = [spacy.tokens.Span(doc, *mention) for mention in sentence.mentions]
        docs.add(doc)
    yield docs.to_bytes()
