"""The game interface that search, self-play and the arena use.

A position is a record of a class that each game declares. An action is an index into the
network's policy output. Player 0 moves first from the standard start position (Black in Go).
The functions below can be called from Python and from kernels. A game `implements` those that raise
NotImplementedError, and may override the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Record, generic_kernel
from alphakit.core.errors import AlphakitError
from alphakit.core.intrinsics import allocate_stack_array, copy_record
from alphakit.core.random import Rng, sample_integer

Position = Any
NO_ACTION = -1
NO_SETUP = np.zeros(0, np.int16)
MAX_LEGAL_ACTIONS = 600  # The maximum in shogi is 593.


@generic_kernel
def set_up(position: Position, setup: Array, first_player: int, komi: float) -> None:
    """Modify a copy of `Game.start` to be a record's start position. Each game defines `setup`'s format."""


@generic_kernel
def copy_position(target: Position, source: Position) -> None:
    """Overwrite `target` with `source`."""
    copy_record(target, source)


@generic_kernel
def to_play(position: Position) -> int:
    """Return the player to move, 0 or 1. Players alternate."""
    raise NotImplementedError


@generic_kernel
def move_count(position: Position) -> int:
    """Return the number of plies that have been played."""
    raise NotImplementedError


@generic_kernel
def legal_actions(position: Position, actions: Array) -> int:
    """Write the legal actions to `actions` and return their count. The pass action is last."""
    raise NotImplementedError


@generic_kernel
def pass_action(position: Position) -> int:
    """Return the action that passes, or NO_ACTION if the game has none."""
    return NO_ACTION


@generic_kernel
def play(position: Position, action: int) -> None:
    """Apply `action` to `position` in place, without checking that it is legal."""
    raise NotImplementedError


@generic_kernel
def is_over(position: Position) -> bool:
    """Return whether the rules or the move limit have ended the game."""
    raise NotImplementedError


@generic_kernel
def outcome(position: Position) -> float:
    """Return +1, 0 or -1 for the player to move in a finished game."""
    raise NotImplementedError


@generic_kernel
def write_planes(position: Position, mapping: Array, planes: Array) -> None:
    """Write the network input of AlphaGo Zero or AlphaZero for `position`.

    Args:
        mapping: A row of `Game.symmetries`. The features of point `p` are written at point `mapping[p]`.
        planes: The output, uint8 [rows, columns, channels]. It may contain an earlier position's planes.
    """
    raise NotImplementedError


@generic_kernel
def random_outcome(position: Position, rng: Rng) -> float:
    """Play random moves in `position` until the game ends; return the outcome for the initial mover."""
    actions, sign = allocate_stack_array(np.int16, MAX_LEGAL_ACTIONS), 1.0
    while not is_over(position):
        play(position, actions[sample_integer(rng, legal_actions(position, actions))])
        sign = -sign
    return sign * outcome(position)


@generic_kernel
def estimate_lead(position: Position) -> float:
    """Return a heuristic score for the player to move, in pawns or points. Only alpha-beta uses it."""
    return 0.0


class Game(ABC):
    """The constants of a game and its move notation."""

    name: str
    sides: tuple[str, str]
    """The names of players 0 and 1."""
    position_class: type[Record]
    start: Position
    board_shape: tuple[int, int]
    action_count: int
    max_legal_actions: int
    max_moves: int
    komi: float = 0.0
    symmetries: Array
    """int16 [symmetries, actions]: the image of each action under each symmetry. Row 0 is the identity."""

    @abstractmethod
    def move_name(self, position: Position, action: int) -> str:
        """Format an action of the player to move, in the notation of the game's engine protocol."""

    def get_config(self) -> dict[str, Any]:
        """Return the name and the rules, as the JSON-compatible dictionary that `load_game` accepts."""
        return {"name": self.name}

    def compute_canonical_key(self, setup: Array, moves: Array) -> bytes:
        """Return a key that is equal for two games if and only if they are identical up to symmetry."""
        return np.concatenate([setup, [-1], moves]).astype("<i2").tobytes()

    @property
    def title(self) -> str:
        """The name of the game in messages, with the rules that distinguish its variants."""
        return self.name

    def format_diagram(self, position: Position) -> str:
        """Format `position` as text. A game that does not override this lists the legal moves instead."""
        actions = [] if is_over(position) else self.get_legal_actions(position)
        return f"Legal moves: {' '.join(self.move_name(position, action) for action in actions) or 'none'}"

    def clone_position(self, position: Position) -> Position:
        copy = self.position_class.new()
        copy_position(copy, position)
        return copy

    def create_start_position(self) -> Position:
        return self.clone_position(self.start)

    def create_position(
        self, setup: Array, first_player: int, moves: Iterable[int] = (), komi: float | None = None
    ) -> Position:
        position = self.create_start_position()
        set_up(position, setup, first_player, float(self.komi if komi is None else komi))
        for action in moves:
            play(position, int(action))
        return position

    def format_actions(self, position: Position, actions: Iterable[int]) -> list[str]:
        """Format a sequence of actions that starts at `position`, without modifying `position`."""
        position, names = self.clone_position(position), []
        for action in map(int, actions):
            names.append(self.move_name(position, action))
            play(position, action)
        return names

    def parse_move(self, position: Position, name: str) -> int:
        """Return the legal action whose `move_name` is `name`, or raise AlphakitError."""
        for action in self.get_legal_actions(position):
            if self.move_name(position, action).lower() == name.lower():
                return action
        raise AlphakitError(f"illegal move {name!r:.40}")

    def get_legal_actions(self, position: Position) -> list[int]:
        actions = np.zeros(self.max_legal_actions, np.int16)
        return actions[: legal_actions(position, actions)].tolist()
