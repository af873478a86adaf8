"""The base classes of tree-search players: one tree per slot, tree reuse and root action selection."""

from collections.abc import Iterator

import numpy as np

from alphakit.arena.player import (
    BatchAgent,
    Candidate,
    GameBatch,
    Player,
    PolicyOutput,
    SearchInfo,
    StopCondition,
)
from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.errors import AlphakitError
from alphakit.search.tree import (
    ROOT,
    Edge,
    TreeState,
    advance_tree,
    find_most_visited_edge,
    get_mean_value,
    reset_tree,
)

OPEN_ENDED_EDGES = 1 << 24  # The tree capacity of a search that a clock or a command ends.
MAX_EDGES = (1 << 31) - 1  # An edge index has 32 bits.
TREE_MEMORY_FRACTION = 1 / 3  # The maximum fraction of the machine's memory for one tree.
MAX_BYTES_PER_AGENT = 1 << 30
REUSE_CAPACITY_FACTOR = 4  # A reused tree has capacity for the simulations of this many moves.


@kernel
def _advance_trees(
    trees: Array, tree_states: Array, slots: Array, actions: Array, copy_buffer: Array, keep_visits: bool
) -> None:
    """Re-root the tree of each slot in `slots` at the matching entry of `actions`."""
    for index in range(len(slots)):
        advance_tree(trees[slots[index]], tree_states[slots[index]], actions[index], copy_buffer, keep_visits)


@kernel
def _write_most_visited_actions(trees: Array, slots: Array, actions: Array) -> None:
    for index, slot in enumerate(slots):
        actions[index] = trees[slot][find_most_visited_edge(trees[slot], ROOT)].action


def split_simulation_budget(simulations: int, stop: StopCondition | None, chunk_size: int) -> Iterator[int]:
    """Yield chunk sizes that sum to `simulations`, ending early if `stop` returns true after a chunk.

    Without `stop`, the whole budget is one chunk.
    """
    chunk_size = chunk_size if stop else simulations
    for completed_count in range(0, simulations, chunk_size):
        yield min(chunk_size, simulations - completed_count)
        if stop and stop():
            return


def create_tree_memory_error(simulations: int) -> AlphakitError:
    gigabytes = TREE_MEMORY_FRACTION * hardware.get_memory_bytes() / 1e9
    return AlphakitError(
        f"the tree of {simulations:,} simulations does not fit in {gigabytes:.1f} GB, which is the limit on "
        "this machine; use fewer simulations"
    )


class SearchPlayer(Player):
    edge_class: type[Edge] = Edge
    simulations: int
    reuses_tree = False
    keeps_subtree = False
    """If `reuses_tree` is false, the kept subtree serves only as a cache of evaluations."""
    min_edges_per_simulation = 0
    """A low estimate of tree growth, used to reject an infeasible budget before the search starts."""

    def get_max_tree_edges(self) -> int:
        max_bytes = TREE_MEMORY_FRACTION * hardware.get_memory_bytes()
        return min(MAX_EDGES, int(max_bytes / self.edge_class.dtype.itemsize))

    def count_edges_per_move(self, simulations: int) -> int:
        """Return the maximum number of edges that a search of `simulations` can add."""
        return (simulations + 1) * self.game.max_legal_actions + 1

    def count_tree_edges(self, simulations: int) -> int:
        """Return the capacity of a tree for searches of `simulations`, or raise if memory is too small."""
        if simulations * self.min_edges_per_simulation > self.get_max_tree_edges():
            raise create_tree_memory_error(simulations)
        edge_count = self.count_edges_per_move(simulations) * (
            REUSE_CAPACITY_FACTOR if self.keeps_subtree else 1
        )
        return min(edge_count, self.get_max_tree_edges())

    def get_max_slot_count(self) -> int:
        slot_count = MAX_BYTES_PER_AGENT // (
            self.count_tree_edges(self.simulations) * self.edge_class.dtype.itemsize
        )
        return max(1, min(super().get_max_slot_count(), slot_count))


class SearchAgent(BatchAgent):
    def __init__(self, player: SearchPlayer, games: GameBatch) -> None:
        super().__init__(games)
        self.simulations = player.simulations
        self._search_player, self.reuses_tree = player, player.reuses_tree
        self.tree_states = TreeState.array(len(games))
        self.trees = player.edge_class.array(len(games), 0)
        self._reserved_simulations = -1
        self.reserve_simulations(player.simulations)

    @property
    def tree_capacity(self) -> int:
        """The number of edges that each slot's tree can hold."""
        return int(self.trees.shape[1])

    def get_edge_count(self, slot: int) -> int:
        """Return the number of edges allocated in `slot`. It exceeds `tree_capacity` after an overflow."""
        return int(self.tree_states["edge_count"][slot])

    def _enlarge_trees(self, edge_count: int) -> None:
        """Raise each tree's capacity to `edge_count`, as far as memory allows, keeping its content."""
        edge_count = min(edge_count, self._search_player.get_max_tree_edges())
        if edge_count > self.trees.shape[1]:
            used_count = min(self.tree_states["edge_count"].max(), self.trees.shape[1])
            trees = self._search_player.edge_class.array(len(self.game_batch), edge_count)
            trees[:, :used_count] = self.trees[:, :used_count]
            self.trees = trees

    def reserve_simulations(self, simulations: int) -> None:
        """Size the trees so that each move can add `simulations` to the subtree kept from the move before."""
        if simulations <= self._reserved_simulations:
            return
        player, self._reserved_simulations = self._search_player, simulations
        self._enlarge_trees(
            max(player.count_tree_edges(simulations), OPEN_ENDED_EDGES * self.game_batch.open_ended)
        )
        capacity = self.trees.shape[1]
        free_count = capacity // 2 if self.game_batch.open_ended else player.count_edges_per_move(simulations)
        kept_count = max(capacity - free_count, capacity // 2)
        self.copy_buffer = player.edge_class.array(kept_count if player.keeps_subtree else 0)

    def _simulate(self, slots: Array, simulations: int, stop: StopCondition | None) -> None:
        """Run `simulations` simulations in each slot, or as many as the trees have capacity for."""
        raise NotImplementedError

    def run_simulations(self, slots: Array, simulations: int, stop: StopCondition | None = None) -> None:
        """Run `simulations` new simulations in each slot, or raise if their tree does not fit in memory.

        With `stop`, the count is only an upper bound: the search ends once `stop` returns true, and the tree
        is not enlarged beyond what `reserve_simulations` was given.
        """
        if stop is None:
            self.reserve_simulations(simulations)
            used_count = int(self.tree_states["edge_count"].max()) - 1  # Pondering may have filled a tree.
            self._enlarge_trees(used_count + self._search_player.count_edges_per_move(simulations))
        self._simulate(slots, simulations, stop)
        if stop is None and self.tree_states["edge_count"][slots].max(initial=0) > self.trees.shape[1]:
            raise create_tree_memory_error(simulations)

    def get_resignation_values(self, slots: Array) -> Array:
        """Return [slots]: the values that are compared with the resignation threshold."""
        return np.zeros(len(slots))

    def get_root_edges(self, slot: int) -> Array:
        first_child, count = self.trees[slot, ROOT].first_child, self.trees[slot, ROOT].child_count
        return self.trees[slot, first_child : first_child + count]

    def select_root_actions(self, slots: Array) -> PolicyOutput:
        actions = np.zeros(len(slots), np.int64)
        _write_most_visited_actions(self.trees, slots, actions)
        return PolicyOutput(actions, self.get_resignation_values(slots))

    def reset_slot(self, slot: int) -> None:
        reset_tree(self.trees[slot], self.tree_states[slot])

    def select_actions(self, slots: Array) -> PolicyOutput:
        self.run_simulations(slots, self.simulations)
        return self.select_root_actions(slots)

    def search_until(self, stop: StopCondition, simulations: int | None) -> PolicyOutput:
        slots = np.zeros(1, np.int64)
        self.run_simulations(slots, self.simulations if simulations is None else simulations, stop)
        return self.select_root_actions(slots)

    def get_edge_values(self, edge: Edge) -> tuple[float | None, float | None, float | None]:
        """Return a visited edge's Q, its mean network value and its mean rollout result."""
        return get_mean_value(edge), None, get_mean_value(edge)

    def _create_candidate(self, slot: int, edge_index: int) -> Candidate:
        """Return the statistics and the principal variation of the root edge at `edge_index`."""
        tree, path = self.trees[slot], [int(edge_index)]  # One integer type, one kernel signature.
        while (
            tree[path[-1]].child_count and tree[best_child := find_most_visited_edge(tree, path[-1])].visits
        ):
            path.append(best_child)
        values = self.get_edge_values(tree[edge_index]) if tree[edge_index].visits else (None, None, None)
        return Candidate(
            int(tree[edge_index].visits),
            float(tree[edge_index].prior),
            *values,
            tree["action"][path].tolist(),
        )

    def get_candidates(self, slot: int) -> list[Candidate]:
        """Return the root's moves in descending order of visit count, then total value, then prior."""
        edges, first_child = self.get_root_edges(slot), self.trees[slot, ROOT].first_child
        order = np.lexsort((-edges["prior"], -edges["total_value"], -edges["visits"]))
        return [self._create_candidate(slot, first_child + offset) for offset in order.tolist()]

    def get_search_info(self) -> SearchInfo | None:
        if not self.trees[0, ROOT].child_count:
            return None
        best_candidate = self._create_candidate(0, find_most_visited_edge(self.trees[0], ROOT))
        return SearchInfo(
            int(self.get_root_edges(0)["visits"].sum()),
            best_candidate.value or 0.0,
            best_candidate.line,
            len(best_candidate.line),
        )

    def observe_actions(self, slots: Array, actions: Array) -> None:
        _advance_trees(self.trees, self.tree_states, slots, actions, self.copy_buffer, self.reuses_tree)
