"""A mailbox board, with check detection and the generation of legal piece moves.

A point is an index into a grid with a border of EDGE around the board, laid out as in a diagram: player 0
is at the bottom. A piece is an integer that encodes its movement, so this code needs no list of kinds:

    bits 0-7    steps one square in direction 0 to 7: N, NE, E, SE, S, SW, W, NW
    bits 8-15   jumps in direction 8 to 15: the knight's moves, clockwise from NNE
    bits 16-23  slides in direction 0 to 7
    bits 24-27  its kind, which each game numbers from 0
    bits 28-29  its owner. EDGE belongs to both players, and so blocks both
"""

from collections.abc import Iterable
from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Int16, Int32, Int64, Record, kernel
from alphakit.core.intrinsics import count_trailing_zeros
from alphakit.core.random import mix_bits

STRIDE, FIRST_POINT, CELLS = 10, 21, 136
EMPTY, SLIDES, KIND, OWNER = 0, 16, 24, 28
EDGE = 3 << OWNER
ALL_DIRECTIONS = 0xFFFF
MAX_PIECE_MOVES = 320

N, NE, E, SE, S, SW, W, NW = LINES = range(8)
NNE, ENE, ESE, SSE, SSW, WSW, WNW, NNW = JUMPS = range(8, 16)
STRAIGHT, DIAGONAL = (N, E, S, W), (NE, SE, SW, NW)
ROWS_AND_COLUMNS = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]
ROWS_AND_COLUMNS += [(-2, 1), (-1, 2), (1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1)]
OFFSETS = np.array(ROWS_AND_COLUMNS) @ (STRIDE, 1)
REVERSE_BIT = 4  # The opposite of a direction is `direction ^ BACKWARDS`.


def encode_piece_pair(kind: int, steps: Iterable[int] = (), slides: Iterable[int] = ()) -> list[int]:
    """Return both players' codes for the piece `kind`, given player 0's step and slide directions."""

    def encode_directions(directions: Iterable[int], player: int) -> int:
        return sum(1 << (direction ^ REVERSE_BIT * player) for direction in directions)

    return [
        encode_directions((*steps, *slides), player)
        | encode_directions(slides, player) << SLIDES
        | kind << KIND
        | 1 << OWNER + player
        for player in (0, 1)
    ]


class Board(Record):
    key: Int64  # A hash of the pieces on the board.
    board_size: Int32
    player: Int32  # The player to move.
    kings: Annotated[Array, np.int32, 2]
    squares: Annotated[Array, np.int32, CELLS]


class CheckAndPinMasks(Record):
    """The constraints that checks and pins impose on the pieces of the player to move."""

    check_count: Int32
    directions: Annotated[Array, np.uint16, CELLS]  # A bit mask of the directions that pins allow.
    targets: Annotated[Array, np.uint8, CELLS]  # The allowed targets; in check, captures and blocks only.


class Move(Record):
    origin: Int16
    target: Int16
    direction: Int16
    distance: Int16


@kernel
def get_point(row: int, column: int) -> int:
    """Return the grid index of `row`, counted from the top, and `column`, counted from the left."""
    return FIRST_POINT + int(row) * STRIDE + int(column)


@kernel
def get_piece_kind(piece: int) -> int:
    return int(piece) >> KIND & 15


@kernel
def is_owned_by(piece: int, player: int) -> bool:
    """Return whether a piece is the player's, or is EDGE."""
    return piece >> OWNER + player & 1 != 0


@kernel
def set_piece(board: Board, point: int, piece: int) -> None:
    """Set the content of `point` to `piece`, and update the board's hash."""
    board.key ^= int(np.int64(mix_bits(int(board.squares[point]) << 8 | int(point))))
    board.key ^= int(np.int64(mix_bits(int(piece) << 8 | int(point))))
    board.squares[point] = piece


@kernel
def _find_blocker(board: Board, point: int, direction: int, vacated_point: int) -> int:
    """Return the next point on a line that holds a piece or EDGE, counting `vacated` as empty."""
    point += OFFSETS[direction]
    while board.squares[point] == EMPTY or point == vacated_point:
        point += OFFSETS[direction]
    return point


@kernel
def _is_attacking_in_reverse(piece: int, player: int, direction: int, is_adjacent: bool) -> bool:
    """Return whether `piece` belongs to `player` and attacks in the opposite of `direction`."""
    required_bits = 1 << OWNER + player | 1 << (direction ^ REVERSE_BIT) + (0 if is_adjacent else SLIDES)
    return piece & required_bits == required_bits


@kernel
def is_attacked(board: Board, point: int, attacker: int) -> bool:
    """Return whether the king of `attacker`'s opponent would be in check on `point`."""
    for direction in range(8):
        blocker = _find_blocker(board, point, direction, board.kings[1 - attacker])
        if _is_attacking_in_reverse(
            board.squares[blocker], attacker, direction, blocker == point + OFFSETS[direction]
        ):
            return True
    is_attacked_by_jump = False
    for direction in range(8, 16):
        is_attacked_by_jump |= _is_attacking_in_reverse(
            board.squares[point + OFFSETS[direction]], attacker, direction, True
        )
    return is_attacked_by_jump


@kernel
def is_in_check(board: Board, player: int) -> bool:
    return is_attacked(board, board.kings[player], 1 - player)


@kernel
def can_king_move(board: Board) -> bool:
    """Return whether the king of the player to move has a legal move, a fast test against mate."""
    for direction in range(8):
        target = board.kings[board.player] + OFFSETS[direction]
        if not is_owned_by(board.squares[target], board.player) and not is_attacked(
            board, target, 1 - board.player
        ):
            return True
    return False


@kernel
def find_checks_and_pins(board: Board, masks: CheckAndPinMasks) -> None:
    """Fill `masks` by scanning each direction from the king of the player to move."""
    king, opponent = board.kings[board.player], 1 - board.player
    masks.check_count = 0
    for point in range(CELLS):
        masks.directions[point], masks.targets[point] = ALL_DIRECTIONS, False
    for direction in range(16):
        adjacent_point = king + OFFSETS[direction]
        blocker = _find_blocker(board, king, direction, king) if direction < 8 else adjacent_point
        piece = board.squares[blocker]
        if _is_attacking_in_reverse(piece, opponent, direction, blocker == adjacent_point):
            masks.check_count += 1
            for point in range(blocker, king, -OFFSETS[direction]):
                masks.targets[point] = True
        elif direction < 8 and not is_owned_by(piece, opponent):
            pinning_piece = board.squares[_find_blocker(board, blocker, direction, king)]
            if _is_attacking_in_reverse(pinning_piece, opponent, direction, False):
                masks.directions[blocker] = 1 << direction | 1 << (direction ^ REVERSE_BIT)
    if masks.check_count != 1:
        for point in range(CELLS):
            masks.targets[point] = masks.check_count == 0


@kernel
def write_piece_moves(board: Board, masks: CheckAndPinMasks, moves: Array) -> int:
    """Write each legal step, jump and slide of the player to move to `moves`, and return their count."""
    player, count = board.player, 0
    for origin in range(FIRST_POINT, get_point(board.board_size - 1, board.board_size)):
        piece = board.squares[origin]
        if piece >> OWNER != 1 << player:
            continue
        is_king = origin == board.kings[player]
        directions = int(piece & masks.directions[origin])
        while directions:
            direction = count_trailing_zeros(directions)
            directions &= directions - 1
            slides = direction < 8 and piece >> SLIDES + direction & 1
            target, distance = origin + OFFSETS[direction], 1
            while not is_owned_by(board.squares[target], player):
                move = moves[count]
                move.origin, move.target, move.direction, move.distance = origin, target, direction, distance
                is_legal = (
                    not is_attacked(board, target, 1 - player) if is_king else masks.targets[target] != 0
                )
                count += int(is_legal)
                if not slides or board.squares[target] != EMPTY:
                    break
                target, distance = target + OFFSETS[direction], distance + 1
    return count


@kernel
def move_piece(board: Board, origin: int, target: int, piece: int) -> None:
    """Empty `origin` and put `piece`, which may have been promoted, on `target`."""
    if origin == board.kings[board.player]:
        board.kings[board.player] = target
    set_piece(board, origin, EMPTY)
    set_piece(board, target, piece)


@kernel
def set_up_board(board: Board, pieces: Array, king: int, setup: Array) -> None:
    """Fill the board from a setup, which gives each square 0 or else 1 + 2 * kind + player."""
    for square in range(board.board_size * board.board_size):
        point, code = get_point(square // board.board_size, square % board.board_size), setup[square] - 1
        set_piece(board, point, pieces[code >> 1, code & 1] if code >= 0 else EMPTY)
        if code >> 1 == king:
            board.kings[code & 1] = point
