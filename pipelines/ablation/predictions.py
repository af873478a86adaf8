"""Measure how well trials predict moves and game results.

Each measure is a list of means, one for each block of games. Positions of one game are correlated, so the
confidence interval comes from the variance between blocks. Every trial is scored on the same positions.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from alphago.patterns.estimates import compute_rollout_values
from alphago.raw_policy import RawPolicyPlayer
from alphago.settings import ValueSettings
from alphago.value_examples import sample_positions, select_training_rows
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.seeds import create_rng, derive_seed
from alphakit.networks.inference import Evaluator
from alphakit.networks.scoring import Scorer, select_non_pass_positions
from alphakit.records.dataset import load_games
from alphakit.records.record import GameColumns, convert_result_for_mover
from alphakit.records.replay import build_positions
from alphakit.training.validation import check_games
from pipelines.ablation.trials import Trial
from pipelines.config.study_settings import MOVES_ON_19X19

BLOCK_COUNT = 20

BlockMeans = dict[str, list[float]]


def _iterate_block_masks(rows: Array) -> Iterator[Array]:
    """Yield a boolean mask over `rows` for each of `BLOCK_COUNT` disjoint sets of games."""
    if len(game_rows := np.unique(rows)) < BLOCK_COUNT:
        raise AlphakitError(
            f"a measure needs positions from {BLOCK_COUNT} games, and has only {len(game_rows)}"
        )
    return (np.isin(rows, block) for block in np.array_split(game_rows, BLOCK_COUNT))


def _score_networks(trial: Trial, games: GameColumns, rows: Array, plies: Array) -> BlockMeans:
    """Return the block means of `accuracy` and `value_mse` on the positions at `rows` and `plies`."""
    if games.game.get_config() != trial.game.get_config():
        raise AlphakitError(
            f"{trial.arm} has the rules {trial.game.get_config()}, "
            f"but the games have the rules {games.game.get_config()}"
        )
    block_means: BlockMeans = {}
    symmetries = trial.player.settings.symmetries if isinstance(trial.player, RawPolicyPlayer) else 1
    for model, encoding in trial.networks:
        scorer = Scorer(Evaluator(model, "float32"), encoding, symmetries)
        block_scores = [scorer(games, rows[mask], plies[mask]) for mask in _iterate_block_masks(rows)]
        block_means |= {
            key: [scores[key] for scores in block_scores]
            for key in ("accuracy", "value_mse")
            if key in block_scores[0]
        }
    return {key: means for key, means in block_means.items() if None not in means}


def measure_prediction(trial: Trial, games: GameColumns, position_count: int) -> BlockMeans:
    """Return `accuracy` if the trial has a policy output, and `value_mse` if it has a value output."""
    return _score_networks(trial, games, *select_non_pass_positions(games, position_count))


def measure_fit(
    trial: Trial, data_directory: Path, settings: ValueSettings, position_count: int
) -> BlockMeans:
    """Return a value network's `train_mse`, its `test_mse`, and `overfit` = test_mse - train_mse.

    Both splits are scored at the same kind of position, so their errors are equal without overfitting.
    """
    errors = {}
    for split in ("train", "test"):
        games = load_games(data_directory / f"{split}.h5")
        rows = select_training_rows(games, settings) if split == "train" else games.find_rows_with_results()
        rows_and_plies = sample_positions(games, rows, create_rng("fit"), position_count)
        errors[f"{split}_mse"] = _score_networks(trial, games, *rows_and_plies)["value_mse"]
    return errors | {"overfit": np.subtract(errors["test_mse"], errors["train_mse"]).tolist()}


def _compute_mean_outcomes(
    trial: Trial, games: GameColumns, rows: Array, ply: int, rollout_count: int, seed: int
) -> Array:
    """Return the mean outcome of `rollout_count` rollouts from move `ply` of each game in `rows`.

    The result has shape [len(rows)], and is from the viewpoint of the player to move.
    """
    if trial.rollout_policy:
        positions = build_positions(games, rows, np.full(len(rows), ply))
        return compute_rollout_values(positions, trial.rollout_policy, rollout_count, seed)
    assert trial.player
    openings = [games[row].moves[:ply].tolist() for row in rows]
    game_specs = [
        GameSpec(index, derive_seed(seed, index), (trial.player,), opening=openings[index // rollout_count])
        for index in range(len(rows) * rollout_count)
    ]
    results = np.array([record.result for record in play_games(trial.game, game_specs)])
    return convert_result_for_mover(results.reshape(-1, rollout_count).mean(1), np.array(0), np.array(ply))


def measure_error_by_move(
    trial: Trial, games: GameColumns, position_count: int, rollout_count: int, seed: int
) -> BlockMeans:
    """Return the squared error of a value network or of mean rollout outcomes.

    The key `error@PLY` holds the error at each of `MOVES_ON_19X19`, scaled by the board's area, and the key
    `error` holds their mean.
    """
    check_games(games, trial.game, "the expert games")
    columns, game = games.columns, games.game
    plies = [round(move * (game.action_count - 1) / 361) for move in MOVES_ON_19X19]
    has_standard_start = (
        (columns["setup_length"] == 0) & (columns["first_player"] == 0) & (columns["komi"] == game.komi)
    )
    is_usable = has_standard_start & ~np.isnan(columns["result"]) & (columns["moves_length"] > plies[-1])
    rows, block_means = np.flatnonzero(is_usable)[: position_count // len(plies)], {}
    for ply in plies:
        row_plies = np.full(len(rows), ply)
        if trial.player or trial.rollout_policy:
            block_masks = list(_iterate_block_masks(rows))
            values = _compute_mean_outcomes(trial, games, rows, ply, rollout_count, derive_seed(seed, ply))
            errors = (games.get_outcomes(rows, row_plies) - values) ** 2
            block_means[f"error@{ply}"] = [float(errors[mask].mean()) for mask in block_masks]
        else:
            block_means[f"error@{ply}"] = _score_networks(trial, games, rows, row_plies)["value_mse"]
    return block_means | {"error": np.mean(list(block_means.values()), 0).tolist()}
