"""The kernels of APV-MCTS (Silver et al. 2016, Methods: Search algorithm).

Simulations never wait for a network. They enqueue requests, and `apply_priors` and `back_up_values`
apply the outputs asynchronously. Counters change by atomic addition, so any number of threads
may run these kernels on one tree without locks.
"""

import math
from typing import NamedTuple

import numpy as np

from alphago.patterns.cells import Cells, read_board
from alphago.patterns.features import Features, score_moves
from alphago.patterns.policies import PatternTables
from alphago.patterns.replies import store_reply
from alphago.patterns.rollouts import run_rollout
from alphago.planes import is_sensible, write_planes
from alphakit.core.arrays import Array
from alphakit.core.compiled import Bool, Float32, Int16, Int32, Record, kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array, atomic_add, copy_record
from alphakit.core.random import Rng, sample_integer
from alphakit.games.go.board import CELLS, PASS, Board, compute_result, has_ended
from alphakit.games.go.position import GoPosition, convert_action_to_point, convert_point_to_action
from alphakit.games.interface import copy_position, play
from alphakit.search.tree import (
    NO_EDGE,
    ROOT,
    Edge,
    TreeState,
    allocate_children,
    back_up,
    find_most_visited_edge,
    set_priors,
)

MAX_LEAF_BATCH = 64


class ApvEdge(Edge):
    """`visits` and `total_value` are the rollout statistics, N_r and W_r."""

    value_requested: Int16
    expander_count: Int16  # The number of threads expanding this edge; only the first proceeds.
    value_visits: Int32  # N_v(s, a)
    value_total: Float32  # W_v(s, a)


class ApvParams(Record):
    """The settings that the kernels read."""

    mixing: Float32
    c_puct: Float32
    prior_temperature: Float32
    reply_probability: Float32
    virtual_loss: Int32
    expansion_threshold: Int32
    leaf_batch: Int32
    network_priors: Bool


class Request(Record):
    slot: Int32
    edge: Int32
    symmetry: Int32


class RequestQueue(NamedTuple):
    """The pending evaluation requests for one network."""

    length: Array  # Shape [1], so that kernels can update it in place.
    requests: Array
    planes: Array


class ApvState(NamedTuple):
    positions: Array
    trees: Array
    tree_states: Array
    replies: Array
    symmetries: Array


@kernel
def compute_action_value(edge: ApvEdge, params: ApvParams) -> float:
    """Return Q = (1 - lambda) W_v / N_v + lambda W_r / N_r.

    If only one of the two means is defined, return that mean. If neither is, return 0.
    """
    virtual_losses = params.virtual_loss * edge.in_flight
    has_rollouts = params.mixing > 0 and edge.visits + virtual_losses > 0
    rollout_mean = (
        (edge.total_value - virtual_losses) / (edge.visits + virtual_losses) if has_rollouts else 0.0
    )
    if edge.value_visits == 0:
        return rollout_mean
    network_mean = edge.value_total / edge.value_visits
    return (1 - params.mixing) * network_mean + params.mixing * rollout_mean if has_rollouts else network_mean


@kernel
def select_edge(tree: Array, parent: int, params: ApvParams) -> int:
    """Return the edge with the largest Q + c_puct P sqrt(sum of N_r) / (1 + N_r). Priors break ties."""
    children = tree[tree[parent].first_child : tree[parent].first_child + tree[parent].child_count]
    total_visits = 0
    for edge in children:
        total_visits += edge.visits + params.virtual_loss * edge.in_flight
    scale = params.c_puct * math.sqrt(total_visits)
    best_index, best_score = 0, -math.inf
    for index, edge in enumerate(children):
        score = compute_action_value(edge, params) + scale * edge.prior / (
            1 + edge.visits + params.virtual_loss * edge.in_flight
        )
        if score > best_score or (score == best_score and edge.prior > children[best_index].prior):
            best_index, best_score = index, score
    return tree[parent].first_child + best_index


@kernel
def _enqueue_evaluation(
    queue: RequestQueue, position: GoPosition, slot: int, edge: int, symmetries: Array, rng: Rng
) -> None:
    """Enqueue `position` under a random symmetry, which is the paper's implicit symmetry ensemble."""
    request = queue.requests[queue.length[0]]
    request.slot, request.edge, request.symmetry = slot, edge, sample_integer(rng, len(symmetries))
    write_planes(position, symmetries[request.symmetry], queue.planes[queue.length[0]])
    queue.length[0] += 1


@kernel
def _expand_edge(
    position: GoPosition, tree: Array, tree_state: TreeState, edge: int, tables: PatternTables
) -> bool:
    """Expand `edge` with the sensible moves and priors from p_tau; return False if the tree is full.

    A pass is added if there is no sensible move or the opponent has just passed.
    """
    board, actions, points = (
        position.board,
        allocate_stack_array(np.int16, CELLS),
        allocate_stack_array(np.int16, CELLS),
    )
    move_count, pass_action = 0, convert_point_to_action(board, PASS)
    for action in range(pass_action):
        actions[move_count], points[action] = action, convert_action_to_point(board, action)
        move_count += int(is_sensible(position, points[action]))
    actions[move_count] = pass_action
    child_count = move_count + int(move_count == 0 or board.passes > 0)
    if not allocate_children(tree, tree_state, edge, actions[:child_count]):
        return False
    cell_grid, logits = allocate_on_stack(Cells), allocate_stack_array(np.float32, CELLS)
    read_board(cell_grid, board)
    score_moves(
        logits, allocate_on_stack(Features), cell_grid, board, tables.table, tables.tree_weights, True
    )
    first_child = tree[edge].first_child
    tree[first_child + child_count - 1].prior = 1 / child_count  # No policy has an output for passing.
    set_priors(tree[first_child : first_child + move_count], logits, points, 1.0, move_count / child_count)
    atomic_add(tree[edge], "child_count", child_count)
    return True


@kernel
def _try_expand_edge(
    position: GoPosition, tree: Array, tree_state: TreeState, edge: int, tables: PatternTables
) -> bool:
    """Expand `edge` unless it is expanded or another thread is expanding it; return whether this call did."""
    is_first_thread = atomic_add(tree[edge], "expander_count", 1) == 0
    is_expanded = (
        is_first_thread
        and tree[edge].child_count == 0
        and _expand_edge(position, tree, tree_state, edge, tables)
    )
    atomic_add(tree[edge], "expander_count", -1)
    return is_expanded


@kernel
def _back_up_value(tree: Array, leaf: int, value: float) -> None:
    while leaf != NO_EDGE:
        value = -value
        atomic_add(tree[leaf], "value_total", value)
        atomic_add(tree[leaf], "value_visits", 1)
        leaf = tree[leaf].parent


@kernel
def _descend_to_leaf(position: GoPosition, tree: Array, params: ApvParams, replies: Array) -> int:
    """Advance `position` to a leaf, adding virtual losses and caching replies; return the last edge."""
    edge = ROOT
    atomic_add(tree[ROOT], "in_flight", 1)
    while tree[edge].child_count > 0:
        if params.mixing > 0 and params.reply_probability > 0:
            store_reply(
                replies,
                position.board,
                convert_action_to_point(position.board, tree[find_most_visited_edge(tree, edge)].action),
            )
        edge = select_edge(tree, edge, params)
        atomic_add(tree[edge], "in_flight", 1)
        play(position, tree[edge].action)
    return edge


@kernel
def simulate_slots(
    state: ApvState,
    params: ApvParams,
    tables: PatternTables,
    slots: Array,
    rngs: Array,
    policy_queue: RequestQueue,
    value_queue: RequestQueue,
    round_count: int,
    request_limit: int,
) -> int:
    """Search each slot for `round_count` leaf batches, or until it has made `request_limit` requests.

    An unexpanded root is only expanded, so that its priors are applied before the first simulation. Return
    the number of simulations and root expansions, which is 0 once all slots have finished.
    """
    position = allocate_on_stack(state.positions[0])
    leaves, boards = (
        allocate_stack_array(np.int32, MAX_LEAF_BATCH),
        allocate_stack_array(Board, MAX_LEAF_BATCH),
    )
    completed_count = 0
    for slot in slots:
        root, tree, tree_state, rng = (
            state.positions[slot],
            state.trees[slot],
            state.tree_states[slot],
            rngs[slot],
        )
        if tree[ROOT].child_count == 0 and _try_expand_edge(root, tree, tree_state, ROOT, tables):
            if params.network_priors:
                _enqueue_evaluation(policy_queue, root, slot, ROOT, state.symmetries, rng)
            completed_count += 1
            continue
        max_queue_length = policy_queue.length[0] + value_queue.length[0] + request_limit
        for _ in range(round_count):
            batch_size = min(
                params.leaf_batch, atomic_add(tree_state, "remaining_simulations", -params.leaf_batch)
            )
            for index in range(batch_size):
                copy_position(position, root)
                leaf = leaves[index] = _descend_to_leaf(position, tree, params, state.replies[slot])
                copy_record(boards[index], position.board)
                edge = tree[leaf]
                if has_ended(position.board):
                    if params.mixing < 1:
                        _back_up_value(
                            tree, leaf, compute_result(position.board, position.board.colour, root.komi)
                        )
                    continue
                if (
                    params.mixing < 1
                    and not edge.value_requested
                    and atomic_add(edge, "value_requested", 1) == 0
                ):
                    _enqueue_evaluation(value_queue, position, slot, leaf, state.symmetries, rng)
                should_expand = edge.visits + 1 > params.expansion_threshold
                if (
                    should_expand
                    and _try_expand_edge(position, tree, tree_state, leaf, tables)
                    and params.network_priors
                ):
                    _enqueue_evaluation(policy_queue, position, slot, leaf, state.symmetries, rng)
            for index in range(batch_size):
                board, colour, result = boards[index], boards[index].colour, 0.0
                if params.mixing > 0:
                    run_rollout(board, tables, state.replies[slot], params.reply_probability, rng)
                    result = compute_result(board, colour, root.komi)
                back_up(tree, leaves[index], result)
            completed_count += max(batch_size, 0)
            if batch_size <= 0 or policy_queue.length[0] + value_queue.length[0] >= max_queue_length:
                break
    return completed_count


@kernel
def apply_priors(state: ApvState, params: ApvParams, requests: Array, logits: Array) -> None:
    """Replace p_tau's priors with p_sigma's, at temperature beta."""
    for index in range(len(logits)):
        request = requests[index]
        tree = state.trees[request.slot]
        first_child, child_count = tree[request.edge].first_child, tree[request.edge].child_count
        move_count = child_count - int(tree[first_child + child_count - 1].action == logits.shape[1])
        mapping = state.symmetries[request.symmetry]
        set_priors(
            tree[first_child : first_child + move_count],
            logits[index],
            mapping,
            params.prior_temperature,
            move_count / child_count,
        )


@kernel
def back_up_values(state: ApvState, requests: Array, values: Array) -> None:
    """Run the value network's backward pass for each request: N_v += 1 and W_v += v_theta."""
    for index in range(len(values)):
        _back_up_value(state.trees[requests[index].slot], requests[index].edge, values[index, 0])


@kernel
def find_best_valued_edge(tree: Array, params: ApvParams) -> int:
    """Return the visited root edge with the highest Q."""
    best_index = find_most_visited_edge(tree, ROOT)
    for index in range(tree[ROOT].first_child, tree[ROOT].first_child + tree[ROOT].child_count):
        if tree[index].visits > 0 and compute_action_value(tree[index], params) > compute_action_value(
            tree[best_index], params
        ):
            best_index = index
    return best_index
