"""A Hugging Face encoder's network. Code that comes with a model is never run."""

from pathlib import Path
from typing import Any

import torch

from nnertk.config.settings import TransformerSettings
from nnertk.errors import InputError
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.inputs.pretrained import CHOOSE_AN_ENCODER, load_config, load_tokenizer, loading_encoder, quiet_transformers
from nnertk.nn.transformer import Transformer


def load_pretrained(name: str, settings: TransformerSettings) -> tuple[PieceTokenizer, Transformer]:
    """The tokeniser and the pretrained network of a model on the hub or in a folder."""
    from transformers import AutoModel

    with loading_encoder(name) as place:
        pieces = load_tokenizer(name, settings, place)
        network, report = AutoModel.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise InputError(place, f"the model lacks weights, such as {missing[0]}", "Download it again.")
        network = _without_pooler(network)
        _check_by_running(network, pieces, place)
        if settings.checkpointing:
            network.config.use_cache = False  # An encoder has none, but transformers would warn of it.
            # transformers renamed this within the range of versions that nnertk supports.
            getattr(network, "activation_checkpointing_enable", network.gradient_checkpointing_enable)()
    return pieces, Transformer(network, settings)


def untrained_transformer(folder: Path, settings: TransformerSettings) -> Transformer:
    """The network that a folder's config describes, with its weights still to be loaded."""
    from transformers import AutoModel

    with quiet_transformers():
        config = load_config(str(folder), str(folder))
        network = AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
    return Transformer(_without_pooler(network), settings)


def _check_by_running(network: Any, pieces: PieceTokenizer, place: str) -> None:
    rows = network.get_input_embeddings().num_embeddings
    if len(pieces.tokenizer) > rows:
        cause = f"the tokeniser has {len(pieces.tokenizer):,} pieces, and the model only {rows:,}"
        raise InputError(place, cause, "Save the model with the tokeniser that it was trained with.")
    probe = torch.tensor([[rows - 1] * 7 + [last] for last in (rows - 1, rows - 2)])
    with torch.no_grad():
        first = network(input_ids=probe, attention_mask=torch.ones_like(probe)).last_hidden_state[:, 0]
    if torch.equal(first[0], first[1]):
        raise InputError(place, "the model reads from left to right only", CHOOSE_AN_ENCODER)


def _without_pooler(network: Any) -> Any:
    """The sentence pooler is never used, and would be a weight without a gradient."""
    if getattr(network, "pooler", None) is not None:
        network.pooler = None
    return network
