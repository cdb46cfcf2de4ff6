"""Scores for the fragments that may follow the first ones of a mention with gaps."""

import torch
from torch import Tensor, nn

from nnertk.nn.bilstm import BiLSTM
from nnertk.nn.dropout import Dropout
from nnertk.structures.gaps import Prefixes
from nnertk.structures.masks import at_last_word

_HIDDEN = 64
_DROPOUT = 0.2
_FURTHEST = 24
"""Words that lie further after a prefix share one vector, and so do wider fragments."""
_IN_PREFIX = 0
_IN_GAP = _FURTHEST + 1


class LinkScorer(nn.Module):
    """A BiLSTM reads each prefix's window, with each word marked by where it stands to the prefix."""

    def __init__(self, input_dim: int, types: int) -> None:
        super().__init__()
        self.inputs = nn.Linear(input_dim, 2 * _HIDDEN)
        self.roles = nn.Embedding.from_pretrained(0.5 * torch.randn(_IN_GAP + 1, 2 * _HIDDEN), freeze=False)
        self.lstm = BiLSTM(2 * _HIDDEN, _HIDDEN)
        self.dropout = Dropout(_DROPOUT)
        self.prefix = nn.Linear(4 * _HIDDEN, 2 * _HIDDEN)
        self.first = nn.Linear(2 * _HIDDEN, _HIDDEN)
        self.last = nn.Linear(2 * _HIDDEN, _HIDDEN)
        self.widths = nn.Parameter(torch.zeros(_FURTHEST, _HIDDEN))
        self.any_outcome = nn.Linear(2 * _HIDDEN, 1)
        """What all outcomes share, so that a rare type learns from the others which fragments belong together."""
        self.outcomes = nn.Linear(2 * _HIDDEN, 1 + types)
        nn.init.constant_(self.any_outcome.bias, -7.0)  # Few fragments are linked.

    def forward(self, states: Tensor, lengths: Tensor, prefixes: Prefixes, widths: int) -> Tensor:
        """From word states [batch, word, input] to log odds [prefix, start, width, outcome]."""
        places = torch.arange(prefixes.covered.shape[1], device=states.device)
        words = (prefixes.start.unsqueeze(1) + places).minimum(lengths[prefixes.sentence].unsqueeze(1) - 1)
        last = prefixes.last.unsqueeze(1)
        roles = torch.where(places > last, (places - last).clamp(max=_FURTHEST), _IN_GAP)
        roles = roles.masked_fill(prefixes.covered, _IN_PREFIX)
        inputs = self.inputs(states[prefixes.sentence.unsqueeze(1), words]) + self.roles(roles)
        window = self.dropout(self.lstm(self.dropout(inputs), prefixes.window_lengths(lengths)) + inputs)

        at_last = (window * (places == last).unsqueeze(2)).sum(1)
        added, multiplied = self.prefix(torch.cat([window[:, 0], at_last], 1))[:, None, None].chunk(2, 3)
        by_width = self.widths[torch.arange(widths, device=states.device).clamp(max=_FURTHEST - 1)]
        fragments = self.first(window).unsqueeze(2) + at_last_word(self.last(window), widths) + by_width
        pairs = torch.cat([(fragments + added).relu(), fragments.tanh() * multiplied], 3)
        scores: Tensor = self.any_outcome(pairs) + self.outcomes(pairs)
        return scores.float()
