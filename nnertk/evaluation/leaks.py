"""Sentences that two files share, which make a score on one of them too high."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from nnertk.data import Record
from nnertk.errors import plural


@dataclass
class SharedSentences:
    """Finds, in each file, the sentences whose tokens an earlier file has too. It keeps only a hash of each."""

    _earlier: list[tuple[str, set[int]]] = field(default_factory=list)
    """Each earlier file's name, and the hashes of its sentences."""
    reports: list[str] = field(default_factory=list)

    def watch(self, name: str, sentences: Iterable[Record]) -> Iterator[Record]:
        """Pass a file's sentences through. Once they end, `reports` has a line for each earlier file that has any."""
        hashes: set[int] = set()
        total = 0
        counts = [0] * len(self._earlier)
        first_places = [""] * len(self._earlier)
        for sentence in sentences:
            if sentence.words:
                key = hash(tuple(sentence.words))
                hashes.add(key)
                total += 1
                for index, (_, earlier_hashes) in enumerate(self._earlier):
                    if key in earlier_hashes:
                        counts[index] += 1
                        first_places[index] = first_places[index] or sentence.place
            yield sentence
        for (other, _), count, place in zip(self._earlier, counts, first_places, strict=True):
            if count:
                share = f"{count:,} of its {plural(total, 'sentence')}"
                self.reports.append(f"{name} shares {share} with {other}, first at {place}.")
        self._earlier.append((name, hashes))


def shared_sentences(files: Mapping[str, Iterable[Record]]) -> list[str]:
    """A line of report for each two files that share sentences."""
    shared = SharedSentences()
    for name, sentences in files.items():
        for _ in shared.watch(name, sentences):
            pass
    return shared.reports
