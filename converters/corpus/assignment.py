"""Assigning new documents to train, dev and test, so that no near-duplicate leaks from one part into another."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain
from random import Random

from nnertk.converters.corpus.resemblance import NEAR_DUPLICATE, NearDuplicates, Shingles, resemblance
from nnertk.converters.corpus.shared_text import SharedText
from nnertk.converters.corpus.split_document import SplitDocument
from nnertk.converters.suggestions import is_suggestion
from nnertk.data import PARTS, Account


class _AssignedTexts:
    """The texts that have a part, indexed to find the original of a near-duplicate."""

    def __init__(self, documents: list[SplitDocument]) -> None:
        self.sizes: Counter[str] = Counter()
        self._parts: dict[Shingles, str] = {}
        self._indexes = {part: NearDuplicates() for part in PARTS}
        for document in documents:  # Train comes first, so it stands for a text that is in several parts.
            self.add(document)

    def add(self, document: SplitDocument) -> None:
        self.sizes[document.part] += 1
        if document.shingles not in self._parts:
            self._parts[document.shingles] = document.part
            self._indexes[document.part].add(document.shingles)

    def part_of_original(self, document: SplitDocument) -> str:
        """The part of the text that this one copies, whole or lightly edited. It is empty if there is none."""
        if document.shingles in self._parts:
            return self._parts[document.shingles]
        nearest = {part: self._indexes[part].nearest(document.shingles) for part in PARTS}
        in_train = nearest.pop("train")
        in_held_out = {part: neighbour for part, neighbour in nearest.items() if neighbour}
        if not in_held_out:
            return "train" if in_train else ""
        part = max(in_held_out, key=lambda part: in_held_out[part].resemblance)
        held_out = in_held_out[part]
        if not in_train:
            return part
        # Texts from one template resemble each other across the parts. Only a closer match is then a copy.
        is_template = resemblance(in_train.shingles, held_out.shingles) >= NEAR_DUPLICATE
        if not is_template or in_train.resemblance > held_out.resemblance:
            return "train"
        return part if held_out.resemblance > in_train.resemblance else ""


def _part_of_earlier_text(document: SplitDocument, shared: SharedText, assigned: _AssignedTexts) -> str:
    """The part that holds most of the document's words, or its original. It is empty if there is none.

    A document with text from both sides goes to train, where its held-out sentences will be left out.
    """
    words = Counter(chain.from_iterable(shared.parts_of_words(document)))
    unknown = words.pop("", 0)
    original = assigned.part_of_original(document)
    if not words:
        return original
    part = "train" if "train" in words else words.most_common(1)[0][0]
    if words.total() >= unknown:
        return part
    stays_whole = len(document.records) == 1 and part != "train" and not is_suggestion(document.records[0])
    return original or (part if stays_whole else "")


def assign_parts(
    new: list[SplitDocument],
    old: list[SplitDocument],
    shared: SharedText,
    shares: Mapping[str, float],
    seed: int,
    account: Account,
) -> None:
    """Set each new document's part: its original's, or train for suggestions, or the one furthest under its share."""
    assigned = _AssignedTexts(old)
    for document in new:
        document.part = _part_of_earlier_text(document, shared, assigned)
    for document in new:
        if document.part:
            account.note("new documents that copy or resemble an earlier one, put in its part")
            assigned.add(document)
    others = [document for document in new if not document.part]
    Random(seed).shuffle(others)
    open_parts = [part for part in shares if shares[part]]
    suggestions_first = sorted(others, key=lambda document: not is_suggestion(document.records[0]))
    for document in suggestions_first:
        if part := assigned.part_of_original(document):  # It copies another new document.
            document.part = part
        elif is_suggestion(document.records[0]):
            document.part = "train"
        else:
            document.part = min(open_parts, key=lambda part: (assigned.sizes[part] + 0.5) / shares[part])
        assigned.add(document)
