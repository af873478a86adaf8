"""Perft: count the move sequences of a given length, the standard test of a move generator."""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.games.interface import Game, Position, copy_position, legal_actions, play

POSITIONS_PER_CALL = 1 << 20  # The kernel returns this often, so that Python can handle SIGINT.


@kernel
def _count_leaf_batch(positions: Array, actions: Array, untried_counts: Array, ply: int) -> tuple[int, int]:
    """Resume the depth-first traversal at `ply` for at most `POSITIONS_PER_CALL` positions.

    `untried_counts[ply]` entries of `actions[ply]` remain to be visited. Return the number of leaves counted
    and the ply to resume at, which is -1 once the traversal is complete.
    """
    leaf_count, last_ply = 0, len(positions) - 1
    for _ in range(POSITIONS_PER_CALL):
        while untried_counts[ply] == 0:
            ply -= 1
            if ply < 0:
                return leaf_count, ply
        untried_counts[ply] -= 1
        copy_position(positions[ply + 1], positions[ply])
        play(positions[ply + 1], actions[ply, untried_counts[ply]])
        action_count = legal_actions(positions[ply + 1], actions[ply + 1])
        if ply + 1 == last_ply:
            leaf_count += action_count
        else:
            ply += 1
            untried_counts[ply] = action_count
    return leaf_count, ply


def count_leaf_nodes(game: Game, position: Position, depth: int) -> int:
    """Return the number of move sequences of length `depth`. By convention, draw rules are ignored."""
    if depth <= 1:
        return len(game.get_legal_actions(position)) if depth else 1
    positions = game.position_class.array(depth)
    actions, untried_counts = np.zeros((depth, game.max_legal_actions), np.int16), np.zeros(depth, np.int64)
    copy_position(positions[0], position)
    untried_counts[0] = legal_actions(position, actions[0])
    total_count = ply = 0
    while ply >= 0:
        leaf_count, ply = _count_leaf_batch(positions, actions, untried_counts, ply)
        total_count += leaf_count
    return total_count
