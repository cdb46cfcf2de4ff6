"""A vector for a word from its characters: [word, char] indices to [word, size]."""

import torch
from torch import Tensor, nn

from nnertk.inputs.lexicon import PADDING
from nnertk.nn.bilstm import BiLSTM

_CHAR_DIM = 32


class CharCNN(nn.Module):
    """Filters three characters wide, each at its strongest place in the word."""

    def __init__(self, alphabet: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.embedding = nn.Embedding(alphabet, _CHAR_DIM, PADDING)
        self.filters = nn.Linear(3 * _CHAR_DIM, size)

    def forward(self, chars: Tensor, places: Tensor) -> Tensor:
        """Most of `chars` is padding, so only `places` are read: where its characters are, once flattened."""
        trigrams = nn.functional.pad(chars, (1, 1), value=PADDING).unfold(1, 3, 1).flatten(0, 1)[places]
        # A product and not a convolution, which would compile a kernel for each new shape of batch.
        responses: Tensor = self.filters(self.embedding(trigrams).flatten(1))
        owners = (places // chars.shape[1]).unsqueeze(1).expand_as(responses)
        return responses.new_zeros(chars.shape[0], self.size).scatter_reduce(0, owners, responses, "amax")


class CharLSTM(nn.Module):
    """The last state of each direction, as in both papers."""

    def __init__(self, alphabet: int, size: int) -> None:
        super().__init__()
        half = (size + 1) // 2
        self.size = 2 * half
        self.embedding = nn.Embedding(alphabet, _CHAR_DIM, PADDING)
        self.lstm = BiLSTM(_CHAR_DIM, half)

    def forward(self, chars: Tensor, places: Tensor) -> Tensor:
        lengths = (chars != PADDING).sum(1)
        rightwards, leftwards = self.lstm(self.embedding(chars), lengths).chunk(2, 2)
        last = rightwards[torch.arange(chars.shape[0], device=chars.device), lengths - 1]
        return torch.cat([last, leftwards[:, 0]], 1)
