"""From a graph in fp32 to one whose large products are in int8."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper

from nnertk.config.settings import Settings
from nnertk.inputs.batches import Arrays
from nnertk.io.telemetry import import_onnxruntime

_SMALLEST_SIDE = 32
"""A smaller layer gives scores themselves, and costs little time."""
_LARGEST_WEIGHT = 63
"""Seven bits: with eight, a CPU without VNNI overflows."""


def quantize(path: Path, settings: Settings, samples: Iterable[Arrays]) -> None:
    """Rewrite the file. Weights have a scale for each column.

    Most networks go through ONNX Runtime's dynamic quantisation, which scales a product's input anew for each batch.
    The convolutions' inputs are normalised, so they get static scales, calibrated on the samples. That takes a quarter
    less time, and leaves a sentence's result independent of its batch.
    """
    model = onnx.load(path)
    matrices = [weight for weight in model.graph.initializer if len(weight.dims) == 2]
    large = {matrix.name for matrix in matrices if min(matrix.dims) >= _SMALLEST_SIDE}
    # A layer that runs twice, as the links of mentions with gaps do, stays in fp32: each use would rewrite its weights.
    uses = Counter(name for node in model.graph.node for name in node.input)
    products = [node for node in model.graph.node if node.op_type in ("MatMul", "Gemm")]
    chosen = [node for node in products if node.input[1] in large and uses[node.input[1]] == 1]
    if settings.lstm.word_layer == "cnn" and not settings.has_transformer:
        _quantize_static(model, chosen, samples)
        path.write_bytes(model.SerializeToString())
    else:
        left_alone = {node.name for node in products} - {node.name for node in chosen}
        left_alone |= {node.name for node in model.graph.node if node.op_type == "LSTM" and uses[node.input[1]] > 1}
        _quantize_dynamic(model, sorted(left_alone), path)


def _quantize_dynamic(model: ModelProto, left_alone: list[str], path: Path) -> None:
    import_onnxruntime()
    from onnxruntime.quantization import QuantType, quantize_dynamic

    # It gives advice through `logging.warning`, which would configure a root logger that has no handler, for good.
    handler = logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        quantize_dynamic(
            model,
            path,
            ["MatMul", "LSTM"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            nodes_to_exclude=[*left_alone, *(f"{name}_MatMul" for name in left_alone)],  # What it renames a Gemm to.
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    finally:
        logging.root.removeHandler(handler)


def _quantize_static(model: ModelProto, products: list[NodeProto], samples: Iterable[Arrays]) -> None:
    """ONNX Runtime's own static quantiser gives a graph in which these products fall back to fp32."""
    graph = model.graph
    largest = _largest_values(model, [node.input[0] for node in products], samples)
    chosen = {node.name for node in products}
    nodes: list[NodeProto] = []
    for node in graph.node:
        if node.name in chosen:
            nodes.extend(_integer_product(graph, node, largest[node.input[0]]))
        else:
            nodes.append(node)
    graph.CopyFrom(_without_unused(graph, nodes))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _largest_values(model: ModelProto, names: list[str], samples: Iterable[Arrays]) -> dict[str, float]:
    """The greatest magnitude that each of the named tensors reaches on the samples."""
    if not names:
        return {}
    largest = dict.fromkeys(names, 1e-6)
    watched = ModelProto()
    watched.CopyFrom(model)
    watched.graph.output.extend(map(helper.make_empty_tensor_value_info, largest))
    session = import_onnxruntime().InferenceSession(watched.SerializeToString(), providers=["CPUExecutionProvider"])
    for sample in samples:
        feed = {input_.name: sample[input_.name] for input_ in session.get_inputs()}
        tensors = session.run(list(largest), feed)
        for name, tensor in zip(largest, tensors, strict=True):
            largest[name] = np.abs(tensor).max(initial=largest[name])
    return largest


def _without_unused(graph: GraphProto, nodes: list[NodeProto]) -> GraphProto:
    """The graph with these nodes in place of its own, less the nodes and weights that no output depends on."""
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed(nodes):
        if node.op_type == "Loop":  # Its body may read anything before it.
            for inner in helper.get_node_attr_value(node, "body").node:
                needed.update(inner.input)
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    weights = [weight for weight in graph.initializer if weight.name in needed]
    return helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, weights)


def _integer_product(graph: GraphProto, node: NodeProto, largest_input: float) -> Iterator[NodeProto]:
    """The nodes that replace one product. Their constants are added to the graph."""

    def constant(name: str, value: NDArray[np.generic]) -> str:
        graph.initializer.append(numpy_helper.from_array(value, f"{node.name}/{name}"))
        return f"{node.name}/{name}"

    weight = _weight_of(graph, node)
    column_scales = np.abs(weight).max(0).clip(1e-12) / np.float32(_LARGEST_WEIGHT)
    weights = constant("weights", (weight / column_scales).round().astype(np.int8))
    scale = constant("scale", np.array(largest_input / 127, np.float32))
    zero = constant("zero", np.array(128, np.uint8))

    # The input is rounded before it is gathered into windows, while it is a third of the size.
    source, moves = _before_windows(graph, node.input[0])
    rounded = f"{node.name}/rounded"
    yield helper.make_node("QuantizeLinear", [source, scale, zero], [rounded])
    for move in moves:
        moved = f"{rounded}/moved"
        inputs = [rounded, *move.input[1:]]
        yield NodeProto(op_type=move.op_type, input=inputs, output=[moved], attribute=move.attribute)
        rounded = moved
    bias = node.input[2:]
    inputs = [rounded, weights, scale, constant("columns", column_scales), zero, "", *bias]
    yield helper.make_node("MatMulIntegerToFloat", inputs, node.output, node.name, domain="com.microsoft")


def _weight_of(graph: GraphProto, product: NodeProto) -> NDArray[np.float32]:
    """A product's matrix, [input, output]."""
    matrix = numpy_helper.to_array(next(weight for weight in graph.initializer if weight.name == product.input[1]))
    is_transposed = any(attribute.name == "transB" and attribute.i for attribute in product.attribute)
    return matrix.T if is_transposed else matrix


def _before_windows(graph: GraphProto, name: str) -> tuple[str, list[NodeProto]]:
    """If the named tensor is a convolution's windows, the states that they hold and the nodes that gather them."""
    producers = {node.output[0]: node for node in graph.node}
    flatten = producers.get(name)
    if flatten and flatten.op_type == "Flatten":
        gather = producers.get(flatten.input[0])
        if gather and gather.op_type == "Gather":
            return gather.input[0], [gather, flatten]
    return name, []
