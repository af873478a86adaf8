"""The interface between the game runner and the players.

A `GameBatch` holds games in progress, one per slot. A `Player` is shared by all threads. For each batch it
creates a `BatchAgent`, which holds the state for those games and selects actions for many slots per call.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.random import Rng
from alphakit.games.interface import Game, copy_position, is_over, play

RESIGNATION_VALUE = -np.inf  # An agent returns this value to resign regardless of the threshold.
LOGITS_PER_PAWN = math.log(10) / 4  # By convention, a score of 4 pawns corresponds to odds of 10 to 1.

StopCondition = Callable[[], bool]


@kernel
def _apply_actions(positions: Array, slots: Array, actions: Array, is_terminal: Array) -> None:
    for index in range(len(slots)):
        play(positions[slots[index]], actions[index])
        is_terminal[index] = is_over(positions[slots[index]])


class GameBatch:
    """A vectorized environment: one position, random state and FLOP counter per slot."""

    def __init__(self, game: Game, slot_count: int, *, open_ended: bool = False) -> None:
        self.game = game
        self.positions = game.position_class.array(slot_count)
        self.rngs = Rng.array(slot_count)
        self.flops = np.zeros(slot_count, np.int64)
        """The FLOPs of network inference used so far by the game in each slot."""
        self.open_ended = open_ended
        """Whether searches may be limited by time, and so far exceed their simulation budget."""

    def __len__(self) -> int:
        return len(self.positions)

    def reset_slot(self, slot: int, seed: int) -> None:
        """Start a new game in `slot`, with `seed` as its random state."""
        copy_position(self.positions[slot], self.game.start)
        self.rngs["state"][slot], self.flops[slot] = seed, 0

    def add_flops(self, slots: Array, flops: int) -> None:
        """Add `flops` to a slot's counter once per occurrence of that slot in `slots`."""
        np.add.at(self.flops, slots, flops)

    def apply_actions(self, slots: Array, actions: Array) -> Array:
        """Apply `actions[i]` in slot `slots[i]`, and return a mask of the games that are now terminal."""
        is_terminal = np.zeros(len(slots), bool)
        _apply_actions(self.positions, slots, actions, is_terminal)
        return is_terminal


class PolicyOutput(NamedTuple):
    """The result of `BatchAgent.select_actions`, with one entry per requested slot."""

    actions: Array
    values: Array
    """The value in [-1, 1] for the player to move, or 0 if the agent has none. It decides resignation."""


class SearchInfo(NamedTuple):
    """The current statistics of a search, as in a UCI `info` line."""

    nodes: int
    value: float
    """The value in [-1, 1] for the player to move."""
    line: list[int]
    """The principal variation."""
    depth: int = 1


class Candidate(NamedTuple):
    """The statistics of one root action. Values are for the player to move, or None if unavailable."""

    visits: int
    prior: float
    value: float | None
    network_value: float | None
    rollout_value: float | None
    line: list[int]
    """The most visited continuation, starting with this action."""


def convert_score_to_value(pawns: float) -> float:
    """Convert an evaluation in pawns to an expected outcome in [-1, 1]."""
    return math.tanh(pawns * LOGITS_PER_PAWN / 2)


def convert_value_to_score(value: float) -> float:
    """Invert `convert_score_to_value`, up to about 50 pawns."""
    return math.atanh(float(np.clip(value, 1e-12 - 1, 1 - 1e-12))) * 2 / LOGITS_PER_PAWN


class BatchAgent:
    """One player's state, such as its search trees, for the games of one `GameBatch`."""

    def __init__(self, games: GameBatch) -> None:
        self.game_batch = games

    def reset_slot(self, slot: int) -> None:
        """Discard the state of the previous game in `slot`."""

    def select_actions(self, slots: Array) -> PolicyOutput:
        """Return an action for the current position of each slot in `slots`, without applying it."""
        raise NotImplementedError

    def search_until(self, stop: StopCondition, simulations: int | None) -> PolicyOutput:
        """Search slot 0 until `stop()` is true or `simulations` have run. None uses the player's budget."""
        return self.select_actions(np.zeros(1, np.int64))

    def get_search_info(self) -> SearchInfo | None:
        """Return the statistics of the search in slot 0. Call it from `stop` or after the search."""
        return None

    def get_time_fraction(self, moves_played: int) -> float:
        """Return this move's fraction of the remaining main time (Silver et al. 2018, Match conditions)."""
        return 1 / 20

    def needs_more_time(self, slot: int) -> bool:
        """Return whether the search in `slot` should continue past its time budget."""
        return False

    def observe_actions(self, slots: Array, actions: Array) -> None:
        """Update the state of slot `slots[i]` after either player has played `actions[i]`."""

    def close(self) -> None:
        """Release external resources, such as engine processes."""


class EvaluatorProtocol(Protocol):
    """The attributes of a network evaluator that the arena reads."""

    flops: int

    @property
    def model(self) -> Any: ...


class Player:
    """A named configuration that creates agents. One instance is shared by all threads."""

    resign_below = -1.0
    networks: Sequence[EvaluatorProtocol] = ()
    is_inference_bound = False
    """Whether inference dominates the run time, so that a GPU needs large batches, not many threads."""

    def __init__(self, name: str, game: Game) -> None:
        self.name, self.game = name, game

    def get_max_slot_count(self) -> int:
        """Return the maximum number of concurrent games for one agent."""
        return hardware.get_parallel_game_count()

    def create_agent(self, games: GameBatch) -> BatchAgent:
        raise NotImplementedError
