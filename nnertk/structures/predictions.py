"""What every decoder returns."""

from typing import NamedTuple

import torch
from torch import Tensor


class Found(NamedTuple):
    """The mentions of a batch."""

    spans: Tensor
    """[mention, 4]: sentence, start, exclusive end, type."""
    scores: Tensor
    """[mention]: probabilities."""

    @classmethod
    def of_mask(cls, chosen: Tensor, probabilities: Tensor) -> "Found":
        """From two tensors [batch, start, width, type]."""
        sentence, start, width, type_ = index = chosen.nonzero(as_tuple=True)
        return cls(torch.stack([sentence, start, start + width + 1, type_], 1), probabilities[index])

    def where(self, keep: Tensor) -> "Found":
        index = keep.nonzero().squeeze(1)
        return Found(self.spans[index], self.scores[index])
