"""A BiLSTM over padded batches."""

import torch
from torch import Tensor, nn

from nnertk.structures.masks import mirror


class BiLSTM(nn.Module):
    """Two one-way LSTMs, the second on mirrored sentences, so that padding never reaches a word.

    Packing would do the same, but needs the lengths on the host and leaves the CPU's fused kernel unused.
    """

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.rightwards = nn.LSTM(input_dim, hidden_dim, batch_first=True)
        self.leftwards = nn.LSTM(input_dim, hidden_dim, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor, in_bf16: bool = False) -> Tensor:
        """[batch, word, input] to [batch, word, 2 x hidden]. `in_bf16` is for a CPU that has it."""
        # In float32 under autocast too. oneDNN has no half-precision LSTM on most CPUs, and autocast gives cuDNN's
        # fp16 even when bf16 was asked for, where nothing scales the loss.
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16), torch.autocast("cuda", enabled=False):
            inputs = inputs.float()
            leftwards = mirror(self.leftwards(mirror(inputs, lengths))[0], lengths)
            return torch.cat([self.rightwards(inputs)[0], leftwards], 2)
