"""A small language model that reads both ways. Its states are further inputs, as in ELMo (Peters et al. 2018)."""

import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding

from nnertk.config.settings import Settings
from nnertk.inputs.lexicon import Vocabulary
from nnertk.nn.bilstm import BiLSTM
from nnertk.nn.embeddings import Embeddings
from nnertk.nn.protocols import Batch
from nnertk.nn.standardizer import Standardizer
from nnertk.structures.masks import word_mask

_SIZE = 128
_IGNORED = -100


class LanguageModel(nn.Module):
    """It is frozen, because tuning it on the labels washes out most of what it has learned."""

    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.embeddings = Embeddings(replace(settings.embedding, pos_dim=0, rare_word_dropout=0), vocabulary)
        self.layer = BiLSTM(self.embeddings.size, settings.language_model_dim)
        self.size = 2 * settings.language_model_dim
        self.standardizer = Standardizer(self.size)
        self.requires_grad_(False)
        if self.embeddings.words:  # Its vectors are never trained, so a word that is given none must say nothing.
            self.embeddings.words.weight.zero_()

    def forward(self, batch: Batch) -> Tensor:
        """[batch, word, size]."""
        states: Tensor = self.standardizer(self.layer(torch.cat(self.embeddings(batch), 2), batch["lengths"]))
        return states

    def learned(self) -> dict[str, Tensor]:
        """Its weights and buffers, less the word vectors. None of them depends on the vocabulary's words."""
        return {
            name: weight
            for name, weight in self.state_dict(keep_vars=True).items()
            if name != "embeddings.words.weight"
        }


def language_model_of(model: nn.Module) -> LanguageModel:
    return next(module for module in model.modules() if isinstance(module, LanguageModel))


class NextWord(nn.Module):
    """Each direction picks the next word from among the batch's distinct words, which it knows by their own inputs.

    So there is no softmax over a vocabulary, and a rare word teaches as much as its spelling says.
    """

    def __init__(self, model: LanguageModel) -> None:
        super().__init__()
        self.model = model
        inputs = model.embeddings.size
        self.rightwards = nn.Linear(model.size // 2, _SIZE)
        self.leftwards = nn.Linear(model.size // 2, _SIZE)
        self.candidates = nn.Sequential(nn.Linear(inputs, 2 * _SIZE), nn.ReLU(), nn.Linear(2 * _SIZE, _SIZE))
        for weight in model.learned().values():
            weight.requires_grad_(isinstance(weight, nn.Parameter))

    def forward(self, batch: Batch, in_bf16: bool = False) -> Tensor:
        """The mean loss of a prediction. `in_bf16` is for a CPU that has it."""
        forms = batch["forms"]
        lengths = batch["lengths"]
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
            inputs = torch.cat(self.model.embeddings.of_forms(batch), 1)
            rightwards, leftwards = self.model.layer(embedding(forms, inputs), lengths, in_bf16).chunk(2, 2)
            queries = torch.stack([self.rightwards(rightwards[:, :-1]), self.leftwards(leftwards[:, 1:])])
            scores = queries.flatten(0, 2) @ self.candidates(inputs).T
        is_pair = word_mask(lengths, forms.shape[1])[:, 1:]
        wanted = torch.stack([forms[:, 1:], forms[:, :-1]]).where(is_pair, _IGNORED)
        return cross_entropy(scores.float(), wanted.flatten(), ignore_index=_IGNORED)
