"""The positions of a recorded game, numbered as in the record, and their encoding for the page."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from alphakit import Board, Game
from alphakit.games.go.game import Go
from alphakit.games.interface import NO_ACTION, to_play
from alphakit.games.pieces.game import PieceGame
from alphakit.games.shogi.game import HAND_LETTERS, Shogi
from alphakit.records.notated import import_optional_module
from pipelines.report.analysis.annotations import Annotations


@dataclass
class RecordedPosition:
    board: Board
    number: int
    """The record's number for the move from this position. In chess, both sides' moves share a number."""
    played: str | None
    """That move, or None in the final position."""
    comment: str
    """The record's comment on that move."""
    chess_board: Any = None
    """In chess, the same position in python-chess."""

    @property
    def side(self) -> int:
        return to_play(self.board.position)

    @functools.cached_property
    def legal_moves(self) -> list[str]:
        return self.board.legal_moves()

    def label_moves(self, moves: Sequence[str]) -> list[str]:
        """Return consecutive moves from this position as the page takes them: in chess, `UCI|SAN`."""
        if self.chess_board is None:
            return list(moves)
        board, labels = self.chess_board.copy(stack=False), []
        for move in moves:
            parsed = board.parse_uci(move)
            labels.append(f"{move}|{board.san(parsed)}")
            board.push(parsed)
        return labels


def iterate_positions(game: Game, annotations: Annotations) -> Iterator[RecordedPosition]:
    """Yield the position before each move that the file has, and then the final position."""
    rules, record = game.rules, game.record
    board, chess_board, index = game.board(0), None, 0
    if isinstance(rules, PieceGame) and rules.name == "chess":
        fen = rules.write_position(record.setup, record.first_player)
        chess_board = import_optional_module("chess", "reading PGN").Board(fen)
    for ply, action in enumerate([*record.moves.tolist(), NO_ACTION]):
        if ply in annotations.inserted_plies:
            board = board.apply_action(action)
            board.position.board.passes = 0  # Otherwise the search could end the game with one more pass.
            continue
        played = None if action == NO_ACTION else rules.move_name(board.position, action)
        offset = index if chess_board is None else (index + record.first_player) // 2
        index += 1
        comment = annotations.comments.get(index, "") if played else ""
        yield RecordedPosition(board, annotations.first_move_number + offset, played, comment, chess_board)
        if played:
            board = board.apply_action(action)
            if chess_board is not None:
                chess_board = chess_board.copy(stack=False)
                chess_board.push_uci(played)


def encode_cells(board: Board) -> str:
    """Return the cells by rows from the top: `.`, or a letter that is a capital for player 0's pieces."""
    game = board.game
    if isinstance(game, Go):
        return "".join(".Ss"[stone] for stone in game.get_stones(board.position).flat)
    assert isinstance(game, PieceGame)
    cells = ["."] * len(game.files) * len(game.ranks)
    for row, column, letter, owner in game.iterate_pieces(board.position):
        cells[row * len(game.files) + column] = letter.lower() if owner else letter
    return "".join(cells)


def encode_hands(board: Board) -> str:
    """Return a letter for each piece in hand in shogi, with the same cases as in `encode_cells`."""
    if not isinstance(board.game, Shogi):
        return ""
    counts = board.position.hands.ravel().tolist()
    letters = HAND_LETTERS + HAND_LETTERS.lower()
    return "".join(letter * count for letter, count in zip(letters, counts, strict=True))


def encode_position(position: RecordedPosition) -> dict[str, Any]:
    return {
        "number": position.number,
        "side": position.side,
        "cells": encode_cells(position.board),
        "hands": encode_hands(position.board),
        "played": position.played and position.label_moves([position.played])[0],
        "comment": position.comment,
        "legal": " ".join(position.legal_moves),
    }
