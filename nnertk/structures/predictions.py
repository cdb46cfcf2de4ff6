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
    complements: Tensor | None = None
    """[mention]: 1 - scores, if the decoder has it without the rounding of that difference."""

    @classmethod
    def from_mask(cls, chosen: Tensor, probabilities: Tensor, complements: Tensor | None = None) -> "Predictions":
        """From tensors [batch, start, width, type]."""
        sentence, start, width, type_ = index = chosen.nonzero(as_tuple=True)
        spans = torch.stack([sentence, start, start + width + 1, type_], 1)
        return cls(spans, probabilities[index], None if complements is None else complements[index])

    def where(self, keep: Tensor) -> "Predictions":
        index = keep.nonzero().squeeze(1)
        complements = None if self.complements is None else self.complements[index]
        return Predictions(self.spans[index], self.scores[index], complements)

    def with_complements(self) -> tuple[Tensor, Tensor, Tensor]:
        """The three tensors, with the complements subtracted from 1 if the decoder gave none."""
        return self.spans, self.scores, 1 - self.scores if self.complements is None else self.complements
