"""Exported networks against their source torch modules."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
import torch

from alphago.networks import PolicyNetwork, ValueNetwork
from alphago.planes import POLICY_PLANES, VALUE_PLANES
from alphago_zero.network import DualNetwork
from alphago_zero.planes import GO_PLANES
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.core.errors import AlphakitError
from alphakit.networks import calibration, inference
from alphakit.networks.ensemble import evaluate_ensemble
from alphakit.networks.export import export_model
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.networks.onnx_graph import build_onnx_graph
from alphakit.networks.reference import load_parameters
from alphakit.networks.torch_backend import TorchBackend
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions, write_non_pass_actions
from alphakit.search.baselines import RandomPlayer
from alphazero.heads import create_convolutional_policy_head
from alphazero.planes import PLANES

from helpers import CHESS, ROOT, SHOGI, SMOKE, run_tool

GPU_CASE = pytest.param("cuda", True, 0.05, marks=pytest.mark.gpu)


@pytest.fixture(params=["policy", "policy of 12 planes", "value", "dual", "separate and plain"])
def network_and_planes(request, sample_games):
    torch.manual_seed(0)
    separate_plain_settings = SMOKE.agz.network.copy_with_overrides(dual=False, residual=False)
    network, encoding = {
        "policy": (PolicyNetwork(9, 48, 3, 16), POLICY_PLANES),
        "policy of 12 planes": (PolicyNetwork(9, 12, 3, 16), POLICY_PLANES),
        "value": (ValueNetwork(9, 6, 48, 64), VALUE_PLANES),
        "dual": (
            DualNetwork(sample_games.game, GO_PLANES, SMOKE.agz.network.copy_with_overrides(blocks=2)),
            GO_PLANES,
        ),
        "separate and plain": (DualNetwork(sample_games.game, GO_PLANES, separate_plain_settings), GO_PLANES),
    }[request.param]
    if request.param == "value":  # An untrained value network is constant.
        load_parameters(network, Model.load(ROOT / "data/players/alphago-9x9/value.safetensors"))
    positions = build_positions(sample_games, *sample_games.locate_positions(np.arange(256) * 7))
    planes = encoding(sample_games.game, positions, np.arange(256) % 8)
    for _ in range(40):  # Moves the batch-norm statistics away from their initial values.
        network(torch.from_numpy(planes[:32]))
    return network, planes


def test_separate_towers_share_no_weight(sample_games):
    network = DualNetwork(sample_games.game, GO_PLANES, SMOKE.agz.network.copy_with_overrides(dual=False))
    network(torch.randint(2, (4, 9, 9, 20)))["value"].sum().backward()
    modules_with_gradients = {
        name.partition(".")[0] for name, x in network.named_parameters() if x.grad is not None
    }
    assert modules_with_gradients == {"value_tower", "value_head"}


def compute_reference_outputs(network, planes):
    with torch.no_grad():
        return {
            name: x.numpy() for name, x in copy.deepcopy(network).eval()(torch.from_numpy(planes)).items()
        }


@pytest.mark.parametrize(
    ("precision", "backend", "relative_tolerance"), [("float32", "float32", 1e-4), ("fast", "int8", 0.15)]
)
def test_onnxruntime_agrees_with_torch(
    network_and_planes, precision, backend, relative_tolerance, monkeypatch
):
    monkeypatch.setattr(inference, "prefers_int16", lambda: False)
    network, planes = network_and_planes
    evaluator = Evaluator(export_model(network, planes), precision, on_cpu=True)
    assert (evaluator.backend, evaluator.model.has_graph) == (f"onnxruntime {backend}", False)
    for name, expected in compute_reference_outputs(network, planes).items():
        assert np.abs(evaluator(planes)[name] - expected).mean() < relative_tolerance * expected.std()


@pytest.mark.parametrize(("device", "half", "tolerance"), [("cpu", False, 1e-4), GPU_CASE])
def test_the_gpu_backend_agrees_with_torch(network_and_planes, device, half, tolerance):
    network, planes = network_and_planes
    outputs = TorchBackend(export_model(network, planes), device, half=half)(planes)
    for output, expected in zip(outputs, compute_reference_outputs(network, planes).values(), strict=True):
        np.testing.assert_allclose(output, expected, atol=tolerance)


def test_an_output_does_not_depend_on_its_batch(network_and_planes):
    network, planes = network_and_planes
    evaluator = Evaluator(export_model(network, planes), on_cpu=True)
    for name, batch_output in evaluator(planes).items():
        np.testing.assert_allclose(evaluator(planes[70:71])[name][0], batch_output[70], atol=1e-5)


def test_the_explicit_ensemble_is_equivariant_under_board_symmetry(network_and_planes, sample_games):
    network, planes = network_and_planes
    evaluator, symmetries = Evaluator(export_model(network, planes), "float32"), sample_games.game.symmetries
    original_outputs, mirrored_outputs = (
        evaluate_ensemble(evaluator, x, symmetries) for x in (planes[:8], planes[:8].swapaxes(1, 2))
    )
    for name, output in original_outputs.items():
        expected = output[:, symmetries[4, : output.shape[1]]] if name == "logits" else output
        np.testing.assert_allclose(mirrored_outputs[name], expected, atol=1e-4)
        assert not np.allclose(output, evaluator(planes[:8])[name], atol=1e-4)


def test_exporting_leaves_the_network_unchanged_and_in_training_mode(network_and_planes):
    network, planes = network_and_planes
    previous_state = copy.deepcopy(network.state_dict())
    export_model(network, planes)
    assert network.training
    torch.testing.assert_close(network.state_dict(), previous_state, rtol=0, atol=0)


def test_inaccurate_int8_falls_back_to_float32_with_a_log_line(network_and_planes, monkeypatch, capsys):
    monkeypatch.setattr(calibration, "MAX_POLICY_KL", 1e-12)
    monkeypatch.setattr(calibration, "MAX_VALUE_ERROR", 1e-12)
    assert (
        Evaluator(export_model(*network_and_planes).calibrated, on_cpu=True).backend == "onnxruntime float32"
    )
    assert "using float32" in capsys.readouterr().err


@pytest.mark.parametrize("network_and_planes", ["dual"], indirect=True)
def test_a_saved_model_gives_the_same_outputs_in_a_new_process_without_torch(network_and_planes, tmp_path):
    network, planes = network_and_planes
    export_model(network, planes).save(tmp_path / "model.safetensors")
    np.save(tmp_path / "planes.npy", planes)
    program = """
import pathlib, sys, numpy
from alphakit.networks.inference import Evaluator, Model
evaluator = Evaluator(Model.load(pathlib.Path("model.safetensors")), "float32", on_cpu=True)
numpy.save("logits.npy", evaluator(numpy.load("planes.npy"))["logits"])
assert "torch" not in sys.modules
"""
    run_tool(tmp_path, "python", "-c", program)
    np.testing.assert_allclose(
        np.load(tmp_path / "logits.npy"), compute_reference_outputs(network, planes)["logits"], atol=1e-4
    )


def test_a_file_that_is_not_a_model_is_rejected(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"version https://git-lfs")
    with pytest.raises(AlphakitError, match="not a readable model"):
        Model.load(tmp_path / "model.safetensors")


@pytest.mark.parametrize("overrides", [{}, {"policy_head": "destination", "planes": 45}], ids=str)
@pytest.mark.parametrize("game", [CHESS, SHOGI], ids=lambda game: game.name)
def test_the_convolutional_head_and_its_sparse_layers_agree_with_torch(game, overrides, monkeypatch):
    torch.manual_seed(0)
    encoding, players = PLANES[game.name], (RandomPlayer(game),)
    settings = SMOKE.agz.network.copy_with_overrides(**overrides)
    network = DualNetwork(game, encoding, settings, create_convolutional_policy_head)
    games = GameColumns.from_records(
        game, play_games(game, [GameSpec(seed, seed, players) for seed in range(4)])
    )
    positions = build_positions(games, *games.locate_positions(np.arange(0, games.position_count, 5)))
    planes = encoding(game, positions, np.zeros(len(positions), int))
    action_indices = np.zeros((len(positions), 600), np.int16)
    write_non_pass_actions(positions, action_indices)
    for _ in range(30):  # Lets the batch-norm statistics converge.
        network(torch.from_numpy(planes[::8]))
    model = export_model(network, planes)
    expected = {name: x.detach().numpy() for name, x in network.eval()(torch.from_numpy(planes)).items()}
    assert expected["logits"].shape == (len(planes), game.action_count)
    assert expected["logits"].std() > 0.1
    full_graph_outputs = onnxruntime.InferenceSession(build_onnx_graph(model, int8=False)).run(
        None, {"planes": planes}
    )
    for logits, value in (
        full_graph_outputs,
        Evaluator(model, "float32", on_cpu=True)(planes).values(),
        TorchBackend(model, "cpu", half=False)(planes),
    ):
        assert np.abs(logits - expected["logits"]).max() < 1e-3
        assert np.abs(value - expected["value"]).max() < 1e-3

    def compute_legal_logit_errors(logits):
        errors = np.take_along_axis(logits, action_indices, 1)
        errors -= np.take_along_axis(expected["logits"], action_indices, 1)
        return np.abs(errors[action_indices >= 0])

    sparse_logits = TorchBackend(model, "cpu", half=False)(planes, action_indices)[0]
    assert compute_legal_logit_errors(sparse_logits).max() < 1e-3
    fast_logits = Evaluator(model, on_cpu=True)(planes, action_indices)["logits"]
    assert compute_legal_logit_errors(fast_logits).mean() < 0.01
    monkeypatch.setattr(inference, "prefers_int16", lambda: False)
    int8_evaluator = Evaluator(model, on_cpu=True)
    assert (int8_evaluator.backend, len(model.get_sparse_layers())) == ("onnxruntime int8", 2)
    assert compute_legal_logit_errors(int8_evaluator(planes, action_indices)["logits"]).mean() < 0.01


@pytest.mark.parametrize(("device", "half", "tolerance"), [("cpu", False, 1e-4), GPU_CASE])
def test_concurrent_threads_evaluate_batches_of_any_size(device, half, tolerance, sample_games, monkeypatch):
    monkeypatch.setattr("alphakit.networks.torch_backend.MAX_BATCH_SIZE", 64)
    network = DualNetwork(sample_games.game, GO_PLANES, SMOKE.agz.network)
    planes = GO_PLANES(
        sample_games.game,
        build_positions(sample_games, *sample_games.locate_positions(np.arange(300))),
        np.zeros(300, int),
    )
    backend = TorchBackend(export_model(network, planes), device, half=half)
    expected = network.eval()(torch.from_numpy(planes))
    batches = [slice(start, start + size) for start, size in enumerate([1, 8, 9, 33, 64, 65, 200] * 6)]
    with ThreadPoolExecutor(6) as pool:
        for batch, (logits, _) in zip(
            batches, pool.map(lambda batch: backend(planes[batch]), batches), strict=True
        ):
            assert np.abs(logits - expected["logits"][batch].detach().numpy()).max() < tolerance
