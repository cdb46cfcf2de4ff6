"""From `repeat` to ONNX's Loop. Tracing records one step between two markers, and that becomes the loop's body."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import torch
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper
from torch import Tensor

from nnertk.exporting.torchscript import MARKER_DOMAIN, mark
from nnertk.structures.loops import Step, Tensors, run_loop


def record_loop(step: Step, first: Tensors) -> Tensors:
    """As `run_loop`, but the trace gets one step, between the markers Enter and Leave.

    Enter takes the first state. Leave takes whether to continue, the next state, and the step's outputs.
    """
    # What follows the loop needs its real results. The tracer does not see another thread.
    with ThreadPoolExecutor(1) as untraced:
        results = untraced.submit(torch.no_grad()(run_loop), step, first).result()
    state, outputs = step(*mark("Enter", first, values=first))
    continues = cast(Tensor, state[0].shape[0]) > 0  # While tracing, a size is a tensor.
    carried = (continues, *state)
    marked = mark("Leave", (*carried, *outputs), values=(*carried, *results))
    return tuple(marked[len(carried) :])


def close_loops(model: ModelProto) -> None:
    """Replace each pair of markers, and the nodes between them that depend on the first, with a Loop."""
    graph = model.graph
    nodes: list[NodeProto] = []
    body: list[NodeProto] = []
    varying: set[str] = set()
    for node in graph.node:
        if node.domain == MARKER_DOMAIN and node.op_type == "Leave":
            nodes += _loop(body[0], body[1:], node)
            body = []
            varying = set()
        elif node.domain == MARKER_DOMAIN or varying.intersection(node.input):
            body.append(node)
            varying.update(node.output)
        else:
            nodes.append(node)
    graph.ClearField("value_info")
    graph.ClearField("node")
    graph.node.extend(nodes)
    for opset in list(model.opset_import):
        if opset.domain == MARKER_DOMAIN:
            model.opset_import.remove(opset)


def _loop(enter: NodeProto, step: list[NodeProto], leave: NodeProto) -> list[NodeProto]:
    """The nodes that repeat `step`. Each output is gathered in a sequence, which the loop carries beside its state."""
    name = leave.name
    carried = 1 + len(enter.output)  # Whether to continue, and the state.
    step_outputs = leave.input[carried:]
    results = leave.output[carried:]
    result_types = helper.get_node_attr_value(leave, "types")[carried:]

    # The names of each result's sequence: before the loop, before a step, after a step, and after the loop.
    empty = [f"{result}/empty" for result in results]
    before = [f"{result}/before" for result in results]
    after = [f"{result}/after" for result in results]
    whole = [f"{result}/whole" for result in results]

    body = list(step)
    copies = [f"{name}/next {number}" for number in range(carried)]  # A body may not give an input as an output.
    for value, copy in zip(leave.input[:carried], copies, strict=True):
        body.append(helper.make_node("Identity", [value], [copy]))
    for sequence, output, extended in zip(before, step_outputs, after, strict=True):
        body.append(helper.make_node("SequenceInsert", [sequence, output], [extended]))
    body_inputs = [
        helper.make_tensor_value_info(f"{name}/step", TensorProto.INT64, []),
        helper.make_tensor_value_info(f"{name}/continues", TensorProto.BOOL, []),
        *_untyped(enter.output),
        *_untyped(before),
    ]
    graph = helper.make_graph(body, name, body_inputs, _untyped(copies + after))

    true = f"{name}/true"
    nodes = [helper.make_node("Constant", [], [true], value=helper.make_tensor("true", TensorProto.BOOL, [], [True]))]
    for sequence, type_ in zip(empty, result_types, strict=True):
        nodes.append(helper.make_node("SequenceEmpty", [], [sequence], dtype=type_))
    last_state = leave.output[1:carried]
    nodes.append(helper.make_node("Loop", ["", true, *enter.input, *empty], [*last_state, *whole], body=graph))
    for sequence, result in zip(whole, results, strict=True):
        nodes.append(helper.make_node("ConcatFromSequence", [sequence], [result], axis=0))
    return nodes


def _untyped(names: Iterable[str]) -> list[ValueInfoProto]:
    return [helper.make_empty_tensor_value_info(name) for name in names]
