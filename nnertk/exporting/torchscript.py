"""Every call of torch's TorchScript exporter. It is deprecated, but `torch.export` cannot follow a shrinking loop.

Much of what this module uses is private: `torch._C`, `symbolic_helper`, and the graphs and values that a symbolic
function is given. So the `export` extra caps torch's version, and this is the module to check before raising the cap.
"""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import onnx
import torch
from onnx import TensorProto
from torch import Tensor, nn
from torch.onnx import symbolic_helper
from torch.onnx.utils import register_custom_op_symbolic, unregister_custom_op_symbolic

from nnertk.inputs.batches import Arrays
from nnertk.structures.loops import Tensors

OPSET = 18
MARKER_DOMAIN = "nnertk"
_LEAST_EXPONENT = -80.0
_ONNX_TYPES = {torch.float32: TensorProto.FLOAT, torch.int64: TensorProto.INT64, torch.bool: TensorProto.BOOL}


def to_onnx(
    module: nn.Module, inputs: Arrays, outputs: list[str], dynamic_axes: dict[str, dict[int, str]]
) -> onnx.ModelProto:
    """Trace one call of the module, with `inputs` as its arguments in order.

    Args:
        module: What to trace, in evaluation mode.
        inputs: Example values, by the names that the graph gives its inputs.
        outputs: The names of the graph's outputs.
        dynamic_axes: For each input and output, the names of the axes whose size may vary.
    """
    file = io.BytesIO()
    # The tracer warns of every size that Python reads. Whether one was wrongly fixed shows in the check of the export.
    with warnings.catch_warnings(action="ignore"), _without_log(), _custom_operators(), torch.no_grad():
        torch.onnx.export(
            module,
            tuple(torch.from_numpy(array) for array in inputs.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=dynamic_axes,
        )
    return onnx.load_from_string(file.getvalue())


@contextmanager
def _without_log() -> Iterator[None]:
    """A fault would otherwise print the whole graph."""
    was_enabled = torch._C._jit_is_onnx_log_enabled()
    torch._C._jit_set_onnx_log_enabled(False)
    try:
        yield
    finally:
        torch._C._jit_set_onnx_log_enabled(was_enabled)


def mark(kind: str, inputs: Tensors, values: Tensors) -> Tensors:
    """Put a node of this kind, in `MARKER_DOMAIN`, into the traced graph, with one output for each input.

    While tracing, its outputs are `values`. ONNX is told only their ranks and types, the latter also as the node's
    attribute `types`.
    """
    apply: Callable[..., Tensors] = _Marker.apply
    return apply(kind, lambda: values, *inputs)  # Behind a function, the values are hidden from the tracer.


class _Marker(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, kind: str, values: Callable[[], Tensors], *inputs: Tensor) -> Tensors:
        return tuple(value.clone() for value in values())

    @staticmethod
    def symbolic(graph: Any, kind: str, values: Callable[[], Tensors], *inputs: Any) -> Any:
        types = [_ONNX_TYPES[value.dtype] for value in values()]
        outputs = graph.op(f"{MARKER_DOMAIN}::{kind}", *inputs, types_i=types, outputs=len(inputs))
        for output, input_, value in zip(outputs, inputs, values(), strict=True):
            output.setType(input_.type().with_sizes([None] * value.dim()))
        return outputs


# The few operators that the exporter cannot write for tensors of any size, or writes in a form that runs slowly.


def _constant(graph: Any, value: Any) -> Any:
    return graph.op("Constant", value_t=torch.tensor(value))


def _integer(value: Any) -> int:
    return int(symbolic_helper._maybe_get_const(value, "i"))


def _size(graph: Any, tensor: Any, axis: int) -> Any:
    return graph.op("Gather", graph.op("Shape", tensor), _constant(graph, axis))


def _unfold(graph: Any, tensor: Any, dimension: Any, size: Any, step: Any) -> Any:
    axis = _integer(dimension)
    zero = _constant(graph, 0)
    one = _constant(graph, 1)
    last_start = graph.op("Sub", _size(graph, tensor, axis), size)
    starts = graph.op("Range", zero, graph.op("Add", last_start, one), step)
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
    """relu(x) - log sigmoid(|x|), since ONNX Runtime's Softplus is not vectorised."""
    rest = graph.op("Log", graph.op("Sigmoid", graph.op("Abs", tensor)))
    return graph.op("Sub", graph.op("Relu", tensor), rest)


def _softmax(graph: Any, tensor: Any, dimension: Any, _: Any) -> Any:
    """Along an inner axis, ONNX Runtime's own is slow. So is its Exp where it underflows, which pruned spans would."""
    axis = _integer(dimension)
    if axis == -1 or axis + 1 == tensor.type().dim():
        return graph.op("Softmax", tensor)
    axes = _constant(graph, [axis])
    least = _constant(graph, _LEAST_EXPONENT)
    exponents = graph.op("Sub", tensor, graph.op("ReduceMax", tensor, axes))
    is_above = graph.op("Cast", graph.op("Greater", exponents, least), to_i=TensorProto.FLOAT)
    powers = graph.op("Mul", graph.op("Exp", graph.op("Max", exponents, least)), is_above)
    return graph.op("Div", powers, graph.op("ReduceSum", powers, axes))


_OPERATORS = {
    "softmax": _softmax,
    "softplus": _softplus,
    "unfold": _unfold,
    "sort": _sort,
    "argsort": _argsort,
    "scatter_reduce": _scatter_reduce,
    "cumsum": _cumsum,
}


@contextmanager
def _custom_operators() -> Iterator[None]:
    for name, symbolic in _OPERATORS.items():
        register_custom_op_symbolic(f"aten::{name}", symbolic, OPSET)
    try:
        yield
    finally:
        for name in _OPERATORS:
            unregister_custom_op_symbolic(f"aten::{name}", OPSET)
