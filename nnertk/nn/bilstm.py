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
            leftwards, _ = self.leftwards(_at(by_word, mirrored))
            rightwards, _ = self.rightwards(by_word)
            return _side_by_side(rightwards, leftwards, mirrored)

    def by_form(self, vectors: Tensor, forms: Tensor, lengths: Tensor) -> Tensor:
        """As `forward` on `vectors[forms]`, with no gradient. It multiplies each vector by the weights only once.

        That product is over half of an LSTM's work, and a batch has about three words for each distinct form.
        Autocast leaves it in float32, since each product is written in place.
        """
        projected = torch.empty(2, len(vectors), 4 * self.rightwards.hidden_size)
        recurrent = []
        for lstm, of_forms in zip((self.rightwards, self.leftwards), projected, strict=True):
            of_inputs, of_hidden, input_bias, hidden_bias = lstm.parameters()
            torch.addmm(input_bias + hidden_bias, vectors.float(), of_inputs.T, out=of_forms)
            recurrent.append(of_hidden.T)
        mirrored = mirrored_positions(lengths, forms.shape[1])
        rows = torch.cat([forms, forms.gather(1, mirrored) + len(vectors)]).T.contiguous()
        rightwards, leftwards = _recur(projected.flatten(0, 1), rows, torch.stack(recurrent))
        return _side_by_side(rightwards, leftwards, mirrored.T)


def _recur(projected: Tensor, rows: Tensor, recurrent: Tensor) -> Tensor:
    """Both directions' states [direction, word, batch, hidden]. `rows` [word, direction x batch] index `projected`."""
    words = len(rows)
    batch = rows.shape[1] // 2
    size = recurrent.shape[1]
    states = projected.new_empty(2, words, batch, size)
    gates = projected.new_empty(2, batch, 4 * size)
    write, keep, value, read = gates.chunk(4, 2)
    cell = projected.new_zeros(2, batch, size)
    for word in range(words):
        torch.index_select(projected, 0, rows[word], out=gates.flatten(0, 1))
        if word:
            gates.baddbmm_(states[:, word - 1], recurrent)
        # tanh(x) is 2 sigmoid(2x) - 1, and sigmoid is three times as fast.
        value.mul_(2)
        gates.sigmoid_()
        cell.mul_(keep).addcmul_(write, value, value=2).sub_(write)
        torch.mul(read, (2 * cell).sigmoid_().mul_(2).sub_(1), out=states[:, word])
    return states


def _side_by_side(rightwards: Tensor, leftwards: Tensor, mirrored: Tensor) -> Tensor:
    """From each direction's states [word, batch, hidden], in the order that it read, to [batch, word, 2 x hidden]."""
    return torch.cat([rightwards.transpose(0, 1), _at(leftwards, mirrored).transpose(0, 1)], 2)


def _at(by_word: Tensor, positions: Tensor) -> Tensor:
    """Of [word, batch, size], which is the LSTM's own layout, the words at these positions [word, batch]."""
    batch = by_word.shape[1]
    rows = positions * batch + torch.arange(batch, device=positions.device)
    return by_word.flatten(0, 1).index_select(0, rows.flatten()).view(by_word.shape)
