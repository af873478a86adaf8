"""Depth-limited minimax with alpha-beta pruning (Knuth and Moore 1975) over each game's `estimate_lead`.

There is no quiescence search or other extension, so it has the horizon effect. Ties between root
moves are broken at random.
"""

import math

import numpy as np

from alphakit.arena.player import (
    BatchAgent,
    GameBatch,
    Player,
    PolicyOutput,
    SearchInfo,
    StopCondition,
    convert_score_to_value,
)
from alphakit.core.arrays import Array
from alphakit.core.compiled import Float64, Int16, Record, kernel
from alphakit.core.random import Rng, sample_integer
from alphakit.games.interface import (
    Game,
    copy_position,
    estimate_lead,
    is_over,
    legal_actions,
    outcome,
    play,
)

MAX_DEPTH = 32
WIN_SCORE = 1e6  # A win scores this minus its ply, so that the shortest win is preferred.
POSITIONS_PER_CALL = 2048  # The number of positions between checks of the stop condition.


class Frame(Record):
    """The search state of one ply of the current variation. Scores are for the player to move."""

    alpha: Float64
    beta: Float64
    action_count: Int16
    searched_count: Int16
    best_action: Int16  # Kept as a killer move: it is searched first in the next position at this ply.


@kernel
def _initialize_frame(positions: Array, frames: Array, actions: Array, ply: int, rng: Rng) -> None:
    """Initialize the window and the ordered actions of `frames[ply]`. Root actions are shuffled."""
    frame, ply_actions = frames[ply], actions[ply]
    frame.alpha = -frames[ply - 1].beta if ply else -math.inf
    frame.beta = -frames[ply - 1].alpha if ply else math.inf
    frame.action_count, frame.searched_count = legal_actions(positions[ply], ply_actions), 0
    for index in range(0 if ply else frame.action_count):
        swap_index = sample_integer(rng, index + 1)
        ply_actions[index], ply_actions[swap_index] = ply_actions[swap_index], ply_actions[index]
    for index in range(frame.action_count):
        if ply_actions[index] == frame.best_action:
            ply_actions[0], ply_actions[index] = ply_actions[index], ply_actions[0]


@kernel
def _search_positions(
    positions: Array, frames: Array, actions: Array, ply: int, depth: int, rng: Rng
) -> tuple[int, int]:
    """Resume the search at `ply` for at most `POSITIONS_PER_CALL` positions.

    Return the ply to resume at, which is -1 once the search is complete, and the number of positions visited.
    """
    visited_count = 0
    while visited_count < POSITIONS_PER_CALL:
        frame = frames[ply]
        if frame.searched_count == frame.action_count or frame.alpha >= frame.beta:
            score, ply = frame.alpha, ply - 1
            if ply < 0:
                break
        else:
            child = positions[ply + 1]
            copy_position(child, positions[ply])
            play(child, actions[ply, frame.searched_count])
            frame.searched_count += 1
            visited_count += 1
            if is_over(child):
                score = outcome(child) * (WIN_SCORE - ply)
            elif ply + 1 == depth:
                score = estimate_lead(child)
            else:
                ply += 1
                _initialize_frame(positions, frames, actions, ply, rng)
                continue
        frame = frames[ply]
        if -score > frame.alpha:
            frame.alpha, frame.best_action = -score, actions[ply, frame.searched_count - 1]
    return ply, visited_count


class AlphaBetaAgent(BatchAgent):
    def __init__(self, games: GameBatch, depth: int) -> None:
        super().__init__(games)
        self.root_actions: list[int] | None = None
        """If set, the only legal actions that are searched at the root."""
        self.variation_count = 1
        """The number of best root actions that get an exact score, each by a separate search."""
        self.variations = [SearchInfo(0, 0.0, [])]
        """Those actions and their values at the last completed depth, best first."""
        self._depth = depth
        self._positions, self._frames = games.game.position_class.array(depth + 1), Frame.array(depth)
        self._actions = np.zeros((depth, games.game.max_legal_actions), np.int16)

    def _filter_root_actions(self, variations: list[SearchInfo]) -> bool:
        """Keep the root's actions that are in `root_actions` and begin none of `variations`.

        Return whether any action remains.
        """
        actions = self._actions[0, : self._frames[0].action_count]
        mask = ~np.isin(actions, [variation.line[0] for variation in variations])
        if self.root_actions is not None:
            mask &= np.isin(actions, self.root_actions)
        self._frames[0].action_count = count = np.count_nonzero(mask)
        actions[:count] = actions[mask]
        return bool(count)

    def _run_iterative_deepening(self, slot: int, stop: StopCondition | None = None) -> int:
        """Search to depth 1, 2, ... and return the best action of the last completed depth."""
        stack, rng, node_count = (self._positions, self._frames, self._actions), self.game_batch.rngs[slot], 0
        copy_position(self._positions[0], self.game_batch.positions[slot])
        self._frames["best_action"] = -1
        for depth in range(1, self._depth + 1):
            variations: list[SearchInfo] = []
            while len(variations) < self.variation_count:
                _initialize_frame(*stack, 0, rng)
                if (variations or self.root_actions) and not self._filter_root_actions(variations):
                    break
                ply = 0
                while ply >= 0:
                    if depth > 1 and stop and stop():
                        return self.variations[0].line[0]
                    ply, visited_count = _search_positions(*stack, ply, depth, rng)
                    node_count += visited_count
                root = self._frames[0]
                value = convert_score_to_value(float(root.alpha))
                variations.append(SearchInfo(0, value, [int(root.best_action)], depth))
            self.variations = [variation._replace(nodes=node_count) for variation in variations]
            self._frames[0].best_action = variations[0].line[0]
        return self.variations[0].line[0]

    def select_actions(self, slots: Array) -> PolicyOutput:
        return PolicyOutput(
            np.array([self._run_iterative_deepening(slot) for slot in slots]), np.zeros(len(slots))
        )

    def search_until(self, stop: StopCondition, simulations: int | None) -> PolicyOutput:
        return PolicyOutput(np.array([self._run_iterative_deepening(0, stop)]), np.zeros(1))

    def get_search_info(self) -> SearchInfo:
        return self.variations[0]


class AlphaBetaPlayer(Player):
    def __init__(self, game: Game, depth: int) -> None:
        super().__init__(f"alphabeta:{depth}", game)
        self.depth = depth

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return AlphaBetaAgent(games, self.depth)
