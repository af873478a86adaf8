"""Validate an external dataset before it is passed to kernels, which do not check their input."""

from pathlib import Path

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.errors import AlphakitError
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array
from alphakit.games.go.game import Go
from alphakit.games.go.position import MAX_MOVES
from alphakit.games.interface import MAX_LEGAL_ACTIONS, Position, legal_actions, play
from alphakit.games.pieces.game import PieceGame
from alphakit.records.dataset import load_games
from alphakit.records.go_records import count_legal_prefix
from alphakit.records.record import POLICY_COLUMNS, SEQUENCES, VISIT_COLUMNS, GameColumns
from alphakit.records.replay import MoveColumns, get_move_columns, set_up_game


@kernel
def _are_moves_legal(start: Position, games: MoveColumns) -> bool:
    position, actions = allocate_on_stack(start), allocate_stack_array(np.int16, MAX_LEGAL_ACTIONS)
    for row in range(len(games.komi)):
        set_up_game(position, start, games, row)
        for move in games.moves[games.move_starts[row] : games.move_starts[row + 1]]:
            if move not in actions[: legal_actions(position, actions)]:
                return False
            play(position, move)
    return True


@kernel
def _are_go_moves_legal(start: Position, games: MoveColumns) -> bool:
    """Return whether all moves are legal under simple ko, the rule that applies to recorded games."""
    position = allocate_on_stack(start)
    for row in range(len(games.komi)):
        set_up_game(position, start, games, row)
        moves = games.moves[games.move_starts[row] : games.move_starts[row + 1]]
        if len(moves) > MAX_MOVES or count_legal_prefix(position.board, moves) != len(moves):
            return False
    return True


def _is_in_range(column: Array, end: int) -> bool:
    """Return whether every element of `column` is in [0, end)."""
    return bool(column.min(initial=0) >= 0 and column.max(initial=0) < end)


def _is_action_table_consistent(games: GameColumns, widths: str, actions: str, weights: str) -> bool:
    """Return whether the three named columns are empty, or list valid actions for every move."""
    columns, width_lengths = games.columns, games.columns[f"{widths}_length"]
    offsets = np.concatenate([[0], np.cumsum(columns[widths], dtype=np.int64)])
    return (
        np.array_equal(columns[f"{actions}_length"], columns[f"{weights}_length"])
        and np.array_equal(width_lengths, columns["moves_length"] * width_lengths.any())
        and np.array_equal(offsets[games.starts(widths)], games.starts(actions))
        and _is_in_range(columns[widths], games.game.max_legal_actions + 1)
        and _is_in_range(columns[actions], games.game.action_count)
    )


def _are_shapes_consistent(games: GameColumns) -> bool:
    columns, game = games.columns, games.game
    lengths = {name: columns[f"{name}_length"] for name in SEQUENCES}
    if not all(len(column) == len(games) for name, column in columns.items() if name not in SEQUENCES):
        return False
    if not all(
        _is_in_range(column, 1 << 30) and column.sum() == len(columns[name])
        for name, column in lengths.items()
    ):
        return False
    return (
        all(_is_action_table_consistent(games, *names) for names in (VISIT_COLUMNS, POLICY_COLUMNS))
        and np.array_equal(lengths["visit_widths"], lengths["values"])
        and bool((columns["example_ply"] < lengths["moves"].clip(1)).all())
        and _is_in_range(columns["first_player"], 2)
        and _is_in_range(columns["moves"], game.action_count)
    )


def _are_setups_valid(games: GameColumns) -> bool:
    game, rows = games.game, np.flatnonzero(games.columns["setup_length"]).tolist()
    if isinstance(game, Go):
        has_distinct_points = all(
            len(set(games[row].setup % game.area)) == len(games[row].setup) for row in rows
        )
        return has_distinct_points and _is_in_range(games.columns["setup"], 2 * game.area)
    assert isinstance(game, PieceGame)
    try:
        starts = ((games[row].setup, games[row].first_player) for row in rows)
        return all(
            np.array_equal(game.read_position(game.write_position(*start))[0], start[0]) for start in starts
        )
    except AlphakitError, IndexError, ValueError:
        return False


def load_verified(path: Path) -> GameColumns:
    """Load a dataset, and raise AlphakitError unless its columns are consistent and its moves are legal."""
    games = load_games(path)
    are_moves_legal = _are_go_moves_legal if isinstance(games.game, Go) else _are_moves_legal
    if not (
        _are_shapes_consistent(games)
        and _are_setups_valid(games)
        and are_moves_legal(games.game.start, get_move_columns(games))
    ):
        raise AlphakitError(f"{path} is damaged: its columns are inconsistent or contain illegal moves")
    return games
