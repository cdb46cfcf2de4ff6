"""The mentions of one type as three flags on each word: one starts here, one ends here, one goes on.

This is all that the mention hypergraph and mention separators keep, so several sets have the same flags.
"""

from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

STARTS = 1
ENDS = 2
GOES_ON = 4


def to_flags(spans: Iterable[tuple[int, int]], length: int) -> list[int]:
    flags = [0] * length
    for start, end in spans:
        flags[start] |= STARTS
        flags[end - 1] |= ENDS
        flags[start : end - 1] = [flag | GOES_ON for flag in flags[start : end - 1]]
    return flags


def read_nested(flags: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Spans that have these flags and do not cross.

    One covers each whole run. An end inside it closes the latest open start, or else shares the run's own.
    """
    open_: list[int] = []
    for word, flag in enumerate(flags):
        if flag & STARTS:
            open_.append(word)
        if not flag & GOES_ON:
            yield from ((start, word + 1) for start in open_)
            open_ = []
        elif flag & ENDS:
            yield open_.pop() if len(open_) > 1 else open_[0], word + 1


def to_spans(flags: Tensor) -> Tensor:
    """[chain, word] to the rows (chain, start, exclusive end). They are read on the host."""
    spans = [(row, *span) for row, chain in enumerate(flags.tolist()) if any(chain) for span in read_nested(chain)]
    return torch.tensor(spans, dtype=torch.long, device=flags.device).view(-1, 3)
