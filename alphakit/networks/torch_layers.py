"""Compute a model's list of layers with torch, without the module that it was exported from."""

import copy
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from alphakit.networks.blocks import ACTIVATIONS, flatten_points, sum_entries
from alphakit.networks.model import Model

CHANNEL_MULTIPLE = 8  # Tensor cores read 16-bit channels in groups of 8.


def _apply_convolution(
    x: Tensor, weight: Tensor, bias: Tensor, activation: str, skip: Tensor | None = None
) -> Tensor:
    """Apply a convolution, an optional residual `skip` and `activation`, fused by cuDNN if possible."""
    geometry = (1, 1), (weight.shape[-1] // 2,) * 2, (1, 1), 1  # Stride, padding, dilation and groups.
    if x.is_cuda and activation == "relu" and len(weight) % CHANNEL_MULTIPLE == 0:
        if skip is None:
            return torch.cudnn_convolution_relu(x, weight, bias, *geometry)
        return torch.cudnn_convolution_add_relu(x, weight, skip, 1, bias, *geometry)
    x = functional.conv2d(x, weight, bias, *geometry)
    return ACTIVATIONS[activation](x if skip is None else x + skip)


def _apply_layer(layer: dict[str, Any], x: Tensor, *skip: Tensor) -> Tensor:
    weights, activation = layer["weights"], layer["activation"]
    match layer["kind"]:
        case "Conv":
            return _apply_convolution(x, weights[0], weights[1], activation, *skip)
        case "Skip":
            return ACTIVATIONS[activation](x + skip[0])
        case "Dense":
            return ACTIVATIONS[activation](functional.linear(flatten_points(x), *weights))
        case "Gather":
            return sum_entries(flatten_points(x), weights[0])
    return flatten_points(x) + weights[0] if weights else flatten_points(x)


class LayerFunction:
    """Computes a model that is stored as a list of layers."""

    is_capturable = True

    def __init__(self, model: Model, device: torch.device, dtype: torch.dtype, *, fuse: bool = True) -> None:
        """With `fuse`, each residual connection is part of the convolution before it."""
        self.device, self.dtype, self._output_layers = device, dtype, list(model.card["outputs"].values())
        self._padding = -model.card["input_shape"][-1] % CHANNEL_MULTIPLE
        layers = model.get_fused_layers() if fuse else model.card["layers"]
        self._layers: list[dict[str, Any]] = [
            layer | {"weights": self._load_weights(model, layer)} for layer in layers
        ]
        self._last_use = {name: layer["name"] for layer in self._layers for name in layer["inputs"]}

    def _load_weights(self, model: Model, layer: dict[str, Any]) -> list[Tensor]:
        if layer["kind"] in ("Flatten", "Skip"):
            return []
        if layer["kind"] == "Gather":
            return [torch.tensor(model.get_gather_indices(layer), device=self.device)]
        is_bias = layer["kind"] == "PointBias"
        arrays = [model.weights[f"{layer['name']}.bias"]] if is_bias else list(model.fold_batch_norm(layer))
        if layer["inputs"][0] == "planes":
            arrays[0] = np.pad(arrays[0], [(0, 0), (0, self._padding), (0, 0), (0, 0)])
        tensors = (torch.tensor(array, device=self.device).to(self.dtype) for array in arrays)
        return [x.contiguous(memory_format=torch.channels_last) if x.dim() == 4 else x for x in tensors]

    def get_weights(self) -> list[Tensor]:
        return [x for layer in self._layers for x in layer["weights"]]

    def clone(self) -> Self:
        return copy.deepcopy(self)

    def iterate_activations(self, planes: Tensor) -> Iterator[tuple[str, Tensor]]:
        """Yield each layer's name and output for byte `planes`, which become channels-last floats."""
        planes = functional.pad(planes, (0, self._padding)) if self._padding else planes
        tensors = {"planes": planes.to(self.dtype).permute(0, 3, 1, 2)}
        for layer in self._layers:
            inputs = [
                tensors.pop(name) if self._last_use[name] == layer["name"] else tensors[name]
                for name in layer["inputs"]
            ]
            tensors[layer["name"]] = _apply_layer(layer, *inputs)
            yield layer["name"], tensors[layer["name"]]

    def __call__(self, planes: Tensor) -> list[Tensor]:
        outputs = {name: x for name, x in self.iterate_activations(planes) if name in self._output_layers}
        return [outputs[name] for name in self._output_layers]
