"""The notation that chess and shogi share: FEN-like positions, and moves named by their squares."""

import functools
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games.interface import NO_SETUP, Game, Position, set_up, to_play
from alphakit.games.pieces.board import EDGE, EMPTY, get_piece_kind, is_in_check, is_owned_by
from alphakit.games.pieces.views import Views
from alphakit.games.settings import ChessSettings

MAX_COUNTER = 9999


class PieceGame(Game):
    notation: str
    """FEN or SFEN."""
    start_text: str
    letters: tuple[str, ...]
    """The letter of each piece kind, in player 0's case."""
    files: str
    """The file labels, from left to right."""
    ranks: str
    """The rank labels, from top to bottom."""
    views: Views
    plane_moves: list[tuple[int, int]]
    """The direction and the distance of each move plane."""
    offsets: Array
    """[player, plane]: a move's target point minus its origin point."""

    def __init__(self, settings: ChessSettings) -> None:
        board_size = len(self.files)
        self._settings, self.max_moves = settings, settings.max_moves
        self.move_planes = len(self.plane_moves)
        self.board_shape, self.action_count = (
            (board_size, board_size),
            board_size * board_size * self.move_planes,
        )
        self.symmetries = np.arange(self.action_count, dtype=np.int16)[None]
        self.square_names = {
            int(point): self.files[square % board_size] + self.ranks[square // board_size]
            for square, point in enumerate(self.views.points[0])
        }
        self.start = self.position_class.new()
        self.start.board.board_size, self.start.history.max_ply = board_size, self.max_moves
        self.start.board.squares[:] = EDGE
        self.start.board.squares[self.views.points[0]] = EMPTY
        self._start_setup = self._parse_fields(self.start_text.split())[0]
        set_up(self.start, self._start_setup, 0, 0.0)

    @abstractmethod
    def _parse_fields(self, fields: list[str]) -> tuple[Array, int]:
        """Return the setup and the player to move, or raise ValueError if `fields` is invalid."""

    @abstractmethod
    def _format_state_fields(self, state_values: list[int], player: int) -> str:
        """Format the fields after the board from `state_values`, the entries of a setup after its squares."""

    @abstractmethod
    def _format_plane_move(self, origin: str, target: str, plane: int) -> str: ...

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name} | self._settings.model_dump()

    def _parse_board(self, text: str) -> Array:
        """Return [rows, columns] of setup codes: 0, or 1 + 2 * kind + player."""
        letters = [cased_letter for letter in self.letters for cased_letter in (letter, letter.lower())]
        codes = {letter: [code] for code, letter in enumerate(letters, 1)}
        codes |= {str(empty_run): [0] * empty_run for empty_run in range(1, 10)}
        if unknown_tokens := [token for token in re.findall(r"\+?[^/]", text) if token not in codes]:
            raise ValueError(f"{unknown_tokens[0]!r} is not a piece")
        rows = [
            [code for token in re.findall(r"\+?.", row) for code in codes[token]] for row in text.split("/")
        ]
        if list(map(len, rows)) != [len(self.files)] * len(self.ranks):
            raise ValueError(f"the board should have {len(self.ranks)} ranks of {len(self.files)} squares")
        if text.count("K") != 1 or text.count("k") != 1:
            raise ValueError("each side should have one king")
        return np.array(rows)

    def read_position(self, text: str) -> tuple[Array, int]:
        """Return the setup and the first player of a FEN or SFEN, or of `startpos`."""
        fields = text.split()
        if fields == ["startpos"]:
            return NO_SETUP, 0
        try:
            setup, player = self._parse_fields(fields)
            if is_in_check(self.create_position(setup, player).board, 1 - player):
                raise ValueError("the side that is not to move is in check")
        except ValueError as error:
            raise AlphakitError(f"bad {self.notation} {text!r:.120}: {error}") from None
        return NO_SETUP if player == 0 and np.array_equal(setup, self._start_setup) else setup, player

    def write_position(self, setup: Array, player: int) -> str:
        """Invert `read_position`."""
        codes, board_size = (setup if len(setup) else self._start_setup).tolist(), len(self.files)
        tokens = [
            ".",
            *(cased_letter for letter in self.letters for cased_letter in (letter, letter.lower())),
        ]
        rows = (
            "".join(tokens[code] for code in codes[row * board_size : (row + 1) * board_size])
            for row in range(board_size)
        )
        return f"{pack_rows(rows)} {self._format_state_fields(codes[board_size * board_size :], player)}"

    def format_diagram(self, position: Position) -> str:
        """Return a text diagram of `position`, with player 0's pieces in upper case."""
        grid = [["."] * len(self.files) for _ in self.ranks]
        for row, column, letter, owner in self.iterate_pieces(position):
            grid[row][column] = letter.lower() if owner else letter
        rows = zip([*self.ranks, " "], [*grid, self.files], strict=True)
        return "\n".join(label + "".join(f"{token:>3}" for token in tokens) for label, tokens in rows)

    def iterate_pieces(self, position: Position) -> Iterator[tuple[int, int, str, int]]:
        """Yield the row, column, letter and owner of each piece on the board."""
        for square, piece in enumerate(position.board.squares[self.views.points[0]].tolist()):
            if piece != EMPTY:
                yield (
                    *divmod(square, len(self.files)),
                    self.letters[get_piece_kind(piece)],
                    int(is_owned_by(piece, 1)),
                )

    def disable_draw_rules(self, position: Position) -> None:
        """Disable draws by rule at the current ply, and extend the move cap by `max_moves` plies.

        An engine needs this, because its controller decides when the game is over.
        """
        history = position.history
        history.draw_rules_start_ply, history.max_ply = history.ply + 1, history.ply + self.max_moves

    def _format_action(self, player: int, action: int) -> str:
        square, plane = divmod(action, self.move_planes)
        origin = int(self.views.points[player, square])
        target = self.square_names.get(origin + int(self.offsets[player, plane]), "?")
        return self._format_plane_move(self.square_names[origin], target, plane)

    def move_name(self, position: Position, action: int) -> str:
        return self._format_action(int(position["board"]["player"]), int(action))

    @functools.cached_property
    def _actions_by_squares(self) -> list[dict[str, list[int]]]:
        lookups: list[dict[str, list[int]]] = [{}, {}]
        for player, lookup in enumerate(lookups):
            for action in range(self.action_count):
                lookup.setdefault(self._format_action(player, action)[:4], []).append(action)
        return lookups

    def parse_move(self, position: Position, name: str) -> int:
        legal_actions = self.get_legal_actions(position)
        for action in self._actions_by_squares[to_play(position)].get(name[:4], ()):
            if action in legal_actions and self.move_name(position, action) == name:
                return action
        raise AlphakitError(f"illegal move {name!r:.40}")


def pack_rows(rows: Iterable[str]) -> str:
    """Return a FEN's board, from rows with a dot for each empty square."""
    return re.sub(r"\.+", lambda empty_run: str(len(empty_run[0])), "/".join(rows))


def read_counter(text: str, field_name: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) <= len(str(MAX_COUNTER))):
        raise ValueError(f"the {field_name} should be a number from 0 to {MAX_COUNTER}")
    return int(text)


def read_player(text: str, letters: tuple[str, str]) -> int:
    if text not in letters:
        raise ValueError(f"the side to move should be {' or '.join(letters)}")
    return letters.index(text)
