"""The Zero loop: its replay buffer, resignation, gating, loss and collapse detection."""

import contextlib
import csv
import dataclasses
import math

import lightning
import numpy as np
import pytest
import torch

import alphakit
from alphago_zero import gating
from alphago_zero.actor_pool import ActorPool
from alphago_zero.collapse_detection import CollapseDetector
from alphago_zero.loop import train_by_self_play
from alphago_zero.network import compute_policy_value_losses
from alphago_zero.planes import GO_PLANES
from alphago_zero.replay_buffer import ReplayBuffer
from alphago_zero.resignation import DISABLED_THRESHOLD, ResignationCalibrator
from alphago_zero.settings import ZeroSettings
from alphago_zero.training import ALPHAGO_ZERO, create_replay_buffer
from alphakit.core import hardware
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.networks.model import Model
from alphakit.records.dataset import load_games
from alphakit.records.record import GameColumns, GameRecord
from alphazero.training import get_variant
from pipelines.report.report_data import describe_self_play_network

from helpers import SMOKE, create_record, create_run_context, override_training, play_random_games

GAME = Go(5)
pytestmark = pytest.mark.usefixtures("low_collapse_threshold")


def create_record_with_visits(length):
    """Return a record whose move i is action i, with 3 visits for that action and 1 for the pass."""
    moves = np.arange(length)
    return GameRecord(
        moves,
        result=1,
        visit_widths=np.full(length, 2),
        visit_actions=np.column_stack([moves, np.full(length, GAME.pass_action)]).ravel(),
        visit_counts=np.tile([3, 1], length),
    )


def test_the_replay_buffer_samples_uniformly_from_the_positions_of_the_latest_games():
    replay_buffer = ReplayBuffer(3, GO_PLANES, symmetries=1)
    for lengths in ([9, 9], [8, 2], [6, 4]):
        replay_buffer.add_games(GameColumns.from_records(GAME, list(map(create_record_with_visits, lengths))))
    examples, counts = np.unique(
        replay_buffer.sample_examples(np.random.default_rng(0), 12_000), axis=0, return_counts=True
    )
    assert examples[:, 2].tolist() == [*range(2), *range(6), *range(4)]
    assert 900 < counts.min() <= counts.max() < 1100


@pytest.mark.parametrize(("one_hot_from", "late_probability"), [(None, 0.75), (2, 1)])
def test_planes_and_search_probabilities_use_the_same_symmetry(one_hot_from, late_probability):
    replay_buffer = ReplayBuffer(1, GO_PLANES, 8, one_hot_from)
    replay_buffer.add_games(GameColumns.from_records(GAME, [create_record_with_visits(5)]))
    for symmetry in range(8):
        planes, actions, policies, outcomes = replay_buffer.encode(
            np.array([[0, 0, ply, symmetry] for ply in range(4)])
        )
        newest_stones = (planes[1:, ..., 1] - planes[1:, ..., 3]).reshape(3, -1).argmax(1)
        assert actions[:3, 0].tolist() == newest_stones.tolist()
        assert policies[:, 0].tolist() == [0.75, 0.75, late_probability, late_probability]
        assert policies[:, 1].tolist() == (1 - policies[:, 0]).tolist()
        assert actions[:, 1].tolist() == [GAME.pass_action] * 4
        assert outcomes.tolist() == [1, -1, 1, -1]


def test_the_loss_matches_a_worked_example():
    outputs = {"logits": torch.tensor([[0.0, math.log(3)]]), "value": torch.tensor([[0.5]])}
    losses = compute_policy_value_losses(
        outputs, torch.tensor([[1, 0, 0]]), torch.tensor([[0.5, 0.5, 0]]), torch.tensor([-1.0])
    )
    assert losses["value_loss"].item() == 2.25
    assert losses["policy_loss"].item() == pytest.approx(-0.5 * math.log(0.25) - 0.5 * math.log(0.75))


def test_resignation_requires_min_games_and_bounds_the_false_positive_rate():
    def create_record_with_value(lowest_black_value, result):
        return GameRecord(np.arange(3), result=result, values=np.array([0, 0, lowest_black_value]))

    calibrator = ResignationCalibrator(SMOKE.agz.self_play.resignation.copy_with_overrides(min_games=100))
    calibrator.add_games(
        [create_record_with_value(-0.995, -1)] * 95 + [create_record_with_value(-0.905, 1)] * 4
    )
    assert calibrator.compute_threshold() == DISABLED_THRESHOLD
    calibrator.add_games([create_record_with_value(-0.995, -1)])
    assert calibrator.compute_threshold() == -0.5
    calibrator.add_games([create_record_with_value(-0.805, 1)] * 2)
    assert calibrator.compute_threshold() == -0.81
    calibrator.add_games([create_record_with_value(-0.995, 1)] * 10)
    assert calibrator.compute_threshold() == DISABLED_THRESHOLD


def test_a_collapse_into_passing_fails_and_ordinary_games_do_not(capsys, tmp_path):
    game = Go(9)
    detector = CollapseDetector(game, create_run_context(tmp_path), no_pass_before=0)
    assert detector.check_iteration(list(play_random_games(9, 300)))["early_passes"] < 0.05
    detector.check_at_end()
    assert "warning" not in capsys.readouterr().err
    with pytest.raises(AlphakitError, match="collapsed into passing"):
        detector.check_iteration([create_record(game, "E5 pass C3 pass pass", result=1)] * 200)
    run = dataclasses.replace(create_run_context(tmp_path), collapses=[])
    CollapseDetector(game, run, no_pass_before=0).check_iteration(
        [create_record(game, "E5 pass C3 pass pass", result=1)] * 200
    )
    assert run.collapses == ["self-play collapsed into passing"]


@pytest.mark.parametrize(
    ("black_wins", "repeated_action", "expects_error"), [(199, 81, True), (150, 81, False), (199, 70, False)]
)
def test_a_run_fails_if_the_losing_side_passes_as_soon_as_passing_is_allowed(
    black_wins, repeated_action, expects_error, capsys, tmp_path
):
    detector = CollapseDetector(Go(9), create_run_context(tmp_path), no_pass_before=50)
    moves = np.array([*range(51), repeated_action, 60, repeated_action])
    detector.check_iteration(
        [GameRecord(moves, result=1 if index < black_wins else -1) for index in range(200)]
    )
    assert ("one side won over 95%" in capsys.readouterr().err) == (black_wins > 190)
    with pytest.raises(AlphakitError, match="after the ban") if expects_error else contextlib.nullcontext():
        detector.check_at_end()


def train_small_run(settings, directory, callbacks=(), **overrides):
    self_play = settings.self_play.copy_with_overrides(games=12, games_per_iteration=4, no_pass_before=10)
    small_settings = override_training(settings, steps=6, warmup_steps=3).copy_with_overrides(
        self_play=self_play, **overrides
    )
    variant = ALPHAGO_ZERO if isinstance(settings, ZeroSettings) else get_variant(GAME)
    return train_by_self_play(
        GAME, small_settings, create_run_context(directory), variant=variant, callbacks=callbacks
    )


def list_self_play_networks(directory):
    """Return the name of the network that finished each iteration's last game."""
    return [load_games(path)[3].players[0] for path in sorted(directory.glob("out/self_play/*.h5"))]


def read_gate_column(directory, name):
    with (directory / "out/gate.csv").open() as file:
        return [row[name] for row in csv.DictReader(file)]


def load_untrained_model(directory):
    return Model.load(directory / "out/checkpoints/test_step0/network.safetensors")


def test_without_a_gate_the_latest_network_plays_the_games(tmp_path):
    model, metrics = train_small_run(SMOKE.az.go, tmp_path)
    untrained, networks = load_untrained_model(tmp_path), list_self_play_networks(tmp_path)
    assert len(set(networks)) == 3
    assert untrained.weights_hash in networks[0]
    assert (metrics["challenges"], model.card["step"]) == (0, 6)
    assert describe_self_play_network(SMOKE.az.go, metrics) == "The latest network"
    running_mean_key = "tower.0.norm.running_mean"
    assert not untrained.weights[running_mean_key].any()
    assert model.weights[running_mean_key].all()


@pytest.mark.parametrize(("settings", "symmetry_count"), [(SMOKE.agz, 8), (SMOKE.az.go, 1)])
def test_only_alphago_zero_augments_its_examples(settings, symmetry_count):
    replay_buffer = create_replay_buffer(GAME, settings, GO_PLANES)
    replay_buffer.add_games(GameColumns.from_records(GAME, [create_record_with_visits(5)]))
    assert set(replay_buffer.sample_examples(np.random.default_rng(0), 200)[:, 3]) == set(
        range(symmetry_count)
    )


def test_the_window_grows_with_the_games_played(tmp_path, monkeypatch):
    sample_examples, game_counts = ReplayBuffer.sample_examples, {}

    def count_games_and_sample(buffer, rng, count):
        games = np.unique(sample_examples(buffer, np.random.default_rng(0), 2000)[:, :2], axis=0)
        game_counts[len(list(tmp_path.glob("out/self_play/*.h5")))] = len(games)
        return sample_examples(buffer, rng, count)

    monkeypatch.setattr(ReplayBuffer, "sample_examples", count_games_and_sample)
    train_small_run(SMOKE.az.go, tmp_path, window_games=7, window_fraction=0.75)
    assert game_counts == {1: 4, 2: 6, 3: 7}  # One iteration, the fraction, and window_games.


def test_policy_targets_are_one_hot_only_during_the_temperature_games(tmp_path):
    has_only_one_hot_targets = []

    class RecordTargets(lightning.Callback):
        def on_train_batch_start(self, trainer, module, batch, batch_idx):
            has_only_one_hot_targets.append(bool((batch.targets[1].amax(1) == 1).all()))

    self_play = SMOKE.agz.self_play.copy_with_overrides(sampled_moves=0)
    settings = SMOKE.agz.copy_with_overrides(self_play=self_play, temperature_games=8)
    train_small_run(settings, tmp_path, [RecordTargets()])
    assert has_only_one_hot_targets == [True] * 4 + [False] * 2


def test_an_interrupted_iteration_resumes_from_its_last_segment(tmp_path, monkeypatch):
    play_segment, segment_counts, failing_call = ActorPool.play_segment, [], None

    def play_segment_or_fail(*arguments):
        segment_counts[-1] += 1
        if segment_counts[-1] == failing_call:
            raise InterruptedError
        play_segment(*arguments)

    def train(name):
        segment_counts.append(0)
        self_play = SMOKE.az.go.self_play.copy_with_overrides(parallel_games=1)
        settings = SMOKE.az.go.copy_with_overrides(self_play=self_play)
        return train_small_run(settings, tmp_path / name, window_fraction=0.5, temperature_games=8)

    monkeypatch.setattr(ActorPool, "play_segment", play_segment_or_fail)
    monkeypatch.setattr(hardware, "get_save_interval_seconds", lambda: 0)
    expected = train("uninterrupted")
    failing_call = segment_counts[0]  # One slot needs several segments for the last iteration's 4 games.
    with pytest.raises(InterruptedError):
        train("resumed")
    actual = train("resumed")
    assert segment_counts[-1] == 1
    assert (actual.model.weights_hash, actual.metrics) == (expected.model.weights_hash, expected.metrics)


def test_a_run_with_later_methods_names_them_and_exports_no_ownership_head(tmp_path):
    search = SMOKE.az.go.search.copy_with_overrides(algorithm="gumbel", proofs=True)
    network = SMOKE.az.go.network.copy_with_overrides(policy_head="convolutional")
    model, _ = train_small_run(
        SMOKE.az.go, tmp_path, search=search, network=network, ownership_weight=1.0, root_value_weight=0.5
    )
    assert len(model.card["later_methods"]) == 5
    assert (list(model.card["outputs"]), model.has_graph) == (["logits", "value"], False)
    assert "ownership_loss" in (tmp_path / "out/curve.csv").read_text()


def test_a_run_with_the_destination_head_saves_a_player_of_the_fast_format(tmp_path):
    network = {"policy_head": "destination", "planes": 45}
    settings = alphakit.load_settings("az@shogi", "smoke", network=network, point_weight=0.25)
    alphakit.train_by_self_play("shogi", settings, tmp_path / "out")
    model = Model.load(path := tmp_path / "out/network.safetensors")
    assert (model.has_graph, model.card["format_version"], len(model.card["later_methods"])) == (False, 3, 3)
    with open(tmp_path / "out/curve.csv") as file:  # Over all 11,259 logits, the loss would be about 9.
        assert all(float(row["policy_loss"]) < 6 for row in csv.DictReader(file))
    board = alphakit.new_board("shogi")
    assert set(alphakit.load_player(tmp_path / "out").evaluate(board).priors) == set(board.legal_moves())
    model.weights["policy_head.2.indices"][0, 0] = -1
    model.save(path)
    with pytest.raises(AlphakitError, match="must be a matrix of 0 to 2267"):
        alphakit.load_player(tmp_path / "out")


@pytest.mark.parametrize(
    ("game", "network", "message"),
    [
        ("chess", {"policy_head": "convolutional"}, "is for Go, not for chess"),
        ("go", {"policy_head": "destination"}, "is for chess and shogi, not for go"),
        ("chess", {"planes": 120}, "chess has 119 input planes"),
        ("chess", {"planes": 14, "factory": "examples.squeeze_excitation:create"}, "with no network.factory"),
    ],
)
def test_network_settings_that_do_not_fit_the_game_are_refused(game, network, message, tmp_path):
    settings = alphakit.load_settings(f"az@{game}", "smoke", network=network)
    with pytest.raises(AlphakitError, match=message):
        alphakit.train_by_self_play(game, settings, tmp_path / "out")


def test_the_points_of_shogi_are_refused_in_go(tmp_path):
    with pytest.raises(AlphakitError, match="point_weight is for shogi, not for go"):
        train_small_run(SMOKE.az.go, tmp_path, point_weight=0.25)


def test_the_first_games_may_come_from_a_uniform_network(tmp_path):
    train_small_run(
        SMOKE.az.go.copy_with_overrides(self_play=SMOKE.az.go.self_play.copy_with_overrides(uniform_games=8)),
        tmp_path,
    )
    assert [name == "test uniform" for name in list_self_play_networks(tmp_path)] == [True, True, False]


def test_building_batches_on_threads_gives_the_same_weights(tmp_path):
    class ThreadCountOverride(lightning.Callback):
        def setup(self, trainer, module, stage):
            trainer.fit_loop._data_source.instance.thread_count = 3

    settings = override_training(SMOKE.az.go, passes=2)
    expected = train_small_run(settings, tmp_path / "a").model
    assert (
        train_small_run(settings, tmp_path / "b", [ThreadCountOverride()]).model.weights_hash
        == expected.weights_hash
    )


def train_with_scripted_gate(wins, directory, monkeypatch):
    """Return the model, the metrics, and the report's description of the self-play network."""
    remaining_wins = iter(wins)
    monkeypatch.setattr(gating, "count_results", lambda *_: {"wins": next(remaining_wins), "draws": 0})
    monkeypatch.setattr(gating, "play_games_distributed", lambda *_: [])
    model, metrics = train_small_run(
        SMOKE.agz, directory, gate=SMOKE.agz.gate.copy_with_overrides(every=2, games=20)
    )
    return model, metrics, describe_self_play_network(override_training(SMOKE.agz, steps=6), metrics)


def test_promotion_requires_more_than_55_percent_and_training_continues_after_a_rejection(
    tmp_path, monkeypatch
):
    model, metrics, description = train_with_scripted_gate([11, 12, 3], tmp_path, monkeypatch)
    assert read_gate_column(tmp_path, "promoted") == ["False", "True", "False"]
    first, second, third = list_self_play_networks(tmp_path)
    assert first == second != third
    assert (model.card["step"], metrics["final_network"]) == (4, "best")
    assert model.weights_hash in third
    assert description == "The best network, after a 55% gate that 1 of 3 challengers passed"


@pytest.mark.parametrize(
    ("wins", "final_network", "reason"),
    [([0, 0, 0], "latest", "none of 3 challengers"), ([0, 0, 20], "best", "only the final network")],
)
def test_the_report_states_when_no_promoted_network_played_self_play_games(
    wins, final_network, reason, tmp_path, monkeypatch
):
    model, metrics, description = train_with_scripted_gate(wins, tmp_path, monkeypatch)
    assert set(list_self_play_networks(tmp_path)) == {f"test {load_untrained_model(tmp_path).weights_hash}"}
    assert (model.card["step"], metrics["final_network"]) == (6, final_network)
    assert description == f"The untrained network: {reason} passed the 55% gate"


def test_gate_games_differ_even_without_symmetries(tmp_path):
    train_small_run(
        SMOKE.az.go, tmp_path, gate=SMOKE.az.go.gate.copy_with_overrides(enabled=True, every=6, games=8)
    )
    assert read_gate_column(tmp_path, "distinct_games") == ["8"]


def test_a_constant_value_head_fails_the_run(tmp_path):
    class ValueHeadDisabler(lightning.Callback):
        def on_train_start(self, trainer, module):
            module.network.value_head[0].norm.bias.data.fill_(-100)

    with pytest.raises(AlphakitError, match="value head collapsed"):
        train_small_run(SMOKE.az.go, tmp_path, [ValueHeadDisabler()])
