"""A pretrained network's vectors, made fit to stand beside a word's other inputs."""

import torch
from torch import Tensor, nn

from nnertk.nn.embeddings import SCALE

_LEAST_DEVIATION = 0.1


class Standardizer(nn.Module):
    """Brings each dimension to the mean and scale of the other inputs. A few of an encoder's are far larger."""

    mean: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def fit(self, vectors: Tensor) -> None:
        """From a sample [word, size]. A dimension that hardly varies in it is not blown up."""
        deviation, self.mean = torch.std_mean(vectors, 0, correction=0)
        self.scale = SCALE / deviation.clamp(min=_LEAST_DEVIATION * float(vectors.std(correction=0)))

    def forward(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) * self.scale
