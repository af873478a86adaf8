"""Read-only access to the tree of a search."""

import functools
from dataclasses import dataclass

import numpy as np

from alphakit.api.boards import Board
from alphakit.api.selection_rules import EdgeValues, SelectionRule, get_child_edges
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.search.tree import NO_EDGE, ROOT


def copy_visited_edges(tree: Array) -> Array:
    """Return a compact copy of `tree` with the root, all its children, and the visited edges below them."""
    is_kept = (tree["visits"] > 0) | (tree["parent"] <= ROOT)
    new_indices = np.concatenate([[0], np.cumsum(is_kept)])
    edges = tree[is_kept]
    first = np.where(edges["child_count"] > 0, edges["first_child"], 0)
    edges["child_count"] = new_indices[first + edges["child_count"]] - new_indices[first]
    edges["first_child"] = new_indices[first]
    edges["parent"] = np.where(edges["parent"] == NO_EDGE, NO_EDGE, new_indices[edges["parent"]])
    return edges


@dataclass(frozen=True, eq=False)
class SearchTree:
    edges: Array
    board: Board
    """The position at the root."""
    rule: SelectionRule
    has_network_komi: bool
    """Whether `board` has the komi for which the network's values hold."""

    @property
    def has_values(self) -> bool:
        """Whether Q holds for the komi of `board`. Only rollouts are scored with that komi."""
        return self.has_network_komi or not self.rule.uses_value_network

    def compute_values(self, index: int) -> EdgeValues:
        """Return the values of edge `index`, without those that hold only for another komi."""
        if not self.edges["visits"][index]:
            return EdgeValues()
        value, network_value, rollout_value = self.rule.compute_values(self.edges[index])
        return EdgeValues(
            value if self.has_values else None,
            network_value if self.has_network_komi else None,
            rollout_value,
        )


class Node:
    """A position in a search tree, with the statistics of the move that leads to it.

    Values are from -1 to 1 for the player who makes that move. They are None if the node has no visit, or
    if the search has no such value for the board's komi.
    """

    def __init__(self, tree: SearchTree, index: int = ROOT, parent: Node | None = None) -> None:
        self._tree, self._index, self.parent = tree, index, parent
        self._action = int(tree.edges["action"][index])
        self.visits = int(tree.edges["visits"][index])
        """N(s, a)."""
        self.prior = float(tree.edges["prior"][index])
        """P(s, a). It is 0 at the root and in UCT."""

    @functools.cached_property
    def move(self) -> str | None:
        """The move that leads here, or None at the root."""
        if self.parent is None:
            return None
        return self._tree.board.game.move_name(self.parent.board.position, self._action)

    @functools.cached_property
    def board(self) -> Board:
        return self.parent.board.apply_action(self._action) if self.parent else self._tree.board

    @functools.cached_property
    def _values(self) -> EdgeValues:
        return self._tree.compute_values(self._index)

    @property
    def value(self) -> float | None:
        """Q(s, a)."""
        return self._values.value

    @property
    def network_value(self) -> float | None:
        return self._values.network_value

    @property
    def rollout_value(self) -> float | None:
        return self._values.rollout_value

    @functools.cached_property
    def _exploration_terms(self) -> Array:
        return self._tree.rule.compute_exploration_terms(self._tree.edges, self._index)

    @functools.cached_property
    def _unvisited_value(self) -> float:
        return self._tree.rule.compute_unvisited_value(self._tree.edges, self._index)

    @property
    def exploration(self) -> float | None:
        """U(s, a), which the next simulation would add to `selection_value`. None at the root."""
        if self.parent is None:
            return None
        first_sibling = self._tree.edges["first_child"][self.parent._index]
        return float(self.parent._exploration_terms[self._index - first_sibling])

    @property
    def selection_value(self) -> float | None:
        """The Q that selection uses: `value` or, before the first visit, the search's assumption."""
        if self.parent is None or not self._tree.has_values:
            return None
        return self.value if self.visits else self.parent._unvisited_value

    @functools.cached_property
    def children(self) -> list[Node]:
        """The children, ordered by visits, then by total value, then by prior."""
        edges = get_child_edges(self._tree.edges, self._index)
        order = np.lexsort((-edges["prior"], -edges["total_value"], -edges["visits"]))
        first = int(self._tree.edges["first_child"][self._index])
        return [Node(self._tree, first + offset, self) for offset in order.tolist()]

    @property
    def line(self) -> list[str]:
        """The principal variation: this node's move, then the most visited move at each turn."""
        moves, node = [self.move] if self.move else [], self
        while node.children and (node := node.children[0]).visits:
            moves.append(str(node.move))
        return moves

    def __getitem__(self, move: str) -> Node:
        """Return the child that `move` leads to."""
        action = self.board.action(move)
        for child in self.children:
            if child._action == action:
                return child
        raise AlphakitError(f"the tree has no node for the move {move} here")

    def __repr__(self) -> str:
        return f"Node(move={self.move!r}, visits={self.visits}, prior={self.prior:.3g}, value={self.value})"
