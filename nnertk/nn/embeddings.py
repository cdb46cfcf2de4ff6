"""A word's own inputs, before any context: its vector, affixes and shape, characters and POS tag."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from nnertk.config.settings import EmbeddingSettings
from nnertk.inputs.lexicon import FIRST, PADDING, SHAPE_BUCKETS, SHAPES, UNKNOWN, Vocabulary
from nnertk.nn.characters import CharCNN, CharLSTM
from nnertk.nn.growth import Layout, Table
from nnertk.nn.protocols import Batch

SCALE = 0.4
"""The standard deviation at which every table starts. Loaded word vectors are brought to it too."""


def _table(rows: int, size: int) -> nn.Embedding | None:
    return nn.Embedding.from_pretrained(SCALE * torch.randn(rows, size), freeze=False) if size else None


class Embeddings(nn.Module):
    def __init__(self, settings: EmbeddingSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.first_rare = FIRST + vocabulary.common
        self.rare_word_dropout = settings.rare_word_dropout
        self.words = _table(FIRST + len(vocabulary.words), settings.word_dim)
        self.shapes = _table(SHAPES * SHAPE_BUCKETS, settings.shape_dim)
        self.tags = _table(FIRST + len(vocabulary.tags), settings.pos_dim)
        reader = CharCNN if settings.char_encoder == "cnn" else CharLSTM
        self.chars = reader(FIRST + len(vocabulary.chars), settings.char_dim) if settings.char_dim else None
        self.form_size = settings.word_dim + SHAPES * settings.shape_dim + (self.chars.size if self.chars else 0)
        self.size = self.form_size + settings.pos_dim
        # Rows that training never reaches must say nothing: a word with an outside vector, an unseen tag.
        with torch.no_grad():
            for table in (self.words, self.tags):
                if table:
                    table.weight[[PADDING, UNKNOWN]] = 0

    def layouts(self) -> dict[Tensor, Layout]:
        characters = self.chars.embedding if self.chars else None
        tables = {Table.WORDS: self.words, Table.TAGS: self.tags, Table.CHARACTERS: characters}
        return {layer.weight: Layout(table) for table, layer in tables.items() if layer}

    def forward(self, batch: Batch) -> list[Tensor]:
        """The parts that are switched on, in tensors [batch, word, size] that are to be joined."""
        forms = batch["forms"]
        if self.form_size and not self.training:  # In training, each place of a rare word has its own dropout.
            return [embedding(forms, torch.cat(self.of_forms(batch), 1)), *self.of_tags(batch)]
        parts = []
        if self.words:
            vectors = self.words(self._sometimes_unknown(batch["words"][forms]))
            parts.append(vectors + embedding(forms, batch["outside"]) if "outside" in batch else vectors)
        return [*parts, *(embedding(forms, part) for part in self._spelling(batch)), *self.of_tags(batch)]

    def of_forms(self, batch: Batch) -> list[Tensor]:
        """The parts that depend on a word's form alone, once for each of the batch's distinct forms: [form, size]."""
        if not self.words:
            return self._spelling(batch)
        vectors = self.words(self._sometimes_unknown(batch["words"]))
        return [vectors + batch["outside"] if "outside" in batch else vectors, *self._spelling(batch)]

    def of_tags(self, batch: Batch) -> list[Tensor]:
        return [self.tags(batch["tags"])] if self.tags else []

    def _sometimes_unknown(self, words: Tensor) -> Tensor:
        """Training teaches the unknown word on the words that are most like it."""
        if not self.training:
            return words
        unlucky = torch.rand(words.shape, device=words.device) < self.rare_word_dropout
        return words.masked_fill(unlucky & (words >= self.first_rare), UNKNOWN)

    def _spelling(self, batch: Batch) -> list[Tensor]:
        parts = [self.shapes(batch["shapes"]).flatten(1)] if self.shapes else []
        return [*parts, self.chars(batch["chars"], batch["char_places"])] if self.chars else parts


def word_tables(model: nn.Module) -> list[Tensor]:
    """The word vectors of each of the model's networks."""
    return [module.words.weight for module in model.modules() if isinstance(module, Embeddings) and module.words]
