"""The examples that a model trains on. Each time, some are in lower case, and some have other mentions."""

from collections.abc import Collection, Iterator, Sequence
from random import Random

from nnertk.config.settings import Settings
from nnertk.data import Example
from nnertk.data.letter_case import in_lower_case
from nnertk.training.engine.swapping import Swapper

_CACHED_COPIES = 400
"""About how many swapped copies a cached transformer reads in all. Each example has at least one."""


class TrainingSet:
    def __init__(self, examples: Sequence[Example], settings: Settings, is_cached: bool = False) -> None:
        """A cached transformer must read each form beforehand, so an example then has only a few fixed ones."""
        self.examples = examples
        self._seed = settings.seed
        share = settings.lowercase_share
        numbers = range(len(examples))
        self._may_be_lower: Collection[int] = numbers
        self._lower_chance = share
        self._swapper = Swapper(examples, settings.swap_share) if settings.swap_share else None
        self._copies = 0
        if is_cached:  # Twice the share may be lower case, each half of the time.
            self._may_be_lower = set(Random(self._seed).sample(numbers, round(2 * share * len(numbers))))
            self._lower_chance = 0.5
        if is_cached and self._swapper:
            self._copies = max(1, _CACHED_COPIES // len(examples))

    def every_form(self) -> Iterator[Example]:
        """All that a batch may hold, if the transformer is cached."""
        yield from self.examples
        yield from (in_lower_case(self.examples[number]) for number in sorted(self._may_be_lower))
        for number in range(len(self.examples)):
            yield from (self._swapped(number, copy) for copy in range(self._copies))

    def batch(self, numbers: Sequence[int], epoch: int) -> list[Example]:
        """An example's form depends on the seed and the epoch alone, so no batching or resuming changes it."""
        if not self._lower_chance and not self._swapper:
            return [self.examples[number] for number in numbers]
        return [self._form(number, epoch) for number in numbers]

    def _form(self, number: int, epoch: int) -> Example:
        random = Random(f"{self._seed} {epoch} {number}")
        if random.random() < self._lower_chance and number in self._may_be_lower:
            return in_lower_case(self.examples[number])
        if not self._copies:
            return self._swapped(number, epoch)
        copy = random.randint(0, self._copies)
        return self._swapped(number, copy) if copy < self._copies else self.examples[number]

    def _swapped(self, number: int, copy: int) -> Example:
        example = self.examples[number]
        if not self._swapper or not self._swapper.can_swap(example):
            return example
        return self._swapper.swapped(example, Random(f"{self._seed} swap {copy} {number}"))
