"""Move accuracy and value error of a raw network on recorded games."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext
from alphakit.core.seeds import create_rng
from alphakit.games.interface import pass_action
from alphakit.networks.encoding import Encoding
from alphakit.networks.ensemble import evaluate_ensemble
from alphakit.networks.inference import Evaluator
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions, write_non_pass_actions

BATCH_SIZE = 256
MIN_VALUE_STD = 0.02


def select_non_pass_positions(games: GameColumns, max_count: int | None = None) -> tuple[Array, Array]:
    """Return the rows and plies of non-pass moves: all, or a fixed random sample of `max_count`."""
    positions = np.flatnonzero(games.columns["moves"] != pass_action(games.game.start))
    if max_count is not None and max_count < len(positions):
        positions = np.sort(create_rng("scoring").choice(positions, max_count, replace=False))
    return games.locate_positions(positions)


def has_comparable_result(games: GameColumns, rows: Array) -> Array:
    """Return a mask of the `rows` that have a result and the same komi as `games.game`."""
    return ~np.isnan(games.columns["result"][rows]) & (games.columns["komi"][rows] == games.game.komi)


class Scorer:
    """Measures move accuracy and value error, averaging the outputs over `symmetries` symmetries.

    The predicted move is the legal non-pass move with the highest logit.
    """

    def __init__(self, evaluator: Evaluator, encoding: Encoding, symmetries: int = 1) -> None:
        self._evaluator, self._encoding, self._symmetry_count = evaluator, encoding, symmetries

    def _predict_batch(self, games: GameColumns, rows: Array, plies: Array) -> dict[str, Array]:
        game, positions = games.game, build_positions(games, rows, plies)
        planes = self._encoding(game, positions, np.zeros(len(rows), int))
        moves = np.empty((len(rows), game.max_legal_actions), np.int16)
        write_non_pass_actions(positions, moves)
        outputs = evaluate_ensemble(self._evaluator, planes, game.symmetries[: self._symmetry_count], moves)
        if "logits" in outputs:
            logits = np.where(moves < 0, -np.inf, np.take_along_axis(outputs.pop("logits"), moves, 1))
            outputs["move"] = moves[np.arange(len(moves)), logits.argmax(1)]
        return outputs

    def _iterate_predictions(
        self, games: GameColumns, rows: Array, plies: Array
    ) -> Iterator[dict[str, Array]]:
        """Yield each batch's predicted `move` and `value`, for the heads that the network has."""
        batch_slices = [slice(start, start + BATCH_SIZE) for start in range(0, len(rows), BATCH_SIZE)]
        with ThreadPoolExecutor(hardware.get_thread_count()) as pool:
            yield from pool.map(
                lambda batch_slice: self._predict_batch(games, rows[batch_slice], plies[batch_slice]),
                batch_slices,
            )

    def __call__(
        self, games: GameColumns, rows: Array, plies: Array, progress: Progress | None = None
    ) -> dict[str, Any]:
        """Return `positions`, with `accuracy` for a policy and `value_mse` and `value_spread` for a value.

        `value_mse` is the mean of (z - v)^2 over the positions for which `has_comparable_result` holds, or
        None if there are none. A constant prediction of 0 scores 1. `value_spread` is the standard deviation
        of v.
        """
        outputs_by_name: dict[str, list[Array]] = {}
        for outputs in self._iterate_predictions(games, rows, plies):
            for name, output in outputs.items():
                outputs_by_name.setdefault(name, []).append(output.ravel())
            if progress:
                progress.advance(len(output))
        scores: dict[str, Any] = {"positions": len(rows)}
        if "move" in outputs_by_name:
            scores["accuracy"] = float(
                np.mean(np.concatenate(outputs_by_name["move"]) == games.get_moves(rows, plies))
            )
        if "value" in outputs_by_name:
            values = np.concatenate(outputs_by_name["value"])
            errors = (games.get_outcomes(rows, plies) - values) ** 2
            errors[~has_comparable_result(games, rows)] = np.nan
            scores["value_mse"] = None if np.isnan(errors).all() else float(np.nanmean(errors))
            scores["value_spread"] = float(values.std())
        return scores


def check_value_std(value_std: float, run: RunContext) -> None:
    """Report a collapse if the value head is constant, which a dead ReLU can cause at a normal loss."""
    if value_std < MIN_VALUE_STD:
        run.report_collapse(
            "the value head collapsed to a constant",
            f" (spread {value_std:.4f}); lower {run.name}.training.learning_rate, "
            "or raise its warmup_steps or steps",
        )
