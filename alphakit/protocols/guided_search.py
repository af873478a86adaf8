"""Exclude or force moves in the tree search of slot 0, by editing the tree between simulations.

The search kernels select only among a node's `child_count` edges from `first_child`, so these functions
work for every `SearchAgent` and add no cost to an unrestricted search.
"""

import numpy as np

from alphakit.arena.player import StopCondition
from alphakit.core.arrays import Array
from alphakit.protocols.move_restriction import MoveRestriction
from alphakit.search.agent import SearchAgent
from alphakit.search.tree import ROOT

SINGLE_SLOT = np.zeros(1, np.int64)


def _run_one_simulation(agent: SearchAgent) -> bool:
    """Run a simulation and return True, or return False if the tree has no capacity for one."""
    max_new_edge_count = 2 * agent.game_batch.game.max_legal_actions + 1  # The root and one leaf.
    if agent.get_edge_count(0) + max_new_edge_count > agent.tree_capacity:
        return False
    agent.run_simulations(SINGLE_SLOT, 1)
    return True


def _get_children(tree: Array, parent: int) -> Array:
    first_child = tree["first_child"][parent]
    return tree[first_child : first_child + tree["child_count"][parent]]


def _keep_children(tree: Array, parent: int, actions: list[int], fallback_action: int) -> None:
    """Keep only the children of `parent` that are in `actions`, without statistics, and rescale their priors.

    If no child is in `actions`, `fallback_action` becomes the only child.
    """
    children = _get_children(tree, parent)
    kept = children[np.isin(children["action"], actions)]
    kept_actions, priors = (kept["action"], kept["prior"]) if len(kept) else ([fallback_action], np.ones(1))
    tree["child_count"][parent] = len(kept_actions)
    children = _get_children(tree, parent)
    children[:] = np.zeros((), tree.dtype)
    children["parent"], children["action"] = parent, kept_actions
    children["prior"] = priors / (priors.sum() or 1)  # UCT's priors are all 0.


def restrict_root(agent: SearchAgent, actions: list[int]) -> None:
    """Expand the root of an empty tree, and keep only its edges for the legal `actions`."""
    agent.run_simulations(SINGLE_SLOT, 1)
    tree = agent.trees[0]
    _keep_children(tree, ROOT, actions, actions[0])  # AlphaGo has no edge for a move that fills an eye.
    # The simulation that expanded the root may have followed an excluded move, so it is discarded.
    tree["visits"][ROOT] = tree["total_value"][ROOT] = 0
    agent.tree_states["is_root_prepared"][0] = False


def run_restricted_simulation(agent: SearchAgent, restriction: MoveRestriction) -> bool:
    """Run one simulation, and apply `restriction` to the node that it expands, if there is one.

    Return False if the tree is full. `restrict_root` must have been called.
    """
    first_new_edge = agent.get_edge_count(0)
    if not _run_one_simulation(agent):
        return False
    if agent.get_edge_count(0) > first_new_edge:
        tree, parents = agent.trees[0], agent.trees[0]["parent"]
        leaf = ancestor = int(parents[first_new_edge])
        ply = 0
        while ancestor != ROOT:
            ancestor, ply = parents[ancestor], ply + 1
        actions = _get_children(tree, leaf)["action"].tolist()
        if (permitted_actions := restriction.filter_actions(actions, ply)) != actions:
            _keep_children(tree, leaf, permitted_actions, restriction.pass_action)
    return True


def visit_root_edges(agent: SearchAgent, edge_count: int, stop: StopCondition) -> int:
    """Visit unvisited root edges, in order of prior, until `edge_count` edges have a value.

    Return the number of simulations that this took.
    """
    simulation_count = 0
    if not len(agent.get_root_edges(0)):
        simulation_count += _run_one_simulation(agent)
    edges, root = agent.get_root_edges(0), agent.trees[0, ROOT]
    first_child, child_count = int(root["first_child"]), len(edges)
    order = np.lexsort((-edges["prior"], -edges["visits"]))[:edge_count]
    for index in order[edges["visits"][order] == 0].tolist():
        if stop():
            break
        root["first_child"], root["child_count"] = first_child + index, 1
        try:
            simulation_count += _run_one_simulation(agent)
        finally:
            root["first_child"], root["child_count"] = first_child, child_count
    return simulation_count
