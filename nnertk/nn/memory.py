"""What the rest of a passage says about a word."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnertk.structures.masks import word_mask


class Memory(nn.Module):
    """Adds to each state a layer over that state and the mean state of the word's other occurrences."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.layer = nn.Sequential(nn.Linear(2 * size, (size + 1) // 2), nn.GELU(), nn.Linear((size + 1) // 2, size))

    def forward(self, states: Tensor, forms: Tensor, lengths: Tensor) -> Tensor:
        change: Tensor = self.layer(torch.cat([states, mean_of_others(states, forms, lengths)], 2))
        return states + change


def mean_of_others(states: Tensor, forms: Tensor, lengths: Tensor) -> Tensor:
    """For each of `states` [batch, word, size], the mean at the same form's other places in its row, or else 0.

    It sorts each row, so no two words are compared directly, and it never waits for the device.
    """
    ordered, order = forms.where(word_mask(lengths, forms.shape[1]), -1).sort(1)
    groups = torch.empty_like(forms).scatter_(
        1, order, pad((ordered[:, 1:] != ordered[:, :-1]).long(), (1, 0)).cumsum(1)
    )

    def of_others(values: Tensor) -> Tensor:
        index = groups.unsqueeze(2).expand_as(values)
        return torch.zeros_like(values).scatter_add(1, index, values).gather(1, index) - values

    return of_others(states) / of_others(torch.ones_like(groups).unsqueeze(2)).clamp(min=1)
