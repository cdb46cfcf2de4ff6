"""`--extend`: an earlier split with a source's documents added. No earlier document is lost, or changes its part."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from nnertk.converters.corpus.contents import bare_spans, entities_of, text_key
from nnertk.converters.corpus.resemblance import (
    NEAR_DUPLICATE,
    NearDuplicates,
    Shingles,
    overlap,
    resemblance,
    shingles_of,
)
from nnertk.converters.corpus.splits import make_ids_unique
from nnertk.converters.suggestions import as_suggestion, is_gold, is_suggestion, shows_suggestions
from nnertk.data import PARTS, Account, Mention, Record, documents
from nnertk.data.partial import coverage_of
from nnertk.errors import InputError

_SAME_TEXT = 0.7
"""The least overlap at which a document with an earlier one's id is that document, edited."""
_COUNTER = re.compile(r"(.*:)?[0-9]{1,6}")
"""An id that may be only a position, as is the one that a reader gives to a document with none."""


@dataclass(eq=False)
class Member:
    """A document of the earlier split or of the source."""

    records: list[Record]
    part: str = ""

    @cached_property
    def text(self) -> bytes:
        return text_key(self.records)

    @cached_property
    def shingles(self) -> Shingles:
        return shingles_of(self.records)

    @cached_property
    def name(self) -> str:
        """Its id, without the suffix that made it unique."""
        return re.sub("(#[0-9]+)+$", "", str(self.records[0].doc_id))

    @cached_property
    def labels(self) -> frozenset[Mention]:
        """Its mentions that have no score."""
        unscored = ((e for e in record.entities or () if e.score is None) for record in self.records)
        return bare_spans(self.records, unscored)

    @property
    def rejected(self) -> frozenset[Mention]:
        return bare_spans(self.records, (coverage_of(record).rejected for record in self.records))

    @property
    def complete_types(self) -> frozenset[str]:
        """Of a partial document."""
        coverages = (coverage_of(record).complete for record in self.records)
        return frozenset().union(*(types for types in coverages if not isinstance(types, bool)))

    @property
    def has_given_id(self) -> bool:
        first = self.records[0]
        if isinstance(first.doc_id, str) and _COUNTER.fullmatch(self.name):
            return str(first.extra.get("id")) == self.name
        return first.doc_id is not None


def earlier_files(folder: Path) -> dict[str, Path]:
    files = {part: path for part in PARTS if (path := folder / f"{part}.jsonl").is_file()}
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
    """The parts: each has its earlier documents in their order, and then its new ones. By default, shares stay."""
    old = [Member(_marked(document), part) for part in earlier for document in documents(earlier[part])]
    if not old:
        raise InputError("--extend", "the earlier split has no documents", "Use --split for a first split.")
    source = [*map(Member, documents(records))]
    versions = _find_versions(old, source)
    known = set(versions.values())
    new = [member for member in source if member not in known]
    account.note("documents that are new to the split", len(new))
    account.note("documents of the earlier split that the source lacks, kept", len(old) - len(versions))

    members = [_chosen(member, versions.get(member), account) for member in old]
    wanted = dict(zip(PARTS, shares, strict=True)) if shares else Counter(member.part for member in old)
    if new:
        _deal(new, members, wanted, seed, account)
    members += new
    kept = set(old)
    by_seniority = sorted(members, key=lambda member: member not in kept)
    make_ids_unique([member.records for member in by_seniority], account)
    parts = {part: [r for member in members if member.part == part for r in member.records] for part in PARTS}
    return {part: records for part, records in parts.items() if records}


def _marked(document: list[Record]) -> list[Record]:
    """An earlier document with no mention counts as gold, whatever stands beside it."""
    return [*map(as_suggestion, document)] if shows_suggestions(document) else document


def _find_versions(old: list[Member], source: list[Member]) -> dict[Member, Member]:
    """The source's version of each earlier document that has one. Among copies of a text, labels and ids choose."""
    versions: dict[Member, Member] = {}
    source = sorted(source, key=lambda member: not is_gold(member.records))
    keys: list[Callable[[Member], Hashable]] = [
        lambda member: (member.text, member.labels, member.name),
        lambda member: (member.text, member.labels),
        lambda member: (member.text, member.name),
        lambda member: member.text,
    ]
    for key in keys:
        paired = set(versions.values())
        waiting: defaultdict[Hashable, deque[Member]] = defaultdict(deque)
        for member in old:
            if member not in versions:
                waiting[key(member)].append(member)
        for member in source:
            if member not in paired and (copies := waiting[key(member)]):
                versions[copies.popleft()] = member
    return versions | _find_edits(old, source, versions)


def _find_edits(old: list[Member], source: list[Member], unchanged: dict[Member, Member]) -> dict[Member, Member]:
    """The earlier documents that the source has under the id that the user gave them, with nearly the same text.

    Any batch may use the same ids again. So unless the unchanged texts have kept theirs, a bare number counts for
    nothing, and nor does the id of a text that others resemble too, as those from one template do.
    """
    ids_hold = 2 * sum(before.name == after.name for before, after in unchanged.items()) > len(unchanged)
    old_texts = {member.text for member in old}
    named = {member.name: member for member in source if member.has_given_id and member.text not in old_texts}
    edits: dict[Member, Member] = {}
    for before in old:
        after = None if before in unchanged else named.get(before.name)
        if after and overlap(before.shingles, after.shingles) >= _SAME_TEXT:
            edits[before] = named.pop(before.name)
    if ids_hold or not edits:
        return edits
    index = NearDuplicates()
    for member in old:
        index.add(member.shingles)
    return {
        before: after
        for before, after in edits.items()
        if not _COUNTER.fullmatch(before.name) and index.nearest(before.shingles) is None
    }


def _chosen(before: Member, after: Member | None, account: Account) -> Member:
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


def _supersedes(after: Member, before: Member) -> bool:
    """Whether the source's version may replace the earlier: it corrects what people said, or repeats all of it."""
    if is_gold(after.records):
        return True
    if is_gold(before.records):
        return False
    if all(record.entities is None for record in after.records):
        return all(record.entities is None for record in before.records)
    if not after.complete_types >= before.complete_types:
        return False
    corrected = frozenset() if any(map(is_suggestion, after.records)) else after.complete_types
    missing = (before.labels - after.labels) | (before.rejected - after.rejected)
    return all(mention.type in corrected for mention in missing)


class _Placed:
    """The texts that have a part."""

    def __init__(self, members: list[Member]) -> None:
        self.sizes: Counter[str] = Counter()
        self._parts: dict[Shingles, str] = {}
        self._indexes = {part: NearDuplicates() for part in PARTS}
        for member in members:  # Train comes first, so it stands for a text that is in several parts.
            self.add(member)

    def add(self, member: Member) -> None:
        self.sizes[member.part] += 1
        if member.shingles not in self._parts:
            self._parts[member.shingles] = member.part
            self._indexes[member.part].add(member.shingles)

    def part_of_original(self, member: Member) -> str:
        """The part of the text that this one copies, whole or lightly edited. It is empty if there is none."""
        if member.shingles in self._parts:
            return self._parts[member.shingles]
        found = {part: near for part in PARTS if (near := self._indexes[part].nearest(member.shingles))}
        trained = found.pop("train", None)
        if not found:
            return "train" if trained else ""
        part = max(found, key=lambda part: found[part].resemblance)
        held_out = found[part]
        if not trained:
            return part
        # Texts from one template resemble each other across the parts. Only a closer match is then a copy.
        is_template = resemblance(trained.shingles, held_out.shingles) >= NEAR_DUPLICATE
        if not is_template or trained.resemblance > held_out.resemblance:
            return "train"
        return part if held_out.resemblance > trained.resemblance else ""


def _deal(new: list[Member], old: list[Member], wanted: Mapping[str, float], seed: int, account: Account) -> None:
    """Give each new document a part: its original's, or train for suggestions, or the one furthest under its share."""
    placed = _Placed(old)
    for member in new:
        member.part = placed.part_of_original(member)
    for member in new:
        if member.part:
            account.note("new documents that copy or resemble an earlier one, put in its part")
            placed.add(member)
    others = [member for member in new if not member.part]
    Random(seed).shuffle(others)
    open_parts = [part for part in wanted if wanted[part]]
    for member in sorted(others, key=lambda member: not is_suggestion(member.records[0])):
        emptiest = min(open_parts, key=lambda part: (placed.sizes[part] + 0.5) / wanted[part])
        member.part = placed.part_of_original(member) or ("train" if is_suggestion(member.records[0]) else emptiest)
        placed.add(member)
