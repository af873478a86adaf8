"""Convert a torch network to a `Model`, and back. Every export is checked against the torch network.

A network made only of the blocks in `blocks.py` is stored as a list of layers, which is the fast path. Any
other network, including an edited one from the papers, is stored as ONNX graphs.
"""

import weakref
from typing import Any

import numpy as np
import torch

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.networks.blocks import Network
from alphakit.networks.calibration import UncalibratedModel, require_finite_outputs
from alphakit.networks.inference import Evaluator, OnnxBackend
from alphakit.networks.layer_trace import trace_layers
from alphakit.networks.model import Model
from alphakit.networks.reference import are_outputs_close, copy_module, load_parameters
from alphakit.networks.stored_graph import FLOAT_GRAPH
from alphakit.networks.torch_layers import LayerFunction

CALIBRATION_POSITIONS = 256
FLOAT_CHECK_POSITIONS = 4

_TEMPLATES: weakref.WeakKeyDictionary[Network, Any] = weakref.WeakKeyDictionary()
"""The `GraphTemplate` of each network that has been through torch's exporter, which takes seconds."""
_CHECKED_STRUCTURES: weakref.WeakKeyDictionary[Network, list[Any]] = weakref.WeakKeyDictionary()


def _matches_in_float32(model: Model, planes: Array, expected: dict[str, Array]) -> bool:
    """Return whether `model` reproduces `expected`, both for the batch and for its first position alone."""
    evaluator = Evaluator(model, "float32", on_cpu=True)
    expected_first_row = {name: x[:1] for name, x in expected.items()}
    return are_outputs_close(evaluator(planes), expected) and are_outputs_close(
        evaluator(planes[:1]), expected_first_row
    )


def _matches_on_both_backends(
    network: Network, model: Model, planes: Array, expected: dict[str, Array]
) -> bool:
    """Return whether the GPU backend's arithmetic and onnxruntime both reproduce `expected`.

    The two compute the same layers, so onnxruntime, which is slow to start, checks each structure only once.
    """
    try:
        outputs = LayerFunction(model, torch.device("cpu"), torch.float32)(torch.from_numpy(planes))
        if not are_outputs_close(
            {name: x.numpy() for name, x in zip(expected, outputs, strict=True)}, expected
        ):
            return False
        if _CHECKED_STRUCTURES.get(network) != model.get_structure():
            OnnxBackend(model, int8=True)
            if not _matches_in_float32(model, planes, expected):
                return False
            _CHECKED_STRUCTURES[network] = model.get_structure()
        return True
    except Exception:  # The backends reject some arrangements of blocks, with errors of many types.
        return False


def _export_graph(
    network: Network, snapshot: Network, model: Model, planes: Array, expected: dict[str, Array]
) -> Model:
    """Return `model` with a float32 graph. The network's earlier graph is reused if it still matches."""
    from alphakit.networks.graph_export import export_template

    is_cached = network in _TEMPLATES
    template = _TEMPLATES.pop(network) if is_cached else export_template(snapshot, planes)
    exported = Model(model.weights | {FLOAT_GRAPH: template.graph}, model.card | template.card)
    if _matches_in_float32(exported, planes, expected):
        _TEMPLATES[network] = template
        return exported
    if is_cached:
        return _export_graph(network, snapshot, model, planes, expected)
    raise AlphakitError(
        f"the float32 export of {network.architecture['network']} differs from the torch module. "
        "In evaluation mode its outputs must depend only on the position, not on random numbers, "
        "earlier calls or the rest of the batch"
    )


def export_model(network: Network, planes: Array, **card: Any) -> Model:
    """Return a snapshot of `network`, which is not modified.

    Args:
        planes: bytes [positions, rows, columns, channels] of real positions. A few check the export, and
            all are kept for `Model.calibrated`.
        card: further entries for the model's card.
    """
    snapshot = copy_module(network).cpu()  # A GPU convolves float32 with too few bits for the check.
    sample = planes[np.linspace(0, len(planes) - 1, FLOAT_CHECK_POSITIONS, dtype=int)]
    layers_card, outputs = trace_layers(snapshot, torch.from_numpy(sample))
    expected = {name: x.numpy() for name, x in outputs.items()}
    state = snapshot.state_dict()  # A module's extra state need not be a tensor.
    weights = {name: x.contiguous().numpy() for name, x in state.items() if isinstance(x, torch.Tensor)}
    card |= {
        "architecture": network.architecture,
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "input_shape": list(planes.shape[1:]),
        "input_one": network.one,
        "int8": {"passed": True},  # Until it is measured.
    }
    model = Model(weights, card | (layers_card or {}))
    require_finite_outputs(model, expected)
    if not (layers_card and _matches_on_both_backends(network, model, sample, expected)):
        model = _export_graph(network, snapshot, Model(weights, card), sample, expected)
    return UncalibratedModel(model.weights, model.card, planes.copy())


def load_model_weights(model: Model, network: Network) -> None:
    """Load a model's weights into a network of the same architecture."""
    load_parameters(network, model)
