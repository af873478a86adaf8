"""The cache of the search's most visited replies, which rollouts reuse (Methods: Rollout policy).

An entry is indexed by the last move and its 3x3 context. It holds the reply, and a hash of both moves'
contexts that must match. An entry is one 64-bit word, so threads share the cache without locks.
"""

import numpy as np

from alphago.patterns.cells import OFFSETS, SQUARE_CELLS, encode_cell
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.random import mix_bits
from alphakit.games.go.board import CELLS, NO_POINT, PASS, Board

CACHE_ENTRIES = 4096


@kernel
def _hash_context(board: Board, centre: int, salt: int) -> int:
    """Hash the colour, liberties and stone count (at most 4) of the chain on each point of a 3x3."""
    code = 0
    for offset_index in range(SQUARE_CELLS + 1):
        point = centre + OFFSETS[offset_index] if offset_index < SQUARE_CELLS else centre
        code = code << 6 | encode_cell(board, point) << 3 | min(int(board.length[board.chain[point]]), 4)
    return np.int64(mix_bits(code * CELLS + centre ^ salt) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def store_reply(cache: Array, board: Board, reply: int) -> None:
    if board.last_move != PASS and reply != PASS:
        last_move_hash = _hash_context(board, board.last_move, 0)
        cache[last_move_hash % CACHE_ENTRIES] = (
            _hash_context(board, reply, last_move_hash) // CELLS * CELLS + reply
        )


@kernel
def get_cached_reply(cache: Array, board: Board) -> int:
    """Return the stored reply to the last move, or NO_POINT. Its legality is not checked."""
    if board.last_move == PASS:
        return NO_POINT
    last_move_hash = _hash_context(board, board.last_move, 0)
    entry = cache[last_move_hash % CACHE_ENTRIES]
    reply = entry % CELLS
    return (
        reply
        if reply and _hash_context(board, reply, last_move_hash) // CELLS == entry // CELLS
        else NO_POINT
    )
