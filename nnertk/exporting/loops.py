"""From `repeat` to ONNX's Loop. Tracing records one step between two markers, and that becomes the loop's body."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import torch
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper
from torch import Tensor

from nnertk.structures.loops import Step, Tensors, run_loop

DOMAIN = "nnertk"
_TYPES = {torch.float32: TensorProto.FLOAT, torch.int64: TensorProto.INT64, torch.bool: TensorProto.BOOL}


class _Marker(torch.autograd.Function):
    """A node that gives `values` while it is traced. Of its outputs, ONNX is told only the types and ranks."""

    @staticmethod
    def forward(_: Any, kind: str, values: Callable[[], Tensors], *tensors: Tensor) -> Tensors:
        return tuple(value.clone() for value in values())

    @staticmethod
    def symbolic(graph: Any, kind: str, values: Callable[[], Tensors], *inputs: Any) -> Any:
        types = [_TYPES[value.dtype] for value in values()]
        outputs = graph.op(f"{DOMAIN}::{kind}", *inputs, types_i=types, outputs=len(inputs))
        for output, input_, value in zip(outputs, inputs, values(), strict=True):
            output.setType(input_.type().with_sizes([None] * value.dim()))
        return outputs


_mark: Callable[..., Tensors] = _Marker.apply


def record_loop(step: Step, first: Tensors) -> Tensors:
    with ThreadPoolExecutor(1) as untraced:  # What follows the loop needs its real results.
        results = untraced.submit(torch.no_grad()(run_loop), step, first).result()
    state, outputs = step(*_mark("Enter", lambda: first, *first))
    carried = cast(Tensor, state[0].shape[0]) > 0, *state  # While tracing, a size is a tensor.
    return tuple(_mark("Leave", lambda: (*carried, *results), *carried, *outputs)[len(carried) :])


def close_loops(graph: GraphProto) -> None:
    """Replace each pair of markers, and the nodes between them that depend on the first, with a Loop."""
    nodes: list[NodeProto] = []
    body: list[NodeProto] = []
    varying: set[str] = set()
    for node in graph.node:
        if node.domain == DOMAIN and node.op_type == "Leave":
            nodes += _loop(body[0], body[1:], node)
            body, varying = [], set()
        elif node.domain == DOMAIN or varying.intersection(node.input):
            body.append(node)
            varying.update(node.output)
        else:
            nodes.append(node)
    graph.ClearField("value_info")
    graph.ClearField("node")
    graph.node.extend(nodes)


def _loop(enter: NodeProto, body: list[NodeProto], leave: NodeProto) -> list[NodeProto]:
    """Each output is gathered in a sequence, which the loop carries beside its state."""
    carried, name = 1 + len(enter.output), leave.name
    outputs, results = leave.input[carried:], leave.output[carried:]
    empty, before, after, whole = ([f"{result}/{stage}" for result in results] for stage in range(4))
    copies = [f"{name}/next {number}" for number in range(carried)]  # A body may not give an input as an output.
    body += [helper.make_node("Identity", [a], [b]) for a, b in zip(leave.input, copies, strict=False)]
    body += [helper.make_node("SequenceInsert", [a, b], [c]) for a, b, c in zip(before, outputs, after, strict=True)]
    counters = [(f"{name}/step", TensorProto.INT64), (f"{name}/goes on", TensorProto.BOOL)]
    inputs = [helper.make_tensor_value_info(*pair, []) for pair in counters] + _untyped([*enter.output, *before])
    graph = helper.make_graph(body, name, inputs, _untyped([*copies, *after]))
    types = helper.get_node_attr_value(leave, "types")[carried:]
    true = helper.make_tensor("true", TensorProto.BOOL, [], [True])
    return [
        helper.make_node("Constant", [], [f"{name}/true"], value=true),
        *(helper.make_node("SequenceEmpty", [], [a], dtype=type_) for a, type_ in zip(empty, types, strict=True)),
        helper.make_node(
            "Loop", ["", f"{name}/true", *enter.input, *empty], [*leave.output[1:carried], *whole], body=graph
        ),
        *(helper.make_node("ConcatFromSequence", [a], [b], axis=0) for a, b in zip(whole, results, strict=True)),
    ]


def _untyped(names: Sequence[str]) -> list[ValueInfoProto]:
    return [*map(helper.make_empty_tensor_value_info, names)]
