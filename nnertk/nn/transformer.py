"""A Hugging Face encoder as a vector for each word."""

from typing import Any, Self

from torch import Tensor, nn

from nnertk.config.settings import TransformerSettings
from nnertk.nn.protocols import Batch
from nnertk.structures.masks import word_mask

# Given a padding mask, transformers asks the device whether it masks anything, and waits for the answer.
# These architectures also take a finished attention mask, and then ask nothing.
_SQUARE_MASK = {"bert", "roberta", "xlm-roberta", "distilbert", "electra"}


class Transformer(nn.Module):
    def __init__(self, network: Any, settings: TransformerSettings) -> None:
        super().__init__()
        self.network, self.frozen = network, settings.frozen
        self.size: int = network.config.hidden_size
        self.reduction = "amax" if settings.pooling == "max" else "mean"
        self.square_mask = network.config.model_type in _SQUARE_MASK and network.config._attn_implementation == "sdpa"
        network.requires_grad_(not self.frozen)
        self.train()

    def train(self, mode: bool = True) -> Self:
        """A frozen network has no dropout, so that it gives what its cache holds."""
        return super().train(mode and not self.frozen)

    def forward(self, batch: Batch) -> Tensor:
        """[batch, word, size], from the tensors of `PieceTokenizer` or of a cache."""
        if "cached" in batch:
            return batch["cached"]
        pieces = batch["pieces"]
        mask = word_mask(batch["piece_lengths"], pieces.shape[1])
        mask = mask[:, None, None].expand(-1, 1, mask.shape[1], -1) if self.square_mask else mask.long()
        states: Tensor = self.network(input_ids=pieces, attention_mask=mask).last_hidden_state
        states = states.flatten(0, 1).index_select(0, batch["sources"])
        sentences, longest = batch["shape_on_host"].tolist()
        owners = batch["owners"].unsqueeze(1).expand_as(states)
        words = states.new_zeros(sentences * longest, self.size)
        return words.scatter_reduce(0, owners, states, self.reduction, include_self=False).view(-1, longest, self.size)


def transformers_of(model: nn.Module) -> list[Transformer]:
    return [module for module in model.modules() if isinstance(module, Transformer)]
