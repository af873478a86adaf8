"""A network with arbitrary layers runs on a GPU as its own torch module. Without CUDA, the CPU is used."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from alphago_zero.planes import GO_PLANES
from alphakit.games.go.game import Go
from alphakit.networks.blocks import Network
from alphakit.networks.export import export_model
from alphakit.networks.inference import Evaluator
from alphakit.networks.live_module import ModuleFunction, find_live_module
from alphakit.networks.model import Model
from alphakit.networks.module_network import ModuleNetwork
from alphakit.networks.reference import compute_outputs, copy_module
from alphakit.networks.torch_backend import TorchBackend
from alphakit.training.checkpoint import deserialize_model, serialize_model

PLANES = np.random.default_rng(0).integers(2, size=(70, 5, 5, 20), dtype=np.uint8)
HOST_OPERATIONS = {
    "item": lambda x: x + 0 * x.sum().item(),
    "constant": lambda x: x + torch.tensor([0.0], device=x.device),
    "mask": lambda x: x + 0 * x[x > 0].sum(),
}


class GatedModule(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution, self.norm = nn.Conv2d(17, 8, 3, padding=1), nn.GroupNorm(2, 8)
        self.attention, self.dropout = nn.MultiheadAttention(8, 2, batch_first=True), nn.Dropout(0.5)
        self.head = nn.Linear(8 * 25, 27)
        self.transform = torch.relu

    def forward(self, planes):
        x = self.transform(self.norm(self.convolution(planes)))
        tokens = (x * x.mean((2, 3), keepdim=True).sigmoid()).flatten(2).transpose(1, 2)
        outputs = self.head(self.dropout(tokens + self.attention(tokens, tokens, tokens)[0]).flatten(1))
        return outputs[:, :26], outputs[:, 26].tanh()


@pytest.fixture(scope="module")
def exported_network():
    """Return a network, an earlier export of it as another rank receives it, and that export's outputs."""
    torch.manual_seed(0)
    network = ModuleNetwork(GatedModule(), Go(5), GO_PLANES)
    expected = compute_outputs(copy_module(network), PLANES)
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    model = deserialize_model(serialize_model(export_model(network, PLANES)))
    network.module.head.weight.data *= 2
    return network, model, expected


def assert_batches_agree(evaluate, expected, tolerance):
    batches = [slice(start, start + size) for start, size in enumerate([1, 8, 9, 33] * 6)]
    with ThreadPoolExecutor(4) as pool:
        for batch, outputs in zip(
            batches, pool.map(lambda indices: evaluate(PLANES[indices]), batches), strict=True
        ):
            for actual, name in zip(outputs, expected, strict=True):
                np.testing.assert_allclose(actual, expected[name][batch], atol=tolerance)


def test_the_module_gets_the_weights_of_the_model_and_other_code_is_rejected(exported_network, monkeypatch):
    network, model, expected = exported_network
    evaluator = Evaluator(model, "float32", on_cpu=True)
    live_module = find_live_module(model, lambda planes: list(evaluator(planes).values()), "cpu")
    assert_batches_agree(TorchBackend(model, "cpu", half=False, network=live_module), expected, 1e-4)
    assert network.training
    monkeypatch.setattr(network.module, "transform", torch.tanh)
    assert find_live_module(model, lambda planes: list(evaluator(planes).values()), "cpu") is None


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("operation", [None, *HOST_OPERATIONS])
def test_a_module_that_synchronizes_with_the_host_runs_eagerly(operation, device, exported_network):
    network = copy_module(exported_network[0]).cpu()
    network.module.transform = HOST_OPERATIONS.get(operation, torch.relu)
    expected = compute_outputs(network, PLANES)
    model = Model(exported_network[1].weights, exported_network[1].card | {"architecture": operation})
    backend = TorchBackend(model, device, half=False, network=network.to(device))
    assert_batches_agree(backend, expected, 0.01)
    assert isinstance(backend.function, ModuleFunction)
    assert backend.function.is_capturable == (operation is None)


@pytest.mark.gpu
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.01), ("fast", 0.1)])
def test_an_evaluator_uses_the_gpu(precision, tolerance, exported_network):
    evaluator = Evaluator(exported_network[1], precision)
    assert evaluator.backend.startswith("torch cuda")
    assert_batches_agree(lambda planes: evaluator(planes).values(), exported_network[2], tolerance)


@pytest.mark.gpu
def test_without_the_module_an_evaluator_uses_the_stored_graph(exported_network, monkeypatch):
    monkeypatch.setattr(Network, "instances", [])
    evaluator = Evaluator(exported_network[1], "float32")
    assert evaluator.backend == "onnxruntime float32"
    assert_batches_agree(lambda planes: evaluator(planes).values(), exported_network[2], 1e-4)
