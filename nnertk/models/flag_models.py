"""The two baselines that keep only where mentions of each type start, end and go on."""

from collections.abc import Sequence

from torch import Tensor

from nnertk.config.settings import Settings
from nnertk.decoding.rule import Decoding
from nnertk.inputs.batches import Arrays, padded
from nnertk.models.base import Gold
from nnertk.models.score_models import Mentions, WordModel
from nnertk.nn.protocols import Batch
from nnertk.structures import chain, mention_hypergraph, separators
from nnertk.structures.flags import read_nested, to_flags, to_spans
from nnertk.structures.predictions import Predictions


def _flags(mentions: Mentions, type_: object, length: int) -> list[int]:
    return to_flags((mention[:2] for mention in mentions if mention[2] == type_), length)


class FlagModel(WordModel):
    shortcoming = "it reads the starts and ends of one type as nested"

    @classmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        length = max((end for _, end, _ in mentions), default=0)
        read = {(*span, t) for t in {m[2] for m in mentions} for span in read_nested(_flags(mentions, t, length))}
        return [mention for mention in mentions if mention in read]

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.by_type(self.word_scores(batch), batch["lengths"])

    def targets(self, gold: Gold, lengths: Sequence[int]) -> Arrays:
        sentences = zip(gold, lengths, strict=True)
        return {"flags": padded([_flags(mentions, t, n) for mentions, n in sentences for t in range(self.types)])}


class MentionHypergraph(FlagModel):
    """Lu and Roth (2015)."""

    word_outputs = 4

    def loss(self, batch: Batch) -> Tensor:
        edges, lengths = self(batch)
        scores = mention_hypergraph.Scores(*edges.unbind(2))
        gold = mention_hypergraph.score(scores, batch["flags"], lengths)
        return (mention_hypergraph.log_partition(scores, lengths) - gold).sum()

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        edges, lengths = self(batch)
        tx, ti, ii, ix = edges.unbind(2)
        scores = mention_hypergraph.Scores(tx, ti - decoding.mention_penalty, ii, ix)
        spans = to_spans(mention_hypergraph.best(scores, lengths))
        return self.from_chains(spans, mention_hypergraph.probabilities(scores, lengths, spans))


class MentionSeparators(FlagModel):
    """Muis and Lu (2017)."""

    word_outputs = separators.OUTPUTS

    def loss(self, batch: Batch) -> Tensor:
        edges, lengths = self(batch)
        scores = separators.to_chain(edges, lengths)
        states = separators.to_states(batch["flags"])
        return (chain.log_partition(scores, lengths + 1) - chain.score(scores, states, lengths + 1)).sum()

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        edges, lengths = self(batch)
        scores = separators.to_chain(edges, lengths, decoding.mention_penalty)
        spans = to_spans(separators.best(scores, lengths))
        longest = max((spans[:, 2] - spans[:, 1]).tolist(), default=0)
        return self.from_chains(spans, separators.probabilities(scores, lengths, spans, longest))
