"""Baseline players: uniformly random moves, and plain UCT (Kocsis and Szepesvari 2006)."""

import math

import numpy as np

from alphakit.arena.player import BatchAgent, GameBatch, Player, PolicyOutput, StopCondition
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array
from alphakit.core.random import Rng, sample_integer, sample_uniform
from alphakit.games.interface import (
    MAX_LEGAL_ACTIONS,
    Game,
    Position,
    copy_position,
    is_over,
    legal_actions,
    pass_action,
    play,
    random_outcome,
)
from alphakit.search.agent import SearchAgent, SearchPlayer, split_simulation_budget
from alphakit.search.tree import ROOT, TreeState, allocate_children, back_up, get_mean_value

DEFAULT_CP = 1 / math.sqrt(2)
SIMULATIONS_PER_STOP_CHECK = 8  # The number of simulations between checks of the stop condition.


@kernel
def _write_random_actions(
    positions: Array, rngs: Array, slots: Array, may_pass: bool, sampled_actions: Array
) -> None:
    actions = allocate_stack_array(np.int16, MAX_LEGAL_ACTIONS)
    for index, slot in enumerate(slots):
        action_count = legal_actions(positions[slot], actions)
        if not may_pass and action_count > 1 and actions[action_count - 1] == pass_action(positions[slot]):
            action_count -= 1
        sampled_actions[index] = actions[sample_integer(rngs[slot], action_count)]


class _RandomAgent(BatchAgent):
    def __init__(self, games: GameBatch, may_pass: bool) -> None:
        super().__init__(games)
        self._may_pass = may_pass

    def select_actions(self, slots: Array) -> PolicyOutput:
        actions = np.zeros(len(slots), np.int64)
        _write_random_actions(self.game_batch.positions, self.game_batch.rngs, slots, self._may_pass, actions)
        return PolicyOutput(actions, np.zeros(len(slots)))


class RandomPlayer(Player):
    """Samples uniformly from the legal moves. If `may_pass` is false, it passes only when forced to."""

    def __init__(self, game: Game, *, may_pass: bool = True) -> None:
        super().__init__("random", game)
        self._may_pass = may_pass

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return _RandomAgent(games, self._may_pass)


@kernel
def select_by_ucb(tree: Array, parent: int, cp: float, rng: Rng) -> int:
    """Return a random unvisited edge, or else the largest win rate + Cp sqrt(2 ln N(s) / N(s, a))."""
    best_index, best_score = 0, -math.inf
    twice_log_visits = 2 * math.log(max(tree[parent].visits, 1))
    for index in range(tree[parent].first_child, tree[parent].first_child + tree[parent].child_count):
        edge = tree[index]
        if edge.visits == 0:
            score = 1e6 + sample_uniform(rng)
        else:
            score = (get_mean_value(edge) + 1) / 2 + cp * math.sqrt(twice_log_visits / edge.visits)
        if score > best_score:
            best_index, best_score = index, score
    return best_index


@kernel
def _run_uct_simulations(
    root: Position, tree: Array, tree_state: TreeState, rng: Rng, cp: float, simulations: int
) -> None:
    position, actions = allocate_on_stack(root), allocate_stack_array(np.int16, MAX_LEGAL_ACTIONS)
    for _ in range(simulations):
        copy_position(position, root)
        edge = ROOT
        tree[ROOT].in_flight += 1
        while not is_over(position) and (edge == ROOT or tree[edge].visits > 0):
            if tree[edge].child_count == 0:
                action_count = legal_actions(position, actions)
                if not allocate_children(tree, tree_state, edge, actions[:action_count]):
                    break
                tree[edge].child_count = action_count
            edge = select_by_ucb(tree, edge, cp, rng)
            tree[edge].in_flight += 1
            play(position, tree[edge].action)
        back_up(tree, edge, random_outcome(position, rng))


class _UctAgent(SearchAgent):
    def __init__(self, player: UctPlayer, games: GameBatch) -> None:
        super().__init__(player, games)
        self._cp = player.cp

    def _simulate(self, slots: Array, simulations: int, stop: StopCondition | None) -> None:
        for chunk_size in split_simulation_budget(simulations, stop, SIMULATIONS_PER_STOP_CHECK):
            for slot in slots:
                position, rng = self.game_batch.positions[slot], self.game_batch.rngs[slot]
                _run_uct_simulations(
                    position, self.trees[slot], self.tree_states[slot], rng, self._cp, chunk_size
                )


class UctPlayer(SearchPlayer):
    """Selects by UCB1, expands one position per simulation, and evaluates it with a random rollout."""

    def __init__(self, game: Game, simulations: int, cp: float = DEFAULT_CP) -> None:
        super().__init__(f"uct:{simulations}" + ("" if cp == DEFAULT_CP else f":{cp:g}"), game)
        self.simulations, self.cp = simulations, cp

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return _UctAgent(self, games)
