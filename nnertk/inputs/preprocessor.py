"""Everything that turns sentences into an encoder's tensors, on the host."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from nnertk.data.examples import Example
from nnertk.features.index import Index
from nnertk.inputs.cache import Cache
from nnertk.inputs.lexicon import Lexicon
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.nn.sparse import feature_tensors


@dataclass
class Preprocessor:
    lexicon: Lexicon
    splitter: PieceTokenizer | None = None
    cache: Cache | None = None
    """Stands in for the splitter while a frozen transformer's model is trained."""
    index: Index | None = None
    """Stands in for the lexicon in a hand-crafted model."""

    def size(self, example: Example) -> int:
        """What a sentence costs in a batch: a transformer's pieces, or else its words."""
        return self.splitter.size(example) if self.splitter else len(example.words)

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """The tensors of a batch of sentences, none of them empty."""
        pieces = self.cache or self.splitter
        tensors = feature_tensors(self.index, examples) if self.index else self.lexicon(examples)
        tensors |= pieces(examples) if pieces else {}
        return tensors | {"lengths": torch.tensor([len(example.words) for example in examples])}
