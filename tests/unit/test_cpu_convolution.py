"""The convolutions of CPU training, against torch's own in float64."""

import copy
import threading

import pytest
import torch
from torch import nn
from torch.autograd import forward_ad
from torch.utils.checkpoint import checkpoint

from alphago.networks import PolicyNetwork
from alphago.supervised import compute_policy_losses
from alphakit.networks.vector_builder import can_emit_avx2
from alphakit.training.cpu_convolution import use_winograd_convolutions
from alphakit.training.module import TrainingModule
from alphakit.training.torch_threads import map_spans

from helpers import SMOKE

pytestmark = pytest.mark.skipif(not can_emit_avx2(), reason="no AVX2")


@pytest.fixture
def three_threads():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(thread_count)


def has_winograd_node(tensor):
    node = tensor.grad_fn
    while node is not None and node.name() != "_ConvolutionBackward":
        node = node.next_functions[0][0] if node.next_functions else None
    return node is not None


def compute_results(layer, x, *, penalizes_gradients=False):
    """Return the layer's output, and the gradients of its input and parameters."""
    inputs = (x.requires_grad_(), *layer.parameters())
    with use_winograd_convolutions(x.device):
        output = layer(x)
    loss = (output * torch.arange(output.numel()).sin().view(output.shape)).square().sum()
    if penalizes_gradients:
        loss = sum(g.square().sum() for g in torch.autograd.grad(loss, inputs, create_graph=True))
    return output, *torch.autograd.grad(loss, inputs)


def assert_matches_torch(layer, shape, *, uses_winograd=True, **options):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    expected_results = compute_results(copy.deepcopy(layer).double(), x.double(), **options)
    results = compute_results(layer.to(memory_format=torch.channels_last), x, **options)
    assert (has_winograd_node(results[0]), has_winograd_node(expected_results[0])) == (uses_winograd, False)
    for actual, expected in zip(results, expected_results, strict=True):
        torch.testing.assert_close(actual.double(), expected, rtol=0, atol=1e-4 * expected.abs().max().item())


@pytest.mark.parametrize(
    ("shape", "filter_count", "kernel_size", "bias"),
    [
        ((9, 24, 9, 9), 24, 3, False),  # The last chunk has an odd number of tiles.
        ((5, 17, 7, 7), 16, 3, True),
        ((11, 16, 8, 8), 73, 3, True),
        ((2, 32, 19, 19), 40, 3, True),
        ((3, 49, 9, 9), 48, 5, True),
        ((1, 3, 2, 5), 1, 5, False),
    ],
)
def test_the_output_and_all_gradients_match(shape, filter_count, kernel_size, bias):
    layer = nn.Conv2d(shape[1], filter_count, kernel_size, padding=kernel_size // 2, bias=bias)
    assert_matches_torch(layer, shape)


@pytest.mark.parametrize("position_count", [2, 14])
@pytest.mark.usefixtures("three_threads")
def test_several_threads_match(position_count):
    assert_matches_torch(nn.Conv2d(8, 16, 3, padding=1), (position_count, 8, 9, 9))


def test_training_uses_the_kernels():
    network = PolicyNetwork(5, 48, 2, 8)
    module = TrainingModule(network, compute_policy_losses, SMOKE.ag_sl.training)
    planes = torch.ones(2, 5, 5, 48, dtype=torch.uint8)
    assert has_winograd_node(module(planes)["logits"])
    assert not has_winograd_node(network(planes)["logits"])


def test_a_loss_may_depend_on_gradients():
    assert_matches_torch(nn.Conv2d(8, 8, 3, padding=1), (2, 8, 5, 5), penalizes_gradients=True)


@pytest.mark.parametrize(
    "options",
    [
        {"padding": 0},
        {"stride": 2},
        {"dilation": 2},
        {"groups": 2},
        {"padding_mode": "circular"},
        {"kernel_size": 7, "padding": 3},
        {"kernel_size": (1, 3)},
    ],
    ids=str,
)
def test_other_convolutions_are_left_to_torch(options):
    layer = nn.Conv2d(8, 8, **{"kernel_size": 3, "padding": 1} | options)
    assert_matches_torch(layer, (2, 8, 9, 9), uses_winograd=False)


class CheckpointedConvolution(nn.Conv2d):
    def forward(self, x):
        return checkpoint(super().forward, x, use_reentrant=False)


def test_activation_checkpointing_is_left_to_torch():
    assert_matches_torch(CheckpointedConvolution(8, 8, 3, padding=1), (2, 8, 5, 5), uses_winograd=False)


def test_forward_mode_differentiation_is_left_to_torch():
    layer = nn.Conv2d(8, 8, 3, padding=1, bias=False).to(memory_format=torch.channels_last)
    x, tangent = torch.randn(2, 1, 8, 5, 5)
    with forward_ad.dual_level(), use_winograd_convolutions(x.device):
        output = forward_ad.unpack_dual(layer(forward_ad.make_dual(x, tangent)))
    torch.testing.assert_close(output.tangent, layer(tangent))


def test_channels_first_stays_channels_first():
    with use_winograd_convolutions(torch.device("cpu")):
        assert nn.Conv2d(8, 8, 3, padding=1)(torch.ones(2, 8, 5, 5)).is_contiguous()


def test_bfloat16_is_left_to_torch():
    layer = nn.Conv2d(8, 8, 3, padding=1).to(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16), use_winograd_convolutions(torch.device("cpu")):
        assert layer(torch.ones(1, 8, 5, 5)).dtype == torch.bfloat16


@pytest.mark.usefixtures("three_threads")
def test_spans_run_concurrently_and_return_in_order():
    barrier = threading.Barrier(3, timeout=30)

    def wait_for_other_spans(span):
        barrier.wait()
        return span

    assert map_spans(wait_for_other_spans, 7) == [slice(0, 2), slice(2, 4), slice(4, 7)]


@pytest.mark.usefixtures("three_threads")
def test_an_error_in_a_span_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_spans(lambda span: 1 // (span.start - 2), 7)
