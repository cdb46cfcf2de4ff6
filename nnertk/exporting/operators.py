"""The few torch operators that the exporter cannot write for tensors of any size, or writes slowly, in ONNX's terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from onnx import TensorProto
from torch.onnx import symbolic_helper
from torch.onnx.utils import register_custom_op_symbolic, unregister_custom_op_symbolic

OPSET = 18


def _constant(graph: Any, value: Any) -> Any:
    return graph.op("Constant", value_t=torch.tensor(value))


def _integer(value: Any) -> int:
    return int(symbolic_helper._maybe_get_const(value, "i"))


def _size(graph: Any, tensor: Any, axis: int) -> Any:
    return graph.op("Gather", graph.op("Shape", tensor), _constant(graph, axis))


def _unfold(graph: Any, tensor: Any, dimension: Any, size: Any, step: Any) -> Any:
    axis, zero, one = _integer(dimension), _constant(graph, 0), _constant(graph, 1)
    starts = graph.op("Range", zero, graph.op("Add", graph.op("Sub", _size(graph, tensor, axis), size), one), step)
    index = graph.op("Add", graph.op("Unsqueeze", starts, _constant(graph, [1])), graph.op("Range", zero, size, one))
    order = [other for other in range(tensor.type().dim() + 1) if other != axis + 1]
    return graph.op("Transpose", graph.op("Gather", tensor, index, axis_i=axis), perm_i=[*order, axis + 1])


def _sort(graph: Any, tensor: Any, *options: Any) -> Any:
    """TopK is always stable. `options` end in the axis and whether to descend, and perhaps a missing `out`."""
    axis, descending = [_integer(option) for option in options if not option.node().mustBeNone()][-2:]
    count = graph.op("Unsqueeze", _size(graph, tensor, axis), _constant(graph, [0]))
    return graph.op("TopK", tensor, count, axis_i=axis, largest_i=descending, outputs=2)


def _argsort(graph: Any, *arguments: Any) -> Any:
    return _sort(graph, *arguments)[1]


def _scatter_reduce(graph: Any, tensor: Any, dimension: Any, index: Any, source: Any, *_: Any) -> Any:
    """nnertk uses it for the maximum alone."""
    return graph.op("ScatterElements", tensor, index, source, axis_i=_integer(dimension), reduction_s="max")


def _cumsum(graph: Any, tensor: Any, dimension: Any, _: Any) -> Any:
    if tensor.type().scalarType() in ("Bool", "Int"):
        tensor = graph.op("Cast", tensor, to_i=TensorProto.INT64)
    return graph.op("CumSum", tensor, dimension)


def _softplus(graph: Any, tensor: Any, *_: Any) -> Any:
    """ONNX Runtime's own takes one value at a time."""
    rest = graph.op("Log", graph.op("Sigmoid", graph.op("Abs", tensor)))
    return graph.op("Sub", graph.op("Relu", tensor), rest)


_OPERATORS = {
    "softplus": _softplus,
    "unfold": _unfold,
    "sort": _sort,
    "argsort": _argsort,
    "scatter_reduce": _scatter_reduce,
    "cumsum": _cumsum,
}


@contextmanager
def own_operators() -> Iterator[None]:
    for name, symbolic in _OPERATORS.items():
        register_custom_op_symbolic(f"aten::{name}", symbolic, OPSET)
    try:
        yield
    finally:
        for name in _OPERATORS:
            unregister_custom_op_symbolic(f"aten::{name}", OPSET)
