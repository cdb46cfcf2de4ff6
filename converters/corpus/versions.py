"""Versions of one document: the same text, labelled more than once. `--merge` makes them one."""

import hashlib
import sqlite3
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, filterfalse, groupby
from operator import itemgetter

from msgspec.structs import replace

from nnertk.converters.corpus.contents import bare_mentions, bare_text, entities_of
from nnertk.converters.options import Merge
from nnertk.converters.standoff.documents import to_texts
from nnertk.converters.suggestions import has_scores, is_gold, is_suggestion
from nnertk.data import Account, Entity, Mention, Record, squeeze
from nnertk.data.partial import COMPLETE, coverage_of, with_coverage
from nnertk.errors import InputError, plural
from nnertk.io.source import file_of

Version = list[Record]
"""A raw record, or a document's sentences."""


def merge_versions(records: Iterable[Record], merge: Merge, account: Account) -> Iterator[Record]:
    """The records with each document once, where it first stood. All of them are held in memory.

    Versions have the same text, and either the same id or different files: ids seldom survive another tool.
    """
    documents: list[list[Version]] = []
    by_text: dict[str, list[list[Version]]] = {}
    by_id: dict[tuple[str, str], list[Version]] = {}
    copies_in_file: Counter[tuple[str, str]] = Counter()
    for version in map(list, _versions(records)):
        text = "".join(map(bare_text, version))
        file = file_of(version[0].place)
        name = None if version[0].doc_id is None else str(version[0].doc_id)
        versions = None if name is None else by_id.get((text, name))
        if versions is None:
            copies = by_text.setdefault(text, [])
            if copies_in_file[text, file] >= len(copies):
                copies.append([])
                documents.append(copies[-1])
            versions = copies[copies_in_file[text, file]]
        if all(file_of(other[0].place) != file for other in versions):
            copies_in_file[text, file] += 1
        if name is not None:
            by_id[text, name] = versions
        versions.append(version)
    for versions in documents:
        yield from merged(versions, merge, account)


def merged(versions: list[Version], merge: Merge, account: Account) -> Version:
    """One document from its versions. An unannotated version neither wins nor votes, nor do guesses beside labels."""
    if len(versions) == 1 or merge is Merge.KEEP:
        return [*chain(*versions)]
    account.note(f"documents with several versions, merged by '{merge}'")
    versions = [version for version in versions if any(r.entities is not None for r in version)] or versions[:1]
    versions = _preferred(versions, _has_labels, account)
    versions = _preferred(versions, lambda version: _has_labels(version) and not has_scores(version), account)
    if merge in (Merge.VOTE, Merge.UNION) and len(versions) > 1:
        if partial := [record for record in chain(*versions) if coverage_of(record).is_partial]:
            cause = f"the record is only partly labelled, so --merge {merge} cannot tell what it says of other spans"
            raise InputError(partial[0].place, cause, "Use --merge keep: train learns from each version as it is.")
        needed = len(versions) // 2 + 1 if merge is Merge.VOTE else 1
        return [_voted(rivals, needed, account) for rivals in zip(*_aligned(versions), strict=True)]
    versions = _preferred(versions, is_gold, account)
    winner = versions.pop(-1 if merge is Merge.LAST else 0)
    _drop(versions, "in a version of the document that another replaces", account)
    return winner


def _has_labels(version: Version) -> bool:
    """Whether it may hold any of people's work. One in which a model found nothing does not."""
    if has_scores(version):
        return any(entity.score is None for entity in entities_of(version))
    return any(coverage_of(record).is_partial or not is_suggestion(record) for record in version)


def _preferred(versions: list[Version], is_better: Callable[[Version], bool], account: Account) -> list[Version]:
    """The versions that pass the test, or all if none does."""
    if not (better := [*filter(is_better, versions)]):
        return versions
    _drop(filterfalse(is_better, versions), "guess or partial label, where people have labelled the text", account)
    return better


def _drop(versions: Iterable[Version], reason: str, account: Account) -> None:
    for record in chain(*versions):
        for entity in record.entities or ():
            account.drop(entity, reason, record.place)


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
                    text.update(_encoded(bare := bare_text(record)))
                    labels = sum(map(hash, set(bare_mentions(record, length))), labels) % 2**63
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
        for entity, (start, end, _) in zip(raw.entities or (), bare_mentions(raw), strict=True):
            start, end = (places[start], places[end - 1] + 1) if start < end else (0, 0)
            entities.append(replace(entity, char_start=start, char_end=end, text=squeeze(text[start:end])))
        aligned.append([replace(raw, text=text, entities=entities)])
    return aligned


def _voted(rivals: tuple[Record, ...], needed: int, account: Account) -> Record:
    """The first record, with each mention that at least `needed` of the records have."""
    votes = Counter(mention for record in rivals for mention in set(bare_mentions(record)))
    kept: dict[Mention, Entity] = {}
    for record in rivals:
        for entity, mention in zip(record.entities or (), bare_mentions(record), strict=True):
            if votes[mention] < needed:
                account.drop(entity, "outvoted", record.place)
            elif mention in kept:
                if entity.score is None:  # Someone has labelled what was only a guess.
                    kept[mention].score = None
                account.drop(entity, "also in another version of the document", record.place)
            else:
                kept[mention] = entity
    if rivals[0].tokens is not None:  # The sentence may stand elsewhere in another version's source.
        offsets = rivals[0].offsets
        for entity in kept.values():
            entity.char_start = offsets[entity.mention.start][0] if offsets else None
            entity.char_end = offsets[entity.mention.end - 1][1] if offsets else None
    return with_coverage(replace(rivals[0], entities=list(kept.values())), COMPLETE)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
