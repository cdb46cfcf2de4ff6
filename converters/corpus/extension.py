"""`--extend`: an earlier split with a source's documents added. No earlier document is lost, or changes its part."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path

from nnertk.converters.corpus.assignment import assign_parts
from nnertk.converters.corpus.contents import entities_of, text_key
from nnertk.converters.corpus.resemblance import NearDuplicates, overlap
from nnertk.converters.corpus.shared_text import SharedText
from nnertk.converters.corpus.split_document import SplitDocument
from nnertk.converters.corpus.splits import make_ids_unique
from nnertk.converters.suggestions import as_suggestion, is_gold, is_suggestion, shows_suggestions
from nnertk.data import PARTS, Account, Record, documents
from nnertk.data.raw import to_sentences
from nnertk.errors import InputError

_SAME_TEXT = 0.7
"""The least overlap at which a document with an earlier one's id is that document, edited."""


def earlier_files(folder: Path) -> dict[str, Path]:
    """The file of each part that an earlier split has."""
    paths = {part: folder / f"{part}.jsonl" for part in PARTS}
    files = {part: path for part, path in paths.items() if path.is_file()}
    if "train" not in files:
        remedy = "Name the folder of an earlier split, as JSONL."
        raise InputError(f"--extend {folder}", "it has no train.jsonl", remedy)
    return files


def extend(
    earlier: Mapping[str, Iterable[Record]],
    records: Iterable[Record],
    shares: list[float] | None,
    seed: int,
    account: Account,
) -> dict[str, list[Record]]:
    """The records of each part: its earlier documents in their order, and then its new ones.

    Without `shares`, the parts keep the proportions that they had.
    """
    old = [SplitDocument(_marked(document), part) for part in earlier for document in documents(earlier[part])]
    if not old:
        raise InputError("--extend", "the earlier split has no documents", "Use --split for a first split.")
    source = _cut_as_before([SplitDocument(document) for document in documents(records)], old, account)
    old_texts = {document.text for document in old}
    shared = SharedText(old, [document for document in source if document.text not in old_texts])
    versions = {
        before: after
        for before, after in _find_versions(old, source).items()
        if before.part != "train" or after.text == before.text or not any(shared.held_out_sentences(after))
    }
    known = set(versions.values())
    new = [document for document in source if document not in known]
    account.note("documents that are new to the split", len(new))
    account.note("documents of the earlier split that the source lacks, kept", len(old) - len(versions))

    extended = [_version_to_keep(document, versions.get(document), account) for document in old]
    wanted = dict(zip(PARTS, shares, strict=True)) if shares else Counter(document.part for document in old)
    if new:
        assign_parts(new, extended, shared, wanted, seed, account)
    for document in new:
        if document.part == "train" and document.text not in old_texts:
            document.records = _without_held_out_text(document, shared, old_texts, account)
    extended += [document for document in new if document.records]
    kept = set(old)
    old_first = sorted(extended, key=lambda document: document not in kept)  # So that the old keep their ids.
    make_ids_unique([document.records for document in old_first], account)
    parts: dict[str, list[Record]] = {part: [] for part in PARTS}
    for document in extended:
        parts[document.part] += document.records
    return {part: records for part, records in parts.items() if records}


def _marked(document: list[Record]) -> list[Record]:
    """An earlier document, marked as a suggestion if its own mentions show that. One with no mention is gold."""
    if shows_suggestions(document):
        return [as_suggestion(record) for record in document]
    return document


def _cut_as_before(source: list[SplitDocument], old: list[SplitDocument], account: Account) -> list[SplitDocument]:
    """The source's documents. One that mostly joins earlier documents is cut into those, and the rest."""
    old_texts = {document.text for document in old}
    lengths: defaultdict[bytes, set[int]] = defaultdict(set)
    for document in old:
        lengths[text_key(document.records[:1])].add(len(document.records))

    def earlier_document_at(records: list[Record], start: int) -> list[Record]:
        candidates = sorted(lengths.get(text_key([records[start]]), ()), reverse=True)
        runs = (records[start : start + length] for length in candidates)
        return next((run for run in runs if text_key(run) in old_texts), [])

    cut: list[SplitDocument] = []
    for document in source:
        records = document.records
        if document.text in old_texts:
            cut.append(document)
            continue
        known: list[list[Record]] = []
        rest: list[Record] = []
        start = 0
        while start < len(records):
            if run := earlier_document_at(records, start):
                known.append(run)
            else:
                rest.append(records[start])
            start += len(run) or 1
        if len(known) > 1 and 2 * len(rest) <= len(records):
            account.note("documents that join earlier ones, cut as those were")
            cut += [SplitDocument(piece) for piece in (*known, rest) if piece]
        else:
            cut.append(document)
    return cut


def _without_held_out_text(
    document: SplitDocument, shared: SharedText, old_texts: set[bytes], account: Account
) -> list[Record]:
    """The records of a new training document, without the sentences that have text of the earlier dev or test."""
    if not any(shared.held_out_sentences(document)):
        return document.records
    sentences = document.records
    if sentences[0].tokens is None:
        sentences = list(to_sentences(sentences[0], account))
    held_out = shared.held_out_sentences(SplitDocument(sentences))
    kept = [sentence for sentence, is_held_out in zip(sentences, held_out, strict=True) if not is_held_out]
    is_repeat = text_key(kept) in old_texts
    account.note("sentences with text of the earlier dev or test, kept out of train", sum(held_out))
    for sentence, is_held_out in zip(sentences, held_out, strict=True):
        if is_held_out or is_repeat:
            for entity in sentence.entities or ():
                account.drop(entity, "in text that the earlier split holds", sentence.place)
    return [] if is_repeat else kept


def _find_versions(old: list[SplitDocument], source: list[SplitDocument]) -> dict[SplitDocument, SplitDocument]:
    """The source's version of each earlier document that has one. Among copies of a text, labels and ids choose."""
    versions: dict[SplitDocument, SplitDocument] = {}
    source = sorted(source, key=lambda document: not is_gold(document.records))
    keys: list[Callable[[SplitDocument], Hashable]] = [
        lambda document: (document.text, document.labels, document.name),
        lambda document: (document.text, document.labels),
        lambda document: (document.text, document.name),
        lambda document: document.text,
    ]
    for key in keys:
        paired = set(versions.values())
        waiting: defaultdict[Hashable, deque[SplitDocument]] = defaultdict(deque)
        for document in old:
            if document not in versions:
                waiting[key(document)].append(document)
        for document in source:
            if document in paired:
                continue
            if copies := waiting[key(document)]:
                versions[copies.popleft()] = document
    return versions | _find_edits(old, source, versions)


def _find_edits(
    old: list[SplitDocument], source: list[SplitDocument], unchanged: dict[SplitDocument, SplitDocument]
) -> dict[SplitDocument, SplitDocument]:
    """The earlier documents that the source has under the id that the user gave them, with nearly the same text.

    A new batch may reuse ids for other documents. So ids are fully trusted only if most unchanged texts have kept
    theirs. Otherwise an id does not count if it is a bare number, or if other texts resemble its text, as those from
    one template do.
    """
    same_ids = sum(before.name == after.name for before, after in unchanged.items())
    ids_are_stable = same_ids > len(unchanged) / 2
    old_texts = {document.text for document in old}
    named = {document.name: document for document in source if document.has_given_id and document.text not in old_texts}
    edits: dict[SplitDocument, SplitDocument] = {}
    for before in old:
        after = None if before in unchanged else named.get(before.name)
        if after and overlap(before.shingles, after.shingles) >= _SAME_TEXT:
            edits[before] = named.pop(before.name)
    if ids_are_stable or not edits:
        return edits
    index = NearDuplicates()
    for document in old:
        index.add(document.shingles)
    return {
        before: after
        for before, after in edits.items()
        if not before.has_numeric_name and index.nearest(before.shingles) is None
    }


def _version_to_keep(before: SplitDocument, after: SplitDocument | None, account: Account) -> SplitDocument:
    """The version of an earlier document that is written. The mentions of an earlier one are counted as read."""
    if after and _supersedes(after, before):
        account.note("documents whose text the source has edited", after.text != before.text)
        is_relabelled = after.text == before.text and after.labels != before.labels
        account.note("documents whose labels the source has changed", is_relabelled)
        after.part = before.part
        return after
    if after:
        account.note("documents that keep their earlier labels, since the source's say less")
        for record in after.records:
            for entity in record.entities or ():
                account.drop(entity, "would replace people's labels in the earlier split", record.place)
    account.read += len(entities_of(before.records))
    return before


def _supersedes(after: SplitDocument, before: SplitDocument) -> bool:
    """Whether the source's version may replace the earlier one: it must correct people's labels, or keep them all."""
    if is_gold(after.records):
        return True
    if is_gold(before.records):
        return False
    if all(record.entities is None for record in after.records):
        return all(record.entities is None for record in before.records)
    if not after.complete_types.issuperset(before.complete_types):
        return False
    corrected = frozenset() if any(map(is_suggestion, after.records)) else after.complete_types
    missing = (before.labels - after.labels) | (before.rejected - after.rejected)
    return all(mention.type in corrected for mention in missing)
