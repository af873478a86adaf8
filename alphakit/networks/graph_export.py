"""Export a network with arbitrary layers, with torch's ONNX exporter and onnxruntime's quantizer."""

import contextlib
import io
import logging
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from onnxruntime import quantization
from onnxruntime.quantization.shape_inference import quant_pre_process
from torch.utils.flop_counter import FlopCounterMode

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.networks.blocks import Network
from alphakit.networks.onnx_graph import HEAD_FILTERS, get_weight_limit
from alphakit.networks.stored_graph import iterate_messages

CALIBRATION_BATCH_SIZE = 32


class GraphTemplate(NamedTuple):
    """The parts of an export that do not change during training."""

    graph: Array
    """A serialized ONNX graph. Its inputs are `planes` and the entries of the state_dict that it reads."""
    card: dict[str, Any]
    """The card's `outputs`, `output_sizes` and `flops`."""


@contextlib.contextmanager
def _suppress_library_messages() -> Iterator[None]:
    """Suppress the warnings and logs that the exporter and the quantizer emit even when they succeed."""
    previous_level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(previous_level)


def _serialize_graph(graph: onnx.ModelProto) -> Array:
    """Drop the annotations, which hold stack traces with the paths and source lines of the user's files."""
    for message in iterate_messages(graph):
        for name in {"metadata_props", "doc_string"} & set(message.DESCRIPTOR.fields_by_name):
            message.ClearField(name)
    return np.frombuffer(graph.SerializeToString(), np.uint8).copy()


def _capture_program(network: Network, example: torch.Tensor) -> torch.export.ExportedProgram:
    """Export with non-strict tracing, and with strict tracing if that fails.

    Non-strict tracing specializes the batch size on `len(x)`. Strict tracing does not, but supports less
    Python.
    """
    dynamic_shapes = ({0: torch.export.Dim.DYNAMIC},)
    try:
        return torch.export.export(network, (example,), dynamic_shapes=dynamic_shapes, strict=False)
    except Exception:
        return torch.export.export(network, (example,), dynamic_shapes=dynamic_shapes, strict=True)


def export_template(network: Network, planes: Array) -> GraphTemplate:
    """Trace `network`, which is on the CPU in evaluation mode, on at least 2 rows of byte `planes`."""
    example = torch.from_numpy(planes)
    # Without gradients, attention layers run as fused operators that the counter does not know.
    for parameter in network.parameters():
        parameter.requires_grad_(parameter.is_floating_point())
    with torch.enable_grad(), FlopCounterMode(display=False) as counter:
        outputs = network(example)
    try:
        with _suppress_library_messages():
            program = torch.onnx.export(
                _capture_program(network, example),
                input_names=["planes"],
                output_names=list(outputs),
                dynamic_shapes=({0: "batch"},),
                optimize=False,  # The optimizer would fold the present weights into the graph.
                verbose=False,
            )
            assert program
            graph = program.model.graph
            for name in network.state_dict():
                if name in graph.initializers:
                    weight = graph.initializers.pop(name)
                    weight.const_value = None
                    graph.inputs.append(weight)
            onnxscript.optimizer.optimize(program.model)
    except Exception as error:  # Tracing runs the user's code, so the error can have any type.
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise AlphakitError(
            f"torch.onnx.export cannot export {network.architecture['network']} for any batch size: {reason}"
        ) from error
    card = {
        "outputs": {name: name for name in outputs},
        "output_sizes": {name: x.shape[1] for name, x in outputs.items()},
        "flops": counter.get_total_flops() // len(planes),
    }
    return GraphTemplate(_serialize_graph(program.model_proto), card)


class _CalibrationReader(quantization.CalibrationDataReader):
    def __init__(self, planes: Array) -> None:
        self._batches = (
            {"planes": np.ascontiguousarray(planes[start : start + CALIBRATION_BATCH_SIZE])}
            for start in range(0, len(planes), CALIBRATION_BATCH_SIZE)
        )

    def get_next(self) -> dict[str, Array] | None:
        return next(self._batches, None)


def _select_quantized_nodes(graph: onnx.GraphProto) -> list[str]:
    """Return the names of the convolutions and the ReLU nodes that follow them. The heads stay in float32."""
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    convolutions = [
        node
        for node in graph.node
        if node.op_type == "Conv" and shapes.get(node.input[1], [0])[0] > HEAD_FILTERS
    ]
    outputs = {node.output[0] for node in convolutions}
    relu_nodes = [node for node in graph.node if node.op_type == "Relu" and node.input[0] in outputs]
    return [node.name for node in convolutions + relu_nodes]


def quantize_graph(graph: onnx.ModelProto, planes: Array) -> Array | None:
    """Return `graph` in int8, serialized and calibrated on `planes`; None if it has nothing to quantize."""
    with tempfile.TemporaryDirectory() as directory, _suppress_library_messages():
        float_path, int8_path = Path(directory, "float32.onnx"), Path(directory, "int8.onnx")
        onnx.save(graph, float_path)
        quant_pre_process(float_path, float_path, skip_symbolic_shape=True)
        if not (node_names := _select_quantized_nodes(onnx.load(float_path).graph)):
            return None
        quantization.quantize_static(
            float_path,
            int8_path,
            _CalibrationReader(planes),
            nodes_to_quantize=node_names,
            per_channel=True,
            reduce_range=get_weight_limit() < 127,
            activation_type=quantization.QuantType.QUInt8,
        )
        return _serialize_graph(onnx.load(int8_path))
