"""Loading and saving Hugging Face models. Code that comes with a model is never run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from nnertk.config.settings import Settings
from nnertk.errors import InputError, first_line
from nnertk.inputs.pieces import PieceTokenizer
from nnertk.nn.transformer import Transformer

_CHOOSE = "Choose an encoder of the BERT family, such as google-bert/bert-base-cased."
_LONGEST_WINDOW = 512


def load_splitter(settings: Settings) -> PieceTokenizer:
    """The encoder's tokeniser, after every check that needs no weights."""
    from transformers import AutoConfig

    name, place = settings.encoder, f"--encoder {settings.encoder}"
    with _loading(name, place):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        _refuse_unless_encoder(config, place)
        _refuse_kernels(config, place)
        return _splitter(name, config, settings, place)


def load_pretrained(settings: Settings) -> tuple[PieceTokenizer, Transformer]:
    """The encoder that the settings name, checked by running it."""
    from transformers import AutoModel

    name, place, splitter = settings.encoder, f"--encoder {settings.encoder}", load_splitter(settings)
    with _loading(name, place):
        network, report = AutoModel.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise InputError(place, f"the model lacks weights, such as {missing[0]}", "Download it again.")
        network = _without_pooler(network)
        _refuse_unless_it_reads_both_ways(network, splitter, place)
        if settings.checkpointing:
            network.config.use_cache = False  # An encoder has none, but transformers would warn of it.
            # transformers renamed this within the range of versions that nnertk supports.
            getattr(network, "activation_checkpointing_enable", network.gradient_checkpointing_enable)()
    return splitter, Transformer(network, settings)


def load_skeleton(folder: Path, settings: Settings) -> tuple[PieceTokenizer, Transformer]:
    """The encoder that `save_skeleton` described, with weights still to be filled in. Needs no network."""
    from transformers import AutoConfig, AutoModel

    with _quiet():
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
        _refuse_kernels(config, str(folder))
        network = AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
        splitter = _splitter(str(folder), config, settings, str(folder))
    return splitter, Transformer(_without_pooler(network), settings)


def save_skeleton(splitter: PieceTokenizer, transformer: Transformer, folder: Path) -> None:
    """The config and the tokeniser, without the paths that they were loaded from."""
    transformer.network.config.save_pretrained(folder)
    splitter.tokenizer.save_pretrained(folder)
    for path in (folder / "config.json", folder / "tokenizer_config.json"):
        values = json.loads(path.read_bytes())
        kept = {key: value for key, value in values.items() if not key.endswith(("name_or_path", "_file"))}
        path.write_text(json.dumps(kept, indent=2), encoding="utf-8")


@contextmanager
def _quiet() -> Iterator[None]:
    """Only the command line prints. What the library would warn of is checked here."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _loading(name: str, place: str) -> Iterator[None]:
    try:
        with _quiet():
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The hub client, the tokenisers and each architecture have errors of their own.
        if "trust_remote_code" in str(error):
            raise InputError(place, "the model needs code of its own, which nnertk never runs", _CHOOSE) from None
        if Path(name).is_dir():
            remedy = "The folder must hold the config, weights and tokeniser that save_pretrained writes."
        else:
            remedy = "Check the name on huggingface.co and your connection, or give a model's folder, or lstm."
        raise InputError(place, f"the model cannot be loaded ({first_line(error)})", remedy) from None


def _refuse_kernels(config: Any, place: str) -> None:
    """A config can name a repository of attention code, which transformers would fetch and run."""
    if config._attn_implementation not in (None, "eager", "sdpa"):
        cause = "the config asks for attention code of its own, which nnertk never runs"
        raise InputError(place, cause, "Remove attn_implementation from config.json.")


def _refuse_unless_encoder(config: Any, place: str) -> None:
    """Judged by the config, before any weights are downloaded."""
    from transformers.models.auto import modeling_auto as auto

    kind = config.model_type
    generates = kind in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(place, f"{kind} is an encoder-decoder model", _CHOOSE)
    if generates or getattr(config, "is_decoder", False):
        raise InputError(place, f"{kind} is a decoder-only model, which cannot see the words to come", _CHOOSE)
    if not hasattr(config, "vocab_size") or not hasattr(config, "hidden_size"):
        raise InputError(place, f"{kind} is not a text encoder", _CHOOSE)


def _refuse_unless_it_reads_both_ways(network: Any, splitter: PieceTokenizer, place: str) -> None:
    rows = network.get_input_embeddings().num_embeddings
    if len(splitter.tokenizer) > rows:
        cause = f"the tokeniser has {len(splitter.tokenizer):,} pieces, and the model only {rows:,}"
        raise InputError(place, cause, "Save the model with the tokeniser that it was trained with.")
    pieces = torch.tensor([[rows - 1] * 7 + [last] for last in (rows - 1, rows - 2)])
    with torch.no_grad():
        first = network(input_ids=pieces, attention_mask=torch.ones_like(pieces)).last_hidden_state[:, 0]
    if torch.equal(first[0], first[1]):
        raise InputError(place, "the model reads from left to right only", _CHOOSE)


def _without_pooler(network: Any) -> Any:
    """The sentence pooler is never used, and would be a weight without a gradient."""
    if getattr(network, "pooler", None) is not None:
        network.pooler = None
    return network


def _splitter(name: str, config: Any, settings: Settings, place: str) -> PieceTokenizer:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(place, "the model has no tokeniser", "Save its tokeniser into the same folder.")
    # RoBERTa and its kin reserve two of their positions, and a tokeniser may not know its model's limit.
    positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW)
    limit = min(tokenizer.model_max_length, positions if config.model_type == "bert" else positions - 2)
    if settings.window > limit:
        raise InputError(place, f"the model reads at most {limit} pieces", f"Set window to {limit} or less.")
    splitter = PieceTokenizer(tokenizer, settings.window or min(limit, _LONGEST_WINDOW), settings.pooling)
    if splitter.capacity < 1:
        raise InputError(place, "the window has no room for words", "Raise the setting window.")
    return splitter
