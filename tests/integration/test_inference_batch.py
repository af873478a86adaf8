"""`InferenceBatch` on each backend. With the device `cpu`, the GPU backend runs all but its CUDA calls."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from alphago.networks import PolicyNetwork, ValueNetwork
from alphago_zero.network import DualNetwork
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.games.go.game import Go
from alphakit.games.interface import NO_ACTION, write_planes
from alphakit.networks import execution_context, inference
from alphakit.networks.export import export_model
from alphakit.networks.inference import Evaluator
from alphakit.networks.packed_planes import count_packed_bytes, get_packed_width
from alphakit.networks.reference import compute_outputs
from alphakit.networks.torch_backend import unpack_planes
from alphakit.networks.torch_layers import LayerFunction
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.search.baselines import RandomPlayer
from alphazero.heads import POLICY_HEADS
from alphazero.planes import PLANES

from helpers import CHESS, SHOGI, SMOKE

GO = Go(5)
POSITION_COUNT = 40


@pytest.fixture(params=["cpu", "torch on the cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def create_evaluator(request, monkeypatch):
    if request.param == "torch on the cpu":
        monkeypatch.setattr(inference.hardware, "get_gpu_count", lambda: 1)
        monkeypatch.setattr(inference.hardware, "get_device", lambda: "cpu")
        return functools.partial(Evaluator, precision="float32")
    return functools.partial(Evaluator, on_cpu=request.param == "cpu")


@functools.cache
def sample_positions(game):
    """Return positions from every phase of two random games, and their planes."""
    specs = [GameSpec(seed, seed, (RandomPlayer(game),)) for seed in range(2)]
    games = GameColumns.from_records(game, play_games(game, specs))
    indices = np.linspace(0, games.position_count - 1, POSITION_COUNT, dtype=int)
    positions = build_positions(games, *games.locate_positions(indices))
    return positions, PLANES[game.name](game, positions, np.zeros(POSITION_COUNT, int))


def export_random_network(game, seed):
    """Return a model and its outputs for `sample_positions`."""
    torch.manual_seed(seed)
    network = DualNetwork(game, PLANES[game.name], SMOKE.agz.network, POLICY_HEADS[game.name])
    planes = sample_positions(game)[1]
    for _ in range(15):  # The batch-norm statistics scale the outputs well above the tolerance.
        network(torch.from_numpy(planes[::5]))
    return export_model(network, planes), compute_outputs(network.eval(), planes)


def assert_batch_agrees(batch, game, expected, indices):
    positions, legal_actions = sample_positions(game)[0], []
    for row, index in enumerate(indices):
        write_planes(positions[index], game.symmetries[0], batch.planes[row])
        legal_actions.append(actions := game.get_legal_actions(positions[index]))
        batch.action_indices[row, : len(actions) + 1] = [*actions, NO_ACTION]
    batch.evaluate(len(indices))
    np.testing.assert_allclose(batch.values[: len(indices)], expected["value"][indices, 0], atol=0.02)
    for logits, index, actions in zip(batch.legal_logits, indices, legal_actions, strict=False):
        np.testing.assert_allclose(logits[: len(actions)], expected["logits"][index, actions], atol=0.03)


@pytest.mark.parametrize("game", [GO, CHESS, SHOGI], ids=lambda game: game.name)
def test_a_batch_gives_the_legal_logits_and_values_of_any_count(game, create_evaluator):
    model, expected = export_random_network(game, 0)
    evaluator = create_evaluator(model)
    batch = evaluator.create_batch(21, game.max_legal_actions, get_packed_width(game))
    assert (batch.planes.ndim == 2) == (game is not GO and evaluator.backend.startswith("torch"))
    assert batch.legal_logits.shape == (21, game.max_legal_actions)
    arrays = batch.planes, batch.action_indices, batch.legal_logits, batch.values
    assert all(len(array) == 21 and array.flags.c_contiguous for array in arrays)
    for start, count in enumerate([21, 1, 0, 9, 17]):
        assert_batch_agrees(batch, game, expected, np.arange(4 * start, 4 * start + count))
    assert evaluator.evaluations == 48


@pytest.mark.parametrize("game", [CHESS, SHOGI], ids=lambda game: game.name)
def test_packed_planes_expand_to_the_same_bytes(game):
    positions, planes = sample_positions(game)
    packed = np.full((len(planes), count_packed_bytes(planes.shape[1:], get_packed_width(game))), 7, np.uint8)
    for position, row in zip(positions, packed, strict=True):
        write_planes(position, game.symmetries[0], row)
    np.testing.assert_array_equal(unpack_planes(torch.from_numpy(packed), planes.shape[1:], 255), planes)


def test_threads_use_several_networks_of_one_architecture_at_once(create_evaluator):
    exports = [export_random_network(GO, seed) for seed in range(3)]
    evaluators = [create_evaluator(model) for model, _ in exports]

    def evaluate_in_turn(thread_index):
        batches = [evaluator.create_batch(24, GO.max_legal_actions) for evaluator in evaluators]
        for step in range(thread_index, thread_index + 6):
            assert_batch_agrees(batches[step % 3], GO, exports[step % 3][1], np.arange(step, 2 * step + 1))

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(evaluate_in_turn, range(12)))


def test_new_weights_need_no_new_graph(create_evaluator, monkeypatch):
    for seed in range(3):
        model, expected = export_random_network(GO, seed)
        batch = create_evaluator(model).create_batch(8, GO.max_legal_actions)
        for _ in range(execution_context.CONTEXT_COUNT):
            assert_batch_agrees(batch, GO, expected, np.arange(8))
        monkeypatch.setattr(execution_context, "_Graph", None)


@pytest.mark.parametrize("output", ["logits", "value"])
def test_a_network_with_one_output_fills_only_that_array(output, create_evaluator):
    torch.manual_seed(0)
    network = PolicyNetwork(5, 48, 2, 8) if output == "logits" else ValueNetwork(5, 2, 8, 8)
    if output == "value":  # An untrained value network is constant.
        network.head[0].linear.weight.data.normal_(std=0.5)
    planes = np.random.default_rng(0).integers(2, size=(8, 5, 5, 52), dtype=np.uint8)
    batch = create_evaluator(export_model(network, planes)).create_batch(8, 25)
    batch.planes[:], batch.action_indices[:, :25] = planes, np.arange(25)
    batch.evaluate(8)
    actual = batch.legal_logits if output == "logits" else batch.values[:, None]
    np.testing.assert_allclose(actual, compute_outputs(network, planes)[output], atol=0.05)


@pytest.mark.gpu
def test_a_call_replays_a_graph_and_restores_the_stream_of_its_thread(monkeypatch):
    model, expected = export_random_network(GO, 0)
    batch = Evaluator(model).create_batch(8, GO.max_legal_actions)
    for _ in range(execution_context.CONTEXT_COUNT):
        batch.evaluate(8)
    monkeypatch.setattr(LayerFunction, "__call__", None)
    assert_batch_agrees(batch, GO, expected, np.arange(8))
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
