"""Calibrate a model's int8 version and measure its error.

This costs far more than an export, so it is done only for a model that is saved or that
onnxruntime is about to run in int8.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.progress import log
from alphakit.networks.execution_context import select_device
from alphakit.networks.inference import OnnxBackend
from alphakit.networks.model import Model
from alphakit.networks.stored_graph import INT8_GRAPH, load_graph
from alphakit.networks.torch_layers import LayerFunction

MAX_POLICY_KL = 0.02
MAX_VALUE_ERROR = 0.05


def require_finite_outputs(model: Model, outputs: dict[str, Array]) -> None:
    if not all(np.isfinite(x).all() for x in outputs.values()):
        raise AlphakitError(f"the outputs of {model.card['architecture']['network']} are not all finite")


def _run_onnxruntime(model: Model, planes: Array, *, int8: bool) -> dict[str, Array]:
    outputs = OnnxBackend(model, int8=int8)(np.ascontiguousarray(planes), None)
    return dict(zip(model.card["outputs"], outputs, strict=True))


def _calibrate_layers(model: Model, planes: Array) -> tuple[Model, dict[str, Array]]:
    """Return the model with each layer's range over the even rows, and its outputs for the odd rows."""
    select_device(device := torch.device(hardware.get_device()))
    activations = LayerFunction(model, device, torch.float32, fuse=False).iterate_activations(
        torch.tensor(planes, device=device)
    )
    layers, outputs = [], {}
    for layer, (name, x) in zip(model.card["layers"], activations, strict=True):
        layers.append(layer | {"range": [x[::2].amin().item(), x[::2].amax().item()]})
        if name in model.card["outputs"].values():
            outputs[name] = x[1::2].cpu().numpy()
    expected = {output: outputs[name] for output, name in model.card["outputs"].items()}
    return Model(model.weights, model.card | {"layers": layers}), expected


def _add_int8_graph(model: Model, planes: Array) -> Model:
    from alphakit.networks.graph_export import quantize_graph

    try:
        if (graph := quantize_graph(load_graph(model.weights, int8=False), planes)) is None:
            return model
        quantized = Model(model.weights | {INT8_GRAPH: graph}, model.card)
        OnnxBackend(quantized, int8=True)
    except Exception as error:  # The quantizer does not handle every graph, and float32 has been checked.
        log(f"onnxruntime cannot quantize this network ({type(error).__name__}: {error}): using float32")
        return model
    return quantized


def _measure_int8_error(model: Model, planes: Array, expected: dict[str, Array]) -> dict[str, Any]:
    """Return the card's `int8` entry: the errors relative to `expected`, and whether they are acceptable."""
    if not model.supports_int8:
        return {"passed": False}
    actual = _run_onnxruntime(model, planes, int8=True)
    policy_kl = value_error = 0.0
    if "logits" in actual:
        float_log_policy, int8_log_policy = (
            torch.tensor(outputs["logits"]).log_softmax(1) for outputs in (expected, actual)
        )
        policy_kl = (float_log_policy.exp() * (float_log_policy - int8_log_policy)).sum(1).mean().item()
    if "value" in actual:
        value_error = float(np.abs(expected["value"] - actual["value"]).mean())
    passed = policy_kl <= MAX_POLICY_KL and value_error <= MAX_VALUE_ERROR
    if not passed:
        log(
            f"int8 differs too much (policy KL {policy_kl:.3f}, value error {value_error:.3f}): using float32"
        )
    return {"passed": passed, "policy_kl": policy_kl, "value_error": value_error}


@dataclass
class UncalibratedModel(Model):
    """A new export, whose card holds provisional ranges and a provisional `int8` entry."""

    calibration_planes: Array
    """Real positions. int8 is calibrated on the even rows and checked on the odd rows."""

    @functools.cached_property
    def calibrated(self) -> Model:
        model, planes = Model(self.weights, self.card), self.calibration_planes
        if model.has_graph:
            expected = _run_onnxruntime(model, planes[1::2], int8=False)
            model = _add_int8_graph(model, planes[::2])
        else:
            model, expected = _calibrate_layers(model, planes)
        require_finite_outputs(model, expected)
        return Model(model.weights, model.card | {"int8": _measure_int8_error(model, planes[1::2], expected)})
