"""What training and the torch backend ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn

from nnertk.config.settings import Settings
from nnertk.data import Mention
from nnertk.decoding.rule import Decoding
from nnertk.inputs.batches import Arrays
from nnertk.models.gap_finder import GapFinder
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures.predictions import Predictions

Gold = Sequence[Sequence[tuple[int, int, int]]]
"""For each sentence, its distinct mentions: start, exclusive end and the number of the type."""


class Model(nn.Module, ABC):
    """A subclass says in these class variables what it can do."""

    reads_spans: ClassVar[bool] = False
    can_nest: ClassVar[bool] = True
    can_export: ClassVar[bool] = False
    has_exact_entropy: ClassVar[bool] = False
    """Whether it has `entropies`."""
    has_outputs_by_type: ClassVar[bool] = False
    """Whether a new type can be learned by its own outputs alone, while all other weights are frozen."""
    learns_from_partial: ClassVar[bool] = False
    """Whether `loss` heeds the batch's `unknown` and `unlisted_cost`, which have the shape of its target `gold`."""
    learns_from_probabilities: ClassVar[bool] = False
    """Whether `loss` fits a batch's `probabilities`, of that shape too, in the chains that it marks as `taught`."""
    learns_gaps: ClassVar[bool] = False
    """Whether it has a `gap_finder` if `gap_window` is set. Without one, training leaves out mentions with gaps."""
    output_blocks: ClassVar[int] = 1
    """Its word scores are [block, type, ...]."""
    transformer_rate_factor: ClassVar[float] = 1.0
    """For `transformer_learning_rate=auto`."""

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__()
        self.encoder = encoder
        self.types = types
        self.settings = settings
        self.gap_finder: GapFinder | None = None
        self.rate_factors: dict[Tensor, float] = {}
        """For the weights that train faster or slower than `learning_rate`."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @staticmethod
    def networks(settings: Settings) -> int:
        """How many networks a neural encoder must have."""
        return 1

    @classmethod
    def feature_outputs(cls, types: int) -> int:
        """How many weights each feature of a hand-crafted encoder must have."""
        return 16

    @classmethod
    @abstractmethod
    def coverage_note(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> str:
        """A sentence for the user on the training mentions that the model cannot represent."""

    @abstractmethod
    def targets(self, gold: Gold, lengths: Sequence[int]) -> Arrays:
        """What `loss` needs in its batch, beside the encoder's inputs."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """The sum of the sentences' losses. It never waits for the device."""

    @abstractmethod
    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        """The mentions that the rule allows, with the network's own probabilities."""

    def entropies(self, batch: Batch, decoding: Decoding) -> Tensor:
        """[batch, word]: of the mentions that start at each word. A sentence's entropy is their sum."""
        raise NotImplementedError
