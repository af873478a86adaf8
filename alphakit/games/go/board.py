"""Stones, chains and exact liberty counts, under the simple ko rule.

A point is an index into a grid of fixed width with two rings of EDGE around the largest board, so
one compiled board serves every size and a 12-point diamond never leaves the array. Rollouts and
ladders use this board alone; `position.py` adds the history that superko and the networks need.
"""

from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Int16, Int32, Int64, Record, kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array, copy_record
from alphakit.core.random import Rng, sample_integer

MAX_SIZE = 19
MAX_AREA = MAX_SIZE * MAX_SIZE
STRIDE = MAX_SIZE + 2
CELLS = 512
EMPTY, BLACK, WHITE, EDGE = 0, 1, 2, 3
NO_POINT = PASS = 0
FIRST_POINT = 2 * STRIDE + 2

ADJACENT_OFFSETS = np.array([-STRIDE, -1, 1, STRIDE])
DIAGONALS = np.array([-STRIDE - 1, -STRIDE + 1, STRIDE - 1, STRIDE + 1])
ZOBRIST = np.random.default_rng(0).integers(1, 2**63, (3, CELLS))


class Board(Record):
    """A chain is identified by one of its points, which indexes its liberty count and length."""

    key: Int64  # Zobrist hash of the stones.
    board_size: Int16  # The board size.
    colour: Int16  # The colour to move.
    ko: Int16  # The point that may not be retaken now.
    last_move: Int16
    second_last_move: Int16
    captured_count: Int16
    passes: Int16  # The number of consecutive passes.
    remaining_moves: Int32  # The number of moves until the move cap.
    stones: Annotated[Array, np.int8, CELLS]
    chain: Annotated[Array, np.int16, CELLS]  # NO_POINT where there is no stone.
    next_stone: Annotated[Array, np.int16, CELLS]  # A circular linked list of each chain's stones.
    liberties: Annotated[Array, np.int16, CELLS]
    length: Annotated[Array, np.int16, CELLS]
    captured: Annotated[Array, np.int16, MAX_AREA]  # The stones that the last move captured.


@kernel
def get_opponent(colour: int) -> int:
    return BLACK + WHITE - colour


@kernel
def get_point(row: int, column: int) -> int:
    """Return the grid index of `row`, counted from the top, and `column`, counted from the left."""
    return FIRST_POINT + int(row) * STRIDE + int(column)


@kernel
def get_end_point(board: Board) -> int:
    """Return the index just past the board's last point."""
    return get_point(board.board_size - 1, board.board_size)


@kernel
def get_liberty_count(board: Board, stone: int) -> int:
    return board.liberties[board.chain[stone]]


@kernel
def is_adjacent_to_chain(board: Board, point: int, chain: int) -> bool:
    chains = board.chain
    return (
        (chains[point - STRIDE] == chain)
        | (chains[point - 1] == chain)
        | (chains[point + 1] == chain)
        | (chains[point + STRIDE] == chain)
    )


@kernel
def get_adjacent_chains(board: Board, point: int) -> tuple[int, int, int, int]:
    """Return the distinct chains adjacent to `point`, padded with NO_POINT."""
    chains = board.chain
    up, left = int(chains[point - STRIDE]), int(chains[point - 1])
    right, down = int(chains[point + 1]), int(chains[point + STRIDE])
    return (
        up * 1,
        left * (left != up),
        right * ((right != up) & (right != left)),
        down * ((down != up) & (down != left) & (down != right)),
    )


@kernel
def _add_adjacent_liberties(board: Board, point: int, delta: int) -> None:
    for chain in get_adjacent_chains(board, point):
        board.liberties[chain] += delta * (chain != NO_POINT)


@kernel
def _merge_chains(board: Board, target_chain: int, source_chain: int) -> None:
    if board.length[target_chain] < board.length[source_chain]:
        target_chain, source_chain = source_chain, target_chain
    stone = source_chain
    for _ in range(board.length[source_chain]):
        for offset in ADJACENT_OFFSETS:
            if board.stones[stone + offset] == EMPTY and not is_adjacent_to_chain(
                board, stone + offset, target_chain
            ):
                board.liberties[target_chain] += 1
        board.chain[stone] = target_chain
        stone = board.next_stone[stone]
    board.length[target_chain] += board.length[source_chain]
    board.next_stone[target_chain], board.next_stone[source_chain] = (
        board.next_stone[source_chain],
        board.next_stone[target_chain],
    )


@kernel
def _capture_chain(board: Board, chain: int) -> None:
    first_index, stone = board.captured_count, chain
    for _ in range(board.length[chain]):
        board.key ^= ZOBRIST[board.stones[stone], stone]
        board.stones[stone] = EMPTY
        board.chain[stone] = NO_POINT
        board.captured[board.captured_count] = stone
        board.captured_count += 1
        stone = board.next_stone[stone]
    for index in range(first_index, board.captured_count):
        _add_adjacent_liberties(board, board.captured[index], 1)


@kernel
def add_stone(board: Board, point: int, colour: int) -> None:
    """Add a stone of `colour` at the empty `point` and merge adjacent chains, without capturing."""
    _add_adjacent_liberties(board, point, -1)
    board.key ^= ZOBRIST[colour, point]
    board.stones[point] = colour
    board.chain[point] = board.next_stone[point] = point
    board.length[point] = 1
    board.liberties[point] = 0
    for offset in ADJACENT_OFFSETS:
        board.liberties[point] += board.stones[point + offset] == EMPTY
    for offset in ADJACENT_OFFSETS:
        if board.stones[point + offset] == colour and board.chain[point + offset] != board.chain[point]:
            _merge_chains(board, board.chain[point + offset], board.chain[point])


@kernel
def make_move(board: Board, point: int) -> None:
    """Play at `point`, or PASS, for the colour to move. Legality is not checked."""
    opponent = get_opponent(board.colour)
    board.ko = NO_POINT
    board.captured_count = 0
    if point == PASS:
        board.passes += 1
    else:
        board.passes = 0
        add_stone(board, point, board.colour)
        for offset in ADJACENT_OFFSETS:
            if board.stones[point + offset] == opponent and get_liberty_count(board, point + offset) == 0:
                _capture_chain(board, board.chain[point + offset])
        chain = board.chain[point]
        if board.captured_count == 1 and board.length[chain] == 1 and board.liberties[chain] == 1:
            board.ko = board.captured[0]
    board.second_last_move = board.last_move
    board.last_move = point
    board.colour = opponent
    board.remaining_moves -= 1


@kernel
def has_ended(board: Board) -> bool:
    return board.passes >= 2 or board.remaining_moves <= 0


@kernel
def is_playable(board: Board, point: int) -> bool:
    """Return whether the point is empty, and a stone there is neither suicide nor a ko retake."""
    if board.stones[point] != EMPTY or point == board.ko:
        return False
    for offset in ADJACENT_OFFSETS:
        stone = board.stones[point + offset]
        if stone == EMPTY:
            return True
        if stone != EDGE and (stone == board.colour) == (get_liberty_count(board, point + offset) > 1):
            return True
    return False


@kernel
def is_own_eye(board: Board, point: int) -> bool:
    """Return whether `point` is an eye of the player to move.

    That player must occupy every adjacent point, and the opponent at most one diagonal (none on the edge).
    """
    for offset in ADJACENT_OFFSETS:
        if board.stones[point + offset] != board.colour and board.stones[point + offset] != EDGE:
            return False
    opponent_count, is_on_edge = 0, False
    for diagonal in DIAGONALS:
        opponent_count += int(board.stones[point + diagonal] == get_opponent(board.colour))
        is_on_edge |= board.stones[point + diagonal] == EDGE
    return opponent_count + is_on_edge < 2


@kernel
def preview_move(board: Board, point: int) -> tuple[int, int, int]:
    """Return the capture count of a move at `point`, and the liberty count and length of its chain."""
    friendly_chain, has_no_merge_or_capture = NO_POINT, True
    for chain in get_adjacent_chains(board, point):
        if board.stones[chain] == board.colour:
            has_no_merge_or_capture &= friendly_chain == NO_POINT
            friendly_chain = chain
        elif chain != NO_POINT:
            has_no_merge_or_capture &= board.liberties[chain] > 1
    if not has_no_merge_or_capture:
        next_board = allocate_on_stack(Board)
        copy_record(next_board, board)
        make_move(next_board, point)
        return (
            next_board.captured_count + 0,
            get_liberty_count(next_board, point) + 0,
            next_board.length[next_board.chain[point]] + 0,
        )
    liberty_count, length = (
        (board.liberties[friendly_chain] - 1, board.length[friendly_chain] + 1) if friendly_chain else (0, 1)
    )
    for offset in ADJACENT_OFFSETS:
        if board.stones[point + offset] == EMPTY and not (
            friendly_chain and is_adjacent_to_chain(board, point + offset, friendly_chain)
        ):
            liberty_count += 1
    return 0, liberty_count, length


@kernel
def find_liberty(board: Board, chain: int, excluded_point: int) -> int:
    """Return a liberty of `chain` other than `excluded_point`, or NO_POINT."""
    stone = chain
    for _ in range(board.length[chain]):
        for offset in ADJACENT_OFFSETS:
            if board.stones[stone + offset] == EMPTY and stone + offset != excluded_point:
                return stone + offset
        stone = board.next_stone[stone]
    return NO_POINT


@kernel
def compute_area_difference(board: Board) -> int:
    """Return Black's area minus White's: stones, and empty regions bordered by one colour (Tromp-Taylor)."""
    is_visited, region = allocate_stack_array(np.bool_, CELLS), allocate_stack_array(np.int16, CELLS)
    is_visited[:] = False
    difference = 0
    for start in range(FIRST_POINT, get_end_point(board)):
        colour_mask, area = int(board.stones[start]), 1
        if colour_mask == EMPTY and not is_visited[start]:
            is_visited[start], region[0], visited_count = True, start, 0
            while visited_count < area:
                for offset in ADJACENT_OFFSETS:
                    point = region[visited_count] + offset
                    if board.stones[point] == EMPTY and not is_visited[point]:
                        is_visited[point], region[area] = True, point
                        area += 1
                    elif board.stones[point] != EDGE:
                        colour_mask |= int(board.stones[point])
                visited_count += 1
        difference += area * (int(colour_mask == BLACK) - int(colour_mask == WHITE))
    return difference


@kernel
def compute_result(board: Board, colour: int, komi: float) -> float:
    """Return the result for `colour` (+1, 0 or -1), counting every stone as alive."""
    margin = compute_area_difference(board) - komi
    return float(np.sign(margin if colour == BLACK else -margin))


@kernel
def play_randomly(board: Board, rng: Rng) -> None:
    """Play to the end of the game, sampling uniformly from the moves that fill no eye of their player."""
    empty_points, empty_count = allocate_stack_array(np.int16, CELLS), 0
    for point in range(FIRST_POINT, get_end_point(board)):
        empty_points[empty_count] = point
        empty_count += int(board.stones[point] == EMPTY)
    while not has_ended(board):
        move = PASS
        for untried_count in range(empty_count, 0, -1):
            index = sample_integer(rng, untried_count)
            point = empty_points[index]
            empty_points[index], empty_points[untried_count - 1] = empty_points[untried_count - 1], point
            if is_playable(board, point) and not is_own_eye(board, point):
                move, empty_count = point, empty_count - 1
                empty_points[untried_count - 1] = empty_points[empty_count]
                break
        make_move(board, move)
        for index in range(board.captured_count):
            empty_points[empty_count] = board.captured[index]
            empty_count += 1
