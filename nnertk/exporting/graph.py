"""Tracing `Model.decode`. torch.export cannot follow a loop whose tensors shrink, so this uses torch's tracer."""

import io
import warnings
from contextvars import copy_context
from typing import Any

import onnx
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from nnertk.decoding.rule import Decoding
from nnertk.exporting.loops import DOMAIN, close_loops, record_loop
from nnertk.exporting.operators import OPSET, own_operators
from nnertk.inference.onnx_backend import decoding_inputs
from nnertk.inputs.batches import Arrays
from nnertk.models.base import Model
from nnertk.structures.loops import RUNNER

_OUTPUTS = ["spans", "scores", "complements"]


class _Decoder(nn.Module):
    """The model, with a batch's arrays and the numbers of its decision rule as arguments."""

    def __init__(self, model: Model, decoding: Decoding, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self._decoding = decoding
        self._names = names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs = dict(zip(self._names, tensors, strict=True))
        numbers: dict[str, Any] = {name: inputs[name] for name in decoding_inputs(self._decoding)}
        return self.model.decode(inputs, replace(self._decoding, **numbers)).with_complements()


def trace(model: Model, batch: Arrays, decoding: Decoding) -> onnx.ModelProto:
    """A graph from any batch like this one, and `decoding_inputs`, to the three tensors of `Predictions`."""
    arrays = batch | decoding_inputs(decoding)
    file = io.BytesIO()
    free = {name: {axis: f"{name}_{axis}" for axis in range(array.ndim)} for name, array in arrays.items()}
    for name in arrays.keys() & {"shapes", "outside"}:  # A row's size is part of the weights' shapes.
        del free[name][1]
    free["shape_on_host"] = {}

    def export() -> None:
        RUNNER.set(record_loop)
        torch._C._jit_set_onnx_log_enabled(False)  # A fault would print the graph.
        torch.onnx.export(
            _Decoder(model, decoding, [*arrays]).eval(),
            tuple(map(torch.from_numpy, arrays.values())),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=[*arrays],
            output_names=_OUTPUTS,
            dynamic_axes=free | {name: {0: "mentions"} for name in _OUTPUTS},
        )

    # The tracer warns of every size that Python reads. Whether one was wrongly fixed shows in the check that follows.
    with warnings.catch_warnings(action="ignore"), own_operators(), torch.no_grad():
        copy_context().run(export)
    graph = onnx.load_from_string(file.getvalue())
    close_loops(graph.graph)
    for opset in [opset for opset in graph.opset_import if opset.domain == DOMAIN]:
        graph.opset_import.remove(opset)
    return graph
