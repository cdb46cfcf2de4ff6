"""Sentences that two files share, which make a score on one of them too high."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from nnertk.data import Record
from nnertk.errors import plural


@dataclass
class SharedSentences:
    """Finds, in each file, the sentences whose tokens an earlier file has too. It holds a hash of each."""

    _earlier: list[tuple[str, set[int]]] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)

    def watch(self, name: str, sentences: Iterable[Record]) -> Iterator[Record]:
        """The same sentences. Once they end, `reports` has a line for each earlier file that shares any."""
        own, total = set[int](), 0
        counts, places = [0] * len(self._earlier), [""] * len(self._earlier)
        for sentence in sentences:
            if sentence.words:
                own.add(key := hash(tuple(sentence.words)))
                total += 1
                for number, (_, keys) in enumerate(self._earlier):
                    if key in keys:
                        counts[number], places[number] = counts[number] + 1, places[number] or sentence.place
            yield sentence
        for (other, _), count, place in zip(self._earlier, counts, places, strict=True):
            if count:
                share = f"{count:,} of its {plural(total, 'sentence')}"
                self.reports.append(f"{name} shares {share} with {other}, first at {place}.")
        self._earlier.append((name, own))


def shared_sentences(files: Mapping[str, Iterable[Record]]) -> list[str]:
    shared = SharedSentences()
    for name, sentences in files.items():
        deque(shared.watch(name, sentences), maxlen=0)
    return shared.reports
