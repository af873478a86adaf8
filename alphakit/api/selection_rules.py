"""The terms Q and U with which each search selects an edge, computed from a finished tree.

The kernels compute Q + U in one pass and keep only the argmax. These classes give the two terms for
display, and tests/integration/test_search_tree.py checks them against the kernels' selections.
No simulation may be in flight, so there is no virtual loss.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from alphago.player import AlphaGoAgent
from alphago.tree_search import ApvParams, compute_action_value
from alphago_zero.player import ZeroPlayer
from alphago_zero.settings import SearchSettings
from alphakit.core.arrays import Array
from alphakit.search.agent import SearchAgent, SearchPlayer
from alphakit.search.baselines import UctPlayer


class EdgeValues(NamedTuple):
    """A visited edge's mean values, for the player who makes its move. None if the search has none."""

    value: float | None = None
    network_value: float | None = None
    rollout_value: float | None = None


def get_child_edges(tree: Array, parent: int) -> Array:
    first = int(tree["first_child"][parent])
    return tree[first : first + int(tree["child_count"][parent])]


def _compute_mean_value(edge: Any) -> float:
    return float(edge["total_value"]) / max(int(edge["visits"]), 1)


def _compute_ucb1_terms(tree: Array, parent: int, cp: float) -> Array:
    """UCB1 adds its bonus to a win rate in [0, 1], so the bonus is doubled for Q in [-1, 1]."""
    visits = get_child_edges(tree, parent)["visits"]
    bonus = 2 * cp * np.sqrt(2 * math.log(max(tree["visits"][parent], 1)) / visits.clip(min=1))
    return np.where(visits > 0, bonus, math.inf)


class SelectionRule(ABC):
    formula: str
    """U(s, a) as text, with the values of its constants."""
    has_priors = True
    uses_value_network = True
    uses_rollouts = False

    @abstractmethod
    def compute_values(self, edge: Any) -> EdgeValues: ...

    @abstractmethod
    def compute_exploration_terms(self, tree: Array, parent: int) -> Array:
        """Return U(s, a) for each child of `tree[parent]`."""

    def compute_unvisited_value(self, tree: Array, parent: int) -> float:
        """Return the Q that selection assumes for an unvisited child of `tree[parent]`."""
        return 0.0


class UctRule(SelectionRule):
    has_priors, uses_value_network, uses_rollouts = False, False, True

    def __init__(self, cp: float) -> None:
        self._cp, self.formula = cp, f"{2 * cp:.3g} √(2 ln N(s) / N)"

    def compute_values(self, edge: Any) -> EdgeValues:
        return EdgeValues(value := _compute_mean_value(edge), None, value)

    def compute_exploration_terms(self, tree: Array, parent: int) -> Array:
        return _compute_ucb1_terms(tree, parent, self._cp)


class ZeroRule(SelectionRule):
    """Silver et al. 2017, Methods: Select; or UCB1, if `settings.ucb1_cp` is positive."""

    def __init__(self, settings: SearchSettings) -> None:
        self._settings, values = settings, dict(settings)
        if settings.ucb1_cp:
            self.formula = UctRule(settings.ucb1_cp).formula
        elif "c_puct" in values:
            self.formula = "{c_puct:g} P √ΣN / (1 + N)".format(**values)
        else:
            self.formula = "2 ({c_init:g} + ln(1 + (1 + N(s)) / {c_base:g})) P √N(s) / (1 + N)".format(
                **values
            )

    def compute_values(self, edge: Any) -> EdgeValues:
        return EdgeValues(value := _compute_mean_value(edge), value, None)

    def compute_exploration_terms(self, tree: Array, parent: int) -> Array:
        if self._settings.ucb1_cp:
            return _compute_ucb1_terms(tree, parent, self._settings.ucb1_cp)
        children = get_child_edges(tree, parent)
        scale = self._settings.compute_exploration(children["visits"].sum(keepdims=True))
        return scale * children["prior"] / (1 + children["visits"])

    def compute_unvisited_value(self, tree: Array, parent: int) -> float:
        if self._settings.first_play != "parent":
            return -1.0 if self._settings.first_play == "loss" else 0.0
        children, edge = get_child_edges(tree, parent), tree[parent]
        visited_prior = float(children["prior"][children["visits"] > 0].sum())
        # In a copy of the tree from before the first simulation, the root's evaluation is not yet backed up.
        parent_value = -_compute_mean_value(edge) if edge["visits"] else float(edge["evaluation"])
        return parent_value - self._settings.first_play_reduction * math.sqrt(visited_prior)


class AlphaGoRule(SelectionRule):
    """Silver et al. 2016, Methods: Selection."""

    def __init__(self, params: ApvParams) -> None:
        self._params, self.formula = params, f"{params.c_puct:g} P √ΣN / (1 + N)"
        self.uses_value_network, self.uses_rollouts = bool(params.mixing < 1), bool(params.mixing > 0)

    def compute_values(self, edge: Any) -> EdgeValues:
        return EdgeValues(
            compute_action_value(edge, self._params),
            float(edge["value_total"] / edge["value_visits"]) if edge["value_visits"] else None,
            _compute_mean_value(edge) if self.uses_rollouts else None,
        )

    def compute_exploration_terms(self, tree: Array, parent: int) -> Array:
        children = get_child_edges(tree, parent)
        scale = float(self._params.c_puct) * math.sqrt(children["visits"].sum())
        return scale * children["prior"] / (1 + children["visits"])


def create_selection_rule(player: SearchPlayer, agent: SearchAgent) -> SelectionRule:
    if isinstance(agent, AlphaGoAgent):
        return AlphaGoRule(agent.params)
    if isinstance(player, ZeroPlayer):
        return ZeroRule(player.search)
    assert isinstance(player, UctPlayer)
    return UctRule(player.cp)
