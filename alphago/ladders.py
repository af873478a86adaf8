"""Ladder reading for the two ladder planes (Silver et al. 2016, Extended Data Table 2).

The paper does not define the search. Here the attacker may play on either liberty of the target
chain, and the defender may extend or capture an adjacent chain in atari. The target escapes once it has
three liberties, or when the search exceeds MAX_DEPTH or MAX_POSITIONS.
"""

from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Int32, Record, kernel
from alphakit.core.intrinsics import allocate_stack_array, copy_record
from alphakit.games.go.board import (
    ADJACENT_OFFSETS,
    NO_POINT,
    Board,
    find_liberty,
    get_liberty_count,
    get_opponent,
    is_playable,
    make_move,
)

MAX_DEPTH = 80
STACK_SIZE = MAX_DEPTH + 1
MAX_POSITIONS = 2000
MAX_CANDIDATES = 16


class CandidateMoves(Record):
    count: Int32
    points: Annotated[Array, np.int16, MAX_CANDIDATES]


@kernel
def _add_candidate(candidates: CandidateMoves, board: Board, point: int) -> None:
    for index in range(candidates.count):
        if candidates.points[index] == point:
            return
    if candidates.count < MAX_CANDIDATES and is_playable(board, point):
        candidates.points[candidates.count] = point
        candidates.count += 1


@kernel
def list_rescues(board: Board, chain: int, candidates: CandidateMoves) -> None:
    """Write to `candidates` the defenses of `chain` in atari: extending, and capturing a neighbour."""
    candidates.count = 0
    _add_candidate(candidates, board, find_liberty(board, chain, NO_POINT))
    stone, opponent = chain, get_opponent(board.colour)
    for _ in range(board.length[chain]):
        for side in ADJACENT_OFFSETS:
            if board.stones[stone + side] == opponent and get_liberty_count(board, stone + side) == 1:
                _add_candidate(candidates, board, find_liberty(board, board.chain[stone + side], NO_POINT))
        stone = board.next_stone[stone]


@kernel
def list_ataris(board: Board, chain: int, candidates: CandidateMoves) -> None:
    """Write to `candidates` the playable liberties of the opponent's `chain`, which has two."""
    candidates.count = 0
    first_liberty = find_liberty(board, chain, NO_POINT)
    _add_candidate(candidates, board, first_liberty)
    _add_candidate(candidates, board, find_liberty(board, chain, first_liberty))


@kernel
def is_ladder_move_successful(board: Board, target_stone: int, point: int) -> bool:
    """Return whether a move at `point` wins the ladder for the player to move.

    The move must save the chain at `target_stone` if that player owns it, and capture it otherwise.
    """
    boards, candidates = (
        allocate_stack_array(Board, STACK_SIZE),
        allocate_stack_array(CandidateMoves, STACK_SIZE),
    )
    copy_record(boards[0], board)
    candidates[0].count, candidates[0].points[0] = 1, point
    depth = 0
    for _ in range(MAX_POSITIONS):
        while candidates[depth].count == 0:  # All candidates failed, so the preceding move succeeds.
            if depth <= 1:
                return depth == 1
            depth -= 2  # That refutes the move two plies earlier.
        candidates[depth].count -= 1
        next_board = boards[depth + 1]
        copy_record(next_board, boards[depth])
        make_move(next_board, candidates[depth].points[candidates[depth].count])
        defender_moved, liberty_count = (
            next_board.stones[target_stone] != next_board.colour,
            get_liberty_count(next_board, target_stone),
        )
        is_at_max_depth = depth + 1 == MAX_DEPTH
        if (liberty_count == 1) if defender_moved else is_at_max_depth:
            continue  # This candidate fails.
        depth += 1
        if not defender_moved:
            list_rescues(next_board, next_board.chain[target_stone], candidates[depth])
        elif liberty_count == 2 and not is_at_max_depth:
            list_ataris(next_board, next_board.chain[target_stone], candidates[depth])
        else:
            candidates[depth].count = 0
    return board.stones[target_stone] == board.colour
