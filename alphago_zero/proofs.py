"""Proven wins and losses in the search tree (MCTS-Solver; Winands, Björnsson and Saito 2008).

The method is later work that the papers do not use. `Edge.proof` is n if the move wins by force and the game
ends within n plies, -n if it loses likewise, and 0 if neither is proven. Draws are not proven.
"""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import allocate_on_stack
from alphakit.games.interface import Position, copy_position, is_over, outcome, play
from alphakit.search.tree import NO_EDGE, ROOT, back_up, get_children


@kernel
def find_winning_edge(tree: Array, parent: int) -> int:
    """Return the child of `tree[parent]` with the shortest proven win, or NO_EDGE."""
    best_index = NO_EDGE
    for index in range(tree[parent].first_child, tree[parent].first_child + tree[parent].child_count):
        if tree[index].proof > 0 and (best_index == NO_EDGE or tree[index].proof < tree[best_index].proof):
            best_index = index
    return best_index


@kernel
def _derive_proof(tree: Array, parent: int) -> int:
    """A move loses if any reply wins, and wins if every reply loses."""
    winning_edge = find_winning_edge(tree, parent)
    if winning_edge != NO_EDGE:
        return -1 - tree[winning_edge].proof
    longest_loss = 0
    for edge in get_children(tree, parent):
        if edge.proof == 0:
            return 0
        longest_loss = max(longest_loss, -edge.proof)
    return 1 + longest_loss


@kernel
def record_proof(tree: Array, edge: int, proof: int) -> None:
    """Record the `proof` of `edge`, and prove every ancestor that this decides.

    Q of a proven edge becomes its exact value, so any selection rule avoids a proven loss.
    """
    while proof != 0:
        tree[edge].proof, tree[edge].total_value = proof, np.sign(proof) * tree[edge].visits
        if edge == ROOT:
            return
        edge = int(tree[edge].parent)
        proof = _derive_proof(tree, edge)


@kernel
def _prove_action(position: Position, action: int, successor: Position) -> int:
    """Return the proof of `action` if it ends the game, and otherwise 0. `successor` is overwritten."""
    copy_position(successor, position)
    play(successor, action)
    return -int(outcome(successor)) if is_over(successor) else 0


@kernel
def prove_root_moves(root_position: Position, tree: Array) -> None:
    """Try every move of the root, so that a win in one is found whatever its prior is."""
    successor = allocate_on_stack(root_position)
    for index in range(tree[ROOT].first_child, tree[ROOT].first_child + tree[ROOT].child_count):
        record_proof(tree, index, _prove_action(root_position, tree[index].action, successor))


@kernel
def prove_leaf(position: Position, actions: Array, tree: Array, edge: int) -> bool:
    """If one of `actions` wins at once at the leaf `position`, back up and prove the loss of `edge`."""
    successor = allocate_on_stack(position)
    for action in actions:
        if _prove_action(position, action, successor) > 0:
            back_up(tree, edge, 1.0)
            record_proof(tree, edge, -2)
            return True
    return False


@kernel
def correct_played_edge(tree: Array, edge: int) -> int:
    """Return a proven win if the root has one. Replace a proven loss by the most visited unproven move."""
    winning_edge = find_winning_edge(tree, ROOT)
    if winning_edge != NO_EDGE:
        return winning_edge
    if tree[edge].proof == 0:
        return edge
    for index in range(tree[ROOT].first_child, tree[ROOT].first_child + tree[ROOT].child_count):
        if tree[index].proof == 0 and (
            tree[edge].proof < 0
            or (tree[index].visits, tree[index].prior) > (tree[edge].visits, tree[edge].prior)
        ):
            edge = index
    return edge
