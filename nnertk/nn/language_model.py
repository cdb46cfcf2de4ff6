"""A network's inputs and first BiLSTM layer as a language model, which reads both ways."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, embedding, pad

from nnertk.nn.protocols import Batch
from nnertk.nn.words import Network
from nnertk.structures.masks import word_mask

_SIZE, _DROPOUT, _IGNORED = 128, 0.1, -100


class LanguageModel(nn.Module):
    """Each direction picks the next word from among the batch's distinct words, which it knows by their own inputs.

    So there is no softmax over a vocabulary, and a rare word teaches as much as its spelling says.
    """

    def __init__(self, network: Network, hidden_dim: int) -> None:
        super().__init__()
        self.embeddings, self.layer = network.embeddings, network.layers[0]
        self.rightwards, self.leftwards = nn.Linear(hidden_dim, _SIZE), nn.Linear(hidden_dim, _SIZE)
        size = self.embeddings.form_size
        self.candidates = nn.Sequential(nn.Linear(size, 2 * _SIZE), nn.ReLU(), nn.Linear(2 * _SIZE, _SIZE))

    def forward(self, batch: Batch) -> Tensor:
        """The mean loss of a prediction. POS tags are left at 0, since raw text has none."""
        forms, lengths, own = batch["forms"], batch["lengths"], torch.cat(self.embeddings.of_forms(batch), 1)
        inputs = pad(dropout(own, _DROPOUT, self.training), (0, self.embeddings.size - own.shape[1]))
        rightwards, leftwards = self.layer(embedding(forms, inputs), lengths).chunk(2, 2)
        queries = torch.stack([self.rightwards(rightwards[:, :-1]), self.leftwards(leftwards[:, 1:])])
        is_pair = word_mask(lengths, forms.shape[1])[:, 1:]
        wanted = torch.stack([forms[:, 1:], forms[:, :-1]]).where(is_pair, _IGNORED)
        return cross_entropy(queries.flatten(0, 2) @ self.candidates(own).T, wanted.flatten(), ignore_index=_IGNORED)
