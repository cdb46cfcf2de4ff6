"""A model for nnertk: each span and type is a mention or not, whatever the others are."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from nnertk.decoding.rule import Decoding
from nnertk.models.score_models import SpanModel
from nnertk.nn.protocols import Batch
from nnertk.structures.masks import span_mask
from nnertk.structures.predictions import Predictions


class SpanClassifier(SpanModel):
    word_outputs = 1

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits [batch, start, width, type], and the mask of the spans that lie inside their sentences."""
        (states,) = self.encoder(batch)
        words = states.shape[1]
        widths = self.widths(words)
        logits = self.spans(states, widths, batch) + self.edges(states).unsqueeze(2)
        return logits.float(), span_mask(batch["lengths"], words, widths).unsqueeze(3)

    def loss(self, batch: Batch) -> Tensor:
        logits, mask = self(batch)
        return binary_cross_entropy_with_logits(logits, batch["gold"].float(), reduction="none").where(mask, 0).sum()

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        logits, mask = self(batch)
        return Predictions.from_mask((logits > decoding.mention_penalty) & mask, logits.sigmoid())
