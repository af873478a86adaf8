"""Playouts that decide life and death. They use no network, so they serve every player and every komi.

Uniformly random moves destroy seki and lose groups that any player would save. These playouts reply to
atari, take the vital point of an eye space, and make no self-atari except to kill.
"""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array, copy_record
from alphakit.core.random import Rng, sample_integer, sample_uniform
from alphakit.games.go.board import (
    ADJACENT_OFFSETS,
    BLACK,
    CELLS,
    DIAGONALS,
    EDGE,
    EMPTY,
    FIRST_POINT,
    NO_POINT,
    PASS,
    WHITE,
    Board,
    compute_result,
    find_liberty,
    get_end_point,
    get_liberty_count,
    get_opponent,
    has_ended,
    is_own_eye,
    is_playable,
    make_move,
    preview_move,
)

MAX_EYE_SPACE = 6  # The largest space that one move can reduce to a single eye.
MOVES_PER_POINT = 3  # The move cap of a playout, which ends cycles.
TACTICAL_PROBABILITY = 0.9
CONTACT_PROBABILITY = 0.8


@kernel
def _count_neighbours(board: Board, point: int, content: int) -> int:
    count = 0
    for offset in ADJACENT_OFFSETS:
        count += int(board.stones[point + offset] == content)
    return count


@kernel
def _is_killing_shape(board: Board, point: int) -> bool:
    """Return whether the chain that a move at `point` makes would leave one eye if captured (nakade)."""
    next_board = allocate_on_stack(Board)
    copy_record(next_board, board)
    make_move(next_board, point)
    length, stone, max_degree, degree_sum = next_board.length[next_board.chain[point]], point, 0, 0
    for _ in range(length):
        degree = _count_neighbours(next_board, stone, board.colour)
        max_degree, degree_sum = max(max_degree, degree), degree_sum + degree
        stone = next_board.next_stone[stone]
    has_square = degree_sum >= 2 * length
    return max_degree + has_square >= length - 1


@kernel
def is_reasonable(board: Board, point: int) -> bool:
    """Return whether a move is playable, fills no own eye, and is no self-atari other than a nakade."""
    if not is_playable(board, point) or is_own_eye(board, point):
        return False
    if _count_neighbours(board, point, EMPTY) >= 2:
        return True
    captured_count, liberty_count, length = preview_move(board, point)
    if captured_count > 0 or liberty_count > 1 or length == 1:
        return True
    return length <= MAX_EYE_SPACE and _is_killing_shape(board, point)


@kernel
def _find_vital_point(board: Board, start: int) -> int:
    """Return the most central point of the eye space that contains `start`, or NO_POINT if there is none."""
    region = allocate_stack_array(np.int16, 16)
    region[0], size, index, border_colours = start, 1, 0, 0
    vital_point, max_degree = NO_POINT, 1
    while index < size:
        degree = 0
        for offset in ADJACENT_OFFSETS:
            point = region[index] + offset
            if board.stones[point] == EMPTY:
                degree += 1
                is_new = True
                for region_index in range(size):
                    is_new &= region[region_index] != point
                region[size] = point
                size += int(is_new)
            elif board.stones[point] != EDGE:
                border_colours |= int(board.stones[point])
        if size > MAX_EYE_SPACE or border_colours == BLACK | WHITE:
            return NO_POINT
        if degree > max_degree:
            vital_point, max_degree = int(region[index]), degree
        index += 1
    return vital_point


@kernel
def _find_rescue(board: Board, chain: int) -> int:
    """Return a capture or an extension that takes the mover's `chain` out of atari, or NO_POINT."""
    stone, opponent = chain, get_opponent(board.colour)
    for _ in range(board.length[chain]):
        for offset in ADJACENT_OFFSETS:
            if board.stones[stone + offset] == opponent and get_liberty_count(board, stone + offset) == 1:
                capture = find_liberty(board, board.chain[stone + offset], NO_POINT)
                if is_playable(board, capture):
                    return capture
        stone = board.next_stone[stone]
    extension = find_liberty(board, chain, NO_POINT)
    return extension if is_playable(board, extension) and preview_move(board, extension)[1] > 1 else NO_POINT


@kernel
def _find_tactical_reply(board: Board) -> int:
    """Return a capture, a rescue or a vital point in reply to the last move, or NO_POINT."""
    last_move = int(board.last_move)
    if get_liberty_count(board, last_move) == 1:
        capture = find_liberty(board, board.chain[last_move], NO_POINT)
        if is_playable(board, capture):
            return capture
    for offset in ADJACENT_OFFSETS:
        point, reply = last_move + offset, NO_POINT
        if board.stones[point] == board.colour and get_liberty_count(board, point) == 1:
            reply = _find_rescue(board, board.chain[point])
        elif board.stones[point] == EMPTY:
            reply = _find_vital_point(board, point)
        if reply != NO_POINT and is_reasonable(board, reply):
            return reply
    return NO_POINT


@kernel
def _find_contact_reply(board: Board, rng: Rng) -> int:
    """Return a random block or connection beside the last move, or NO_POINT."""
    reply, best_priority = NO_POINT, 0.0
    for index in range(8):
        point = board.last_move + (ADJACENT_OFFSETS[index] if index < 4 else DIAGONALS[index - 4])
        if board.stones[point] != EMPTY:
            continue
        friendly_count = _count_neighbours(board, point, board.colour)
        if friendly_count == 0 or _count_neighbours(board, point, get_opponent(board.colour)) == 0:
            continue
        priority = _count_neighbours(board, point, EMPTY) + 2 * sample_uniform(rng)
        if priority > best_priority and is_reasonable(board, point):
            reply, best_priority = point, priority
    return reply


@kernel
def _select_move(board: Board, rng: Rng) -> int:
    reply = NO_POINT
    if board.last_move != PASS and sample_uniform(rng) < TACTICAL_PROBABILITY:
        reply = _find_tactical_reply(board)
    if board.last_move != PASS and reply == NO_POINT and sample_uniform(rng) < CONTACT_PROBABILITY:
        reply = _find_contact_reply(board, rng)
    if reply != NO_POINT:
        return reply
    empty_points, empty_count = allocate_stack_array(np.int16, CELLS), 0
    for point in range(FIRST_POINT, get_end_point(board)):
        empty_points[empty_count] = point
        empty_count += int(board.stones[point] == EMPTY)
    for untried_count in range(empty_count, 0, -1):
        index = sample_integer(rng, untried_count)
        point = int(empty_points[index])
        empty_points[index] = empty_points[untried_count - 1]
        if is_reasonable(board, point):
            vital_point = _find_vital_point(board, point)
            return vital_point if vital_point != NO_POINT and is_reasonable(board, vital_point) else point
    return PASS


@kernel
def _run_playout(board: Board, rng: Rng) -> None:
    board.remaining_moves = MOVES_PER_POINT * board.board_size * board.board_size
    while not has_ended(board):
        make_move(board, _select_move(board, rng))


@kernel
def accumulate_ownership(start: Board, playout_count: int, rng: Rng, ownership: Array, seki: Array) -> None:
    """Play `start` out, with each colour moving first in half of the playouts.

    Args:
        ownership: [CELLS], gains 1 for each playout in which Black owns the point and loses 1 for White.
        seki: [CELLS], gains 1 for each playout in which the point's chain ends with a shared liberty.
    """
    board, shares_liberty = allocate_on_stack(Board), allocate_stack_array(np.bool_, CELLS)
    for playout in range(playout_count):
        copy_record(board, start)
        board.colour, board.passes, board.ko, board.last_move = BLACK + playout % 2, 0, NO_POINT, PASS
        _run_playout(board, rng)
        shares_liberty[:] = False
        for point in range(FIRST_POINT, get_end_point(board)):
            is_black, is_white = board.stones[point] == BLACK, board.stones[point] == WHITE
            if board.stones[point] == EMPTY:
                is_black = _count_neighbours(board, point, BLACK) > 0
                is_white = _count_neighbours(board, point, WHITE) > 0
                for offset in ADJACENT_OFFSETS:
                    shares_liberty[board.chain[point + offset]] |= is_black and is_white
            ownership[point] += int(is_black) - int(is_white)
        for point in range(FIRST_POINT, get_end_point(board)):
            seki[point] += int(board.chain[point] != NO_POINT and shares_liberty[board.chain[point]])


@kernel
def sum_playout_results(start: Board, point: int, komi: float, playout_count: int, rng: Rng) -> float:
    """Return the sum of the mover's results, each +1, 0 or -1, over playouts that begin at `point`."""
    board, total = allocate_on_stack(Board), 0.0
    for _ in range(playout_count):
        copy_record(board, start)
        make_move(board, point)
        _run_playout(board, rng)
        total += compute_result(board, start.colour, komi)
    return total
