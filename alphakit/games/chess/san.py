"""Standard Algebraic Notation (SAN), as in section 8.2.3 of the PGN standard: `e4`, `Nbd2`, `exd8=Q+`."""

import re
from typing import NamedTuple

from alphakit.games.chess.game import Chess
from alphakit.games.interface import Position, play, to_play
from alphakit.games.pieces.board import is_in_check

_CASTLING_FILES = {"O-O": "eg", "O-O-O": "ec"}
# Matches a move in lower case, after its piece letter: the origin's file and rank, the target, a promotion.
_SQUARES = re.compile(r"([a-h]?)([1-8]?)[-x]?([a-h][1-8])(?:=?([nbrq]))?")


class _Move(NamedTuple):
    piece: str
    origin: str
    target: str
    promotion: str
    is_capture: bool

    @property
    def castling(self) -> str:
        """The SAN of this move if it is castling, and otherwise the empty string."""
        files = self.origin[0] + self.target[0]
        return next(
            (name for name, value in _CASTLING_FILES.items() if (self.piece, files) == ("K", value)), ""
        )


def _list_moves(game: Chess, position: Position) -> dict[int, _Move]:
    """Return the move of each legal action."""
    pieces = {
        game.files[column] + game.ranks[row]: letter
        for row, column, letter, _ in game.iterate_pieces(position)
    }
    moves = {}
    for action in game.get_legal_actions(position):
        name = game.move_name(position, action)
        origin, target = name[:2], name[2:4]
        is_capture = target in pieces or (pieces[origin] == "P" and origin[0] != target[0])
        moves[action] = _Move(pieces[origin], origin, target, name[4:].upper(), is_capture)
    return moves


def _format_origin(move: _Move, moves: dict[int, _Move]) -> str:
    """Return the shortest part of the origin square that distinguishes `move` from the other `moves`."""
    if move.piece == "P":
        return move.origin[0] * move.is_capture
    other_origins = [
        other.origin
        for other in moves.values()
        if (other.piece, other.target) == (move.piece, move.target) and other != move
    ]
    return next(
        part for part in ("", *move.origin, move.origin) if not any(part in other for other in other_origins)
    )


def format_san(game: Chess, position: Position, action: int) -> str:
    """Return the SAN of the legal `action`."""
    moves = _list_moves(game, position)
    move, successor = moves[action], game.clone_position(position)
    text = move.castling or (
        f"{move.piece.replace('P', '')}{_format_origin(move, moves)}{'x' * move.is_capture}{move.target}"
        f"{move.promotion and '='}{move.promotion}"
    )
    play(successor, action)
    if not is_in_check(successor.board, to_play(successor)):
        return text
    return text + ("+" if game.get_legal_actions(successor) else "#")


def _match_actions(moves: dict[int, _Move], piece: str, squares_text: str) -> list[int]:
    """Return the actions that match `squares_text`. `piece` is empty if the text had no piece letter."""
    if not (match := _SQUARES.fullmatch(squares_text.lower())):
        return []
    file, rank, target, promotion = match.groups("")
    if not piece and not (file and rank):  # A whole origin square, as in UCI, can hold any piece.
        piece, file = "P", file or target[0]
    return [
        action
        for action, move in moves.items()
        if move.target == target
        and file + rank in move.origin
        and piece in ("", move.piece)
        and promotion.upper() in ("", move.promotion)
    ]


def find_san_actions(game: Chess, position: Position, text: str) -> list[int]:
    """Return the legal actions that `text` can mean: none if it is illegal, and several if it is ambiguous.

    UCI's notation is accepted too. The marks for a capture, a check and an annotation are optional and are
    not verified. Letter case matters only where `b` could be the file or the bishop.
    """
    moves, text = _list_moves(game, position), text.rstrip("+#!?")
    if re.fullmatch(r"[o0](-?[o0]){1,2}", text.lower()):
        castling = "-".join("O" * len(text.replace("-", "")))
        return [action for action, move in moves.items() if move.castling == castling]
    with_piece = _match_actions(moves, text[0].upper(), text[1:]) if text else []
    if re.match(r"B[-x]?[a-h][1-8]", text):  # An illegal `Bxc3` must not be read as the pawn's `bxc3`.
        return with_piece
    without_piece = _match_actions(moves, "", text)
    return (with_piece or without_piece) if text[:1].isupper() else (without_piece or with_piece)
