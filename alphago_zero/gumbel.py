"""Gumbel search at the root, with completed Q-values as its policy target (Danihelka et al. 2022).

The method is later than the papers. It improves the policy even with a few simulations, where visit counts
do not. Positions below the root keep PUCT, as in that paper's Gumbel AlphaZero.
"""

import math
from typing import Annotated

import numpy as np

from alphago_zero import search_parts
from alphakit.core.arrays import Array
from alphakit.core.compiled import Float32, Int32, Record, implements, kernel
from alphakit.core.intrinsics import allocate_stack_array
from alphakit.core.random import Rng, sample_uniform
from alphakit.games.interface import MAX_LEGAL_ACTIONS
from alphakit.search.tree import ROOT, get_children, get_mean_value

C_VISIT = 50
MIN_PRIOR = 1e-30
MIN_VALUE_RANGE = 1e-8
TOTAL_TARGET_WEIGHT = 1 << 14  # A move whose probability rounds to a weight of 0 is not stored.


@kernel
def write_transformed_values(tree: Array, c_scale: float, values: Array) -> None:
    """Write sigma(completed Q) for each child of the root (eq. 8 and 10).

    An unvisited child takes the mixed value of eq. 33. The values are then rescaled to span [0, 1].
    """
    children = get_children(tree, ROOT)
    total_visits, max_visits, visited_prior, weighted_value = 0, 0, 0.0, 0.0
    for edge in children:
        if edge.visits > 0:
            total_visits, max_visits = total_visits + edge.visits, max(max_visits, edge.visits)
            visited_prior += max(edge.prior, MIN_PRIOR)
            weighted_value += max(edge.prior, MIN_PRIOR) * get_mean_value(edge)
    search_value = weighted_value / visited_prior if total_visits else 0.0
    mixed_value = (tree[ROOT].evaluation + total_visits * search_value) / (1 + total_visits)
    low, high = math.inf, -math.inf
    for index, edge in enumerate(children):
        values[index] = get_mean_value(edge) if edge.visits > 0 else mixed_value
        low, high = min(low, values[index]), max(high, values[index])
    scale = (C_VISIT + max_visits) * c_scale / max(high - low, MIN_VALUE_RANGE)
    for index in range(len(children)):
        values[index] = (values[index] - low) * scale


@kernel
def get_required_visits(considered_count: int, simulation_count: int, simulation_index: int) -> int:
    """Return the visit count of the moves among which sequential halving selects (Algorithm 2)."""
    if considered_count <= 1:
        return simulation_index
    phase_count, visits = math.ceil(math.log2(considered_count)), 0
    while True:
        visits_per_move = max(1, simulation_count // (phase_count * considered_count))
        if simulation_index < visits_per_move * considered_count:
            return visits + simulation_index // considered_count
        simulation_index -= visits_per_move * considered_count
        visits, considered_count = visits + visits_per_move, max(2, considered_count // 2)


class GumbelSelection(Record):
    """The settings of sequential halving with Gumbel, and the state of the current move's search."""

    max_considered_count: Int32
    c_scale: Float32
    simulation_count: Int32
    logits: Annotated[Array, np.float32, MAX_LEGAL_ACTIONS]
    gumbels: Annotated[Array, np.float32, MAX_LEGAL_ACTIONS]  # g(a)
    reused_visits: Annotated[Array, np.int32, MAX_LEGAL_ACTIONS]  # The halving ignores earlier searches.


@implements(search_parts.prepare_root, GumbelSelection)
def _sample_gumbels(selection: GumbelSelection, tree: Array, simulation_count: int, rng: Rng) -> None:
    selection.simulation_count = simulation_count
    for index, edge in enumerate(get_children(tree, ROOT)):
        selection.logits[index] = math.log(max(edge.prior, MIN_PRIOR))
        selection.gumbels[index] = -math.log(-math.log(max(sample_uniform(rng), 1e-300)))
        selection.reused_visits[index] = edge.visits


@kernel
def _find_best_edge(selection: GumbelSelection, tree: Array, visits: int, gumbel_weight: float) -> int:
    """Return the edge with the largest g + logits + sigma(q), among those that have `visits` new visits."""
    values = allocate_stack_array(np.float64, MAX_LEGAL_ACTIONS)
    write_transformed_values(tree, selection.c_scale, values)
    best_index, best_score = 0, -math.inf
    for index, edge in enumerate(get_children(tree, ROOT)):
        score = gumbel_weight * selection.gumbels[index] + selection.logits[index] + values[index]
        if edge.visits + edge.in_flight - selection.reused_visits[index] == visits and score > best_score:
            best_index, best_score = index, score
    return tree[ROOT].first_child + best_index


@implements(search_parts.select_edge, GumbelSelection)
def _select_by_halving(
    selection: GumbelSelection, tree: Array, parent: int, exploration: Array, rng: Rng
) -> int:
    simulation_index = 0
    for index, edge in enumerate(get_children(tree, ROOT)):
        simulation_index += edge.visits + edge.in_flight - selection.reused_visits[index]
    considered_count = min(selection.max_considered_count, tree[ROOT].child_count)
    visits = get_required_visits(considered_count, selection.simulation_count, simulation_index)
    return _find_best_edge(selection, tree, visits, 1.0)


@implements(search_parts.select_played_edge, GumbelSelection)
def _select_remaining_edge(selection: GumbelSelection, tree: Array, is_sampled: bool, rng: Rng) -> int:
    """Return the best of the moves that the halving kept. Unless `is_sampled`, g(a) does not count."""
    max_visits = 0
    for index, edge in enumerate(get_children(tree, ROOT)):
        max_visits = max(max_visits, edge.visits - selection.reused_visits[index])
    return _find_best_edge(selection, tree, max_visits, 1.0 if is_sampled else 0.0)


class CompletedValueTarget(Record):
    """pi' = softmax(logits + sigma(completed Q)) (eq. 11)."""

    c_scale: Float32


@implements(search_parts.write_policy_target, CompletedValueTarget)
def _write_improved_policy(target: CompletedValueTarget, tree: Array, weights: Array) -> None:
    children, scores = get_children(tree, ROOT), allocate_stack_array(np.float64, MAX_LEGAL_ACTIONS)
    write_transformed_values(tree, target.c_scale, scores)
    max_value, total = 0.0, 0.0
    for index in range(len(children)):
        max_value = max(max_value, scores[index])
    for index, edge in enumerate(children):
        scores[index] = max(edge.prior, MIN_PRIOR) * math.exp(scores[index] - max_value)
        total += scores[index]
    for index in range(len(children)):
        weights[index] = round(TOTAL_TARGET_WEIGHT * scores[index] / total)
