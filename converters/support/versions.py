"""Versions of one document: the same `doc_id` and text, labelled more than once. `--merge` makes them one."""

import hashlib
import sqlite3
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import accumulate, chain, groupby, pairwise
from operator import itemgetter

from msgspec.structs import replace

from nnertk.converters.support.documents import to_texts
from nnertk.converters.support.options import Merge
from nnertk.data import Account, Entity, Mention, Record, Span, squeeze
from nnertk.data.partial import COMPLETE, coverage_of, with_coverage
from nnertk.errors import InputError, plural

Version = list[Record]
"""A raw record, or a document's sentences."""


def merge_versions(records: Iterable[Record], merge: Merge, account: Account) -> Iterator[Record]:
    """The records with each document once, where it first stood. All of them are held in memory."""
    documents: dict[object, list[Version]] = {}
    for version in map(list, _versions(records)):
        doc_id = version[0].doc_id
        key = object() if doc_id is None else (str(doc_id), "".join(map(_bare_text, version)))
        documents.setdefault(key, []).append(version)
    for versions in documents.values():
        yield from merged(versions, merge, account)


def merged(versions: list[Version], merge: Merge, account: Account) -> Version:
    """One document from its versions. An unannotated version neither wins nor votes."""
    if len(versions) == 1 or merge is Merge.KEEP:
        return [*chain(*versions)]
    account.note(f"documents with several versions, merged by '{merge}'")
    versions = [version for version in versions if any(r.entities is not None for r in version)] or versions[:1]
    if merge in (Merge.VOTE, Merge.UNION) and len(versions) > 1:
        if partial := [record for record in chain(*versions) if coverage_of(record).is_partial]:
            cause = f"the record is only partly labelled, so --merge {merge} cannot tell what it says of other spans"
            raise InputError(partial[0].place, cause, "Use --merge keep: train learns from each version as it is.")
        needed = len(versions) // 2 + 1 if merge is Merge.VOTE else 1
        return [_voted(rivals, needed, account) for rivals in zip(*_aligned(versions), strict=True)]
    winner = versions.pop(-1 if merge is Merge.LAST else 0)
    for record in chain(*versions):
        for entity in record.entities or ():
            account.drop(entity, "in a version of the document that another replaces", record.place)
    return winner


def with_warning_of_repeats(records: Iterable[Record], account: Account) -> Iterator[Record]:
    """The same records. It warns at the end if a document came again with other labels."""
    repeats, first, previous = 0, "", None
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:  # A temporary file, so memory stays flat.
        seen.execute("CREATE TABLE seen (id BLOB, text BLOB, labels INTEGER, PRIMARY KEY (id, text)) WITHOUT ROWID")
        for version in _versions(records):
            text, length, labels, annotated = hashlib.blake2b(digest_size=16), 0, 0, False
            for record in version:
                doc_id, place = record.doc_id, record.place
                if doc_id is not None:
                    text.update(_encoded(bare := _bare_text(record)))
                    labels = sum(map(hash, set(_bare_mentions(record, length))), labels) % 2**63
                    length, annotated = length + len(bare), annotated or record.entities is not None
                yield record
            row = _encoded(str(doc_id)), text.digest(), labels
            if annotated and not seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", row).rowcount:
                if seen.execute("SELECT 1 FROM seen WHERE id = ? AND text = ? AND labels != ?", row).fetchone():
                    repeats, first = repeats + 1, first or f"{doc_id} at {place}"
            elif annotated and doc_id != previous:
                other = seen.execute("SELECT 1 FROM seen WHERE id = ? AND text != ?", row[:2]).fetchone()
                account.note("documents with the doc_id of an earlier one and another text, kept", bool(other))
            previous = doc_id
    if repeats:
        account.note("documents that repeat a doc_id and its text with other labels, kept", repeats)
        cause = f"The same doc_id and text come again with other labels in {plural(repeats, 'document')}"
        remedy = "Every version is written; add --merge last to let the last win."
        warnings.warn(f"{cause}, first {first}. {remedy}", stacklevel=2)


def _versions(records: Iterable[Record]) -> Iterator[Iterator[Record]]:
    """Each raw record, and each run of sentences with one `doc_id`, which ends early if its first one comes again."""

    def numbered() -> Iterator[tuple[int, Record]]:
        number, doc_id, opening, opening_start = 0, None, "", None
        for record in records:
            words, start = "".join(record.tokens or ()), record.offsets[0][0] if record.offsets else None
            again = words == opening and (start == opening_start or None in (start, opening_start))
            if record.tokens is None or doc_id is None or record.doc_id != doc_id or again:
                number, opening, opening_start = number + 1, words, start
                doc_id = None if record.tokens is None else record.doc_id
            yield number, record

    return (map(itemgetter(1), run) for _, run in groupby(numbered(), itemgetter(0)))


def _aligned(versions: list[Version]) -> list[Version]:
    """The versions with the same tokens or text. If they are cut or spaced otherwise, all take the first one's text."""
    shapes = [[record.tokens or record.text for record in version] for version in versions]
    if all(shape == shapes[0] for shape in shapes):
        return versions
    text = next(to_texts(versions[0])).text or ""
    places = [index for index, character in enumerate(text) if not character.isspace()]
    aligned = []
    for raw in (next(to_texts(version)) for version in versions):
        entities = []
        for entity, (start, end, _) in zip(raw.entities or (), _bare_mentions(raw), strict=True):
            start, end = (places[start], places[end - 1] + 1) if start < end else (0, 0)
            entities.append(replace(entity, char_start=start, char_end=end, text=squeeze(text[start:end])))
        aligned.append([replace(raw, text=text, entities=entities)])
    return aligned


def _voted(rivals: tuple[Record, ...], needed: int, account: Account) -> Record:
    """The first record, with each mention that at least `needed` of the records have."""
    votes = Counter(mention for record in rivals for mention in set(_bare_mentions(record)))
    kept: dict[Mention, Entity] = {}
    for record in rivals:
        for entity, mention in zip(record.entities or (), _bare_mentions(record), strict=True):
            if votes[mention] < needed:
                account.drop(entity, "outvoted", record.place)
            elif mention in kept:
                account.drop(entity, "also in another version of the document", record.place)
            else:
                kept[mention] = entity
    if rivals[0].tokens is not None:  # The sentence may stand elsewhere in another version's source.
        offsets = rivals[0].offsets
        for entity in kept.values():
            entity.char_start = offsets[entity.mention.start][0] if offsets else None
            entity.char_end = offsets[entity.mention.end - 1][1] if offsets else None
    return with_coverage(replace(rivals[0], entities=list(kept.values())), COMPLETE)


def _bare(pieces: Iterable[str]) -> str:
    return "".join("".join(pieces).split())


def _bare_text(record: Record) -> str:
    """The text without whitespace, which is the same however it is cut into tokens."""
    return _bare([record.text or ""] if record.tokens is None else record.tokens)


def _bare_mentions(record: Record, origin: int = 0) -> list[Mention]:
    """Each entity as a span of the bare text, which starts at `origin`."""
    entities, units = record.entities or [], (record.text or "") if record.tokens is None else record.tokens
    spans: list[Span] = [e.char_span if record.tokens is None else e.mention[:2] for e in entities]
    edges = sorted({0, *chain(*spans)})
    lengths = (len(_bare(units[start:end])) for start, end in pairwise(edges))
    at = dict(zip(edges, accumulate(lengths, initial=origin), strict=True))
    return [Mention(at[start], at[end], e.type.strip()) for e, (start, end) in zip(entities, spans, strict=True)]


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
