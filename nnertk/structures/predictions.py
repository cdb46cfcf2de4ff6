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
    gaps: Tensor | None = None
    """[mention, gap x 2]: each gap's start and exclusive end, if the decoder finds any. An empty one is no gap."""

    @classmethod
    def from_mask(cls, chosen: Tensor, probabilities: Tensor, complements: Tensor | None = None) -> "Predictions":
        """From tensors [batch, start, width, type]."""
        sentence, start, width, type_ = index = chosen.nonzero(as_tuple=True)
        spans = torch.stack([sentence, start, start + width + 1, type_], 1)
        return cls(spans, probabilities[index], None if complements is None else complements[index])

    def where(self, keep: Tensor) -> "Predictions":
        index = keep.nonzero().squeeze(1)
        return Predictions(*(None if values is None else values[index] for values in self))  # type: ignore[arg-type]

    def followed_by(self, with_gaps: "Predictions") -> "Predictions":
        """These, which have no gaps, and then the others."""
        assert with_gaps.gaps is not None
        no_gaps = with_gaps.gaps.new_zeros(self.spans.shape[0], with_gaps.gaps.shape[1])
        return Predictions(*map(torch.cat, zip((*self.columns(), no_gaps), with_gaps.columns(), strict=True)))

    def columns(self) -> tuple[Tensor, ...]:
        """Its tensors, with the complements subtracted from 1 if the decoder gave none."""
        complements = 1 - self.scores if self.complements is None else self.complements
        if self.gaps is None:
            return self.spans, self.scores, complements
        return self.spans, self.scores, complements, self.gaps
