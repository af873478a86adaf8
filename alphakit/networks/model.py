"""An exported network: its weights, with either a list of layers or ONNX graphs. It does not need torch."""

import functools
import hashlib
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from safetensors.numpy import save

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.files import create_format_header, validate_format_header, write_atomically
from alphakit.networks.stored_graph import FLOAT_GRAPH, INT8_GRAPH, parse_graph

FORMAT, VERSION = "alphakit model", 3
BATCH_NORM_EPSILON = 1e-5


def hash_weights(weights: dict[str, Array]) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return digest.hexdigest()[:16]


def _get_required_version(weights: dict[str, Array], metadata: dict[str, Any]) -> int:
    """Return the earliest format version that can hold the model, so that earlier releases can open it."""
    if any(layer["kind"] == "Gather" for layer in metadata.get("layers", ())):
        return VERSION
    return 2 if FLOAT_GRAPH in weights else 1


def save_weights(path: Path, weights: dict[str, Array], metadata: dict[str, Any]) -> None:
    header = create_format_header(FORMAT, _get_required_version(weights, metadata))
    metadata = header | metadata | {"weights_hash": hash_weights(weights)}
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(save(weights, {"card": json.dumps(metadata)}))


def load_weights(path: Path) -> tuple[dict[str, Array], dict[str, Any]]:
    """Return the arrays and the metadata of an alphakit safetensors file, after verifying its hash."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = json.loads((file.metadata() or {}).get("card", "null"))
            validate_format_header(metadata, FORMAT, VERSION, path)
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise AlphakitError(f"{path} is not a readable model: {error}") from None
    if "weights_hash" not in metadata and "outputs" not in metadata:  # A pattern file from release 0.4.0.
        if zeroed_names := [name for name, array in weights.items() if array.size and not array.any()]:
            raise AlphakitError(f"{path} is damaged: {zeroed_names[0]} holds only zeros")
        return weights, metadata
    if (actual := hash_weights(weights)) != (expected := metadata.get("weights_hash")):
        raise AlphakitError(f"{path} is damaged: its weights have the hash {actual}, not {expected}")
    return weights, metadata


@dataclass
class Model:
    """The weights and metadata of a network, as stored in a safetensors file."""

    weights: dict[str, Array]
    """The torch module's state_dict, and any serialized graphs."""
    card: dict[str, Any]
    """The metadata: architecture, input_shape, layers, outputs, parameters, flops, int8 (docs/formats.md)."""

    @classmethod
    def load(cls, path: Path) -> Model:
        weights, card = load_weights(path)
        if "layers" not in card and FLOAT_GRAPH not in weights:
            raise AlphakitError(f"{path} holds no network")
        try:
            for name in weights.keys() & {FLOAT_GRAPH, INT8_GRAPH}:
                parse_graph(weights[name])
        except AlphakitError as error:
            raise AlphakitError(f"{path}: {error}") from None
        return cls(weights, card)

    def save(self, path: Path) -> None:
        save_weights(path, self.calibrated.weights, self.calibrated.card)

    @property
    def calibrated(self) -> Model:
        """The network with its measured `int8` entry. It differs only for an `UncalibratedModel`."""
        return self

    @functools.cached_property
    def weights_hash(self) -> str:
        return hash_weights(self.weights)

    @property
    def has_graph(self) -> bool:
        """Whether it is stored as ONNX graphs rather than as a list of layers."""
        return FLOAT_GRAPH in self.weights

    @property
    def supports_int8(self) -> bool:
        return self.card["int8"]["passed"] and (INT8_GRAPH in self.weights or not self.has_graph)

    def get_output_sizes(self) -> dict[str, int]:
        """Return the length of each output for one position."""
        if self.has_graph:
            return dict(self.card["output_sizes"])
        point_count, sizes = math.prod(self.card["input_shape"][:2]), dict[str, int]()
        for layer in self.card["layers"]:
            name, kind = layer["name"], layer["kind"]
            if kind in ("Conv", "Dense"):
                sizes[name] = len(self.weights[f"{name}.linear.weight"]) * (
                    point_count if kind == "Conv" else 1
                )
            elif kind == "Gather":
                indices, input_size = self.get_gather_indices(layer), sizes[layer["inputs"][0]]
                if indices.ndim != 2 or not np.isin(indices, np.arange(input_size)).all():
                    raise AlphakitError(
                        f"the indices of layer {name} must be a matrix of 0 to {input_size - 1}"
                    )
                sizes[name] = indices.shape[1]
            else:
                sizes[name] = sizes[layer["inputs"][0]]
        return {output: sizes[name] for output, name in self.card["outputs"].items()}

    def get_gather_indices(self, layer: dict[str, Any]) -> Array:
        return self.weights[f"{layer['name']}.indices"]

    def get_structure(self) -> list[Any]:
        """Return the fields of the layers that do not change in training."""
        return [[x[key] for key in ("name", "kind", "inputs", "activation")] for x in self.card["layers"]]

    def get_fused_layers(self) -> list[dict[str, Any]]:
        """Return the layers with each Skip merged into the Conv before it, as that layer's second input."""
        layers: list[dict[str, Any]] = []
        for layer in self.card["layers"]:
            if layer["kind"] == "Skip":
                convolution = layers.pop()
                inputs = [*convolution["inputs"], layer["inputs"][1]]
                layers.append(layer | {"kind": "Conv", "inputs": inputs, "weights_name": convolution["name"]})
            else:
                layers.append(layer)
        return layers

    def get_sparse_layers(self) -> list[dict[str, Any]]:
        """Return the input and logit layers if `sparse_layers.py` supports both, or else an empty list."""
        if self.has_graph:
            return []
        layers = {layer["name"]: layer for layer in self.card["layers"]}
        output = layers.get(self.card["outputs"].get("logits"))
        input_layers = [layer for layer in layers.values() if layer["inputs"] == ["planes"]]
        if output is None or output["kind"] not in ("Flatten", "Gather") or len(input_layers) > 1:
            return []
        is_gather = output["kind"] == "Gather"
        sparse_layers = [input_layers[0], output if is_gather else layers[output["inputs"][0]]]
        is_supported = self._is_3x3_convolution(sparse_layers[0], "relu") and (
            is_gather or self._is_3x3_convolution(sparse_layers[1], "none")
        )
        return sparse_layers if is_supported else []

    def _is_3x3_convolution(self, layer: dict[str, Any], activation: str) -> bool:
        is_convolution = (layer["kind"], layer["activation"]) == ("Conv", activation)
        return is_convolution and self.weights[f"{layer['name']}.linear.weight"].shape[2:] == (3, 3)

    def fold_batch_norm(self, layer: dict[str, Any]) -> tuple[Array, Array]:
        """Return a Conv or Dense layer's weight and bias, with its batch normalisation folded in."""
        name = layer.get("weights_name", layer["name"])
        weight = self.weights[f"{name}.linear.weight"]
        bias = self.weights.get(f"{name}.linear.bias", np.zeros(len(weight), np.float32))
        if f"{name}.norm.weight" in self.weights:
            gain, shift, mean, variance = (
                self.weights[f"{name}.norm.{parameter_name}"]
                for parameter_name in ("weight", "bias", "running_mean", "running_var")
            )
            scale = gain / np.sqrt(variance + BATCH_NORM_EPSILON)
            weight, bias = weight * scale[:, None, None, None], shift + (bias - mean) * scale
        if layer["inputs"][0] == "planes":  # The input may hold more planes than the network reads.
            unused_channel_count = self.card["input_shape"][-1] - weight.shape[1]
            weight = np.pad(weight, [(0, 0), (0, unused_channel_count), (0, 0), (0, 0)]) / self.card.get(
                "input_one", 1
            )
        return weight, bias
