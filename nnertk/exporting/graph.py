"""Tracing `Model.decode` into an ONNX graph, and what depends on a word's form alone into another."""

from contextvars import copy_context
from typing import Any

import onnx
from msgspec.structs import replace
from torch import Tensor, nn

from nnertk.decoding.rule import Decoding
from nnertk.exporting.loops import close_loops, record_loop
from nnertk.exporting.torchscript import to_onnx
from nnertk.inference.onnx_backend import decoding_inputs
from nnertk.inputs.batches import Arrays
from nnertk.models.base import Model
from nnertk.nn.words import ConvolutionalNetwork
from nnertk.structures.loops import RUNNER

_OUTPUTS = ["spans", "scores", "complements", "gaps"]


class _Decoder(nn.Module):
    """The model, with a batch's arrays and the numbers of its decision rule as arguments."""

    def __init__(self, model: Model, decoding: Decoding, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self._decoding = decoding
        self._names = names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        inputs = dict(zip(self._names, tensors, strict=True))
        numbers: dict[str, Any] = {name: inputs[name] for name in decoding_inputs(self._decoding)}
        return self.model.decode(inputs, replace(self._decoding, **numbers)).columns()


class _FormReader(nn.Module):
    def __init__(self, network: ConvolutionalNetwork, names: list[str]) -> None:
        super().__init__()
        self.network = network
        self._names = names

    def forward(self, *tensors: Tensor) -> Tensor:
        return self.network.form_vectors(dict(zip(self._names, tensors, strict=True)))


def trace_forms(network: ConvolutionalNetwork, arrays: Arrays) -> onnx.ModelProto:
    """A graph from the arrays of any forms to their vectors."""
    outputs = ["form_vectors"]
    return to_onnx(_FormReader(network, list(arrays)).eval(), arrays, outputs, _dynamic_axes(arrays, outputs))


def trace(model: Model, batch: Arrays, decoding: Decoding) -> onnx.ModelProto:
    """A graph from any batch like this one, and `decoding_inputs`, to the tensors of `Predictions`."""
    inputs = batch | decoding_inputs(decoding)
    decoder = _Decoder(model, decoding, list(inputs)).eval()
    context = copy_context()  # Loops are recorded in this context alone.
    context.run(RUNNER.set, record_loop)
    outputs = _OUTPUTS if model.gap_finder else _OUTPUTS[:-1]
    graph = context.run(to_onnx, decoder, inputs, outputs, _dynamic_axes(inputs, outputs))
    close_loops(graph)
    return graph


def _dynamic_axes(inputs: Arrays, outputs: list[str]) -> dict[str, dict[int, str]]:
    """For each input and output, the names of the axes whose size varies with the batch."""
    axes = {}
    for name, array in inputs.items():
        axes[name] = {axis: f"{name}_{axis}" for axis in range(array.ndim)}
        if name in ("shapes", "outside", "form_vectors"):  # A row's size is part of the weights' shapes.
            del axes[name][1]
    axes["shape_on_host"] = {}
    for name in outputs:
        axes[name] = {0: "rows"}
    return axes
