"""Build the ONNX graph of an exported model, in float32 or int8.

The graph is built directly, in milliseconds, because self-play needs a new one every few seconds. In int8,
the tower runs on bytes with channels last, which is the layout in which the search writes its planes. The
heads are small and sensitive to rounding, so they stay in float32.
"""

from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.networks.model import Model
from alphakit.networks.stored_graph import load_graph

CONTRIB_DOMAIN = "com.microsoft"
ACTIVATIONS = {"relu": "Relu", "tanh": "Tanh", "none": "Identity"}
VNNI_FEATURES = frozenset({"avx512vnni", "avxvnni"})
HEAD_FILTERS = 4  # A 1x1 convolution with at most this many filters is the first layer of a head.


class QuantizedTensor(NamedTuple):
    """A quantized tensor, whose real value is scale * (byte - zero_point)."""

    name: str
    scale: float
    zero_point: int


def get_weight_limit() -> int:
    """Return the maximum magnitude of a quantized weight on this CPU.

    x86 without VNNI sums pairs of products in 16 bits, which 7-bit weights cannot overflow.
    """
    features = hardware.get_cpu_features()
    return 63 if "sse2" in features and not features & VNNI_FEATURES else 127


class _FloatGraph:
    """Builds a float32 graph. Each `add_` method appends nodes and returns their output tensor."""

    def __init__(self, model: Model, *, omit_sparse_layers: bool) -> None:
        self.model, self._omit_sparse_layers = model, omit_sparse_layers
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add_node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator whose `inputs` are tensor names or constants, and return its output's name."""
        output = f"t{len(self.nodes)}"
        names = [
            operand if isinstance(operand, str) else f"{output}_{index}"
            for index, operand in enumerate(inputs)
        ]
        for name, operand in zip(names, inputs, strict=True):
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(np.asarray(operand), name))
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def add_planes_input(self) -> Any:
        return self.add_node(
            "Transpose", self.add_node("Cast", "planes", to=TensorProto.FLOAT), perm=[0, 3, 1, 2]
        )

    def add_feature_input(self, layer: dict[str, Any]) -> Any:
        """Use the output of `layer`, as floats with channels last, as the input of the graph."""
        return self.add_node("Transpose", "planes", perm=[0, 3, 1, 2])

    def add_flatten(self, x: Any) -> str:
        return self.add_node("Flatten", self.add_node("Transpose", x, perm=[0, 2, 3, 1]))

    def add_activation(self, layer: dict[str, Any], x: str) -> str:
        return self.add_node(ACTIVATIONS[layer["activation"]], x)

    def add_convolution(self, layer: dict[str, Any], x: Any) -> Any:
        weight, bias = self.model.fold_batch_norm(layer)
        return self.add_activation(
            layer, self.add_node("Conv", x, weight, bias, pads=[weight.shape[-1] // 2] * 4)
        )

    def add_residual(self, layer: dict[str, Any], x: Any, block_input: Any) -> Any:
        return self.add_activation(layer, self.add_node("Add", x, block_input))

    def add_linear(self, layer: dict[str, Any], x: Any) -> str:
        features = self.add_flatten(x) if layer["reads_board"] else x
        return self.add_activation(
            layer, self.add_node("Gemm", features, *self.model.fold_batch_norm(layer), transB=1)
        )

    def add_position_bias(self, layer: dict[str, Any], x: Any) -> str:
        return self.add_node("Add", self.add_flatten(x), self.model.weights[f"{layer['name']}.bias"])

    def add_gather(self, layer: dict[str, Any], x: Any) -> str:
        terms = self.add_node("Gather", self.add_flatten(x), self.model.get_gather_indices(layer), axis=1)
        return self.add_node("ReduceSum", terms, np.array([1]), keepdims=0)

    def serialise_graph(self) -> bytes:
        card = self.model.card
        builders = {
            "Conv": self.add_convolution,
            "Skip": self.add_residual,
            "Dense": self.add_linear,
            "Gather": self.add_gather,
            "PointBias": self.add_position_bias,
        }
        builders["Flatten"] = lambda _, x: self.add_flatten(x)
        layers, element_type, shape = card["layers"], TensorProto.UINT8, card["input_shape"]
        if self._omit_sparse_layers:
            first_layer, last_layer = self.model.get_sparse_layers()
            tensors = {first_layer["name"]: self.add_feature_input(first_layer)}
            kind = "Flatten" if last_layer["kind"] == "Gather" else "Identity"
            layers = [layer | {"kind": kind} if layer is last_layer else layer for layer in layers[1:]]
            builders["Identity"] = lambda _, x: x
            element_type = TensorProto.FLOAT
            shape = [*shape[:2], len(self.model.fold_batch_norm(first_layer)[1])]
        else:
            tensors = {"planes": self.add_planes_input()}
        for layer in layers:
            add_layer: Any = builders[layer["kind"]]
            tensors[layer["name"]] = add_layer(layer, *(tensors[name] for name in layer["inputs"]))
        self.nodes += [
            helper.make_node("Identity", [tensors[name]], [output])
            for output, name in card["outputs"].items()
        ]
        planes = helper.make_tensor_value_info("planes", element_type, ["batch", *shape])
        outputs = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", None])
            for name in card["outputs"]
        ]
        graph = helper.make_graph(self.nodes, "network", [planes], outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())


def _compute_quantization_parameters(layer: dict[str, Any]) -> tuple[float, int]:
    """Return the scale and zero point that map the layer's calibrated range to [0, 255].

    If the zero point is 0, saturation implements the ReLU.
    """
    low, high = min(layer["range"][0], 0.0), max(layer["range"][1], 1e-6)
    return (high - low) / 255, round(-low * 255 / (high - low))


def _get_operands(x: QuantizedTensor) -> tuple[str, Any, Any]:
    return x.name, np.float32(x.scale), np.uint8(x.zero_point)


class _Int8Graph(_FloatGraph):
    """Builds a graph whose tower operates on `QuantizedTensor` values."""

    def add_planes_input(self) -> Any:
        return QuantizedTensor("planes", 1.0, 0)

    def add_feature_input(self, layer: dict[str, Any]) -> Any:
        tensor = QuantizedTensor("planes", *_compute_quantization_parameters(layer))
        return tensor._replace(name=self.add_node("QuantizeLinear", *_get_operands(tensor)))

    def add_flatten(self, x: Any) -> str:
        return self.add_node(
            "Flatten",
            self.add_node("DequantizeLinear", *_get_operands(x)) if isinstance(x, QuantizedTensor) else x,
        )

    def add_convolution(self, layer: dict[str, Any], x: Any) -> Any:
        weight, bias = self.model.fold_batch_norm(layer)
        filter_count, kernel_size = len(weight), weight.shape[-1]
        min_scales = np.abs(bias) / (x.scale * 2**30) + 1e-12
        scales: Array = np.maximum(np.abs(weight).max((1, 2, 3)) / get_weight_limit(), min_scales).astype(
            np.float32
        )
        quantized_weight = np.round(weight / scales[:, None, None, None]).astype(np.int8)
        zero_points = np.zeros(filter_count, np.int8)
        if kernel_size == 1 and filter_count <= HEAD_FILTERS:
            name, scale, zero_point = _get_operands(x)
            inputs = (name, quantized_weight[:, :, 0, 0].T, scale, scales, zero_point, zero_points, bias)
            return self.add_activation(
                layer, self.add_node("MatMulIntegerToFloat", *inputs, domain=CONTRIB_DOMAIN)
            )
        output = QuantizedTensor("", *_compute_quantization_parameters(layer))
        quantized_bias = np.round(bias / (x.scale * scales)).astype(np.int32)
        operands = (
            *_get_operands(x),
            quantized_weight,
            scales,
            zero_points,
            *_get_operands(output)[1:],
            quantized_bias,
        )
        pads = [kernel_size // 2] * 4
        return output._replace(
            name=self.add_node("QLinearConv", *operands, domain=CONTRIB_DOMAIN, pads=pads, channels_last=1)
        )

    def add_residual(self, layer: dict[str, Any], x: Any, block_input: Any) -> Any:
        output = QuantizedTensor("", *_compute_quantization_parameters(layer))
        operands = (*_get_operands(x), *_get_operands(block_input), *_get_operands(output)[1:])
        return output._replace(name=self.add_node("QLinearAdd", *operands, domain=CONTRIB_DOMAIN))


def build_onnx_graph(model: Model, *, int8: bool, include_sparse_layers: bool = True) -> bytes:
    """Return the serialized ONNX graph of `model`.

    If `include_sparse_layers` is false, the graph covers only the layers between the two that
    `Model.get_sparse_layers` returns.
    """
    if model.has_graph:
        return bytes(load_graph(model.weights, int8=int8).SerializeToString())
    return (_Int8Graph if int8 else _FloatGraph)(
        model, omit_sparse_layers=not include_sparse_layers
    ).serialise_graph()
