"""The network's input for chess and shogi (Silver et al. 2018, Table S1).

The board is oriented for the player to move (P1), and P2 is the opponent.
Each of the last 8 positions has a block of planes, newest first; blocks before the game began are 0.
Each byte represents a number in [0, 1] in units of 1/255, because a count is one real-valued plane.

    chess, 119   8 x (6 P1 pieces, 6 P2 pieces, 2 repetitions), colour, move count,
                 P1 castling (queenside, kingside), P2 castling, no-progress count
    shogi, 362   8 x (14 P1 pieces, 14 P2 pieces, 7 P1 prisoner counts, 7 P2 prisoner counts,
                 3 repetitions), colour, move count
"""

import numpy as np

from alphago_zero.planes import fill_planes
from alphakit.core.arrays import Array
from alphakit.core.compiled import implements, kernel
from alphakit.core.errors import AlphakitError
from alphakit.core.intrinsics import allocate_stack_array, copy_array
from alphakit.games.catalogue import EntryLookup, GameEntry
from alphakit.games.chess import rules as chess
from alphakit.games.chess.rules import ChessPosition
from alphakit.games.interface import write_planes
from alphakit.games.pieces.board import KIND, get_piece_kind, is_owned_by
from alphakit.games.pieces.history import STEPS, History
from alphakit.games.shogi import rules as shogi
from alphakit.games.shogi.rules import HAND_KINDS, ShogiPosition
from alphakit.networks.encoding import Encoding
from alphakit.networks.packed_planes import PACKED_WIDTHS

INPUT_SCALE = 255
MAX_MOVE_COUNT = 512
CHESS_KINDS, CHESS_BLOCK, CHESS_CHANNELS = 6, 14, 120
SHOGI_KINDS, SHOGI_BLOCK, SHOGI_CHANNELS = 14, 45, 364

PACKED_WIDTHS.update({ChessPosition: STEPS, ShogiPosition: STEPS})


def _create_encoding(name: str, entry: GameEntry) -> Encoding:
    if not entry.plane_count:
        raise AlphakitError(f"{name} has no input planes: its entry in GAMES has no plane_count")
    return Encoding(entry.plane_count, fill_planes, entry.input_scale)


PLANES = EntryLookup(_create_encoding)
"""The `Encoding` of each game, by name."""


@kernel
def _quantize_fraction(count: int, maximum: int) -> int:
    """Return `count / maximum` in units of 1/255, rounded and clipped to 1."""
    return min(INPUT_SCALE, (INPUT_SCALE * int(count) + maximum // 2) // maximum)


@kernel
def _write_common_constants(
    history: History, player: int, block_size: int, repetitions: int, constants: Array
) -> None:
    """Write the repetition planes, the colour and the move count to `constants` [channels]."""
    constants[:] = 0
    for step in range(min(STEPS, history.ply + 1)):
        for repetition in range(min(repetitions, history.repetition_counts[(history.ply - step) % STEPS])):
            constants[(step + 1) * block_size - repetitions + repetition] = INPUT_SCALE
    constants[STEPS * block_size] = INPUT_SCALE * player
    constants[STEPS * block_size + 1] = _quantize_fraction(history.setup_ply + history.ply, MAX_MOVE_COUNT)


@kernel
def _write_squares(
    history: History,
    player: int,
    points: Array,
    kind_count: int,
    block_size: int,
    constants: Array,
    planes: Array,
) -> None:
    """Copy `constants` [channels] to every square of `planes`, then set the piece planes.

    If `planes` has one dimension, it receives the packed form, with one entry for each square and step.
    """
    channel_count = len(constants)
    if planes.ndim == 1:
        copy_array(planes, constants)
        channels = planes[channel_count:].view(np.int16)
        channels[:] = channel_count
    else:
        squares = planes.reshape((len(points), channel_count))
        for square in range(len(points)):
            copy_array(squares[square], constants)
    for step in range(min(STEPS, history.ply + 1)):
        board = history.boards[(history.ply - step) % STEPS]
        for square in range(len(points)):
            piece = int(np.int64(board[points[square]])) << KIND
            if piece:
                channel = (
                    step * block_size + get_piece_kind(piece) + kind_count * is_owned_by(piece, 1 - player)
                )
                if planes.ndim == 1:
                    channels[square * STEPS + step] = channel
                else:
                    squares[square, channel] = INPUT_SCALE


@implements(write_planes, ChessPosition)
def _write_chess_planes(position: ChessPosition, mapping: Array, planes: Array) -> None:
    player, constants = position.board.player, allocate_stack_array(np.uint8, CHESS_CHANNELS)
    _write_common_constants(position.history, player, CHESS_BLOCK, 2, constants)
    first_plane = STEPS * CHESS_BLOCK + 2
    for right in range(4):
        constants[first_plane + right] = INPUT_SCALE * (position.castling >> (right ^ 2 * player) & 1)
    constants[first_plane + 4] = _quantize_fraction(position.quiet_plies, chess.NO_PROGRESS_PLIES)
    _write_squares(
        position.history, player, chess.POINTS[player], CHESS_KINDS, CHESS_BLOCK, constants, planes
    )


@implements(write_planes, ShogiPosition)
def _write_shogi_planes(position: ShogiPosition, mapping: Array, planes: Array) -> None:
    history, player = position.history, position.board.player
    constants = allocate_stack_array(np.uint8, SHOGI_CHANNELS)
    _write_common_constants(history, player, SHOGI_BLOCK, 3, constants)
    for step in range(min(STEPS, history.ply + 1)):
        hands = position.past_hands[(history.ply - step) % STEPS]
        first_plane = step * SHOGI_BLOCK + 2 * SHOGI_KINDS
        for side in range(2):
            for kind in range(HAND_KINDS):
                prisoner_count = _quantize_fraction(
                    hands[side ^ player, kind], shogi.TOTAL_PIECE_COUNTS[kind]
                )
                constants[first_plane + side * HAND_KINDS + kind] = prisoner_count
    _write_squares(history, player, shogi.POINTS[player], SHOGI_KINDS, SHOGI_BLOCK, constants, planes)
