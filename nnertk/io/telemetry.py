"""The switches that keep libraries from reporting to their makers. docs/privacy.md has what each would send.

Each is thrown where nnertk first uses the library, so it holds in any process. `import nnertk` changes nothing.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


def import_onnxruntime() -> Any:
    """ONNX Runtime reads the variable as it loads. The call is for a program that has loaded it already."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = import_module("onnxruntime")
    runtime.disable_telemetry_events()
    return runtime


def disable_hub_telemetry() -> None:
    """For huggingface_hub and transformers, which read the constant, and hf_xet, which reads the variable."""
    from huggingface_hub import constants

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    constants.HF_HUB_DISABLE_TELEMETRY = True


@contextmanager
def without_hub_conversion() -> Iterator[None]:
    """transformers would ask the Hub, from a thread, to convert old weights and open a pull request with them.

    A program's own models may rely on that, so the variable is put back.
    """
    before = os.environ.get(_NO_CONVERSION)
    os.environ[_NO_CONVERSION] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(_NO_CONVERSION, None)
        else:
            os.environ[_NO_CONVERSION] = before
