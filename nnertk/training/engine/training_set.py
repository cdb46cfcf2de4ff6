"""The examples that a model trains on, some of them in lower case each time."""

from collections.abc import Collection, Iterator, Sequence
from random import Random

from nnertk.config.settings import Settings
from nnertk.data import Example
from nnertk.data.letter_case import in_lower_case


class TrainingSet:
    def __init__(self, examples: Sequence[Example], settings: Settings, is_cached: bool = False) -> None:
        """A cached transformer must read each spelling beforehand, so only a fixed part then gets a second one."""
        self.examples = examples
        self._seed = settings.seed
        share = settings.lowercase_share
        numbers = range(len(examples))
        self._may_be_lower: Collection[int] = numbers
        self._chance = share
        if is_cached:  # Twice the share may be lower case, each half of the time.
            self._may_be_lower = set(Random(self._seed).sample(numbers, round(2 * share * len(numbers))))
            self._chance = 0.5

    def every_spelling(self) -> Iterator[Example]:
        yield from self.examples
        yield from (in_lower_case(self.examples[number]) for number in sorted(self._may_be_lower))

    def batch(self, numbers: Sequence[int], epoch: int) -> list[Example]:
        """An example's case depends on the seed and the epoch alone, so no batching or resuming changes it."""
        if not self._chance:
            return [self.examples[number] for number in numbers]
        batch = []
        for number in numbers:
            is_lower = number in self._may_be_lower and Random(f"{self._seed} {epoch} {number}").random() < self._chance
            batch.append(in_lower_case(self.examples[number]) if is_lower else self.examples[number])
        return batch
