"""The 16-bit Winograd backend against torch."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from alphago_zero.network import ResidualBlock
from alphakit.core import hardware
from alphakit.networks import inference, winograd
from alphakit.networks.blocks import Conv, Dense, Flatten, Network
from alphakit.networks.export import export_model
from alphakit.networks.inference import Evaluator
from alphakit.networks.reference import compute_outputs

pytestmark = pytest.mark.skipif("avx2" not in hardware.get_cpu_features(), reason="no AVX2")


@pytest.fixture(autouse=True)
def select_int16(monkeypatch):
    monkeypatch.setattr(inference, "prefers_int16", lambda: True)
    torch.manual_seed(0)


class TwoHeads(Network):
    def __init__(self, tower, filter_count, point_count):
        super().__init__(7, 255)
        self.tower = nn.Sequential(*tower)
        self.policy = nn.Sequential(Conv(filter_count, 9, 1, norm=False, activation="none"), Flatten())
        self.value = nn.Sequential(Conv(filter_count, 2, 1, norm=False), Dense(2 * point_count, 1, "tanh"))

    def forward(self, planes):
        features = self.tower(self.preprocess_planes(planes))
        return {"logits": self.policy(features), "value": self.value(features)}


def create_planes(board_shape, count=23):
    return np.random.default_rng(0).integers(256, size=(count, *board_shape, 8), dtype=np.uint8)


def assert_agrees_with_torch(network, planes, backend="numba int16", tolerance=0.02):
    evaluator = Evaluator(export_model(network, planes), on_cpu=True)
    assert evaluator.backend == backend
    outputs = evaluator(planes)
    for name, expected in compute_outputs(network.eval(), planes).items():
        assert np.abs(outputs[name] - expected).max() < tolerance * np.abs(expected).max()
    return evaluator


@pytest.mark.parametrize(
    ("board_shape", "filter_count", "first_kernel_size"),
    [((9, 9), 16, 3), ((8, 8), 24, 3), ((6, 7), 5, 3), ((19, 19), 40, 5), ((1, 2), 50, 5)],
)
def test_any_board_and_width_agrees_with_torch_and_is_independent_of_the_batch(
    board_shape, filter_count, first_kernel_size
):
    tower = [Conv(7, filter_count, first_kernel_size, norm=False)]
    tower += [ResidualBlock(filter_count) for _ in range(2)]
    planes = create_planes(board_shape)
    evaluator = assert_agrees_with_torch(TwoHeads(tower, filter_count, np.prod(board_shape)), planes)
    batches = [slice(start, start + size) for start, size in enumerate([1, 2, 5, 17] * 2)]
    expected = evaluator(planes)
    with ThreadPoolExecutor(3) as pool:
        for batch, outputs in zip(batches, pool.map(evaluator, [planes[x] for x in batches]), strict=True):
            for name, output in outputs.items():
                np.testing.assert_array_equal(output, expected[name][batch])


@pytest.mark.parametrize("board_shape", [(9, 9), (8, 8)])
def test_extreme_inputs_and_weights_do_not_overflow(board_shape):
    """Equal weights on a full board maximize Y, and the signs of a row of B^T maximize B^T d B."""
    identity, total = Conv(7, 64, 3, norm=False, bias=False), Conv(64, 8, 3, norm=False, bias=False)
    identity.linear.weight.data.zero_()[:, 0, 1, 1] = 1
    total.linear.weight.data.fill_(1 / 576)
    matrix = winograd.compute_transforms(tiling := winograd.select_tiling(3, board_shape)).input
    patterns = np.kron(matrix, matrix).reshape(-1, tiling.input_size, tiling.input_size)
    patterns = np.concatenate([patterns > 0, patterns < 0])
    planes = np.zeros((len(patterns) + 2, *board_shape, 8), np.uint8)
    window = slice(tiling.output_size - 1, tiling.output_size - 1 + tiling.input_size)
    inner_size = planes[0, window].shape[0]
    planes[2:, window, window] = 255 * patterns[:, :inner_size, :inner_size, None]
    planes[1] = 255  # Position 0 stays empty, so its maximum is 0.
    assert_agrees_with_torch(TwoHeads([identity, total], 8, np.prod(board_shape)), planes)


def test_a_position_keeps_its_precision_beside_one_with_larger_activations():
    tower = [Conv(7, 8, 3, norm=False, bias=False), Conv(8, 8, 3, norm=False, bias=False)]
    network, planes = TwoHeads(tower, 8, 81), create_planes((9, 9))
    nn.init.zeros_(network.policy[0].linear.bias)
    planes[1::2] //= 128
    logits = assert_agrees_with_torch(network, planes)(planes)["logits"][1::2]
    expected = compute_outputs(network, planes)["logits"][1::2]
    assert np.abs(logits - expected).max() < 0.005 * np.abs(expected).max()


@pytest.mark.parametrize(
    "first_layer",
    [{"kernel_size": 7}, {"kernel_size": 1}, {"kernel_size": 3, "activation": "none"}],
    ids=["7x7", "1x1 on the planes", "negative activations"],
)
def test_other_layers_run_in_onnxruntime(first_layer):
    tower = [Conv(7, 8, norm=False, **first_layer), Conv(8, 8, 3, norm=False)]
    assert_agrees_with_torch(TwoHeads(tower, 8, 25), create_planes((5, 5)), "onnxruntime int8", 0.2)


def test_planes_of_another_shape_are_rejected():
    network = TwoHeads([Conv(7, 8, 3, norm=False)], 8, 25)
    evaluator = Evaluator(export_model(network, create_planes((5, 5))), on_cpu=True)
    with pytest.raises(ValueError, match=r"planes must be uint8 \(5, 5, 8\)"):
        evaluator(create_planes((4, 4)))
