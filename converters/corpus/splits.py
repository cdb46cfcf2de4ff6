"""Train, dev and test by whole documents: at random, by lists of ids, or by the names of the files."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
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
    """Each file's part, by the names of its folders, the nearest first, and then with `by_file` by the file's name.

    Folders that hold all of the files tell nothing, and are passed over.
    """
    shared = 0
    for level in zip(*(source.folders[::-1] for source in sources), strict=False):
        if len(set(level)) > 1:
            break
        shared += 1
    parts = {}
    for source in sources:
        names = list(source.folders[: len(source.folders) - shared])
        if by_file:
            names.append(source.relative.name)
        parts[source] = next((part for part in map(part_in, names) if part), None)
    return parts


def parse_ratio(ratio: str) -> list[float]:
    """The shares of train, dev and test in a ratio such as `8:1:1`."""
    shares = re.split("[:/,]", ratio)
    are_numbers = all(re.fullmatch(r"[0-9]*\.?[0-9]+", share.strip()) for share in shares)
    if len(shares) != 3 or not are_numbers or float(shares[0]) == 0:
        raise InputError(f"--split {ratio}", "this is not a ratio", "Write TRAIN:DEV:TEST, as in 8:1:1 or 9:1:0.")
    return [float(share) for share in shares]


def split_by_ratio(
    records: Iterable[Record], shares: list[float], seed: int, account: Account
) -> dict[str, list[Record]]:
    """Split documents at random. Each part that has a share gets at least one text, and keeps the source's order.

    Copies of a text stay together. A text with suggestions goes to train, unless every text has them.
    """
    corpus = list(documents(records))
    keys = [text_key(document) for document in corpus]
    texts = _shuffled_distinct(keys, seed)
    suggested = {key for key, document in zip(keys, corpus, strict=True) if any(map(is_suggestion, document))}
    eligible = [text for text in texts if text not in suggested] or texts
    held_out = [max(1, round(len(eligible) * share / sum(shares))) if share else 0 for share in shares[1:]]
    if sum(held_out) >= len(eligible):
        cause = f"{plural(len(eligible), 'document')} cannot fill every part"
        if len(eligible) < len(corpus):
            cause += ", and copies and suggestions do not count"
        remedy = "Convert more documents, or write one file with -o NAME.jsonl."
        if any(len(document) > 1 for document in corpus):
            remedy += " A column file in a folder or an archive is one document: name the file to split its sentences."
        raise InputError("--split", cause, remedy)
    account.note("texts with suggestions, put in train", len(texts) - len(eligible))

    sizes = [len(eligible) - sum(held_out), *held_out]
    part_of: dict[bytes, str] = {}
    start = 0
    for part, size in zip(PARTS, sizes, strict=True):
        part_of |= dict.fromkeys(eligible[start : start + size], part)
        start += size
    make_ids_unique(corpus, account)
    parts: dict[str, list[Record]] = {part: [] for part in PARTS}
    for key, document in zip(keys, corpus, strict=True):
        parts[part_of.get(key, "train")] += document
    return {part: records for part, records in parts.items() if records}


def _shuffled_distinct(keys: list[bytes], seed: int) -> list[bytes]:
    """Each key once, where a shuffle of all the documents puts its first copy."""
    first_copies: dict[bytes, int] = {}
    for number, key in enumerate(keys):
        first_copies.setdefault(key, number)
    order = list(range(len(keys)))
    Random(seed).shuffle(order)
    return [keys[number] for number in order if first_copies[keys[number]] == number]


def make_ids_unique(corpus: list[list[Record]], account: Account) -> None:
    """Add `#2` and so on to an id that an earlier document has. Side by side in a part, the two would read as one."""
    taken = {str(document[0].doc_id) for document in corpus}
    uses: Counter[str] = Counter()
    for document in corpus:
        if document[0].doc_id is None:
            continue
        name = str(document[0].doc_id)
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}#{uses[name]}" in taken:
                uses[name] += 1
            account.note("documents with the id of another, given one of their own")
            for record in document:
                record.doc_id = f"{name}#{uses[name]}"


class SplitLists:
    """A folder with a list of document ids for each part. A line may be a path, and may have a file's ending."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: dict[str, str] = {}
        files: dict[str, Source] = {}
        sources = list_sources(folder) if folder.is_dir() else []
        for source in sources:
            part = part_in(source.relative.name)
            if part and files.setdefault(part, source) is not source:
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
        """A hash of each part's ids."""
        ids: dict[str, list[str]] = {part: [] for part in self.parts}
        for name, part in self._parts.items():
            ids[part].append(_without_folders(name))
        return {part: _fingerprint(ids[part]) for part in self.parts}

    @property
    def standard(self) -> str | None:
        """The name of the published split that these lists are, if any."""
        return _STANDARD_LISTS.get(tuple(self.fingerprints.values()))

    def split(self, records: Iterable[Record], account: Account) -> dict[str, list[Record]]:
        by_bare_id: dict[str, list[str]] = {}
        for name in self._parts:
            by_bare_id.setdefault(_without_folders(name), []).append(name)
        parts: dict[str, list[Record]] = {part: [] for part in self.parts}
        found = set()
        for document in documents(records):
            doc_id = strip_ending(str(document[0].doc_id), _ENDINGS)
            names = [doc_id] if doc_id in self._parts else by_bare_id.get(_without_folders(doc_id), [])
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


def _without_folders(name: str) -> str:
    return name.rpartition("/")[2]


def _fingerprint(ids: Iterable[str]) -> str:
    return hashlib.sha256("".join(f"{name}\n" for name in sorted(ids)).encode()).hexdigest()[:16]
