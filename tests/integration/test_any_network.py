"""Exporting, training, saving and playing networks with arbitrary layers."""

import json
import pickle
import shutil
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch import nn

import alphakit
from alphago_zero.network import DualNetwork, ResidualBlock, create_network
from alphago_zero.planes import GO_PLANES
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings
from alphakit.networks import graph_export
from alphakit.networks.blocks import Conv
from alphakit.networks.export import export_model, load_model_weights
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.networks.module_network import ModuleNetwork
from alphakit.networks.reference import compute_outputs, copy_module
from alphakit.networks.stored_graph import FLOAT_GRAPH
from alphakit.records.replay import build_positions
from alphakit.training.checkpoint import deserialize_model, serialize_model
from alphazero.heads import create_convolutional_policy_head
from pipelines.commands.export import export_source
from pipelines.stages import agz

from helpers import ROOT, SMOKE, create_run_context, override_training, play_random_games, run_tool

GAME = Go(5)
NETWORK = SMOKE.agz.network.copy_with_overrides(blocks=1, filters=8, hidden=8)


class AttentionNetwork(nn.Module):
    def get_extra_state(self):
        return {"version": 1}

    def set_extra_state(self, state):
        assert state == {"version": 1}

    """Has group norm, attention, dropout, in-place operations, `view`, and a value of shape [batch]."""

    def __init__(self):
        super().__init__()
        self.convolution, self.norm = nn.Conv2d(17, 8, 3, padding=1), nn.GroupNorm(2, 8)
        self.attention, self.dropout = nn.MultiheadAttention(8, 2, batch_first=True), nn.Dropout(0.5)
        self.policy, self.value = nn.Linear(8 * 25, 26), nn.Linear(8, 1)

    def forward(self, planes):
        x = self.norm(self.convolution(planes)).relu_()
        tokens = x.flatten(2).transpose(1, 2)
        attended = self.attention(tokens, tokens, tokens, need_weights=False)[0]
        attended += tokens
        return self.policy(self.dropout(x.view(len(x), -1))), self.value(attended.mean(1)).tanh().squeeze(-1)


class FunctionNetwork(nn.Module):
    def __init__(self, function, plane_count=17):
        super().__init__()
        self.linear, self.function = nn.Linear(plane_count * 25, 26), function

    def forward(self, planes):
        return self.function(self.linear(planes.flatten(1)))


@pytest.fixture(scope="module")
def planes():
    games = play_random_games(5, 8)
    return GO_PLANES(
        GAME, build_positions(games, *games.locate_positions(np.arange(64) * 2)), np.zeros(64, int)
    )


@pytest.fixture(scope="module")
def saved_player(tmp_path_factory):
    torch.manual_seed(0)
    module, directory = AttentionNetwork(), tmp_path_factory.mktemp("players") / "attention"
    alphakit.create_player(module, alphakit.new_board("go", size=5), simulations=20).save(directory)
    assert module.training
    return module.eval(), directory


def assert_same_outputs(model, network, planes):
    actual = Evaluator(model, "float32", on_cpu=True)(planes)
    for name, expected in compute_outputs(copy_module(network), planes).items():
        np.testing.assert_allclose(actual[name], expected, atol=1e-4)


def test_a_saved_player_evaluates_the_module_without_its_code_or_torch(saved_player, tmp_path):
    module, directory = saved_player
    program = f"""
import json, sys, alphakit
player = alphakit.load_player({str(directory)!r})
board = player.new_board().play("C3", "B2")
evaluation = player.evaluate(board)
visit_count = sum(move.visits for move in player.search(board).moves)
print(json.dumps([evaluation.priors, evaluation.value, visit_count]))
assert "torch" not in sys.modules
"""
    priors, value, visit_count = json.loads(run_tool(tmp_path, "python", "-c", program).stdout)
    board = alphakit.new_board("go", size=5).play("C3", "B2")
    logits, expected_value = module(torch.from_numpy(board.planes()[None]))
    expected_priors = logits[0, [board.action(move) for move in priors]].softmax(0).tolist()
    assert list(priors.values()) == pytest.approx(expected_priors, abs=1e-5)
    assert (value, visit_count) == (pytest.approx(expected_value.item(), abs=1e-5), 20)
    assert b"test_any_network" not in (directory / "network.safetensors").read_bytes()


def test_the_search_gives_a_module_the_planes_that_it_was_created_for(tmp_path):
    torch.manual_seed(0)
    module = FunctionNetwork(lambda x: (x, x[:, 0].tanh()), plane_count=48)
    board = alphakit.new_board("go", size=5).play("C3", "C2")
    alphakit.create_player(module, board, "alphago", simulations=30).save(tmp_path)
    player = alphakit.load_player(tmp_path)
    moves = player.search(board).moves
    assert {move.move: move.prior for move in moves} == pytest.approx(player.evaluate(board).priors, abs=1e-6)
    # Both simulations visit the same root edge, because unvisited edges count as losses.
    best = player.search(board, 2).best
    values = [
        module(torch.from_numpy(board.play(*best.line[:depth]).planes("alphago")[None]))[1]
        for depth in (1, 2)
    ]
    assert best.value == pytest.approx((values[1] - values[0]).item() / 2, abs=1e-5)


def test_flops_include_attention(saved_player):
    multiplications = 25 * 8 * 17 * 9 + 200 * 26 + 8 + 4 * 25 * 8 * 8 + 2 * 25 * 25 * 8
    assert Model.load(saved_player[1] / "network.safetensors").card["flops"] == 2 * multiplications


def test_saving_never_overwrites(saved_player):
    with pytest.raises(AlphakitError, match="already exists"):
        alphakit.load_player(saved_player[1]).save(saved_player[1])


@pytest.mark.parametrize("name", ["saved", "alphago_zero-9x9", "alphazero-chess"])
def test_an_onnx_export_takes_the_planes_of_a_board(name, saved_player, tmp_path):
    source = str(saved_player[1]) if name == "saved" else name
    export_source(source, tmp_path / "network.onnx", "alphazero", None)
    onnx.checker.check_model(tmp_path / "network.onnx")
    player = alphakit.load_player(source)
    board = player.new_board().play(player.new_board().legal_moves()[3])
    session = onnxruntime.InferenceSession(tmp_path / "network.onnx")
    (value,) = session.run(["value"], {"planes": board.planes(as_bytes=True)[None]})
    assert value.item() == pytest.approx(player.evaluate(board).value, abs=1e-4)


@pytest.mark.parametrize("message", ["external file", "non-standard operator"])
def test_a_stored_graph_with_external_data_or_a_custom_operator_is_rejected(message, saved_player, tmp_path):
    model = Model.load(saved_player[1] / "network.safetensors")
    graph = onnx.load_from_string(model.weights[FLOAT_GRAPH].tobytes())
    if message == "external file":
        tensor = onnx.numpy_helper.from_array(np.zeros(1, np.uint8))
        onnx.external_data_helper.set_external_data(tensor, "other.bin")
        graph.graph.node.append(onnx.helper.make_node("Constant", [], ["other"], value=tensor))
    else:
        graph.graph.node[0].domain = "com.microsoft"
    model.weights[FLOAT_GRAPH] = np.frombuffer(graph.SerializeToString(), np.uint8)
    model.save(tmp_path / "network.safetensors")
    with pytest.raises(AlphakitError, match=message):
        Model.load(tmp_path / "network.safetensors")


def add_in_place(block, x):
    out = block.second(block.first(x))
    out += x
    return out.relu_()


def test_an_edited_paper_network_is_exported_exactly_and_traced_once(planes, monkeypatch):
    monkeypatch.setattr(ResidualBlock, "forward", add_in_place)
    network = DualNetwork(GAME, GO_PLANES, NETWORK)
    untrained = export_model(network, planes)
    assert_same_outputs(untrained, network, planes)
    monkeypatch.setattr(graph_export, "export_template", None)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    network(torch.from_numpy(planes))
    model = pickle.loads(pickle.dumps(deserialize_model(serialize_model(export_model(network, planes)))))
    assert_same_outputs(model, network, planes)
    assert Evaluator(model, on_cpu=True).backend == "onnxruntime int8"
    load_model_weights(untrained, network)
    assert_same_outputs(untrained, network, planes)


EDITED_BLOCKS = {
    "a rarely active clamp": lambda block, x: block.skip(block.second(block.first(x)), x).clamp_(max=1e3),
    "an added function": lambda block, x: block.skip(block.second(block.first(x).sigmoid()), x),
    "swapped arguments": lambda block, x: block.skip(x, block.second(block.first(x))),
    "a rectifier before the addition": lambda block, x: block.skip(block.first(block.second(x)), x),
    "keyword arguments": lambda block, x: block.skip(block.second(block.first(x)), block_input=x),
}


@pytest.mark.parametrize("edit", [*EDITED_BLOCKS, "dilation", "another activation"])
def test_an_edit_that_the_fast_path_does_not_support_uses_the_general_exporter(edit, planes, monkeypatch):
    torch.manual_seed(0)
    network = DualNetwork(GAME, GO_PLANES, NETWORK)
    if edit == "dilation":
        network.tower[0].linear = nn.Conv2d(17, 8, 3, padding=2, dilation=2)
    elif edit == "another activation":
        monkeypatch.setattr(Conv, "forward", lambda block, x: nn.functional.silu(block.norm(block.linear(x))))
    else:
        monkeypatch.setattr(ResidualBlock, "forward", EDITED_BLOCKS[edit])
    monkeypatch.setattr(graph_export, "export_template", lambda *_: sys.exit("general exporter"))
    with pytest.raises(SystemExit, match="general exporter"):
        export_model(network, planes)


def test_a_wider_first_convolution_avoids_the_3x3_kernels(planes):
    network = DualNetwork(GAME, GO_PLANES, NETWORK, create_convolutional_policy_head)
    network.tower[0] = Conv(17, 8, 5, norm=True)
    model = export_model(network, planes)
    assert (model.has_graph, model.get_sparse_layers()) == (False, [])
    assert_same_outputs(model, network, planes)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: (x - x.mean(0), x[:, 0]), "differs from the torch module"),
        (lambda x: (x if x.sum() > 0 else -x, x[:, 0]), "cannot export FunctionNetwork"),
        (lambda x: (x[:, 1:], x[:, 0]), r"\(\[3, 26\], \[3\]\).* returned \(\[3, 25\], \[3\]\)"),
        (lambda x: x, r"must return \(logits, value\)"),
        (lambda x: x @ x, r"failed on float32 planes of shape \[3, 17, 5, 5\]"),
        (lambda x: (x * torch.nan, x[:, 0]), "not all finite"),
    ],
)
def test_an_invalid_module_raises_one_error(function, message):
    with pytest.raises(AlphakitError, match=message):
        alphakit.create_player(FunctionNetwork(function), alphakit.new_board("go", size=5))


def test_a_module_that_uses_view_runs_in_the_channels_last_layout(planes):
    parent = nn.Sequential(ModuleNetwork(AttentionNetwork(), GAME, GO_PLANES))
    assert parent.to(memory_format=torch.channels_last)(torch.from_numpy(planes))["value"].shape == (64, 1)


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        ("network.py", "should be package.module:function"),
        ("no_such_module:create", "No module named 'no_such_module'"),
        ("json:create", "has no function create"),
        ("builtins:slice", "returned slice, not a torch.nn.Module"),
        ("builtins:len", r"builtins:len\(input_shape, action_count, settings\) raised TypeError"),
    ],
)
def test_an_invalid_factory_raises_one_error(factory, message, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with pytest.raises(AlphakitError, match=message):
        create_network(GAME, GO_PLANES, NETWORK.copy_with_overrides(factory=factory))


def test_the_example_factory_trains_in_a_zero_stage(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/squeeze_excitation.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])  # As under `python -P`.
    settings = override_training(SMOKE.agz, steps=8, warmup_steps=2, batch_size=32).copy_with_overrides(
        network=NETWORK.copy_with_overrides(factory="squeeze_excitation:create_network"),
        self_play=SMOKE.agz.self_play.copy_with_overrides(games=8, games_per_iteration=4, no_pass_before=10),
        gate=SMOKE.agz.gate.copy_with_overrides(games=2, every=4),
        checkpoints=1,
    )
    run = create_run_context(tmp_path, "agz")
    run.collapses = []
    assert agz.main(run, GoSettings(size=5, komi=7.5), settings)["flops"] > 0
    trained, untrained = (
        Model.load(run.output_directory / directory / "network.safetensors")
        for directory in (".", "checkpoints/agz_step0")
    )
    gate_weight = "module.tower.2.gate.2.weight"
    assert not np.array_equal(trained.weights[gate_weight], untrained.weights[gate_weight])
    player = alphakit.load_player(run.output_directory)
    assert player.search(player.new_board()).best.visits > 0
