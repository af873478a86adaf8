"""The record of one game, and a columnar container for the records of many games."""

import enum
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game


class Ending(enum.IntEnum):
    """The reason why a game ended."""

    RECORDED = 0  # The game was read from a file.
    RULES = 1
    RESIGNATION = 2
    MOVE_CAP = 3


def _create_empty_sequence() -> Array:
    return np.zeros(0, np.int16)


@dataclass
class GameRecord:
    """The moves and metadata of one game. docs/formats.md describes the fields."""

    moves: Array
    setup: Array = field(default_factory=_create_empty_sequence)
    first_player: int = 0
    komi: float = 0.0
    result: float = math.nan
    ending: int = Ending.RECORDED
    index: int = 0
    players: tuple[str, str] = ("", "")
    example_ply: int = -1
    values: Array = field(default_factory=_create_empty_sequence)
    visit_widths: Array = field(default_factory=_create_empty_sequence)
    visit_actions: Array = field(default_factory=_create_empty_sequence)
    visit_counts: Array = field(default_factory=_create_empty_sequence)
    policy_widths: Array = field(default_factory=_create_empty_sequence)
    policy_actions: Array = field(default_factory=_create_empty_sequence)
    policy_weights: Array = field(default_factory=_create_empty_sequence)

    def get_visits(self, ply: int) -> list[tuple[int, int]]:
        """Return the stored (action, visit count) pairs at `ply`, in descending order of visit count."""
        start, end = self.visit_widths[:ply].sum(), self.visit_widths[: ply + 1].sum()
        visits = zip(
            self.visit_actions[start:end].tolist(), self.visit_counts[start:end].tolist(), strict=True
        )
        return sorted(visits, key=lambda visit: -visit[1])


@dataclass
class CheckedGame:
    """The legal prefix of a game from a file. `problem` says why the remainder was rejected."""

    record: GameRecord | None
    usable_moves: int
    problem: str | None


NAME_BYTES = 48
SCALARS = {
    "first_player": "i1",
    "komi": "<f4",
    "result": "<f4",
    "ending": "i1",
    "index": "<i8",
    "example_ply": "<i2",
}
SEQUENCES = {
    "moves": "<i2",
    "setup": "<i2",
    "values": "<f4",
    "visit_widths": "<i2",
    "visit_actions": "<i2",
    "visit_counts": "<i4",
    "policy_widths": "<i2",
    "policy_actions": "<i2",
    "policy_weights": "<i4",
}
VISIT_COLUMNS = ("visit_widths", "visit_actions", "visit_counts")
POLICY_COLUMNS = ("policy_widths", "policy_actions", "policy_weights")
"""The policy targets of self-play, if they are not the visit counts. A file may omit these columns."""


class GameColumns:
    """Game records stored as NumPy columns.

    A scalar column has one row per game. A sequence column concatenates the sequences of all games, and the
    column `<name>_length` holds their lengths. `starts(name)` returns their offsets.
    """

    def __init__(self, game: Game, columns: dict[str, Array]) -> None:
        self.game, self.columns = game, columns
        self.starts = functools.cache(functools.partial(_compute_start_offsets, columns))

    @classmethod
    def from_records(cls, game: Game, records: Sequence[GameRecord]) -> GameColumns:
        names = [[name.encode() for name in record.players] for record in records]
        columns = {"players": np.array(names, f"S{NAME_BYTES}").reshape(-1, 2)}
        for name, dtype in SCALARS.items():
            columns[name] = np.array([getattr(record, name) for record in records], dtype)
        for name, dtype in SEQUENCES.items():
            sequences = [getattr(record, name) for record in records]
            columns[name] = np.concatenate([_create_empty_sequence(), *sequences]).astype(dtype)
            columns[f"{name}_length"] = np.array([len(sequence) for sequence in sequences], "<i4")
        return cls(game, columns)

    def __len__(self) -> int:
        return len(self.columns["result"])

    def __getitem__(self, row: int) -> GameRecord:
        fields = {name: self.columns[name][row].item() for name in SCALARS}
        for name in SEQUENCES:
            fields[name] = self.columns[name][self.starts(name)[row] : self.starts(name)[row + 1]]
        first_name, second_name = (name.decode(errors="ignore") for name in self.columns["players"][row])
        return GameRecord(players=(first_name, second_name), **fields)

    def __iter__(self) -> Iterator[GameRecord]:
        return (self[row] for row in range(len(self)))

    @property
    def position_count(self) -> int:
        return len(self.columns["moves"])

    def locate_positions(self, position_indices: Array) -> tuple[Array, Array]:
        """Convert indices into the concatenated positions of all games to (rows, plies)."""
        return locate_indices(self.starts("moves"), position_indices)

    def get_moves(self, rows: Array, plies: Array) -> Array:
        """Return the action at ply `plies[i]` of game `rows[i]`, for each i."""
        return self.columns["moves"][self.starts("moves")[rows] + plies]

    def find_rows_with_results(self) -> Array:
        """Return the rows of the games that have a result. Raise AlphakitError if there are none."""
        if not len(rows := np.flatnonzero(~np.isnan(self.columns["result"]))):
            raise AlphakitError("none of the games has a result to learn a value from")
        return rows

    def get_outcomes(self, rows: Array, plies: Array) -> Array:
        """Return the outcome z for the player to move, or NaN where the result is unknown."""
        return convert_result_for_mover(
            self.columns["result"][rows], self.columns["first_player"][rows], plies
        )


def convert_result_for_mover(results: Array, first_players: Array, plies: Array) -> Array:
    """Convert `results` from the viewpoint of player 0 to that of the player to move at `plies`."""
    return (results * (1 - 2 * ((first_players + plies) % 2))).astype(np.float32)


def locate_indices(starts: Array, indices: Any) -> tuple[Any, Any]:
    """Return the segment of each index and its offset in that segment, given the segments' `starts`."""
    segments = np.searchsorted(starts, indices, side="right") - 1
    return segments, indices - starts[segments]


def _compute_start_offsets(columns: dict[str, Array], name: str) -> Array:
    """Return the start offset of each game in sequence column `name`, followed by the total length."""
    return np.concatenate([[0], np.cumsum(columns[f"{name}_length"], dtype=np.int64)])


def count_distinct(game: Game, records: Sequence[GameRecord]) -> int:
    """Return the number of distinct games, counting games that are equal under a symmetry as one."""
    return len({game.compute_canonical_key(record.setup, record.moves) for record in records})
