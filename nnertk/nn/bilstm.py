"""A BiLSTM over padded batches."""

import torch
from torch import Tensor, nn

from nnertk.structures.masks import mirrored_positions


class BiLSTM(nn.Module):
    """Two one-way LSTMs, the second on mirrored sentences, so that padding never reaches a word.

    Packing would do the same, but needs the lengths on the host and leaves the CPU's fused kernel unused.
    """

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.rightwards = nn.LSTM(input_dim, hidden_dim)
        self.leftwards = nn.LSTM(input_dim, hidden_dim)

    def forward(self, inputs: Tensor, lengths: Tensor, in_bf16: bool = False) -> Tensor:
        """[batch, word, input] to [batch, word, 2 x hidden]. `in_bf16` is for a CPU that has it."""
        # In float32 under autocast too. oneDNN has no half-precision LSTM on most CPUs, and autocast gives cuDNN's
        # fp16 even when bf16 was asked for, where nothing scales the loss.
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16), torch.autocast("cuda", enabled=False):
            by_word = inputs.float().transpose(0, 1).contiguous()
            mirrored = mirrored_positions(lengths, inputs.shape[1]).T
            leftwards = _at(self.leftwards(_at(by_word, mirrored))[0], mirrored)
            return torch.cat([self.rightwards(by_word)[0].transpose(0, 1), leftwards.transpose(0, 1)], 2)


def _at(by_word: Tensor, positions: Tensor) -> Tensor:
    """Of [word, batch, size], which is the LSTM's own layout, the words at these positions [word, batch]."""
    batch = by_word.shape[1]
    rows = positions * batch + torch.arange(batch, device=positions.device)
    return by_word.flatten(0, 1).index_select(0, rows.flatten()).view(by_word.shape)
