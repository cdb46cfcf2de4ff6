"""Folds for cross-validation."""

from random import Random


def deal(items: int, folds: int, seed: int) -> list[int]:
    """Each item's fold, at random. The folds' sizes differ by one at most."""
    numbers = [item % folds for item in range(items)]
    Random(seed).shuffle(numbers)
    return numbers
