"""How a source would label each phrase, going only by how it labelled the others."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout

Floats = NDArray[np.float32]

FOLDS = 5
_HIDDEN = 32
_EPOCHS = 6
_BATCH = 256
_FEWEST_STEPS = 100
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.1
_FEATURE_DROPOUT = 0.5
_HIDDEN_DROPOUT = 0.2
_FEWEST_PHRASES_OF_A_FEATURE = 4


class _Network(nn.Module):
    def __init__(self, features: int, shares: Tensor) -> None:
        """It starts by giving each label its overall share."""
        super().__init__()
        self.features = nn.EmbeddingBag(features, _HIDDEN, mode="sum", include_last_offset=True)
        self.output = nn.Linear(_HIDDEN, len(shares))
        nn.init.normal_(self.features.weight, std=0.01)
        self.output.bias.data = (shares + 1e-4).log()

    def forward(self, rows: csr_array) -> Tensor:
        values = dropout(torch.from_numpy(rows.data), _FEATURE_DROPOUT, self.training)
        hidden = self.features(torch.from_numpy(rows.indices).long(), torch.from_numpy(rows.indptr).long(), values)
        logits: Tensor = self.output(dropout(hidden.relu(), _HIDDEN_DROPOUT, self.training))
        return logits


def held_out_probabilities(features: csr_array, shares: Floats, seed: int, on_fold: Callable[[], None]) -> Floats:
    """[phrase, label], each row from a network that has not seen that phrase. `shares` are the source's own rows."""
    features = features[:, np.bincount(features.indices, minlength=features.shape[1]) >= _FEWEST_PHRASES_OF_A_FEATURE]
    probabilities = np.zeros_like(shares)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        folds = torch.randperm(len(shares)).numpy() % FOLDS
        for fold in range(FOLDS):
            network = _fit(features[folds != fold], torch.from_numpy(shares[folds != fold]))
            with torch.no_grad():
                probabilities[folds == fold] = network.eval()(features[folds == fold]).softmax(1).numpy()
            on_fold()
    return probabilities


def _fit(features: csr_array, shares: Tensor) -> _Network:
    network = _Network(features.shape[1], shares.mean(0))
    batches = math.ceil(len(shares) / _BATCH)
    epochs = max(_EPOCHS, math.ceil(_FEWEST_STEPS / batches))
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, epochs * batches)
    for _ in range(epochs):
        for batch in torch.randperm(len(shares)).tensor_split(batches):
            cross_entropy(network(features[batch.numpy()]), shares[batch]).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    return network
