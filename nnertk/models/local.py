"""Local hypergraphs as query-based sequence labelling (Yan and Song 2022)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from nnertk.config.settings import LocalSettings, Settings
from nnertk.data import Mention
from nnertk.decoding.rule import Decoding
from nnertk.errors import plural
from nnertk.inputs.batches import Arrays
from nnertk.models.base import Gold, Model
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures import local
from nnertk.structures.masks import mirror, word_mask
from nnertk.structures.predictions import Predictions


def _feedforward(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class Generator(nn.Module):
    """Equations 7 to 11: an LSTM that starts from a query and tags the words from there on."""

    def __init__(self, input_dim: int, settings: LocalSettings, types: int) -> None:
        super().__init__()
        size = settings.generator_dim
        self.zero_query = settings.query == "zero"
        self.query = nn.Identity() if input_dim == size or self.zero_query else nn.Linear(input_dim, size)
        self.cell = nn.LSTMCell(input_dim, size)
        self.tags = _feedforward(size, size, local.END + types)

    def begin(self, query: Tensor) -> local.State:
        state = query.new_zeros(query.shape[0], self.cell.hidden_size) if self.zero_query else self.query(query)
        return state, state

    def loss(self, query: Tensor, content: Tensor, false_starts: Tensor, gold: Batch) -> Tensor:
        """Equation 12 without its 1/N. `query` and `content` are [batch x word, size]; `gold` is from `_pack`."""
        # A false start is O at once. Taking that one step from every word saves asking the device which.
        hidden, _ = self.cell(content, self.begin(query))
        loss: Tensor = -self.tags(hidden).float().log_softmax(1)[:, local.OUTSIDE].where(false_starts, 0).sum()
        if sizes := gold["sizes_on_host"].tolist():
            state = self.begin(query.index_select(0, gold["words"][: sizes[0]]))
            steps = []
            for inputs in content.index_select(0, gold["words"]).split(sizes):
                state = self.cell(inputs, tuple(part[: len(inputs)] for part in state))
                steps.append(state[0])
            loss = loss + cross_entropy(self.tags(torch.cat(steps)).float(), gold["tags"], reduction="sum")
        return loss

    def generate(self, query: Tensor, content: Tensor, rows: Tensor, starts: Tensor, lengths: Tensor) -> Predictions:
        """The mentions from these starts. `rows` [batch x word] locates the states, so that mirroring copies none."""

        def step(words: Tensor, state: local.State) -> tuple[Tensor, local.State]:
            state = self.cell(content.index_select(0, rows[words]), state)
            return self.tags(state[0]), state

        return local.generate(starts, lengths, lambda words: self.begin(query.index_select(0, rows[words])), step)


class LocalModel(Model):
    """The leftward generator of the bidirectional form is the same thing on mirrored sentences."""

    can_export = True
    transformer_rate_factor = 0.5

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        self.starts = _feedforward(encoder.size, settings.local.generator_dim, 1)
        self.ends = _feedforward(encoder.size, settings.local.generator_dim, 1)
        self.rightwards = Generator(encoder.size, settings.local, types)
        self.leftwards = Generator(encoder.size, settings.local, types) if settings.local.bidirectional else None

    @staticmethod
    def networks(settings: Settings) -> int:
        return settings.local.networks

    @classmethod
    def coverage_note(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> str:
        lost = sum(len(sentence) - len({mention[:2] for mention in sentence}) for sentence in mentions)
        if not lost:
            return "The local model can represent every training mention."
        return (
            f"The local model gives a span one type. Training leaves out {plural(lost, 'mention')} "
            "whose span has another; scoring never does."
        )

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Start and end logits [batch, word], and query and content states [batch, word, size]."""
        states = self.encoder(batch)
        start, end, query, content = (states[min(role, len(states) - 1)] for role in range(4))
        return self.starts(start).squeeze(2).float(), self.ends(end).squeeze(2).float(), query, content

    def targets(self, gold: Gold, lengths: Sequence[int]) -> Arrays:
        mirrored = [
            [(n - end, n - start, type_) for start, end, type_ in g] for g, n in zip(gold, lengths, strict=True)
        ]
        sides = {"rightwards": _pack(gold, lengths), "leftwards": _pack(mirrored, lengths)}
        return {f"{side}.{key}": value for side, packed in sides.items() for key, value in packed.items()}

    def loss(self, batch: Batch) -> Tensor:
        settings = self.settings.local
        lengths = batch["lengths"]
        starts, ends, query, content = self(batch)
        mask = word_mask(lengths, starts.shape[1])

        def side_loss(side: str, generator: Generator | None, logits: Tensor, query: Tensor, content: Tensor) -> Tensor:
            gold = {key.partition(".")[2]: value for key, value in batch.items() if key.startswith(side)}
            focal = local.focal_loss(logits, gold["starts"], settings.focal_alpha, settings.focal_gamma)
            loss = settings.focal_weight * focal.where(mask, 0).sum()
            if generator is None:
                return loss
            false = local.candidates(logits.detach(), lengths, settings.train_lambda) & ~gold["starts"]
            return loss + generator.loss(query.flatten(0, 1), content.flatten(0, 1), false.flatten(), gold)

        rightwards = side_loss("rightwards", self.rightwards, starts, query, content)
        mirrored = (mirror(values, lengths) for values in (ends, query, content))
        return rightwards + side_loss("leftwards", self.leftwards, *mirrored)

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        lengths = batch["lengths"]
        starts, ends, query, content = self(batch)
        rows = torch.arange(starts.shape[0] * starts.shape[1], device=starts.device).view_as(starts)

        def read(generator: Generator, starts: Tensor, ends: Tensor, rows: Tensor) -> Predictions:
            candidates = local.candidates(starts, lengths, decoding.decode_lambda)
            found = generator.generate(query.flatten(0, 1), content.flatten(0, 1), rows.flatten(), candidates, lengths)
            return found.where(ends[found.spans[:, 0], found.spans[:, 2] - 1].sigmoid() >= decoding.end_threshold)

        found = read(self.rightwards, starts, ends, rows)
        if self.leftwards is None or decoding.threshold is None:
            return found
        mirrored = (mirror(values, lengths) for values in (ends, starts, rows))
        found = local.average(found, local.unmirror(read(self.leftwards, *mirrored), lengths))
        return found.where(found.scores > decoding.threshold)


def _pack(gold: Gold, lengths: Sequence[int]) -> Arrays:
    """The true starts' tags, step by step and longest first, as in a packed sequence."""
    words = max(lengths)
    sequences = [
        (sentence * words + start, tags)
        for sentence, (mentions, length) in enumerate(zip(gold, lengths, strict=True))
        for start, tags in local.to_tags(mentions, length).items()
    ]
    steps: list[list[tuple[int, int]]] = [[] for _ in range(max((len(tags) for _, tags in sequences), default=0))]
    for first, tags in sorted(sequences, key=lambda sequence: -len(sequence[1])):
        for step, tag in enumerate(tags):
            steps[step].append((first + step, tag))
    starts = np.zeros(len(lengths) * words, bool)
    starts[[first for first, _ in sequences]] = True
    return {
        "starts": starts.reshape(-1, words),
        "words": np.array([word for step in steps for word, _ in step], np.int64),
        "tags": np.array([tag for step in steps for _, tag in step], np.int64),
        "sizes_on_host": np.array([len(step) for step in steps], np.int64),
    }
