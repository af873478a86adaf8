"""AlphaGo's three training procedures, and the games for its value network."""

import csv
import pickle

import lightning
import numpy as np
import pytest
import torch

from alphago import reinforce
from alphago.models import load_value_model
from alphago.networks import PolicyNetwork, ValueNetwork
from alphago.planes import SENSIBLE
from alphago.raw_policy import RawPolicyPlayer
from alphago.reinforce import LearnerMoves, find_learner_moves, train_reinforce_policy
from alphago.supervised import ExpertMoves, encode_moves, train_supervised_policy
from alphago.value import OutcomeExamples, train_value_network
from alphago.value_data import write_value_data
from alphakit.arena.game_runner import play_games
from alphakit.arena.match import create_match_specs
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.networks.export import export_model
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.records.dataset import load_games
from alphakit.records.record import GameColumns
from alphakit.search.baselines import RandomPlayer
from alphakit.training.metrics import DivergenceError
from pipelines.presets import load_preset

from helpers import (
    SMOKE,
    FakeNetwork,
    create_record,
    create_run_context,
    override_training,
    play_random_games,
)

GAME = Go(5, komi=0.5)


class BatchRecorder(lightning.Callback):
    """Records each batch, and the change in the weights since the start of training."""

    def on_train_start(self, trainer, module):
        self.batches, self._initial_weights = [], self._get_weights(module)

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        self.batches.append(batch)
        self.weight_change = self._get_weights(module) - self._initial_weights

    def _get_weights(self, module):
        return torch.cat([parameter.detach().flatten() for parameter in module.parameters()])


def train_supervised(games, directory, callbacks=(), **training):
    train_games, held_out = (
        GameColumns.from_records(games.game, part) for part in (list(games)[:500], list(games)[500:520])
    )
    settings = override_training(SMOKE.ag_sl, **training)
    return train_supervised_policy(
        games.game, train_games, held_out, held_out, settings, directory, callbacks=callbacks
    )


def test_the_sl_policy_predicts_held_out_moves_and_is_not_trained_on_passes(sample_games, tmp_path):
    moves = ExpertMoves(sample_games, sample_games.game.pass_action)
    examples = moves.sample_examples(np.random.default_rng(0), 3000)
    assert set(examples[:, 2]) == set(range(8))
    assert moves.encode(examples)[1].max() == 80
    assert train_supervised(sample_games, tmp_path).metrics["accuracy"] > 0.18


def test_training_is_deterministic_and_gradient_accumulation_gives_the_same_update(sample_games, tmp_path):
    def measure_weight_change(name, passes):
        recorder = BatchRecorder()
        train_supervised(sample_games, tmp_path / name, [recorder], steps=3, warmup_steps=0, passes=passes)
        with (tmp_path / name / "curve.csv").open() as file:
            return recorder.weight_change, [float(row["policy_loss"]) for row in csv.DictReader(file)]

    expected, expected_losses = measure_weight_change("a", 1)
    assert torch.equal(measure_weight_change("b", 1)[0], expected)
    actual, losses = measure_weight_change("c", 4)
    assert (actual - expected).norm() < 0.05 * expected.norm()
    assert losses == pytest.approx(expected_losses, rel=0.01)


@pytest.mark.parametrize("steps", [1, 200])
def test_divergence_stops_training_and_saves_no_player(steps, sample_games, tmp_path):
    with pytest.raises(DivergenceError, match="no longer finite") as raised:
        train_supervised(sample_games, tmp_path, learning_rate=1e30, steps=steps)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)  # As a process pool returns it.
    assert not list(tmp_path.rglob("*.safetensors"))


def test_games_with_only_passes_are_rejected(tmp_path):
    games = GameColumns.from_records(GAME, [create_record(GAME, "pass pass")])
    with pytest.raises(AlphakitError, match="only passes"):
        train_supervised_policy(GAME, games, games, games, SMOKE.ag_sl, tmp_path)


def test_the_learning_rate_warms_up_and_decays_at_the_milestones():
    schedule = SMOKE.ag_sl.training.copy_with_overrides(
        steps=100, warmup_steps=9, drop_at=[0.5, 0.8], drop_factor=0.1
    )
    factors = [schedule.compute_lr_factor(step) for step in (0, 4, 9, 49, 50, 80)]
    assert factors == pytest.approx([0.1, 0.5, 1, 1, 0.1, 0.01])


@pytest.fixture
def initial_policy(tmp_path):
    torch.manual_seed(0)
    planes = encode_moves(play_random_games(5, 60), np.column_stack([np.arange(60), [1] * 60, [0] * 60]))[0]
    export_model(PolicyNetwork(5, 48, 2, 8), planes, step=0).save(path := tmp_path / "policy.safetensors")
    return path


def get_reinforce_settings(game_count, steps):
    return override_training(
        SMOKE.ag_rl.copy_with_overrides(games_per_step=game_count, test_games=2), passes=1, steps=steps
    )


def test_one_update_raises_the_move_probabilities_of_a_win_and_lowers_those_of_a_loss(
    initial_policy, tmp_path
):
    def compute_log_probability(model, batch):
        sensible, moves, _ = batch.targets
        logits = torch.tensor(Evaluator(model, "float32")(batch.planes.cpu().numpy())["logits"])
        return logits.masked_fill(~sensible.cpu(), -1e9).log_softmax(1)[range(len(moves)), moves.cpu()].sum()

    outcomes = set()
    for seed in range(6):
        run, recorder = create_run_context(tmp_path / str(seed), seed=seed), BatchRecorder()
        settings = get_reinforce_settings(game_count=1, steps=1)
        model = train_reinforce_policy(GAME, initial_policy, settings, run, callbacks=[recorder]).model
        (batch,) = recorder.batches
        initial_log_probability, final_log_probability = (
            compute_log_probability(policy, batch) for policy in (Model.load(initial_policy), model)
        )
        outcomes.add(outcome := batch.targets[2][0].item())
        assert np.sign((final_log_probability - initial_log_probability).item()) == outcome
    assert outcomes == {-1, 1}


def test_only_the_learners_non_pass_moves_are_examples():
    learner, opponent = RandomPlayer(GAME), RandomPlayer(GAME)
    learner.name = "learner"
    games = GameColumns.from_records(
        GAME, play_games(GAME, create_match_specs(learner, opponent, range(3, 9), 0))
    )
    expected = [
        [row, ply, 0]
        for row, record in enumerate(games)
        for ply, move in enumerate(record.moves)
        if record.players[ply % 2] == "learner" and move != GAME.pass_action
    ]
    assert find_learner_moves(games, GAME.pass_action).tolist() == expected


def test_the_value_baseline_is_subtracted_from_the_outcome():
    player = RawPolicyPlayer("", GAME, FakeNetwork(GAME, 48, np.zeros(25)))
    source = LearnerMoves(GAME, FakeNetwork(GAME, 52, value=0.25))
    source.games = GameColumns.from_records(
        GAME, play_games(GAME, create_match_specs(player, player, range(16), 0))
    )
    examples, divisor = source.select_examples(0)
    planes, sensible, moves, advantages = source.encode(examples)
    assert (set(advantages), divisor) == ({0.75, -1.25}, 16)
    assert sensible[range(len(moves)), moves].all()
    assert sensible.sum() == planes[..., SENSIBLE].sum()


def test_the_learner_is_added_to_the_opponent_pool_at_fixed_intervals(initial_policy, tmp_path, monkeypatch):
    opponent_steps, sample_opponent = {}, reinforce.OpponentPool.sample_opponent

    def record_opponents(pool, step, seed):
        opponent_steps[step] = {
            sample_opponent(pool, step, opponent_seed).card["step"] for opponent_seed in range(30)
        }
        return sample_opponent(pool, step, seed)

    monkeypatch.setattr(reinforce.OpponentPool, "sample_opponent", record_opponents)
    train_reinforce_policy(
        GAME, initial_policy, get_reinforce_settings(game_count=2, steps=5), tmp_path / "rl"
    )
    assert opponent_steps == {0: {0}, 1: {0}, 2: {0, 2}, 3: {0, 2}, 4: {0, 2, 4}}


def create_value_data(directory, game_count):
    """Return the train and test splits. The fake SL policy prefers high actions, the RL policy low ones."""
    players = [
        RawPolicyPlayer("", GAME, FakeNetwork(GAME, 48, sign * np.arange(25) * 20)) for sign in (1, -1)
    ]
    write_value_data(
        create_run_context(directory),
        *players,
        SMOKE.ag_value_data.copy_with_overrides(games=game_count, last_random_move=12),
    )
    return [load_games(directory / "out" / f"{split}.h5") for split in ("train", "test")]


def test_a_value_game_gives_the_one_position_after_its_random_move(tmp_path):
    train_games, test_games = create_value_data(tmp_path, 200)
    assert (len(train_games), len(test_games)) == (190, 10)
    assert not set(train_games.columns["index"]) & set(test_games.columns["index"])
    assert set(train_games.columns["example_ply"]) == set(range(1, 13))
    for record in train_games:
        assert record.moves[: record.example_ply - 1].min(initial=24) >= 12
        assert record.moves[record.example_ply] <= 1
    assert len({record.moves[record.example_ply - 1] for record in train_games}) > 20


def test_the_value_network_can_start_from_the_tower_of_a_policy():
    planes = np.random.default_rng(0).integers(2, size=(4, 5, 5, 49), dtype=np.uint8)
    policy_network, value_network = PolicyNetwork(5, 20, 2, 16), ValueNetwork(5, 2, 16, 8)
    policy = export_model(policy_network, np.ascontiguousarray(planes[..., :48]))
    value_network.load_policy_tower(policy)
    torch.testing.assert_close(
        *(x.tower(x.preprocess_planes(torch.from_numpy(planes))) for x in (value_network, policy_network))
    )


def test_value_training_starts_from_the_initial_policy(tmp_path):
    policy = export_model(PolicyNetwork(5, 48, 2, 16), np.ones((4, 5, 5, 48), np.uint8))
    settings, run = (
        override_training(SMOKE.ag_value, steps=1, learning_rate=1e-6),
        create_run_context(tmp_path),
    )
    run.collapses = []  # The head is still constant.
    model, _ = train_value_network(
        GAME, *create_value_data(tmp_path, 40), settings, run, initial_policy=policy
    )
    name = "tower.1.linear.weight"
    np.testing.assert_allclose(model.weights[name], policy.weights[name], atol=1e-5)


def test_a_value_network_needs_the_filter_count_of_its_initial_policy():
    laptop = load_preset("laptop")
    with pytest.raises(AlphakitError, match=r"the SL policy has 64 and ag_value.filters is 48"):
        laptop.copy_with_overrides(ag_sl=laptop.ag_sl.copy_with_overrides(filters=64))


def test_the_value_network_fits_only_the_example_positions_and_records_its_komi(tmp_path):
    train_games, test_games = create_value_data(tmp_path, 400)
    rows, plies, _ = (
        OutcomeExamples(train_games, SMOKE.ag_value).sample_examples(np.random.default_rng(0), 64).T
    )
    assert (plies == train_games.columns["example_ply"][rows]).all()
    metrics = train_value_network(
        GAME, train_games, test_games, SMOKE.ag_value, create_run_context(tmp_path)
    ).metrics
    assert (
        metrics["train_mse"]
        < 0.97 * train_games.get_outcomes(np.arange(380), train_games.columns["example_ply"]).var()
    )
    load_value_model(tmp_path / "out", GAME)
    with pytest.raises(AlphakitError, match=r"go.komi 0.5, but go.komi is 7.5"):
        load_value_model(tmp_path / "out", Go(5, 7.5))
