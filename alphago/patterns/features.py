"""The binary features of Extended Data Table 4, as a list of (point, feature) pairs.

A move's logit is the sum of its features' weights. The rollout policy has the 3x3 pattern and the
features that depend on the last move. The tree policy adds three more families.
"""

import math
from typing import Annotated

import numpy as np

from alphago.ladders import CandidateMoves, list_rescues
from alphago.patterns.cells import (
    CELL_BITS,
    DIAMOND_CELLS,
    OFF_BOARD,
    OFFSETS,
    SQUARE_CELLS,
    Cells,
    compute_diamond_code,
    swap_colours_for_mover,
)
from alphago.patterns.vocabulary import (
    CENTRE_SHIFT,
    DIAMOND,
    FAMILY_SHIFT,
    NAKADE,
    OFFSET_INDEX_SHIFT,
    RESPONSE,
    UNKNOWN,
    find_pattern_index,
)
from alphakit.core.arrays import Array
from alphakit.core.compiled import Int32, Record, kernel
from alphakit.core.intrinsics import allocate_on_stack
from alphakit.games.go.board import (
    EMPTY,
    FIRST_POINT,
    PASS,
    STRIDE,
    Board,
    get_adjacent_chains,
    get_end_point,
    is_adjacent_to_chain,
    is_own_eye,
    is_playable,
    preview_move,
)

# Indices of the weights.
IS_RESPONSE, SAVES_ATARI, NEIGHBOUR, SELF_ATARI, DISTANCE, FIRST_PATTERN = 0, 1, 2, 10, 11, 45
DISTANCE_COUNT = 17
MAX_NAKADE_SIZE = 13
MAX_FEATURES = 2048


class Features(Record):
    count: Int32
    points: Annotated[Array, np.int16, MAX_FEATURES]
    indices: Annotated[Array, np.int32, MAX_FEATURES]


@kernel
def is_candidate(board: Board, point: int) -> bool:
    return is_playable(board, point) and not is_own_eye(board, point)


@kernel
def compute_square_key(cell_grid: Cells, board: Board, point: int) -> int:
    return swap_colours_for_mover(cell_grid.squares[point], board.colour)


@kernel
def compute_diamond_key(cell_grid: Cells, board: Board, point: int) -> int:
    return DIAMOND << FAMILY_SHIFT | swap_colours_for_mover(
        compute_diamond_code(cell_grid, point), board.colour
    )


@kernel
def compute_response_key(cell_grid: Cells, board: Board) -> int:
    """Return the key of the diamond around the last move, without the candidate's offset index."""
    liberty_count = np.int64(cell_grid.cells[board.last_move] & 3)
    code = swap_colours_for_mover(compute_diamond_code(cell_grid, board.last_move), board.colour)
    return RESPONSE << FAMILY_SHIFT | liberty_count << CENTRE_SHIFT | code  # type: ignore[return-value]


@kernel
def compute_nakade_key(board: Board, point: int) -> int:
    """Return the key of the captured shape around `point`, or UNKNOWN if `point` was not just captured."""
    key, is_captured = NAKADE << FAMILY_SHIFT, False
    for index in range(board.captured_count if board.captured_count <= MAX_NAKADE_SIZE else 0):
        is_captured |= board.captured[index] == point
        for offset_index in range(DIAMOND_CELLS):
            if board.captured[index] == point + OFFSETS[offset_index]:
                key |= OFF_BOARD << CELL_BITS * offset_index
    return key if is_captured else UNKNOWN


@kernel
def _add_feature(features: Features, point: int, index: int) -> None:
    features.points[features.count], features.indices[features.count] = point, index
    features.count += 1


@kernel
def _add_pattern(features: Features, point: int, hash_table: Array, key: int) -> bool:
    pattern = find_pattern_index(hash_table, key)
    if pattern != UNKNOWN:
        _add_feature(features, point, FIRST_PATTERN + pattern)
    return pattern != UNKNOWN


@kernel
def _add_rescues(features: Features, board: Board) -> None:
    """Add SAVES_ATARI for each capture or extension that saves a chain which the last move put in atari."""
    candidates, first_index = allocate_on_stack(CandidateMoves), features.count
    for chain in get_adjacent_chains(board, board.last_move):
        if board.stones[chain] == board.colour and board.liberties[chain] == 1:
            list_rescues(board, chain, candidates)
            for point in candidates.points[: candidates.count]:
                is_rescue = not is_adjacent_to_chain(board, point, chain) or preview_move(board, point)[1] > 1
                for feature_index in range(first_index, features.count):
                    is_rescue &= features.points[feature_index] != point
                if is_rescue:
                    _add_feature(features, point, SAVES_ATARI)


@kernel
def list_local_features(features: Features, cell_grid: Cells, board: Board, hash_table: Array) -> None:
    """Write the features that depend on the last move: response, save atari, neighbour and nakade."""
    features.count = 0
    if board.last_move == PASS:
        return
    response_key = compute_response_key(cell_grid, board)
    for offset_index in range(DIAMOND_CELLS):
        point = board.last_move + OFFSETS[offset_index]
        if board.stones[point] == EMPTY:
            if offset_index < SQUARE_CELLS:
                _add_feature(features, point, NEIGHBOUR + offset_index)
            if _add_pattern(features, point, hash_table, response_key | offset_index << OFFSET_INDEX_SHIFT):
                _add_feature(features, point, IS_RESPONSE)
    _add_rescues(features, board)
    if board.captured_count <= MAX_NAKADE_SIZE:
        for point in board.captured[: board.captured_count]:
            _add_pattern(features, point, hash_table, compute_nakade_key(board, point))


@kernel
def _add_distance(features: Features, point: int, previous_move: int, first_index: int) -> None:
    if previous_move != PASS:
        distance = abs(point // STRIDE - previous_move // STRIDE) + abs(
            point % STRIDE - previous_move % STRIDE
        )
        _add_feature(features, point, first_index + min(max(distance, 1), DISTANCE_COUNT) - 1)


@kernel
def score_moves(
    logits: Array,
    features: Features,
    cell_grid: Cells,
    board: Board,
    hash_table: Array,
    weights: Array,
    is_tree_policy: bool,
) -> None:
    """Write all active features to `features`, and each point's logit to `logits` [CELLS].

    The logit of a point that is not a candidate move is -inf.
    `is_tree_policy` adds the tree policy's features.
    """
    list_local_features(features, cell_grid, board, hash_table)
    for point in range(FIRST_POINT, get_end_point(board)):
        logits[point] = -math.inf
        if is_candidate(board, point):
            logits[point] = 0
            _add_pattern(features, point, hash_table, compute_square_key(cell_grid, board, point))
            if is_tree_policy:
                _add_pattern(features, point, hash_table, compute_diamond_key(cell_grid, board, point))
                _add_distance(features, point, board.last_move, DISTANCE)
                _add_distance(features, point, board.second_last_move, DISTANCE + DISTANCE_COUNT)
                if preview_move(board, point)[1] == 1:
                    _add_feature(features, point, SELF_ATARI)
    for index in range(features.count):
        logits[features.points[index]] += weights[features.indices[index]]
