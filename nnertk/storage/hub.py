"""Models on the Hugging Face Hub. No other name is ever downloaded."""

import os
import re
from pathlib import Path

from nnertk.errors import InputError, first_line
from nnertk.io.telemetry import disable_hub_telemetry
from nnertk.storage.folder import ALL_FILES

_PREFIX = re.compile(r"hf://?", re.IGNORECASE)  # `Path` makes one slash of two.
_NAME = re.compile(r"([\w.-]+/[\w.-]+)(?:@(.+?))?/?")


def model_folder(name: str | os.PathLike[str]) -> Path:
    """The folder itself, or for `hf://owner/name` or `hf://owner/name@revision` its copy in the hub's cache."""
    if not (prefix := _PREFIX.match(text := Path(name).as_posix())):
        return Path(name)
    place = f"hf://{text[prefix.end() :]}"
    if not (match := _NAME.fullmatch(text, prefix.end())):
        raise InputError(
            place, "this is not the name of a model", "Write hf://owner/name, or hf://owner/name@revision."
        )
    from huggingface_hub import snapshot_download

    disable_hub_telemetry()
    try:
        return Path(snapshot_download(match[1], revision=match[2], allow_patterns=list(ALL_FILES)))
    except Exception as error:  # The hub's, its HTTP client's and the file system's.
        remedy = "Check the name and your connection. For a private model, set HF_TOKEN."
        raise InputError(place, f"the model cannot be downloaded ({first_line(error)})", remedy) from None
