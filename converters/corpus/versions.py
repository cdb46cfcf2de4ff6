"""Versions of one document: the same text, labelled more than once. `--merge` makes them one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse, groupby
from operator import itemgetter

from msgspec.structs import replace

from nnertk.converters.corpus.contents import bare_mentions, bare_text, entities_of
from nnertk.converters.options import Merge
from nnertk.converters.standoff.documents import to_texts
from nnertk.converters.suggestions import has_scores, is_gold, is_suggestion
from nnertk.data import Account, Entity, Mention, Record, Span
from nnertk.data.partial import COMPLETE, coverage_of, with_coverage
from nnertk.data.records import at_characters
from nnertk.errors import InputError
from nnertk.io.source import file_of

Version = list[Record]
"""A raw record, or a document's sentences."""


def merge_versions(records: Iterable[Record], merge: Merge, account: Account) -> Iterator[Record]:
    """The records with each document once, where it first stood. All of them are held in memory.

    Versions have the same text, and either the same id or different files, since ids seldom survive another tool.
    If a text stands several times in each file, its n-th copy in one goes with its n-th copy in another.
    """
    documents: list[list[Version]] = []
    by_text: dict[str, list[list[Version]]] = {}
    by_id: dict[tuple[str, str], list[Version]] = {}
    copies_in_file: Counter[tuple[str, str]] = Counter()
    for version in map(list, split_versions(records)):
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
    """One document from its versions.

    An unannotated version neither wins nor votes. Nor does a model's, if people have labelled another.
    """
    if len(versions) == 1 or merge is Merge.KEEP:
        return list(chain.from_iterable(versions))
    account.note(f"documents with several versions, merged by '{merge}'")
    annotated = [version for version in versions if any(record.entities is not None for record in version)]
    versions = annotated or versions[:1]
    versions = _preferred(versions, _has_labels, account)
    versions = _preferred(versions, lambda version: _has_labels(version) and not has_scores(version), account)
    if merge in (Merge.VOTE, Merge.UNION) and len(versions) > 1:
        _refuse_partial(versions, merge)
        needed = len(versions) // 2 + 1 if merge is Merge.VOTE else 1
        return [_voted(copies, needed, account) for copies in zip(*_aligned(versions), strict=True)]
    versions = _preferred(versions, is_gold, account)
    winner = versions.pop(-1 if merge is Merge.LAST else 0)
    _drop(versions, "in a version of the document that another replaces", account)
    return winner


def _refuse_partial(versions: list[Version], merge: Merge) -> None:
    for record in chain.from_iterable(versions):
        if coverage_of(record).is_partial:
            cause = f"the record is only partly labelled, so --merge {merge} cannot tell what it says of other spans"
            raise InputError(record.place, cause, "Use --merge keep: train learns from each version as it is.")


def _has_labels(version: Version) -> bool:
    """Whether it may hold any of people's work. One in which a model found nothing does not."""
    if has_scores(version):
        return any(entity.score is None for entity in entities_of(version))
    return any(coverage_of(record).is_partial or not is_suggestion(record) for record in version)


def _preferred(versions: list[Version], is_better: Callable[[Version], bool], account: Account) -> list[Version]:
    """The versions that pass the test, or all if none does."""
    better = [version for version in versions if is_better(version)]
    if not better:
        return versions
    _drop(filterfalse(is_better, versions), "guess or partial label, where people have labelled the text", account)
    return better


def _drop(versions: Iterable[Version], reason: str, account: Account) -> None:
    for record in chain(*versions):
        for entity in record.entities or ():
            account.drop(entity, reason, record.place)


def split_versions(records: Iterable[Record]) -> Iterator[Iterator[Record]]:
    """The records, grouped into versions without being held in memory.

    A version is a raw record, or a run of sentences with one `doc_id`. If a run's first sentence comes again, a new
    version starts there.
    """

    def numbered() -> Iterator[tuple[int, Record]]:
        number = 0
        doc_id = None
        first_words = ""
        first_start = None
        for record in records:
            words = "".join(record.tokens or ())
            start = record.offsets[0][0] if record.offsets else None
            repeats_first = words == first_words and (start == first_start or None in (start, first_start))
            if record.tokens is None or doc_id is None or record.doc_id != doc_id or repeats_first:
                number += 1
                doc_id = None if record.tokens is None else record.doc_id
                first_words = words
                first_start = start
            yield number, record

    for _, run in groupby(numbered(), key=itemgetter(0)):
        yield (record for _, record in run)


def _aligned(versions: list[Version]) -> list[Version]:
    """The versions with the same tokens or text. If they are cut or spaced otherwise, all take the first one's text."""
    shapes = [[record.tokens or record.text for record in version] for version in versions]
    if all(shape == shapes[0] for shape in shapes):
        return versions
    text = next(to_texts(versions[0])).text or ""
    offsets = [(index, index + 1) for index, character in enumerate(text) if not character.isspace()]
    aligned = []
    for version in versions:
        raw = next(to_texts(version))
        entities = []
        for entity, bare in zip(raw.entities or (), bare_mentions(raw), strict=True):
            mention = bare.in_characters(offsets) if bare.start < bare.end else Mention(0, 0, bare.type)
            entities.append(replace(at_characters(entity, mention), text=mention.text_in(text)))
        aligned.append([replace(raw, text=text, entities=entities)])
    return aligned


def _voted(copies: tuple[Record, ...], needed: int, account: Account) -> Record:
    """The first record, with each mention that at least `needed` of the records have."""
    votes = Counter(mention for record in copies for mention in set(bare_mentions(record)))
    kept: dict[Mention, Entity] = {}
    for record in copies:
        for entity, mention in zip(record.entities or (), bare_mentions(record), strict=True):
            if votes[mention] < needed:
                account.drop(entity, "outvoted", record.place)
            elif mention in kept:
                if entity.score is None:  # Someone has labelled what was only a guess.
                    kept[mention].score = None
                account.drop(entity, "also in another version of the document", record.place)
            else:
                kept[mention] = entity
    entities = list(kept.values())
    if copies[0].tokens is not None:  # The sentence may stand elsewhere in another version's source.
        offsets = copies[0].offsets
        entities = [_at_offsets(entity, offsets) for entity in entities]
    return with_coverage(replace(copies[0], entities=entities), COMPLETE)


def _at_offsets(entity: Entity, offsets: list[Span] | None) -> Entity:
    if offsets:
        return at_characters(entity, entity.mention.in_characters(offsets))
    return replace(entity, char_start=None, char_end=None, char_fragments=None)
