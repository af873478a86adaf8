"""Run a torch network as the reference that its exported model must agree with."""

import copy

import numpy as np
import torch
from torch import Tensor

from alphakit.core.arrays import Array
from alphakit.networks.blocks import Network
from alphakit.networks.model import Model
from alphakit.networks.stored_graph import FLOAT_GRAPH, INT8_GRAPH

ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE = 5e-4, 1e-4


def copy_module[M: torch.nn.Module](module: M) -> M:
    """Return a deep copy in evaluation mode. Tensors that a forward pass left as attributes are detached."""
    detached = {
        id(x): x.detach().clone()
        for child in module.modules()
        for x in vars(child).values()
        if isinstance(x, Tensor) and not x.is_leaf
    }
    return copy.deepcopy(module, detached).eval()


def load_parameters(network: Network, model: Model) -> None:
    extra_state = {name: x for name, x in network.state_dict().items() if not isinstance(x, Tensor)}
    weights = {name: x for name, x in model.weights.items() if name not in (FLOAT_GRAPH, INT8_GRAPH)}
    network.load_state_dict(extra_state | {name: torch.tensor(x) for name, x in weights.items()})


def compute_outputs(network: Network, planes: Array) -> dict[str, Array]:
    with torch.no_grad():
        return {name: x.numpy() for name, x in network(torch.from_numpy(planes)).items()}


def are_outputs_close(actual: dict[str, Array], expected: dict[str, Array]) -> bool:
    """Return whether the outputs are equal within a float32 tolerance that scales with their magnitude.

    The magnitude is a median, so that a few logits masked with -1e9 do not widen the tolerance for the rest.
    """
    magnitude = max(float(np.median(np.abs(x))) for x in expected.values())
    tolerance = ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * magnitude
    return all(
        actual[name].shape == x.shape and np.allclose(actual[name], x, RELATIVE_TOLERANCE, tolerance)
        for name, x in expected.items()
    )
