"""Rebuild positions from stored moves, which is cheaper than storing their input planes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.games.interface import (
    NO_ACTION,
    Game,
    Position,
    copy_position,
    legal_actions,
    pass_action,
    play,
    set_up,
)
from alphakit.records.record import GameColumns, GameRecord


def iterate_annotated_moves(game: Game, record: GameRecord) -> Iterator[tuple[Position, int, str]]:
    """Yield (position, action, comment) for each move of `record`.

    The position is one object that is updated in place. The comment holds the stored search statistics, and
    is empty if there are none.
    """
    position = game.create_position(record.setup, record.first_player)
    for ply, action in enumerate(record.moves.tolist()):
        visits = ", ".join(
            f"{game.move_name(position, candidate)} {count}" for candidate, count in record.get_visits(ply)
        )
        yield position, action, visits and f"value {record.values[ply]:+.3f}; visits {visits}"
        play(position, action)


class MoveColumns(NamedTuple):
    """The columns of a `GameColumns` that a kernel needs to replay its games."""

    moves: Array
    move_starts: Array
    setup: Array
    setup_starts: Array
    first_player: Array
    komi: Array


def get_move_columns(games: GameColumns) -> MoveColumns:
    columns = games.columns
    sequences = (columns["moves"], games.starts("moves"), columns["setup"], games.starts("setup"))
    return MoveColumns(*sequences, columns["first_player"], columns["komi"])


@kernel
def set_up_game(position: Position, start: Position, games: MoveColumns, row: int) -> None:
    """Set `position` to the initial position of the game in `row`."""
    copy_position(position, start)
    setup = games.setup[games.setup_starts[row] : games.setup_starts[row + 1]]
    set_up(position, setup, games.first_player[row], games.komi[row])


@kernel
def replay_games(positions: Array, start: Position, games: MoveColumns, rows: Array, plies: Array) -> None:
    """Set `positions[i]` to the position after `plies[i]` moves of game `rows[i]`, for each i."""
    for index in range(len(rows)):
        set_up_game(positions[index], start, games, rows[index])
        for ply in range(plies[index]):
            play(positions[index], games.moves[games.move_starts[rows[index]] + ply])


def build_positions(games: GameColumns, rows: Array, plies: Array) -> Array:
    """Return the position after `plies[i]` moves of game `rows[i]`, for each i."""
    positions = np.empty(len(rows), games.game.position_class.dtype)
    rows, plies = np.array(rows, np.int64), np.array(plies, np.int64)
    replay_games(positions, games.game.start, get_move_columns(games), rows, plies)
    return positions


@kernel
def write_non_pass_actions(positions: Array, actions: Array) -> None:
    """Write the legal non-pass actions of `positions[i]` to `actions[i]`, padded with NO_ACTION."""
    for index in range(len(positions)):
        count = legal_actions(positions[index], actions[index])
        count -= int(count > 0 and actions[index, count - 1] == pass_action(positions[index]))
        actions[index, count:] = NO_ACTION
