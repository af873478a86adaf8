"""The papers' search parts: PUCT selection and the visit-count target (Silver et al. 2017, Methods).

UCB1, which the studies compare with PUCT, is a second selection rule.
"""

import math

from alphago_zero import search_parts
from alphago_zero.gumbel import CompletedValueTarget, GumbelSelection
from alphago_zero.search_parts import SearchParts
from alphago_zero.settings import SearchSettings
from alphakit.core.arrays import Array
from alphakit.core.compiled import Bool, Float32, Int32, Record, implements
from alphakit.core.random import Rng
from alphakit.search.baselines import select_by_ucb
from alphakit.search.tree import ROOT, get_children, get_mean_value


class PuctSelection(Record):
    """The fpu (first-play urgency) fields define Q for an unvisited edge."""

    fpu_value: Float32
    fpu_from_parent: Bool
    fpu_reduction: Float32
    virtual_loss: Int32


@implements(search_parts.select_edge, PuctSelection)
def _select_by_puct(selection: PuctSelection, tree: Array, parent: int, exploration: Array, rng: Rng) -> int:
    """Return the edge with the largest Q + U; the first wins ties. Pending simulations count as losses."""
    children = get_children(tree, parent)
    total_visits, visited_prior = 0, 0.0
    for edge in children:
        total_visits += edge.visits + selection.virtual_loss * edge.in_flight
        visited_prior += edge.prior * (edge.visits > 0)
    unvisited_value = float(selection.fpu_value)
    if selection.fpu_from_parent:
        unvisited_value = -get_mean_value(tree[parent]) - selection.fpu_reduction * math.sqrt(visited_prior)
    scale = exploration[min(total_visits, len(exploration) - 1)]
    best_index, best_score = 0, -math.inf
    for index, edge in enumerate(children):
        virtual_losses = selection.virtual_loss * edge.in_flight
        visits = edge.visits + virtual_losses
        if visits == 0:
            score = unvisited_value + scale * edge.prior
        else:
            score = (edge.total_value - virtual_losses) / visits + scale * edge.prior / (1 + visits)
        if score > best_score:
            best_index, best_score = index, score
    return tree[parent].first_child + best_index


class Ucb1Selection(Record):
    cp: Float32


@implements(search_parts.select_edge, Ucb1Selection)
def _select_by_ucb1(selection: Ucb1Selection, tree: Array, parent: int, exploration: Array, rng: Rng) -> int:
    return select_by_ucb(tree, parent, selection.cp, rng)


class VisitCountTarget(Record):
    """pi(a | s) is proportional to N(s, a)."""


@implements(search_parts.write_policy_target, VisitCountTarget)
def _write_visit_counts(target: VisitCountTarget, tree: Array, weights: Array) -> None:
    for child in range(tree[ROOT].child_count):
        weights[child] = tree[tree[ROOT].first_child + child].visits


def create_search_parts(search: SearchSettings, has_root_noise: bool) -> SearchParts:
    """Return the parts that `search` describes.

    A root with noise has no first-play reduction. Gumbel search is used only at such a root, in self-play.
    """
    if search.ucb1_cp:
        selection = Ucb1Selection.new(cp=search.ucb1_cp)
        return SearchParts(selection, selection, VisitCountTarget.new())
    root, interior = (
        PuctSelection.new(
            fpu_value=-1 if search.first_play == "loss" else 0,
            fpu_from_parent=search.first_play == "parent",
            fpu_reduction=reduction,
            virtual_loss=search.virtual_loss,
        )
        for reduction in (0 if has_root_noise else search.first_play_reduction, search.first_play_reduction)
    )
    if search.algorithm == "gumbel" and has_root_noise:
        gumbel = GumbelSelection.new(max_considered_count=search.gumbel_moves, c_scale=search.gumbel_scale)
        return SearchParts(gumbel, interior, CompletedValueTarget.new(c_scale=search.gumbel_scale))
    return SearchParts(root, interior, VisitCountTarget.new())
