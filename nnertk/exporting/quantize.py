"""From a graph in fp32 to one whose large products are in int8."""

import logging
from collections.abc import Iterable, Iterator, Mapping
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
_MOVES = ("Flatten", "Gather")


def quantize(path: Path, settings: Settings, samples: Iterable[Arrays]) -> None:
    """Rewrite the file. Weights have a scale for each column.

    The convolutions' inputs are normalised, so their scales are fixed from the samples. That is faster, and leaves a
    sentence's result independent of its batch. Other networks' inputs vary more, and are scaled for each batch.
    """
    model = onnx.load(path)
    large = {w.name for w in model.graph.initializer if len(w.dims) == 2 and min(w.dims) >= _SMALLEST_SIDE}
    products = [node for node in model.graph.node if node.op_type in ("MatMul", "Gemm")]
    if settings.lstm.word_layer == "cnn" and not settings.has_transformer:
        chosen = [node for node in products if node.input[1] in large]
        _with_fixed_scales(model, chosen, _largest_values(model, [node.input[0] for node in chosen], samples))
        path.write_bytes(model.SerializeToString())
    else:
        _with_batch_scales(model, [node.name for node in products if node.input[1] not in large], path)


def _with_batch_scales(model: ModelProto, left_alone: list[str], path: Path) -> None:
    import_onnxruntime()
    from onnxruntime.quantization import QuantType, quantize_dynamic

    level = logging.root.manager.disable
    logging.disable(logging.WARNING)  # It gives advice on the root logger.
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
        logging.disable(level)


def _largest_values(model: ModelProto, names: list[str], samples: Iterable[Arrays]) -> dict[str, float]:
    watched, largest = ModelProto(), dict.fromkeys(names, 1e-6)
    watched.CopyFrom(model)
    watched.graph.output.extend(map(helper.make_empty_tensor_value_info, largest))
    session = import_onnxruntime().InferenceSession(watched.SerializeToString(), providers=["CPUExecutionProvider"])
    for sample in samples if names else ():
        values = session.run([*largest], {own.name: sample[own.name] for own in session.get_inputs()})
        largest = {name: np.abs(own).max(initial=largest[name]) for name, own in zip(largest, values, strict=True)}
    return largest


def _with_fixed_scales(model: ModelProto, products: list[NodeProto], largest: Mapping[str, float]) -> None:
    """ONNX Runtime's own static quantiser gives a graph in which these products fall back to fp32."""
    graph, names = model.graph, {node.name for node in products}
    nodes = [
        new for node in graph.node for new in (_integer_product(graph, node, largest) if node.name in names else [node])
    ]
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if node.op_type == "Loop":  # Its body may read anything before it.
            needed.update(name for own in helper.get_node_attr_value(node, "body").node for name in own.input)
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    weights = [weight for weight in graph.initializer if weight.name in needed]
    graph.CopyFrom(helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, weights))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _integer_product(graph: GraphProto, node: NodeProto, largest: Mapping[str, float]) -> Iterator[NodeProto]:
    """The input is rounded before it is gathered into windows, while it is a third of the size."""

    def constant(name: str, value: NDArray[np.generic]) -> str:
        graph.initializer.append(numpy_helper.from_array(value, f"{node.name}/{name}"))
        return f"{node.name}/{name}"

    weight = numpy_helper.to_array(next(own for own in graph.initializer if own.name == node.input[1]))
    weight = weight.T if any(own.name == "transB" and own.i for own in node.attribute) else weight
    columns = np.abs(weight).max(0).clip(1e-12) / np.float32(_LARGEST_WEIGHT)
    weights = constant("weights", (weight / columns).round().astype(np.int8))
    scale = constant("scale", np.array(largest[node.input[0]] / 127, np.float32))
    zero = constant("zero", np.array(128, np.uint8))
    makers, moves, source = {own.output[0]: own for own in graph.node}, [], node.input[0]
    while source in makers and makers[source].op_type in _MOVES and makers[source].input[0] in makers:
        moves.append(makers[source])
        source = makers[source].input[0]
    yield helper.make_node("QuantizeLinear", [source, scale, zero], [rounded := f"{node.name}/rounded"])
    for move in reversed(moves):
        inputs, rounded = [rounded, *move.input[1:]], f"{rounded}/moved"
        yield NodeProto(op_type=move.op_type, input=inputs, output=[rounded], attribute=move.attribute)
    inputs = [rounded, weights, scale, constant("columns", columns), zero, "", *node.input[2:]]
    yield helper.make_node("MatMulIntegerToFloat", inputs, node.output, node.name, domain="com.microsoft")
