"""The measurements and the training procedures that only studies use."""

import dataclasses

import numpy as np
import pytest

from alphago.patterns.estimates import compute_rollout_values, create_uniform_tables
from alphago.value import OutcomeExamples
from alphago_zero.planes import GO_PLANES
from alphago_zero.training import train_on_games
from alphakit.networks.inference import Evaluator
from alphakit.networks.scoring import Scorer, select_non_pass_positions
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.search.baselines import RandomPlayer, UctPlayer
from pipelines.ablation import predictions, timing
from pipelines.ablation.trials import Trial

from helpers import SMOKE, create_run_context, override_training


def test_rollouts_near_the_end_of_a_game_predict_its_winner(sample_games, patterns):
    rows = np.arange(100)
    plies = sample_games.columns["moves_length"][rows] - 3
    positions, tables = build_positions(sample_games, rows, plies), patterns.create_tables()
    values = [
        compute_rollout_values(positions, policy, 20, 0) for policy in (tables, create_uniform_tables(tables))
    ]
    errors = [
        np.mean((policy_values - sample_games.get_outcomes(rows, plies)) ** 2) for policy_values in values
    ]
    assert errors[0] < errors[1] < 0.7


def test_arena_rollouts_are_scored_from_the_movers_perspective(sample_games):
    class PassingPlayer(RandomPlayer):
        """Always passes, so the given position is scored unchanged."""

        def create_agent(self, game_batch):
            agent = super().create_agent(game_batch)
            select_actions = agent.select_actions
            agent.select_actions = lambda slots: select_actions(slots)._replace(
                actions=np.full(len(slots), 81)
            )
            return agent

    game = sample_games.game
    white_win_games = GameColumns.from_records(
        game, [dataclasses.replace(record, result=-1.0) for record in list(sample_games)[:60]]
    )
    errors = predictions.measure_error_by_move(
        Trial("a", 0, game, PassingPlayer(game)), white_win_games, 200, 2, 0
    )
    assert list(errors) == ["error@3", "error@17", "error@30", "error@44", "error@57", "error"]
    assert max(errors["error@3"]) == 0  # White is to move, and wins by komi.
    assert np.mean(errors["error@30"]) < 1  # Black is to move, and White usually wins.


def test_value_positions_cover_every_ply_of_the_games_with_a_result(sample_games):
    records = [dataclasses.replace(sample_games[0], result=np.nan), sample_games[1]]
    examples = OutcomeExamples(GameColumns.from_records(sample_games.game, records), SMOKE.ag_value)
    rows, plies, _ = examples.sample_examples(np.random.default_rng(0), 2000).T
    assert (set(rows), set(plies)) == ({1}, set(range(len(records[1].moves))))


@pytest.mark.parametrize(("whole_games", "game_count"), [(False, 60), (True, 3)])
def test_both_kinds_of_value_data_have_the_same_number_of_positions(sample_games, whole_games, game_count):
    records = [dataclasses.replace(x, moves=x.moves[:20], example_ply=7) for x in list(sample_games)[:100]]
    settings = SMOKE.ag_value.copy_with_overrides(positions=60, whole_games=whole_games)
    examples = OutcomeExamples(GameColumns.from_records(sample_games.game, records), settings)
    rows, plies, _ = examples.sample_examples(np.random.default_rng(0), 2000).T
    assert (len(set(zip(rows, plies, strict=True))), len(set(rows))) == (60, game_count)


def test_the_zero_network_learns_the_moves_and_results_of_experts(sample_games, tmp_path):
    records = [dataclasses.replace(sample_games[0], result=np.nan), *list(sample_games)[1:7]]
    settings = override_training(SMOKE.agz, steps=300).copy_with_overrides(augment=False)
    datasets = [GameColumns.from_records(sample_games.game, records)]
    model = train_on_games(sample_games.game, datasets, settings, create_run_context(tmp_path)).model
    training_games = GameColumns.from_records(sample_games.game, records[1:])
    scores = Scorer(Evaluator(model), GO_PLANES)(training_games, *select_non_pass_positions(training_games))
    assert scores["accuracy"] > 0.6
    assert scores["value_mse"] < 0.3


def test_a_time_budget_is_converted_to_a_simulation_count(sample_games, monkeypatch):
    monkeypatch.setattr(timing, "measure_move_seconds", lambda player: 0.001 + 0.0001 * player.simulations)
    player = UctPlayer(sample_games.game, 50)
    timing.fit_simulations_to_time(player, 0.021)
    assert player.simulations == pytest.approx(200, rel=0.03)
