"""What every decoder returns."""

from typing import NamedTuple

import torch
from torch import Tensor


class Predictions(NamedTuple):
    """The mentions of a batch."""

    spans: Tensor
    """[mention, 4]: sentence, start, exclusive end, type."""
    scores: Tensor
    """[mention]: probabilities."""

    @classmethod
    def from_mask(cls, chosen: Tensor, probabilities: Tensor) -> "Predictions":
        """From two tensors [batch, start, width, type]."""
        sentence, start, width, type_ = index = chosen.nonzero(as_tuple=True)
        return cls(torch.stack([sentence, start, start + width + 1, type_], 1), probabilities[index])

    def where(self, keep: Tensor) -> "Predictions":
        index = keep.nonzero().squeeze(1)
        return Predictions(self.spans[index], self.scores[index])
