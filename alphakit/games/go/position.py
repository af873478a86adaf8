"""A Go position: a board with its history, and Go's implementation of the game interface.

Action `row * size + column` plays there, counting from the top left; action `size * size` passes.
A setup stone is its action if black, and its action plus `size * size` if white.
"""

from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Float32, Int32, Record, implements, kernel
from alphakit.core.intrinsics import copy_record
from alphakit.core.random import Rng
from alphakit.games import interface
from alphakit.games.go.board import (
    ADJACENT_OFFSETS,
    BLACK,
    CELLS,
    EMPTY,
    FIRST_POINT,
    PASS,
    STRIDE,
    WHITE,
    ZOBRIST,
    Board,
    add_stone,
    compute_result,
    get_adjacent_chains,
    get_end_point,
    get_liberty_count,
    get_opponent,
    get_point,
    has_ended,
    is_playable,
    make_move,
    play_randomly,
)

MAX_MOVES = 1500  # The longest game that a position can hold.
SETUP_MOVE_NUMBER = -100
FILTER_BITS = 4096


class History(Record):
    recent_boards: Annotated[Array, np.uint16, CELLS]  # The last 8 boards, 2 bits each, newest lowest.
    placement_move: Annotated[Array, np.int16, CELLS]  # The move count when each stone was placed.
    key_filter: Annotated[Array, np.uint8, FILTER_BITS // 8]  # A one-hash Bloom filter over `keys`.


class GoPosition(Record):
    board: Board
    history: History
    komi: Float32
    move_count: Int32
    keys: Annotated[Array, np.int64, MAX_MOVES + 1]  # The hash of every board so far, for superko.


@kernel
def convert_action_to_point(board: Board, action: int) -> int:
    row = action // board.board_size
    return PASS if row == board.board_size else get_point(row, action - row * board.board_size)


@kernel
def convert_point_to_action(board: Board, point: int) -> int:
    if point == PASS:
        return int(board.board_size) * int(board.board_size)
    return (point - FIRST_POINT) // STRIDE * board.board_size + (point - FIRST_POINT) % STRIDE


@kernel
def _push_history(position: GoPosition) -> None:
    board, history = position.board, position.history
    position.keys[position.move_count] = board.key
    history.key_filter[board.key % FILTER_BITS >> 3] |= 1 << (board.key & 7)
    recent, stones = history.recent_boards, board.stones
    for point in range(CELLS):
        recent[point] = (recent[point] & 0x3FFF) << 2 | stones[point]


@kernel
def _is_repetition(position: GoPosition, point: int) -> bool:
    """Return whether a move at `point` would recreate an earlier board."""
    board = position.board
    key = board.key ^ ZOBRIST[board.colour, point]
    opponent = get_opponent(board.colour)
    for chain in get_adjacent_chains(board, point):
        if board.stones[chain] == opponent and board.liberties[chain] == 1:
            stone = chain
            for _ in range(board.length[chain]):
                key ^= ZOBRIST[opponent, stone]
                stone = board.next_stone[stone]
    if position.history.key_filter[key % FILTER_BITS >> 3] >> (key & 7) & 1:
        for index in range(position.move_count):
            if position.keys[index] == key:
                return True
    return False


@kernel
def is_legal(position: GoPosition, point: int) -> bool:
    """Return whether a stone may go on `point` under positional superko."""
    if not is_playable(position.board, point):
        return False
    never_occupied = position.history.placement_move[point] == 0
    return never_occupied or not _is_repetition(position, point)


@kernel
def has_dead_chain(board: Board) -> bool:
    """Return whether setup stones left a chain with no liberty."""
    for point in range(FIRST_POINT, get_end_point(board)):
        if board.chain[point] and get_liberty_count(board, point) == 0:
            return True
    return False


@implements(interface.set_up, GoPosition)
def _set_up_position(position: GoPosition, setup: Array, first_player: int, komi: float) -> None:
    board = position.board
    area = convert_point_to_action(board, PASS)
    for stone in setup:
        point = convert_action_to_point(board, stone % area)
        add_stone(board, point, BLACK + stone // area)
        position.history.placement_move[point] = SETUP_MOVE_NUMBER
    board.colour = BLACK + first_player
    position.komi = komi
    position.history.recent_boards[:] = 0
    _push_history(position)


@implements(interface.copy_position, GoPosition)
def _copy_position(target: GoPosition, source: GoPosition) -> None:
    copy_record(target.board, source.board)
    copy_record(target.history, source.history)
    target.komi, target.move_count = source.komi, source.move_count
    for index in range(source.move_count + 1):
        target.keys[index] = source.keys[index]


@implements(interface.to_play, GoPosition)
def _get_current_player(position: GoPosition) -> int:
    return position.board.colour - BLACK


@implements(interface.move_count, GoPosition)
def _get_move_count(position: GoPosition) -> int:
    return position.move_count


@implements(interface.legal_actions, GoPosition)
def _write_legal_actions(position: GoPosition, actions: Array) -> int:
    count = action = 0
    for row in range(position.board.board_size):
        for column in range(position.board.board_size):
            actions[count] = action
            count += int(is_legal(position, get_point(row, column)))
            action += 1
    actions[count] = action
    return count + 1


@implements(interface.pass_action, GoPosition)
def _get_pass_action(position: GoPosition) -> int:
    return convert_point_to_action(position.board, PASS)


@implements(interface.play, GoPosition)
def _apply_action(position: GoPosition, action: int) -> None:
    point = convert_action_to_point(position.board, action)
    make_move(position.board, point)
    position.move_count += 1
    position.history.placement_move[point] = position.move_count
    _push_history(position)


@implements(interface.is_over, GoPosition)
def _is_terminal(position: GoPosition) -> bool:
    return has_ended(position.board)


@implements(interface.outcome, GoPosition)
def _get_outcome(position: GoPosition) -> float:
    return compute_result(position.board, position.board.colour, position.komi)


@implements(interface.random_outcome, GoPosition)
def _run_random_rollout(position: GoPosition, rng: Rng) -> float:
    colour = position.board.colour
    play_randomly(position.board, rng)
    return compute_result(position.board, colour, position.komi)


@implements(interface.estimate_lead, GoPosition)
def _evaluate_heuristic(position: GoPosition) -> float:
    """Count the stones not in atari, and the empty points at which one colour has more neighbours."""
    board, black_score = position.board, -float(position.komi)
    for point in range(FIRST_POINT, get_end_point(board)):
        stone = board.stones[point]
        if stone == EMPTY:
            neighbour_difference = 0
            for offset in ADJACENT_OFFSETS:
                neighbour_difference += int(board.stones[point + offset] == BLACK) - int(
                    board.stones[point + offset] == WHITE
                )
            black_score += np.sign(neighbour_difference)
        elif board.chain[point] and get_liberty_count(board, point) > 1:
            black_score += 1 if stone == BLACK else -1
    return black_score if board.colour == BLACK else -black_score
