"""An immutable position, with moves by name."""

from typing import Any, Literal

import numpy as np

from alphakit.api.arguments import require_type
from alphakit.api.encodings import Planes, convert_to_floats, get_encoding
from alphakit.api.rendering import render_board
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games.catalogue import get_default_config, load_game
from alphakit.games.go.game import Go
from alphakit.games.interface import NO_SETUP, Game, Position, is_over, outcome, play, to_play
from alphakit.games.pieces.game import PieceGame
from alphakit.networks.encoding import Encoding


class Board:
    """Moves are named as in GTP (`D4`, `pass`), UCI (`e2e4`) or USI (`7g7f`)."""

    def __init__(self, game: Game, position: Position) -> None:
        self.game, self.position = game, position

    @property
    def to_play(self) -> str:
        return self.game.sides[to_play(self.position)]

    @property
    def outcome(self) -> float | None:
        """+1, 0 or -1 for the player to move, or None if the game is not over."""
        return outcome(self.position) if is_over(self.position) else None

    @property
    def komi(self) -> float:
        """The komi of this position, which for a recorded game is the record's. It is 0 outside Go."""
        return float(self.position.komi) if isinstance(self.game, Go) else 0.0

    def with_komi(self, komi: float) -> Board:
        """Return the same Go position under another komi."""
        board = Board(
            load_game(self.game.get_config() | {"komi": komi}), self.game.clone_position(self.position)
        )
        board.position.komi = komi
        return board

    def get_legal_actions(self) -> list[int]:
        return [] if is_over(self.position) else self.game.get_legal_actions(self.position)

    def legal_moves(self) -> list[str]:
        return [self.game.move_name(self.position, action) for action in self.get_legal_actions()]

    def action(self, move: str) -> int:
        """Return a legal move's index in a network's policy."""
        return self.game.parse_move(self.position, require_type("a move", move, str))

    def play(self, *moves: str) -> Board:
        """Return the board after `moves`."""
        after = Board(self.game, self.game.clone_position(self.position))
        for move in moves:
            if is_over(after.position):
                raise AlphakitError(f"illegal move {move!r:.40}: the game is over")
            play(after.position, after.action(move))
        return after

    def apply_action(self, action: int) -> Board:
        """Return the board after the move with this policy index. Its legality is not checked."""
        position = self.game.clone_position(self.position)
        play(position, action)
        return Board(self.game, position)

    def planes(self, planes: Planes = "alphazero", *, as_bytes: bool = False) -> Array:
        """Return a network's input, as float32 [planes, rows, columns].

        With `as_bytes` it is uint8 [rows, columns, planes], as in .npz and .onnx exports.
        """
        encoding = get_encoding(self.game, planes)
        encoded = encode_board(self, encoding)[0, ..., : encoding.planes]
        return encoded.copy() if as_bytes else convert_to_floats(encoded, encoding)

    def __str__(self) -> str:
        return self.game.format_diagram(self.position)

    def _repr_svg_(self) -> str | None:
        return render_board(self.game, self.position)


def encode_board(board: Board, encoding: Encoding) -> Array:
    """Return an evaluator's input for one board, under no symmetry: bytes [1, rows, columns, channels]."""
    positions = np.array([board.position], board.game.position_class.dtype)
    return encoding(board.game, positions, np.zeros(1, int))


def create_board(game: Game, position: str | None = None) -> Board:
    if position is None:
        return Board(game, game.create_position(NO_SETUP, 0))
    if not isinstance(game, PieceGame):
        raise AlphakitError(f"a {game.name} position is reached by its moves, not given as text")
    return Board(game, game.create_position(*game.read_position(require_type("position", position, str))))


def new_board(game: Literal["go", "chess", "shogi"], position: str | None = None, **rules: Any) -> Board:
    """Return a game's start, or the position of a FEN or SFEN. `rules` are its keys in params.yaml."""
    name = require_type("game", game, str)
    if "name" in rules:
        raise AlphakitError(f"{name}: unknown key name")
    return create_board(load_game(get_default_config(name) | rules), position)


def resolve_game(game: str | Board) -> Game:
    """Return the default rules of the game named `game`, or the rules and the komi of a board."""
    board = game if isinstance(game, Board) else new_board(game)  # type: ignore[arg-type]
    return board.game if board.komi == board.game.komi else board.with_komi(board.komi).game
