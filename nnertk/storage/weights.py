"""Saving and loading a torch model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from nnertk.inputs.preprocessor import Preprocessor
from nnertk.io.json import encode_json
from nnertk.io.staging import staged
from nnertk.models import build_model
from nnertk.models.base import Model
from nnertk.nn.devices import check_precision, explain_out_of_memory
from nnertk.nn.transformer import transformers_of, untrained_transformer
from nnertk.storage.description import WEIGHTS_FILE, Description, read_description, reading_part, write_description
from nnertk.storage.folder import (
    LOG_FILE,
    TRANSFORMER_FOLDER,
    load_preprocessor,
    own_files,
    save_preprocessor,
    save_pretrained,
)
from nnertk.storage.info import write_card
from nnertk.storage.migrations import current_weight_name


def save_model(
    model: Model, preprocessor: Preprocessor, description: Description, log: Iterable[Any], folder: Path
) -> None:
    """Write a whole model folder, or nothing."""
    with staged(folder, own_files(folder)) as draft:
        draft.mkdir()
        save_preprocessor(preprocessor, draft)
        (draft / LOG_FILE).write_bytes(b"".join(encode_json(epoch) + b"\n" for epoch in log))
        weights = {name: weight.to("cpu", copy=True) for name, weight in model.state_dict().items()}
        (draft / WEIGHTS_FILE).write_bytes(safetensors.torch.save(weights))
        if transformers := transformers_of(model):
            save_pretrained(transformers[0].network.config, draft / TRANSFORMER_FOLDER / "config.json")
        write_description(description, draft)
        write_card(draft)


def load_trained(folder: Path, device: torch.device) -> tuple[Model, Preprocessor]:
    """A model that is not exported, with its own settings."""
    description = read_description(folder)
    preprocessor = load_preprocessor(folder, description.settings, description)
    return load_model(folder, preprocessor, device), preprocessor


def load_model(folder: Path, preprocessor: Preprocessor, device: torch.device) -> Model:
    settings = preprocessor.settings
    transformer = None
    check_precision(device, settings.precision)
    if settings.has_transformer:
        with reading_part(folder / TRANSFORMER_FOLDER) as path:
            transformer = untrained_transformer(path, settings.transformer)
    with reading_part(folder / WEIGHTS_FILE) as path:
        model = build_model(settings, preprocessor.lexicon.vocabulary, transformer, len(preprocessor.types))
        weights = safetensors.torch.load_file(path)
        model.load_state_dict({current_weight_name(name): weight for name, weight in weights.items()})
    with explain_out_of_memory(device, "Use --device cpu, or a GPU with more free memory."):
        return model.to(device)
