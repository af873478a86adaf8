"""The search's phases (Silver et al. 2017, Fig. 2), for any game and any search parts, over a batch of games.

`select_leaves` fills a batch of planes, the network evaluates it, and `expand_and_back_up` applies the
outputs. Nothing else runs for each simulation.
"""

from typing import Any, NamedTuple

import numpy as np

from alphago_zero.planes import write_planes
from alphago_zero.proofs import (
    correct_played_edge,
    find_winning_edge,
    prove_leaf,
    prove_root_moves,
    record_proof,
)
from alphago_zero.search_parts import prepare_root, select_edge, select_played_edge
from alphakit.core.arrays import Array
from alphakit.core.compiled import Bool, Float32, Int32, Record, kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array
from alphakit.core.random import Rng, sample_gamma, sample_integer
from alphakit.games.interface import (
    MAX_LEGAL_ACTIONS,
    NO_ACTION,
    Position,
    copy_position,
    is_over,
    legal_actions,
    move_count,
    outcome,
    pass_action,
    play,
)
from alphakit.search.tree import (
    NO_EDGE,
    ROOT,
    allocate_children,
    back_up,
    find_most_visited_edge,
    get_mean_value,
    set_softmax_priors,
)


class SearchParams(Record):
    """The search settings that are independent of the search parts."""

    leaf_batch_size: Int32
    symmetry_count: Int32
    noise_alpha: Float32
    noise_weight: Float32
    no_pass_before: Int32
    sampled_moves: Int32
    finds_proofs: Bool
    proves_leaves: Bool


class Leaf(Record):
    """A position that is queued for the network."""

    slot: Int32
    edge: Int32
    symmetry: Int32
    child_count: Int32


class SearchBuffers(NamedTuple):
    positions: Array  # [slots]
    rngs: Array  # [slots]
    trees: Array  # [slots, edges]
    tree_states: Array  # [slots]
    root_selections: Array  # [slots]
    exploration: Array  # Indexed by the sum of N(s, b): see `SearchSettings.compute_exploration`.
    symmetries: Array  # [symmetries, actions]
    leaves: Array  # [batch]
    planes: Array  # [batch, rows, columns, channels]
    action_indices: Array  # [batch, legal actions + 1]: the logits that each leaf needs, then NO_ACTION.
    legal_logits: Array  # [batch, legal actions]: the network's output for `action_indices`.
    values: Array  # [batch]


@kernel
def add_root_noise(tree: Array, params: SearchParams, rng: Rng) -> None:
    """Set P(s, a) = (1 - epsilon) p_a + epsilon eta_a at the root, with eta ~ Dir(alpha)."""
    noise, total = allocate_stack_array(np.float64, MAX_LEGAL_ACTIONS), 0.0
    for index in range(tree[ROOT].child_count):
        noise[index] = max(sample_gamma(rng, params.noise_alpha), 1e-300)
        total += noise[index]
    for index in range(tree[ROOT].child_count):
        edge = tree[tree[ROOT].first_child + index]
        edge.prior = (1 - params.noise_weight) * edge.prior + params.noise_weight * noise[index] / total


@kernel
def _descend_to_leaf(
    position: Position,
    tree: Array,
    root_selection: Any,
    interior_selection: Any,
    exploration: Array,
    rng: Rng,
) -> int:
    """Advance `position` to a leaf, add a virtual loss to each edge on the path, and return the last edge."""
    edge = ROOT
    tree[ROOT].in_flight += 1
    while tree[edge].child_count > 0 and tree[edge].visits > 0:
        if edge != ROOT:
            if tree[edge].proof != 0:
                break
            edge = select_edge(interior_selection, tree, edge, exploration, rng)
        else:
            edge = find_winning_edge(tree, ROOT) if tree[ROOT].proof < 0 else NO_EDGE
            if edge == NO_EDGE:
                edge = select_edge(root_selection, tree, ROOT, exploration, rng)
        tree[edge].in_flight += 1
        play(position, tree[edge].action)
    return edge


@kernel
def _revert_virtual_loss(tree: Array, edge: int) -> None:
    while edge != NO_EDGE:
        tree[edge].in_flight -= 1
        edge = tree[edge].parent


@kernel
def _write_searched_actions(position: Position, params: SearchParams, actions: Array) -> int:
    """Write the legal actions, without a pass that `no_pass_before` bans, and return their count."""
    action_count = legal_actions(position, actions)
    pass_is_banned = move_count(position) < params.no_pass_before and action_count > 1
    return action_count - int(pass_is_banned and actions[action_count - 1] == pass_action(position))


@kernel
def queue_leaves(
    buffers: SearchBuffers,
    params: SearchParams,
    interior_selection: Any,
    slot: int,
    simulation_count: int,
    adds_noise: bool,
    queued_count: int,
) -> int:
    """Queue up to `leaf_batch_size` leaves of `slot` after the first `queued_count`; return the new count.

    `simulation_count` is the budget of the whole move, which `prepare_root` receives.
    """
    position, actions = (
        allocate_on_stack(buffers.positions[0]),
        allocate_stack_array(np.int16, MAX_LEGAL_ACTIONS),
    )
    tree, tree_state, rng = buffers.trees[slot], buffers.tree_states[slot], buffers.rngs[slot]
    root_selection, queue_end = buffers.root_selections[slot], queued_count + params.leaf_batch_size
    while tree_state.remaining_simulations > 0 and queued_count < queue_end:
        if tree[ROOT].visits > 0 and tree[ROOT].child_count > 0 and not tree_state.is_root_prepared:
            if adds_noise and params.noise_weight > 0:
                add_root_noise(tree, params, rng)
            if params.finds_proofs:
                prove_root_moves(buffers.positions[slot], tree)
            prepare_root(root_selection, tree, simulation_count, rng)
            tree_state.is_root_prepared = True
        copy_position(position, buffers.positions[slot])
        edge = _descend_to_leaf(position, tree, root_selection, interior_selection, buffers.exploration, rng)
        is_proven = edge != ROOT and tree[edge].proof != 0
        if is_proven or is_over(position):  # Scored by the rules, not by the network.
            value = -np.sign(tree[edge].proof) if is_proven else outcome(position)
            back_up(tree, edge, value)
            if params.finds_proofs and not is_proven:
                record_proof(tree, edge, -int(value))
            tree_state.remaining_simulations -= 1
            continue
        if tree[edge].child_count > 0:  # An earlier move's search evaluated it.
            back_up(tree, edge, tree[edge].evaluation)
            tree_state.remaining_simulations -= int(edge != ROOT)
            continue
        action_count = _write_searched_actions(position, params, actions)
        already_queued = tree[edge].in_flight > 1
        tries_moves = params.proves_leaves and edge != ROOT and not already_queued
        if tries_moves and prove_leaf(position, actions[:action_count], tree, edge):
            tree_state.remaining_simulations -= 1
            continue
        if already_queued or not allocate_children(tree, tree_state, edge, actions[:action_count]):
            _revert_virtual_loss(tree, edge)
            break
        leaf = buffers.leaves[queued_count]
        leaf.slot, leaf.edge, leaf.child_count = slot, edge, action_count
        leaf.symmetry = sample_integer(rng, params.symmetry_count) if params.symmetry_count > 1 else 0
        if buffers.planes.size:
            write_planes(position, buffers.symmetries[leaf.symmetry], buffers.planes[queued_count])
        for index in range(action_count):
            buffers.action_indices[queued_count, index] = buffers.symmetries[leaf.symmetry, actions[index]]
        buffers.action_indices[queued_count, action_count] = NO_ACTION
        tree_state.remaining_simulations -= int(edge != ROOT)  # The root's evaluation is not a simulation.
        queued_count += 1
    return queued_count


@kernel
def expand_and_back_up(buffers: SearchBuffers, leaf_count: int) -> None:
    """Give each queued leaf its priors, renormalized over its legal moves, and back up its value."""
    for index, leaf in enumerate(buffers.leaves[:leaf_count]):
        tree, value = buffers.trees[leaf.slot], buffers.values[index]
        children = tree[tree[leaf.edge].first_child : tree[leaf.edge].first_child + leaf.child_count]
        set_softmax_priors(children, buffers.legal_logits[index], 1.0)
        tree[leaf.edge].child_count, tree[leaf.edge].evaluation = leaf.child_count, value
        back_up(tree, leaf.edge, value)


@kernel
def select_leaves(
    buffers: SearchBuffers, params: SearchParams, interior_selection: Any, slots: Array, simulation_count: int
) -> int:
    """Queue the leaves of each slot in `slots` and return their count, which is 0 when all have finished."""
    queued_count = 0
    for slot in slots:
        queued_count = queue_leaves(
            buffers, params, interior_selection, slot, simulation_count, True, queued_count
        )
    return queued_count


@kernel
def select_move(buffers: SearchBuffers, params: SearchParams, slot: int) -> int:
    """Return the action to play after the search in `slot`."""
    tree, is_sampled = buffers.trees[slot], move_count(buffers.positions[slot]) < params.sampled_moves
    edge = select_played_edge(buffers.root_selections[slot], tree, is_sampled, buffers.rngs[slot])
    return tree[correct_played_edge(tree, edge) if params.finds_proofs else edge].action


@kernel
def write_played_actions(buffers: SearchBuffers, params: SearchParams, slots: Array, actions: Array) -> None:
    for index, slot in enumerate(slots):
        actions[index] = select_move(buffers, params, slot)


@kernel
def get_resignation_value(tree: Array) -> float:
    """Return the maximum of the root's value and its best child's, since both must be low to resign."""
    return max(-get_mean_value(tree[ROOT]), get_mean_value(tree[find_most_visited_edge(tree, ROOT)]))


@kernel
def write_resignation_values(trees: Array, slots: Array, values: Array) -> None:
    for index, slot in enumerate(slots):
        values[index] = get_resignation_value(trees[slot])
