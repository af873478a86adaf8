"""Read the ONNX graphs that a model file holds for a network with arbitrary layers, without torch."""

from collections.abc import Iterator

import onnx
from google.protobuf.message import DecodeError, Message  # type: ignore[import-untyped]
from onnx import numpy_helper

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError

FLOAT_GRAPH, INT8_GRAPH = "onnx/float32", "onnx/int8"
"""Keys of serialized graphs among a model's weights. The float32 graph has each weight as a named input."""


def iterate_messages(message: Message) -> Iterator[Message]:
    """Yield `message` and every message nested in it, including subgraphs and attributes."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from iterate_messages(child)


def parse_graph(serialized: Array) -> onnx.ModelProto:
    """Parse a graph, and raise AlphakitError if onnxruntime could open a file or a library for it."""
    try:
        graph = onnx.load_from_string(serialized.tobytes())
    except DecodeError as error:
        raise AlphakitError(f"the stored ONNX graph is not readable: {error}") from None
    for message in iterate_messages(graph):
        if isinstance(message, onnx.TensorProto) and (message.external_data or message.data_location):
            raise AlphakitError(
                f"tensor {message.name!r} of the stored ONNX graph refers to an external file"
            )
        if isinstance(message, onnx.NodeProto) and message.domain:
            raise AlphakitError(
                f"the stored ONNX graph has the non-standard operator {message.domain}.{message.op_type}"
            )
    graph.ClearField("metadata_props")  # onnxruntime can read session options from them.
    return graph


def load_graph(weights: dict[str, Array], *, int8: bool) -> onnx.ModelProto:
    """Return a self-contained graph from byte `planes` to the network's outputs."""
    model = parse_graph(weights[INT8_GRAPH if int8 else FLOAT_GRAPH])
    for graph_input in list(model.graph.input):
        if graph_input.name in weights:
            model.graph.input.remove(graph_input)
            model.graph.initializer.append(
                numpy_helper.from_array(weights[graph_input.name], graph_input.name)
            )
    return model
