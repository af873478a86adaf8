"""The replaceable parts of a Zero search: root selection, interior selection and the policy target.

A part is a `Record` that holds its parameters. It `implements` the generic kernels below, and the
search kernels are compiled for each combination of record classes, so no kernel branches on the method.
docs/changing-the-method.md has an example.
"""

from typing import Any, NamedTuple

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import generic_kernel
from alphakit.core.intrinsics import allocate_stack_array
from alphakit.core.random import Rng, sample_weighted_index
from alphakit.games.interface import MAX_LEGAL_ACTIONS
from alphakit.search.tree import ROOT, find_most_visited_edge


class SearchParts(NamedTuple):
    root_selection: Any
    """Implements `select_edge`, and optionally `prepare_root` and `select_played_edge`. Each game has its
    own copy, so it may also hold the state of that game's current search."""
    interior_selection: Any
    """Implements `select_edge` for the positions below the root."""
    policy_target: Any
    """Implements `write_policy_target`."""


@generic_kernel
def select_edge(selection: Any, tree: Array, parent: int, exploration: Array, rng: Rng) -> int:
    """Return the index of the child of `tree[parent]` that a simulation follows.

    `exploration[n]` is `SearchSettings.compute_exploration(n)`, where n is the children's total visit count.
    """
    raise NotImplementedError


@generic_kernel
def prepare_root(selection: Any, tree: Array, simulation_count: int, rng: Rng) -> None:
    """Initialize the root selection's state, once per move, after the root has its priors."""


@generic_kernel
def select_played_edge(selection: Any, tree: Array, is_sampled: bool, rng: Rng) -> int:
    """Return the root edge to play (Silver et al. 2017, Methods: Play).

    It is sampled in proportion to N(s, a) if `is_sampled` (temperature 1), and is otherwise the most visited.
    """
    if not is_sampled:
        return find_most_visited_edge(tree, ROOT)
    visits = allocate_stack_array(np.float64, MAX_LEGAL_ACTIONS)
    for child in range(tree[ROOT].child_count):
        visits[child] = tree[tree[ROOT].first_child + child].visits
    return tree[ROOT].first_child + sample_weighted_index(rng, visits[: tree[ROOT].child_count])


@generic_kernel
def write_policy_target(target: Any, tree: Array, weights: Array) -> None:
    """Write a non-negative integer weight for each child of the root.

    Training normalizes the weights to give pi. Self-play stores them beside the visit counts.
    """
    raise NotImplementedError
