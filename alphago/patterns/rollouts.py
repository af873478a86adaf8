"""Rollouts with p_pi. After each move, only the points whose 3x3 pattern changed are looked up again."""

from typing import Annotated

import numpy as np

from alphago.patterns.cells import Cells, play_and_update, read_board
from alphago.patterns.features import (
    FIRST_PATTERN,
    Features,
    compute_square_key,
    is_candidate,
    list_local_features,
)
from alphago.patterns.policies import PatternTables
from alphago.patterns.replies import get_cached_reply
from alphago.patterns.vocabulary import UNKNOWN, find_pattern_index
from alphakit.core.arrays import Array
from alphakit.core.compiled import Record, kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array
from alphakit.core.random import Rng, sample_uniform, sample_weighted_index
from alphakit.games.go.board import CELLS, PASS, Board, get_end_point, has_ended

BLOCK_SIZE = 16
MAX_BLOCK_COUNT = CELLS // BLOCK_SIZE


class Rollout(Record):
    cells: Cells
    odds: Annotated[Array, np.float32, 2, CELLS]  # Each player's move weights from the 3x3 pattern only.


@kernel
def initialize_rollout(rollout: Rollout, board: Board) -> None:
    read_board(rollout.cells, board)
    rollout.odds[:] = 0


@kernel
def write_move_odds(odds: Array, rollout: Rollout, board: Board, tables: PatternTables) -> None:
    """Write p_pi for each point to `odds` [CELLS], up to a constant factor."""
    cell_grid, player = rollout.cells, board.colour - 1
    cached_odds = rollout.odds[player]
    for point in cell_grid.changed[player, : cell_grid.changed_count[player]]:
        cell_grid.is_changed[player, point] = 0
        cached_odds[point] = 0
        if is_candidate(board, point):
            pattern = find_pattern_index(tables.table, compute_square_key(cell_grid, board, point))
            cached_odds[point] = 1 if pattern == UNKNOWN else tables.rollout_factors[FIRST_PATTERN + pattern]
    cell_grid.changed_count[player] = 0
    for point in range(CELLS):
        odds[point] = cached_odds[point]
    features = allocate_on_stack(Features)
    list_local_features(features, cell_grid, board, tables.table)
    for index in range(features.count):
        odds[features.points[index]] *= tables.rollout_factors[features.indices[index]]


@kernel
def sample_point(odds: Array, board: Board, rng: Rng) -> int:
    """Sample a point in proportion to `odds`, or return PASS if all are zero.

    A block of points is sampled first, because the block sums vectorize, and then a point in that block.
    """
    block_totals, block_count = (
        allocate_stack_array(np.float32, MAX_BLOCK_COUNT),
        get_end_point(board) // BLOCK_SIZE + 1,
    )
    for block in range(block_count):
        total = np.float32(0)
        for offset in range(BLOCK_SIZE):
            total += odds[block * BLOCK_SIZE + offset]
        block_totals[block] = total
    block_start = sample_weighted_index(rng, block_totals[:block_count]) * BLOCK_SIZE
    return (
        PASS
        if block_start < 0
        else block_start + sample_weighted_index(rng, odds[block_start : block_start + BLOCK_SIZE])
    )


@kernel
def run_rollout(
    board: Board, tables: PatternTables, replies: Array, reply_probability: float, rng: Rng
) -> None:
    """Finish the game on `board`, under simple ko. A side passes only when it has no sensible move."""
    rollout, odds = allocate_on_stack(Rollout), allocate_stack_array(np.float32, CELLS)
    initialize_rollout(rollout, board)
    while not has_ended(board):
        point = get_cached_reply(replies, board) if reply_probability > 0 else PASS
        if point == PASS or not is_candidate(board, point) or sample_uniform(rng) >= reply_probability:
            write_move_odds(odds, rollout, board, tables)
            point = sample_point(odds, board, rng)
        play_and_update(rollout.cells, board, point)
