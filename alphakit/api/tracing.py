"""Record what a search does, by running its own kernels one simulation at a time and comparing the trees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alphago.patterns.rollouts import run_rollout
from alphago.player import AlphaGoAgent
from alphakit.api.boards import Board
from alphakit.api.nodes import Node, SearchTree
from alphakit.api.selection_rules import SelectionRule, get_child_edges
from alphakit.arena.player import StopCondition
from alphakit.core.arrays import Array
from alphakit.core.random import Rng, sample_uniform
from alphakit.games.go.game import Go
from alphakit.search.agent import SearchAgent
from alphakit.search.tree import ROOT

MAX_CHOICES = 3
MAX_PRIORS = 5
STATISTICS = ("visits", "total_value", "value_visits", "value_total")


class Choice(NamedTuple):
    """A move as selection compared it with its siblings."""

    move: str
    visits: int
    prior: float
    selection_value: float | None
    exploration: float


class Step(NamedTuple):
    """One edge of a simulation's path."""

    choices: list[Choice]
    """The selected move first, then the alternatives with the highest Q + U."""
    value_after: float | None
    """The selected move's Q after the backup."""


class Rollout(NamedTuple):
    """The end of one of AlphaGo's rollouts."""

    stones: Array
    """[rows, columns]: 0 for an empty point, 1 for Black and 2 for White."""
    move_count: int
    margin: float
    """Black's lead in points, after the komi."""


@dataclass(frozen=True)
class Simulation:
    """One simulation. Its values are for the player who made the last move of its path."""

    steps: list[Step]
    outcome: float | None
    """The result by the rules, if the game is over at the leaf."""
    child_count: int
    """The number of moves with which the leaf was expanded, or 0 if it was not."""
    priors: dict[str, float]
    """The highest priors of those moves."""
    network_value: float | None
    rollout_value: float | None
    rollout: Rollout | None

    @property
    def moves(self) -> list[str]:
        return [step.choices[0].move for step in self.steps]


class ResumableAlphaGoAgent(AlphaGoAgent):
    """Keeps the reply cache between calls of `run_simulations`, so that they add up to a single search."""

    def reset_slot(self, slot: int) -> None:
        super().reset_slot(slot)
        self._state.replies[slot] = 0

    def _simulate(self, slots: Array, simulations: int, stop: StopCondition | None) -> None:
        self._state = self._state._replace(trees=self.trees)
        self.tree_states["remaining_simulations"][slots] = simulations
        while self._simulate_rounds(slots, self.game_batch.rngs, self._queues, simulations, 1):
            self._evaluate_requests(self._queues)

    def repeat_rollout(self, slot: int, leaf: Board, rng: Rng, before: Array, after: Array) -> Rollout:
        """Run the last simulation's rollout again, since the kernel discards its board.

        Args:
            rng: a copy of the slot's generator from before that simulation.
            before, after: the slot's tree before and after it.
        """
        game, position = leaf.game, leaf.game.clone_position(leaf.position)
        assert isinstance(game, Go)
        value_requests, expansions = (
            np.count_nonzero(after[field]) - np.count_nonzero(before[field])
            for field in ("value_requested", "child_count")
        )
        for _ in range(value_requests + expansions * bool(self.params.network_priors)):
            sample_uniform(rng)  # Each request to a network has drawn its symmetry.
        replies, reply_probability = self._state.replies[slot], float(self.params.reply_probability)
        run_rollout(position.board, self._player.tables, replies, reply_probability, rng)
        assert rng.state == self.game_batch.rngs[slot].state, "the repeated rollout differs from the search's"
        move_count = int(leaf.position.board.remaining_moves - position.board.remaining_moves)
        return Rollout(game.get_stones(position), move_count, game.compute_margin(position))


def _restore_statistics(before: Array, after: Array) -> Array:
    """Return the edges of `after` with the statistics of `before`, which are those that selection read."""
    edges = after.copy()
    for field in set(STATISTICS) & set(edges.dtype.names or ()):
        edges[field][: len(before)], edges[field][len(before) :] = before[field], 0
    return edges


def _list_choices(tree: SearchTree, parent: Node, selected: int) -> list[Choice]:
    parent_index = int(tree.edges["parent"][selected])
    first = int(tree.edges["first_child"][parent_index])
    children = get_child_edges(tree.edges, parent_index)
    values = np.full(len(children), tree.rule.compute_unvisited_value(tree.edges, parent_index))
    for offset in np.flatnonzero(children["visits"]):
        values[offset] = tree.rule.compute_values(children[offset]).value
    scores = values + tree.rule.compute_exploration_terms(tree.edges, parent_index)
    ranking = (first + np.lexsort((-children["prior"], -scores))[:MAX_CHOICES]).tolist()
    nodes = [Node(tree, index, parent) for index in dict.fromkeys([selected, *ranking])][:MAX_CHOICES]
    return [
        Choice(str(node.move), node.visits, node.prior, node.selection_value, node.exploration or 0.0)
        for node in nodes
    ]


def _describe_simulation(
    agent: SearchAgent, slot: int, rng: Rng, before: Array, after: SearchTree
) -> Simulation:
    """Describe the simulation that changed the edges `before` into the tree `after`."""
    rule, edges = after.rule, after.edges
    restored = SearchTree(_restore_statistics(before, edges), after.board, rule, after.has_network_komi)
    # A child is allocated after its parent, so increasing indices run from the root to the leaf.
    path = np.flatnonzero(edges["visits"] > restored.edges["visits"])[ROOT + 1 :].tolist()
    node, steps = Node(restored), []
    for index in path:
        steps.append(Step(_list_choices(restored, node, index), after.compute_values(index).value))
        node = Node(restored, index, node)
    leaf, board = path[-1], node.board
    children = get_child_edges(edges, leaf)
    priors = {
        board.game.move_name(board.position, int(child["action"])): float(child["prior"])
        for child in children[np.argsort(-children["prior"], kind="stable")[:MAX_PRIORS]]
    }
    if board.outcome is not None:
        return Simulation(steps, -board.outcome + 0.0, 0, {}, None, None, None)

    def get_increase(field: str) -> float:
        return float(edges[field][leaf] - restored.edges[field][leaf])

    network_value = rollout = None
    if isinstance(agent, ResumableAlphaGoAgent):
        network_value = get_increase("value_total") if get_increase("value_visits") else None
        rollout = agent.repeat_rollout(slot, board, rng, before, edges) if rule.uses_rollouts else None
    elif rule.uses_value_network:
        network_value = get_increase("total_value")
    return Simulation(
        steps,
        None,
        len(children),
        priors,
        network_value if after.has_network_komi else None,
        get_increase("total_value") if rule.uses_rollouts else None,
        rollout,
    )


def copy_tree(agent: SearchAgent, slot: int) -> Array:
    return agent.trees[slot, : agent.get_edge_count(slot)].copy()


def trace_simulations(
    agent: SearchAgent, rule: SelectionRule, boards: list[Board], count: int
) -> list[list[Simulation]]:
    """Run `count` simulations in each slot of `agent`, and return their descriptions by slot.

    Slot i must hold `boards[i]` and an empty tree, and the search's `leaf_batch` must be 1.
    """
    traces: list[list[Simulation]] = [[] for _ in boards]
    trees = [copy_tree(agent, slot) for slot in range(len(boards))]
    for _ in range(count):
        rngs = agent.game_batch.rngs.copy()
        agent.run_simulations(np.arange(len(boards)), 1)
        for slot, board in enumerate(boards):
            after = SearchTree(copy_tree(agent, slot), board, rule, board.komi == agent.game_batch.game.komi)
            traces[slot].append(_describe_simulation(agent, slot, rngs[slot], trees[slot], after))
            trees[slot] = after.edges
    return traces
