"""Read stored games as games, boards or training examples."""

import functools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from alphago_zero.replay_buffer import get_search_policies
from alphakit.api.arguments import require_integer, require_path
from alphakit.api.boards import Board
from alphakit.api.encodings import Planes, get_encoding
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games import interface
from alphakit.games.catalogue import load_game
from alphakit.records.dataset import read_card
from alphakit.records.record import GameColumns, GameRecord, locate_indices
from alphakit.records.replay import build_positions
from alphakit.records.verification import load_verified

if TYPE_CHECKING:
    from alphakit.api.torch_data import TorchExamples


@dataclass(frozen=True)
class Game:
    """One stored game, with its rules."""

    rules: interface.Game
    record: GameRecord

    @property
    def moves(self) -> list[str]:
        """The moves in the game's notation."""
        return self.rules.format_actions(self.board(0).position, self.record.moves)

    @property
    def result(self) -> float | None:
        """+1, 0 or -1 for Black in Go and shogi, and for White in chess; None if it is unknown."""
        return None if math.isnan(self.record.result) else self.record.result

    def board(self, ply: int) -> Board:
        """Return the board after `ply` moves."""
        if not 0 <= require_integer("ply", ply) <= len(self.record.moves):
            raise IndexError(f"the game has {len(self.record.moves)} moves")
        record = self.record
        return Board(
            self.rules,
            self.rules.create_position(record.setup, record.first_player, record.moves[:ply], record.komi),
        )

    def visits(self, ply: int) -> dict[str, int]:
        """Return the search's visit counts at `ply`, by move name. They are empty unless they were stored."""
        board = self.board(ply)
        if ply == len(self.record.moves):
            return {}
        return {
            self.rules.move_name(board.position, action): count
            for action, count in self.record.get_visits(ply)
        }


class Dataset:
    """A sequence of games. Every position is an example, except that a value game has only one."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths, cards = paths, [read_card(path) for path in paths]
        self.card, self.rules = cards[0], load_game(cards[0]["game"])
        """`card` is the metadata of the first file."""
        if any(
            card["game"] != self.card["game"] or card.get("content") != self.card.get("content")
            for card in cards
        ):
            raise AlphakitError(
                f"{paths[0].parent} holds datasets of different games or kinds; name one file"
            )
        self._has_one_example_per_game = self.card.get("content") == "value"
        self._game_starts = np.cumsum([0, *(card["games"] for card in cards)])
        self._example_starts = np.cumsum(
            [0, *(card["games" if self._has_one_example_per_game else "positions"] for card in cards)]
        )
        self.example_count = int(self._example_starts[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._paths,)  # Each DataLoader worker maps the files again.

    @functools.cached_property
    def _shards(self) -> list[GameColumns]:
        return [load_verified(path) for path in self._paths]

    def __len__(self) -> int:
        return int(self._game_starts[-1])

    def __getitem__(self, index: int) -> Game:
        shard, row = locate_indices(self._game_starts, range(len(self))[require_integer("index", index)])
        return Game(self.rules, self._shards[shard][row])

    def __iter__(self) -> Iterator[Game]:
        return (Game(self.rules, record) for shard in self._shards for record in shard)

    def examples(self, indices: Any, planes: Planes = "alphazero") -> dict[str, Array]:
        """Return arrays with one row per index, as in docs/api.md. Planes are bytes, with channels last."""
        encoding, indices = get_encoding(self.rules, planes), np.asarray(indices)
        if indices.ndim != 1 or (len(indices) and indices.dtype.kind not in "iu"):
            raise AlphakitError(
                f"indices should be a list of integers, not {indices.dtype} of shape {indices.shape}"
            )
        indices = indices.astype(np.int64)
        if not len(indices) or indices.min() < 0 or indices.max() >= self.example_count:
            raise IndexError(f"indices must select from the {self.example_count} examples")
        shards, offsets = locate_indices(self._example_starts, indices)
        examples: dict[str, Array] = {}
        for shard in np.unique(shards):
            games, shard_offsets = self._shards[shard], offsets[shards == shard]
            rows, plies = (
                (shard_offsets, games.columns["example_ply"][shard_offsets])
                if self._has_one_example_per_game
                else games.locate_positions(shard_offsets)
            )
            columns = {
                "planes": encoding(self.rules, build_positions(games, rows, plies), np.zeros(len(rows), int))[
                    ..., : encoding.planes
                ],
                "move": games.get_moves(rows, plies).astype(np.int64),
                "outcome": games.get_outcomes(rows, plies),
                "game": self._game_starts[shard] + rows,
                "ply": plies.astype(np.int64),
            }
            if len(games.columns["visit_widths"]):
                columns["policy_actions"], columns["policy"] = get_search_policies(games, rows, plies)
            for name, column in columns.items():
                examples.setdefault(name, np.empty((len(indices), *column.shape[1:]), column.dtype))[
                    shards == shard
                ] = column
        return examples

    def torch(self, planes: Planes = "alphazero") -> TorchExamples:
        """Return the examples as a torch Dataset, which supports DataLoader workers."""
        from alphakit.api.torch_data import TorchExamples

        return TorchExamples(self, planes)


def open_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Open an .h5 file, a directory of them, or the self-play games in a player's directory."""
    path = require_path("path", path)
    paths = sorted(path.glob("*.h5")) or sorted(path.glob("self_play/*.h5")) if path.is_dir() else [path]
    if not paths:
        raise AlphakitError(f"{path} holds no datasets")
    if len({read_card(file).get("split") for file in paths}) > 1:
        raise AlphakitError(f"{path} holds several splits; name one, such as {path / 'train.h5'}")
    return Dataset(paths)
