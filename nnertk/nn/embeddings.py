"""A word's own inputs, before any context: its vector, affixes and shape, characters and POS tag."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from nnertk.config.settings import Settings
from nnertk.inputs.lexicon import FIRST, PADDING, SHAPE_BUCKETS, SHAPES, UNKNOWN, Vocabulary
from nnertk.nn.characters import CharCNN, CharLSTM

SCALE = 0.4
"""The standard deviation at which every table starts. Loaded word vectors are brought to it too."""


def _table(rows: int, size: int) -> nn.Embedding | None:
    return nn.Embedding.from_pretrained(SCALE * torch.randn(rows, size), freeze=False) if size else None


class Embeddings(nn.Module):
    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.first_rare, self.rare_word_dropout = FIRST + vocabulary.common, settings.rare_word_dropout
        self.words = _table(FIRST + len(vocabulary.words), settings.word_dim)
        self.shapes = _table(SHAPES * SHAPE_BUCKETS, settings.shape_dim)
        self.tags = _table(FIRST + len(vocabulary.tags), settings.pos_dim)
        reader = CharCNN if settings.char_encoder == "cnn" else CharLSTM
        self.chars = reader(FIRST + len(vocabulary.chars), settings.char_dim) if settings.char_dim else None
        self.size = settings.word_dim + SHAPES * settings.shape_dim + settings.pos_dim
        self.size += self.chars.size if self.chars else 0
        # Rows that training never reaches must say nothing: a word with an outside vector, an unseen tag.
        with torch.no_grad():
            for table in (self.words, self.tags):
                if table:
                    table.weight[[PADDING, UNKNOWN]] = 0

    def forward(self, inputs: Mapping[str, Tensor]) -> list[Tensor]:
        """One tensor [batch, word, size] for each part that is switched on."""
        forms, parts = inputs["forms"], []
        if self.words:
            words = inputs["words"][forms]
            if self.training:  # Teaches the unknown word, on the words that are most like it.
                unlucky = torch.rand(words.shape, device=words.device) < self.rare_word_dropout
                words = words.masked_fill(unlucky & (words >= self.first_rare), UNKNOWN)
            vectors = self.words(words)
            parts.append(vectors + embedding(forms, inputs["outside"]) if "outside" in inputs else vectors)
        if self.shapes:
            parts.append(embedding(forms, self.shapes(inputs["shapes"]).flatten(1)))
        if self.chars:
            parts.append(embedding(forms, self.chars(inputs["chars"], inputs["char_places"])))
        if self.tags:
            parts.append(self.tags(inputs["tags"]))
        return parts
