"""A search tree stored as one array of edges, which all tree searches use.

An edge represents a move and the resulting position. The child edges of that position are contiguous,
starting at `first_child`. The edge at index ROOT leads to the position being searched.
"""

import numba
import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Bool, Float32, Int16, Int32, Int64, Record, kernel
from alphakit.core.intrinsics import allocate_stack_array, atomic_add, clear_record, copy_record
from alphakit.games.interface import MAX_LEGAL_ACTIONS, NO_ACTION

ROOT = 0
NO_EDGE = -1
MIN_TEMPERATURE = 1e-6  # Logits divided by a smaller one could overflow float32.


class Edge(Record):
    """The statistics of one move, from the perspective of the player who makes it."""

    prior: Float32  # P(s, a)
    visits: Int32  # N(s, a)
    total_value: Float32  # W(s, a)
    evaluation: Float32  # The network's value v of the resulting position, if the search stores it.
    parent: Int32
    first_child: Int32
    child_count: Int16  # 0 until the position is expanded.
    action: Int16
    in_flight: Int16  # Pending simulations through this edge; each counts as a virtual loss.
    proof: Int16  # Positive for a proven win and negative for a proven loss, if the search proves them.


class TreeState(Record):
    """The state of one tree."""

    edge_count: Int64  # The number of allocated edges.
    remaining_simulations: Int64
    is_root_prepared: Bool


@kernel
def reset_tree(tree: Array, tree_state: TreeState) -> None:
    clear_record(tree[ROOT])
    tree[ROOT].parent = NO_EDGE
    tree_state.edge_count = 1
    tree_state.is_root_prepared = False


@numba.njit(inline="always")  # A kernel that is called cannot return a view of an array.
def get_children(tree: Array, parent: int) -> Array:
    return tree[tree[parent].first_child : tree[parent].first_child + tree[parent].child_count]


@kernel
def allocate_children(tree: Array, tree_state: TreeState, parent: int, actions: Array) -> bool:
    """Allocate a child of `parent` for each entry of `actions`; return False if the tree is full.

    The children become visible to the search when the caller sets `child_count`.
    """
    first_child = atomic_add(tree_state, "edge_count", len(actions))
    if first_child + len(actions) > len(tree):
        return False
    for index in range(len(actions)):
        child = tree[first_child + index]
        clear_record(child)
        child.parent, child.action = parent, actions[index]
    tree[parent].first_child = first_child
    return True


@kernel
def set_softmax_priors(edges: Array, logits: Array, total_probability: float) -> None:
    """Set the priors of `edges` to `total_probability * softmax(logits)`, with one logit for each edge.

    Each prior is written once, so another thread never reads an unnormalized value.
    """
    weights = allocate_stack_array(np.float32, MAX_LEGAL_ACTIONS)
    max_logit, total = np.float32(-np.inf), np.float32(0)
    for index in range(len(edges)):
        max_logit = max(max_logit, logits[index])
    for index in range(len(edges)):
        weights[index] = np.exp(logits[index] - max_logit)
        total += weights[index]
    for index in range(len(edges)):
        edges[index].prior = total_probability * weights[index] / total


@kernel
def set_priors(
    edges: Array, logits: Array, mapping: Array, temperature: float, total_probability: float
) -> None:
    """Set the priors of `edges` to `total_probability * softmax(logits[mapping[action]] / temperature)`."""
    edge_logits = allocate_stack_array(np.float32, MAX_LEGAL_ACTIONS)
    for index in range(len(edges)):
        edge_logits[index] = logits[mapping[edges[index].action]] / max(temperature, MIN_TEMPERATURE)
    set_softmax_priors(edges, edge_logits, total_probability)


@kernel
def get_mean_value(edge: Edge) -> float:
    """Return Q(s, a), or 0 before the first visit."""
    return edge.total_value / max(edge.visits, 1)


@kernel
def back_up(tree: Array, leaf: int, value: float) -> None:
    """Back up `value` from `leaf` to the root, and remove the simulation's virtual loss.

    `value` is for the player to move at the leaf, and is negated at each ply.
    """
    while leaf != NO_EDGE:
        value = -value
        edge = tree[leaf]
        atomic_add(edge, "visits", 1)
        atomic_add(edge, "total_value", value)
        atomic_add(edge, "in_flight", -1)
        leaf = edge.parent


@kernel
def find_most_visited_edge(tree: Array, parent: int) -> int:
    """Return the index of the most visited child of `parent`. Ties go to the higher value, then prior."""
    best_index = int(tree[parent].first_child)
    for index in range(best_index + 1, best_index + tree[parent].child_count):
        edge, best_edge = tree[index], tree[best_index]
        if edge.visits != best_edge.visits:
            is_better = edge.visits > best_edge.visits
        elif edge.total_value != best_edge.total_value:
            is_better = edge.total_value > best_edge.total_value
        else:
            is_better = edge.prior > best_edge.prior
        if is_better:
            best_index = index
    return best_index


@kernel
def keep_subtree(tree: Array, tree_state: TreeState, action: int, copy_buffer: Array) -> None:
    """Re-root `tree` at the position after `action`, keeping that subtree and its statistics.

    The subtree is copied breadth first through `copy_buffer`. If it does not fit, its deepest positions
    become leaves again.
    """
    copied_count = 0
    for index in range(tree[ROOT].first_child, tree[ROOT].first_child + tree[ROOT].child_count):
        if tree[index].action == action and tree[index].child_count > 0:
            copy_record(copy_buffer[ROOT], tree[index])
            copy_buffer[ROOT].parent, copied_count = NO_EDGE, 1
    reset_tree(tree, tree_state)
    scan_index = 0
    while scan_index < copied_count:
        edge = copy_buffer[scan_index]
        if copied_count + edge.child_count > len(copy_buffer):
            edge.child_count = 0
        for index in range(edge.child_count):
            copy_record(copy_buffer[copied_count + index], tree[edge.first_child + index])
            copy_buffer[copied_count + index].parent = scan_index
        edge.first_child = copied_count if edge.child_count else 0
        copied_count += edge.child_count
        scan_index += 1
    for index in range(copied_count):
        copy_record(tree[index], copy_buffer[index])
    tree_state.edge_count = max(copied_count, 1)


@kernel
def advance_tree(
    tree: Array, tree_state: TreeState, action: int, copy_buffer: Array, keeps_visits: bool
) -> None:
    """Re-root `tree` after `action`. An empty `copy_buffer` discards the tree.

    Unless `keeps_visits`, the subtree keeps only its priors and evaluations, as a cache.
    """
    keep_subtree(tree, tree_state, action if len(copy_buffer) else NO_ACTION, copy_buffer)
    if not keeps_visits:
        for edge in tree[: tree_state.edge_count]:
            edge.visits, edge.total_value = 0, 0.0
