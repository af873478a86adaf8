"""A position's history: recent boards for the input planes, and hashes for the repetition rules."""

from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Int32, Record, kernel
from alphakit.core.random import mix_bits
from alphakit.games.pieces.board import CELLS, KIND, Board

STEPS = 8  # T (Silver et al. 2018, Table S1).
KEY_CAPACITY = 512  # Repetitions are detected this many plies back, which covers the largest move cap.
FILTER_BITS = 4096


class History(Record):
    """`repeats`, `boards` and `keys` are ring buffers indexed by the ply."""

    ply: Int32  # Moves since the setup.
    setup_ply: Int32  # The plies before the setup, derived from its move number.
    max_ply: Int32  # The move cap.
    draw_rules_start_ply: Int32  # Before this ply, only having no legal move ends the game.
    first_occurrence_ply: Int32  # The ply at which the current position first occurred.
    repetition_counts: Annotated[
        Array, np.int16, STEPS
    ]  # The number of earlier occurrences of each position.
    boards: Annotated[Array, np.uint8, STEPS, CELLS]  # Each piece's kind and owner.
    key_filter: Annotated[Array, np.uint8, FILTER_BITS // 8]  # A one-hash Bloom filter over `keys`.
    keys: Annotated[Array, np.int64, KEY_CAPACITY]


@kernel
def push_history(history: History, board: Board, rights: int) -> None:
    """Record the position at `history.ply`.

    `rights` encodes the off-board state that distinguishes positions, such as castling rights or hands.
    """
    key, ply = board.key ^ np.int64(mix_bits(1 << 50 | int(rights) << 1 | int(board.player))), history.ply
    repetition_count = 0
    if history.key_filter[key % FILTER_BITS >> 3] >> (key & 7) & 1:
        for earlier_ply in range(ply - 2, max(ply - KEY_CAPACITY, 0) - 1, -2):
            if history.keys[earlier_ply % KEY_CAPACITY] == key:
                repetition_count, history.first_occurrence_ply = repetition_count + 1, earlier_ply
    history.key_filter[key % FILTER_BITS >> 3] |= 1 << int(key & 7)
    history.keys[ply % KEY_CAPACITY], history.repetition_counts[ply % STEPS] = key, repetition_count
    stored_board, squares = history.boards[ply % STEPS], board.squares
    for point in range(CELLS):
        stored_board[point] = squares[point] >> KIND


@kernel
def count_occurrences(history: History) -> int:
    """Return the number of occurrences of the current position, including this one."""
    return history.repetition_counts[history.ply % STEPS] + 1
