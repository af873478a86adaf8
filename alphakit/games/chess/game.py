"""The chess game class and its notation: FEN positions and UCI moves."""

import re

import numpy as np

from alphakit.core.arrays import Array
from alphakit.games.chess import rules
from alphakit.games.chess.rules import KING, KING_HOME, PAWN, ROOK, UNDERPROMOTIONS, ChessPosition
from alphakit.games.interface import Position
from alphakit.games.pieces.game import PieceGame, read_counter, read_player
from alphakit.games.settings import ChessSettings

INITIAL_PIECE_COUNTS = np.array([8, 2, 2, 2, 1, 1])
ROOK_START_SQUARES = {"Q": rules.QUEENSIDE_ROOK, "K": rules.KINGSIDE_ROOK}


def _encode_piece(kind: int, player: int) -> int:
    return 1 + 2 * kind + player


def _check_material(board: Array) -> None:
    if np.isin(board[[0, -1]], [_encode_piece(PAWN, 0), _encode_piece(PAWN, 1)]).any():
        raise ValueError("a pawn is on the first or last rank")
    excess_counts = np.bincount(board.ravel(), minlength=13)[1:].reshape(-1, 2).T - INITIAL_PIECE_COUNTS
    if (excess_counts[:, 1:].clip(0).sum(1) > -excess_counts[:, PAWN]).any():
        raise ValueError("one side has more pieces than its pawns could have become")


def _read_castling(text: str, board: Array) -> int:
    """Return the bit mask of the castling rights in `text`, except those whose king or rook has moved."""
    if not re.fullmatch("-|[KQkq]{1,4}", text):
        raise ValueError("castling rights should be - or some of KQkq")
    rights = 0
    for bit, letter in enumerate("QKqk"):
        player = bit // 2
        piece_codes = (board[::-1] if player else board).ravel()[
            [KING_HOME, ROOK_START_SQUARES[letter.upper()]]
        ]
        rights |= (
            letter in text
            and piece_codes.tolist() == [_encode_piece(KING, player), _encode_piece(ROOK, player)]
        ) << bit
    return rights


def _read_en_passant(text: str, board: Array, player: int) -> int:
    """Return the en passant square in `text` plus 1, or 0 if there is none.

    A square that no pawn can just have passed over is ignored, because position editors leave stale values.
    """
    if not re.fullmatch("-|[a-h][36]", text):
        raise ValueError(f"the en passant square should be - or on rank 3 or 6, not {text!r}")
    if text[1:] != "63"[player]:
        return 0
    row, column = 8 - int(text[1]), ord(text[0]) - ord("a")
    has_passed = (board[::-1] if player else board)[1:4, column].tolist() == [
        0,
        0,
        _encode_piece(PAWN, 1 - player),
    ]
    return 8 * row + column + 1 if has_passed else 0


class Chess(PieceGame):
    name, sides, notation = "chess", ("White", "Black"), "FEN"
    position_class = ChessPosition
    start_text = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    letters, files, ranks = tuple("PNBRQK"), "abcdefgh", "87654321"
    views, plane_moves, offsets = rules.VIEWS, rules.PLANE_MOVES, rules.PLANE_OFFSETS
    max_legal_actions = rules.MAX_ACTIONS

    def __init__(self, max_moves: int = 512) -> None:
        super().__init__(ChessSettings.parse({"max_moves": max_moves}, self.name))

    def _parse_fields(self, fields: list[str]) -> tuple[Array, int]:
        if not 4 <= len(fields) <= 6:
            raise ValueError(
                "it should have a board, a side, castling, en passant and, if known, two counters"
            )
        placement, side, castling, en_passant, halfmove_clock, move_number = [
            *fields,
            *["0", "1"][len(fields) - 4 :],
        ]
        board, player = self._parse_board(placement), read_player(side, ("w", "b"))
        _check_material(board)
        rights = _read_castling(castling, board), _read_en_passant(en_passant, board, player)
        plies = 2 * max(read_counter(move_number, "move number") - 1, 0) + player
        return np.array(
            [*board.ravel(), *rights, read_counter(halfmove_clock, "halfmove clock"), plies], np.int16
        ), player

    def _format_state_fields(self, state_values: list[int], player: int) -> str:
        rights, en_passant, halfmove_clock, plies = state_values
        castling = "".join(letter for letter in "KQkq" if rights >> "QKqk".index(letter) & 1)
        square = self.square_names[rules.POINTS[0, en_passant - 1]] if en_passant else "-"
        return f"{'wb'[player]} {castling or '-'} {square} {halfmove_clock} {plies // 2 + 1}"

    def _format_plane_move(self, origin: str, target: str, plane: int) -> str:
        return origin + target + ("nbr"[(plane - UNDERPROMOTIONS) % 3] if plane >= UNDERPROMOTIONS else "")

    def move_name(self, position: Position, action: int) -> str:
        name = super().move_name(position, action)
        if name[-1] not in "18":
            return name
        board = position["board"]  # From Python, indexing is much faster than `position.board`.
        piece = board["squares"][rules.POINTS[board["player"], action // self.move_planes]]
        return name + "q" * bool(piece == rules.PIECES[PAWN, board["player"]])
