"""A Hugging Face encoder as a vector for each word. Code that comes with a model is never run."""

from pathlib import Path
from typing import Any, Self, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from nnertk.config.settings import TransformerSettings
from nnertk.errors import InputError
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.inputs.pretrained import (
    ENCODER_HALVES,
    TRY_BERT,
    load_config,
    load_tokenizer,
    loading_encoder,
    quiet_transformers,
)
from nnertk.nn.protocols import Batch
from nnertk.nn.standardizer import Standardizer
from nnertk.structures.masks import word_mask

# Given a padding mask, transformers asks the device whether it masks anything, and waits for the answer.
# These architectures also take a finished attention mask, and then ask nothing.
_SQUARE_MASK = {"bert", "roberta", "xlm-roberta", "distilbert", "electra"}


class Transformer(nn.Module):
    def __init__(self, network: Any, settings: TransformerSettings) -> None:
        super().__init__()
        self.network = network
        self.frozen = settings.frozen
        self.size: int = network.config.hidden_size
        self.takes_max = settings.pooling == "max"
        self.square_mask = network.config.model_type in _SQUARE_MASK and network.config._attn_implementation == "sdpa"
        self._mixed_layers = settings.mixed_layers
        self.standardizer = Standardizer(self.size) if settings.standardize else None
        self._tuned = [] if self.frozen else _top_layers(network, settings.tuned_layers)
        network.requires_grad_(False)
        for part in self._tuned:
            part.requires_grad_()
        self.train()

    def train(self, mode: bool = True) -> Self:
        """Only the layers that are tuned have dropout. So a frozen network gives what its cache holds."""
        super().train(False)
        for part in self._tuned:
            part.train(mode)
        return self

    def forward(self, batch: Batch) -> Tensor:
        """[batch, word, size], from the tensors of `PieceTokenizer` or of a cache."""
        vectors = batch["cached"].float() if "cached" in batch else self.word_vectors(batch)
        return self.standardizer(vectors) if self.standardizer else vectors

    def word_vectors(self, batch: Batch) -> Tensor:
        """The pieces' states pooled into words, which is what a cache holds."""
        states = self._piece_states(batch["pieces"], batch["piece_lengths"])
        states = states.flatten(0, 1).index_select(0, batch["sources"])
        # A trace would take plain numbers for constants.
        shape = batch["shape_on_host"]
        is_traced = torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]
        sentences, longest = cast(tuple[int, int], shape.unbind() if is_traced else shape.tolist())
        owners = batch["owners"].unsqueeze(1)
        words = states.new_zeros(sentences * longest, self.size)
        counts = words[:, :1].scatter_add(0, owners, torch.ones_like(states[:, :1]))
        if self.takes_max:
            words = (words - torch.inf).scatter_reduce(0, owners.expand_as(states), states, "amax").where(counts > 0, 0)
        else:
            words = words.scatter_add(0, owners.expand_as(states), states) / counts.clamp(min=1)
        return words.view(-1, longest, self.size)

    def _piece_states(self, pieces: Tensor, lengths: Tensor) -> Tensor:
        mask = word_mask(lengths, pieces.shape[1])
        mask = mask[:, None, None].expand(-1, 1, mask.shape[1], -1) if self.square_mask else mask.long()
        output = self.network(input_ids=pieces, attention_mask=mask, output_hidden_states=self._mixed_layers != 1)
        last: Tensor = output.last_hidden_state
        if self._mixed_layers == 1:
            return last
        # Some encoders shorten the sequence in their inner layers.
        layers = [*(states for states in output.hidden_states[1:-1] if states.shape == last.shape), last]
        count = (len(layers) + 1) // 2 if self._mixed_layers == "half" else self._mixed_layers
        # Each is normalised first, since in a pre-norm network they grow with depth.
        return torch.stack([layer_norm(states.float(), (self.size,)) for states in layers[-count:]]).mean(0)


def _top_layers(network: Any, count: int | str) -> list[nn.Module]:
    """The last `count` layers, or for "all" the whole network with its embeddings."""
    if isinstance(count, str):
        return [network]
    depth = getattr(network.config, "num_hidden_layers", 0)
    stacks = [part for part in network.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
    if not stacks:
        cause = "this encoder has no stack of separate layers"
        raise InputError(f"tuned_layers={count}", cause, "Set tuned_layers=all, or freeze=true.")
    return list(stacks[0][-count:])


def transformers_of(model: nn.Module) -> list[Transformer]:
    return [module for module in model.modules() if isinstance(module, Transformer)]


def load_pretrained(name: str, settings: TransformerSettings) -> tuple[PieceTokenizer, Transformer]:
    """The tokeniser and the pretrained network of a model on the hub or in a folder."""
    with loading_encoder(name) as place:
        pieces = load_tokenizer(name, settings, place)
        config = load_config(name, place)
        network, report = _auto_class(config).from_pretrained(
            name, config=config, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise InputError(place, f"the model lacks weights, such as {missing[0]}", "Download it again.")
        network = _without_pooler(network)
        _check_by_running(network, pieces, place)
        if settings.checkpointing:
            enable_checkpointing(network)
    return pieces, Transformer(network, settings)


def enable_checkpointing(network: Any) -> None:
    network.config.use_cache = False  # An encoder has none, but transformers would warn of it.
    # transformers renamed this within the range of versions that nnertk supports.
    enable = getattr(network, "activation_checkpointing_enable", network.gradient_checkpointing_enable)
    enable({"use_reentrant": False})
    network.disable_input_require_grads()  # Or the backward pass would run through the layers that are not tuned.


def untrained_transformer(folder: Path, settings: TransformerSettings) -> Transformer:
    """The network that a folder's config describes, with its weights still to be loaded."""
    with quiet_transformers():
        config = load_config(str(folder), str(folder))
        network = _auto_class(config).from_config(config, trust_remote_code=False, dtype=torch.float32)
    return Transformer(_without_pooler(network), settings)


def _auto_class(config: Any) -> Any:
    from transformers import AutoModel, AutoModelForTextEncoding

    return AutoModelForTextEncoding if config.model_type in ENCODER_HALVES else AutoModel


def _check_by_running(network: Any, pieces: PieceTokenizer, place: str) -> None:
    rows = network.get_input_embeddings().num_embeddings
    if len(pieces.tokenizer) > rows:
        cause = f"the tokeniser has {len(pieces.tokenizer):,} pieces, and the model only {rows:,}"
        raise InputError(place, cause, "Save the model with the tokeniser that it was trained with.")
    probe = torch.tensor([[rows - 1] * 7 + [last] for last in (rows - 1, rows - 2)])
    with torch.no_grad():
        first = network(input_ids=probe, attention_mask=torch.ones_like(probe)).last_hidden_state[:, 0]
    if torch.equal(first[0], first[1]):
        raise InputError(place, "the model reads from left to right only", TRY_BERT)


def _without_pooler(network: Any) -> Any:
    """The network without its sentence pooler, which would be a weight without a gradient."""
    if getattr(network, "pooler", None) is not None:
        network.pooler = None
    return network
