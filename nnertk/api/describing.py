"""Describing a model."""

from typing import Any

from nnertk.io.datasets import StrPath
from nnertk.storage.hub import model_folder
from nnertk.storage.info import read_info


def info(model: StrPath) -> dict[str, Any]:
    """Describe a model.

    Args:
        model: A model folder, or `hf://owner/name`.

    Returns:
        Its id, types, data, dev scores, versions and settings, as `nnertk info --json` prints them.

    Example:
        >>> nnertk.info("model")["types"]
    """
    return read_info(model_folder(model))
