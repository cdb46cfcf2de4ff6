"""A Hugging Face encoder's config and tokeniser. Code that comes with a model is never run."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from nnertk.config.settings import TransformerSettings
from nnertk.errors import InputError, first_line
from nnertk.inputs.pieces import Encode, PieceTokenizer, SpecialPieces, encoder_of
from nnertk.io.telemetry import disable_hub_telemetry, without_hub_conversion

TRY_BERT = "Choose an encoder of the BERT family, such as google-bert/bert-base-cased."
ENCODER_HALVES = ("t5", "mt5", "umt5")
"""The encoder-decoder models of which transformers can load the encoder alone."""
_LONGEST_WINDOW = 512
_BERT_KEYS = {"vocab_size", "hidden_size", "num_hidden_layers", "type_vocab_size"}
_CASED_SHARE = 0.01
"""An uncased vocabulary has capitals in a few markers at most. A cased one has them in a tenth or more."""


def load_config(name: str, place: str) -> Any:
    """The config of a model on the hub or in a folder, after every check that needs no weights."""
    from transformers import AutoConfig, PreTrainedConfig

    disable_hub_telemetry()
    values, _ = PreTrainedConfig.get_config_dict(name)
    if values.keys() >= _BERT_KEYS and values.keys().isdisjoint({"model_type", "auto_map"}):
        # Checkpoints as old as BioBERT have no model_type.
        is_roberta = any(kind.startswith("Roberta") for kind in values.get("architectures") or ())
        config = AutoConfig.for_model("roberta" if is_roberta else "bert", **values)
    else:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    _refuse_unless_encoder(config, place)
    # A config can name a repository of attention code, which transformers would fetch and run.
    if config._attn_implementation not in (None, "eager", "sdpa"):
        cause = "the config asks for attention code of its own, which nnertk never runs"
        raise InputError(place, cause, "Remove attn_implementation from config.json.")
    return config


def load_tokenizer(name: str, settings: TransformerSettings, place: str) -> PieceTokenizer:
    from transformers import AutoTokenizer
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    config = load_config(name, place)
    load = partial(AutoTokenizer.from_pretrained, name, config=config, trust_remote_code=False)
    tokenizer = load()
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(place, "the model has no tokeniser", "Save its tokeniser into the same folder.")
    # BERT's tokeniser lower-cases unless it is told not to, and the cased SciBERT and BioBERT do not tell it.
    if loses_case(tokenizer) and "do_lower_case" not in get_tokenizer_config(name):
        tokenizer = load(do_lower_case=False)
    limit = min(tokenizer.model_max_length, _positions(config))  # A tokeniser may not know its model's limit.
    if settings.window > limit:
        raise InputError(place, f"the model reads at most {limit} pieces", f"Set window to {limit} or less.")
    window = settings.window or longest_window(tokenizer, config)
    special = SpecialPieces(tokenizer.pad_token_id, tokenizer.unk_token_id, tokenizer.all_special_ids)
    pieces = PieceTokenizer(_encoder(tokenizer), special, window, settings.pooling, tokenizer)
    if pieces.capacity < 1:
        raise InputError(place, "the window has no room for words", "Raise the setting window.")
    return pieces


def longest_window(tokenizer: Any, config: Any) -> int:
    """The most pieces that nnertk gives the network at once, unless the user says."""
    return int(min(tokenizer.model_max_length, _positions(config), _LONGEST_WINDOW))


def _encoder(tokenizer: Any) -> Encode:
    """Through `tokenizers`, unless the tokeniser is written in Python, as BERTweet's, PhoBERT's and FlauBERT's are."""
    if hasattr(tokenizer, "backend_tokenizer"):
        return encoder_of(tokenizer.backend_tokenizer)

    def encode(texts: list[str], add_special: bool) -> list[list[int]]:
        encoded = tokenizer(texts, add_special_tokens=add_special, split_special_tokens=True, verbose=False)
        pieces: list[list[int]] = encoded["input_ids"]
        return pieces

    return encode


def loses_case(tokenizer: Any) -> bool:
    """Whether the tokeniser lower-cases its text, although its vocabulary has capitals."""
    if not getattr(tokenizer, "do_lower_case", False):
        return False
    pieces = [piece for piece in tokenizer.get_vocab() if not piece.startswith(("[", "<"))]
    return sum(piece != piece.lower() for piece in pieces) > _CASED_SHARE * len(pieces)


def _positions(config: Any) -> float:
    """How many pieces the network can read at once. RoBERTa and its kin reserve two of their positions."""
    positions: int = getattr(config, "max_position_embeddings", 0)
    if positions <= 0:  # T5 and XLNet have relative positions alone.
        return math.inf
    return positions if config.model_type == "bert" else positions - 2


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Silence transformers, since only the command line prints. What it would warn of is checked here."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


@contextmanager
def loading_encoder(name: str, place: str = "") -> Iterator[str]:
    """Turn the faults of loading `--encoder` into messages. Yields the place that they name."""
    place = place or f"--encoder {name}"
    try:
        with quiet_transformers(), without_hub_conversion():
            yield place
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The hub client, the tokenisers and each architecture have errors of their own.
        if "trust_remote_code" in str(error):
            raise InputError(place, "the model needs code of its own, which nnertk never runs", TRY_BERT) from None
        if "tiktoken" in str(error).lower():  # What transformers tries last on a file that SentencePiece cannot read.
            raise InputError(place, "the tokeniser's SentencePiece file is damaged", "Download it again.") from None
        if Path(name).is_dir():
            remedy = "The folder must hold the config, weights and tokeniser that save_pretrained writes."
        else:
            remedy = "Check the name on huggingface.co and your connection, or give a model's folder, or lstm."
        raise InputError(place, f"the model cannot be loaded ({first_line(error)})", remedy) from None


def _refuse_unless_encoder(config: Any, place: str) -> None:
    """Judged by the config, before any weights are downloaded."""
    from transformers.models.auto import modeling_auto as auto

    kind = config.model_type
    if kind in ENCODER_HALVES:
        return
    # XLNet is listed as a generator, but reads both ways.
    generates = kind in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(place, f"{kind} is an encoder-decoder model whose encoder does not load alone", TRY_BERT)
    if (generates and kind != "xlnet") or getattr(config, "is_decoder", False):
        raise InputError(place, f"{kind} is a decoder-only model, which cannot see the words to come", TRY_BERT)
    if not hasattr(config, "vocab_size") or not hasattr(config, "hidden_size"):
        raise InputError(place, f"{kind} is not a text encoder", TRY_BERT)
