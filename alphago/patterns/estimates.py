"""A position's value as the mean result of rollouts from it (Silver et al. 2016, Fig. 2b)."""

import numpy as np

from alphago.patterns.policies import PatternTables
from alphago.patterns.rollouts import run_rollout
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import allocate_on_stack, copy_record
from alphakit.core.random import Rng
from alphakit.games.go.board import Board, compute_result


@kernel
def _accumulate_results(
    positions: Array,
    tables: PatternTables,
    empty_reply_cache: Array,
    rollout_count: int,
    rng: Rng,
    totals: Array,
) -> None:
    board = allocate_on_stack(Board)
    for index in range(len(positions)):
        position = positions[index]
        for _ in range(rollout_count):
            copy_record(board, position.board)
            run_rollout(board, tables, empty_reply_cache, 0.0, rng)
            totals[index] += compute_result(board, position.board.colour, position.komi)


def create_uniform_tables(tables: PatternTables) -> PatternTables:
    """Return tables whose rollout policy is uniform over the sensible moves."""
    return tables._replace(rollout_factors=np.ones_like(tables.rollout_factors))


def compute_rollout_values(positions: Array, tables: PatternTables, rollout_count: int, seed: int) -> Array:
    """Return [positions]: the mean result of `rollout_count` rollouts, for the player to move."""
    totals = np.zeros(len(positions))
    _accumulate_results(positions, tables, np.zeros(1, np.int64), rollout_count, Rng.new(state=seed), totals)
    return totals / rollout_count
