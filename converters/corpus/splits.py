"""Train, dev and test by whole documents: at random, by lists of ids, or by the names of the files."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, takewhile
from pathlib import Path
from random import Random

from nnertk.converters.corpus.contents import text_key
from nnertk.converters.suggestions import is_suggestion
from nnertk.data import PARTS, Account, Record, documents
from nnertk.errors import InputError, plural
from nnertk.io.source import Source, list_sources, strip_ending

_PART_NAMES = {
    "train": "train|training",
    "dev": "dev|devel|development|val|valid|validation|testa",
    "test": "test|testb",
}
_ENDINGS = (".apf.xml", ".sgm", ".rich_ere.xml", ".ltf.xml", ".xml", ".ann", ".txt", ".tsv", ".conll")
_STANDARD_LISTS: dict[tuple[str, ...], str] = {
    ("1bcea35d4bfba8f1", "9b50f9041cf2ab50", "d959ad86696dc84f"): "ACE 2004 (Lu and Roth 2015)",
    ("3db27fd505b82516", "ebd234f9b80b85a4", "8c5c658695bb3b4d"): "ACE 2005 (Lu and Roth 2015)",
}


def part_in(name: str) -> str | None:
    """The one part that a name such as `genia_dev.json` or `eng.testb` speaks of."""
    words = re.findall("[a-z]+", name.lower())
    parts = [part for part, names in _PART_NAMES.items() if set(names.split("|")).intersection(words)]
    return parts[0] if len(parts) == 1 else None


def parts_named(sources: list[Source], by_file: bool) -> dict[Source, str | None]:
    """Each file's part, by the folders that set it apart, nearest first, and then perhaps by its own name."""
    levels = zip(*(source.folders[::-1] for source in sources), strict=False)
    shared = sum(takewhile(bool, (len({*level}) == 1 for level in levels)))
    names = {s: [*s.folders[: len(s.folders) - shared], *([s.relative.name] if by_file else [])] for s in sources}
    return {source: next(filter(None, map(part_in, own)), None) for source, own in names.items()}


def parse_ratio(ratio: str) -> list[float]:
    shares = re.split("[:/,]", ratio)
    if len(shares) != 3 or not all(re.fullmatch(r"[0-9]*\.?[0-9]+", s.strip()) for s in shares) or not float(shares[0]):
        raise InputError(f"--split {ratio}", "this is not a ratio", "Write TRAIN:DEV:TEST, as in 8:1:1 or 9:1:0.")
    return [float(share) for share in shares]


def split_by_ratio(
    records: Iterable[Record], shares: list[float], seed: int, account: Account
) -> dict[str, list[Record]]:
    """The parts. Each that has a share gets at least one text, and keeps the order of the source.

    Copies of a text stay together. A text with suggestions goes to train, unless every text has them.
    """
    whole = list(documents(records))
    keys = [*map(text_key, whole)]
    first_copies: dict[bytes, int] = {}
    for number, key in enumerate(keys):
        first_copies.setdefault(key, number)
    order = list(range(len(whole)))
    Random(seed).shuffle(order)
    texts = [keys[number] for number in order if first_copies[keys[number]] == number]
    suggested = {key for key, document in zip(keys, whole, strict=True) if any(map(is_suggestion, document))}
    dealt = [text for text in texts if text not in suggested] or texts
    held_out = [max(1, round(len(dealt) * share / sum(shares))) if share else 0 for share in shares[1:]]
    if sum(held_out) >= len(dealt):
        cause = f"{plural(len(dealt), 'document')} cannot fill every part"
        cause += ", and copies and suggestions do not count" if len(dealt) < len(whole) else ""
        raise InputError("--split", cause, "Convert more documents, or write one file with -o NAME.jsonl.")
    account.note("texts with suggestions, put in train", len(texts) - len(dealt))
    edges = [0, *accumulate([len(dealt) - sum(held_out), *held_out])]
    part_of = {
        text: part for part, start, end in zip(PARTS, edges, edges[1:], strict=False) for text in dealt[start:end]
    }
    make_ids_unique(whole, account)
    parts: dict[str, list[Record]] = {part: [] for part in PARTS}
    for key, document in zip(keys, whole, strict=True):
        parts[part_of.get(key, "train")] += document
    return {part: records for part, records in parts.items() if records}


def make_ids_unique(whole: list[list[Record]], account: Account) -> None:
    """Add `#2` and so on to an id that an earlier document has. Side by side in a part, the two would read as one."""
    taken = {str(document[0].doc_id) for document in whole}
    uses: Counter[str] = Counter()
    for document in whole:
        if document[0].doc_id is None:
            continue
        name = str(document[0].doc_id)
        uses[name] += 1
        if uses[name] > 1:
            while (unique := f"{name}#{uses[name]}") in taken:
                uses[name] += 1
            account.note("documents with the id of another, given one of their own")
            for record in document:
                record.doc_id = unique


class SplitLists:
    """A folder with a list of document ids for each part. A line may be a path, and may have a file's ending."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: dict[str, str] = {}
        files: dict[str, Source] = {}
        sources = list_sources(folder) if folder.is_dir() else []
        for source in sources:
            if (part := part_in(source.relative.name)) and files.setdefault(part, source) is not source:
                cause = f"both this and {files[part].name} list the {part} part"
                raise InputError(source.name, cause, "Name a folder that holds one set of lists.")
        if not files:
            cause = "this is not a folder with train.txt, dev.txt or test.txt"
            raise InputError(f"--split-lists {folder}", cause, "Each lists one document id a line.")
        self.parts = [part for part in PARTS if part in files]
        for part, source in files.items():
            for number, line in source.lines():
                name = strip_ending(line.strip().replace("\\", "/"), _ENDINGS)
                if name and self._parts.setdefault(name, part) != part:
                    cause = f"{name} is also in the {self._parts[name]} list"
                    raise InputError(f"{source.name}:{number}", cause, "List each document once.")

    @property
    def fingerprints(self) -> dict[str, str]:
        return {part: _fingerprint(_bare(n) for n, p in self._parts.items() if p == part) for part in self.parts}

    @property
    def standard(self) -> str | None:
        return _STANDARD_LISTS.get(tuple(self.fingerprints.values()))

    def split(self, records: Iterable[Record], account: Account) -> dict[str, list[Record]]:
        by_bare_id: dict[str, list[str]] = {}
        for name in self._parts:
            by_bare_id.setdefault(_bare(name), []).append(name)
        parts: dict[str, list[Record]] = {part: [] for part in self.parts}
        found = set()
        for document in documents(records):
            doc_id = strip_ending(str(document[0].doc_id), _ENDINGS)
            names = [doc_id] if doc_id in self._parts else by_bare_id.get(_bare(doc_id), [])
            if document[0].doc_id is None:
                raise InputError(document[0].place, "the record has no document id to look up", "Use --split 8:1:1.")
            if len({self._parts[name] for name in names}) > 1:
                raise InputError(self._folder, f"{doc_id} is listed for two parts", "List each document once.")
            if names:
                found.update(names)
                parts[self._parts[names[0]]] += document
                continue
            account.note_name("documents that are in no split list, left out", doc_id)
            for record in document:
                for entity in record.entities or ():
                    account.drop(entity, "document in no split list", record.place)
        if not found:
            raise InputError(self._folder, "no listed document is in the source", "Give the lists of this corpus.")
        for name in self._parts:
            if name not in found:
                account.note_name("documents that are listed, but missing from the source", name)
        return parts


def _bare(name: str) -> str:
    return name.rpartition("/")[2]


def _fingerprint(ids: Iterable[str]) -> str:
    return hashlib.sha256("".join(f"{name}\n" for name in sorted(ids)).encode()).hexdigest()[:16]
