"""The shogi game class and its notation: SFEN positions and USI moves."""

import re

import numpy as np

from alphakit.core.arrays import Array
from alphakit.games.pieces.game import PieceGame, read_counter, read_player
from alphakit.games.settings import ShogiSettings
from alphakit.games.shogi import rules
from alphakit.games.shogi.rules import DROPS, HAND_KINDS, PAWN, PROMOTIONS, ShogiPosition

HAND_LETTERS = "PLNSGBR"


def _read_hands(text: str) -> Array:
    hands, entry_pattern = (
        np.zeros((2, HAND_KINDS), int),
        f"([0-9]{{0,2}})([{HAND_LETTERS}{HAND_LETTERS.lower()}])",
    )
    if not re.fullmatch(f"-|(?:{entry_pattern})+", text):
        raise ValueError("the hands should be -, or pieces such as R2Pb")
    for count, letter in re.findall(entry_pattern, text):
        hands[int(letter.islower()), HAND_LETTERS.index(letter.upper())] += int(count or 1)
    return hands


def _format_hand_entries(counts: list[int]) -> list[str]:
    letter_counts = zip(HAND_LETTERS, counts, strict=True)
    return [f"{count if count > 1 else ''}{letter}" for letter, count in letter_counts if count][::-1]


def _check_material(board: Array, hands: Array) -> None:
    board_counts = np.bincount(rules.UNPROMOTED[(board[board > 0] - 1) // 2])[:HAND_KINDS]
    if (board_counts + hands.sum(0) > rules.TOTAL_PIECE_COUNTS).any():
        raise ValueError("there are more pieces than a set holds")
    for player, oriented_board in enumerate((board, board[::-1])):
        kinds, owners = np.divmod(oriented_board - 1, 2)
        is_player_piece = (oriented_board > 0) & (owners == player)
        if (is_player_piece & (kinds == PAWN)).sum(0).max() > 1:
            raise ValueError("one side has two pawns on a file")
        if (is_player_piece & (np.arange(len(board))[:, None] < rules.IMMOBILE_ROW_COUNTS[kinds])).any():
            raise ValueError("a piece stands where it could never move")


class Shogi(PieceGame):
    name, sides, notation = "shogi", ("Black", "White"), "SFEN"
    position_class = ShogiPosition
    start_text = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1"
    letters, files, ranks = (*HAND_LETTERS, "K", "+P", "+L", "+N", "+S", "+B", "+R"), "987654321", "abcdefghi"
    views, plane_moves, offsets = rules.VIEWS, rules.PLANE_MOVES, rules.PLANE_OFFSETS
    max_legal_actions = rules.MAX_ACTIONS

    def __init__(self, max_moves: int = 512, declaration: bool = True) -> None:
        super().__init__(ShogiSettings.parse({"max_moves": max_moves, "declaration": declaration}, self.name))
        self.start.may_declare = declaration

    def _parse_fields(self, fields: list[str]) -> tuple[Array, int]:
        if not 3 <= len(fields) <= 4:
            raise ValueError("it should have a board, a side, the hands and, if known, the move number")
        board, player, hands = (
            self._parse_board(fields[0]),
            read_player(fields[1], ("b", "w")),
            _read_hands(fields[2]),
        )
        _check_material(board, hands)
        plies = max(read_counter([*fields, "1"][3], "move number") - 1, 0)
        return np.array([*board.ravel(), *hands.ravel(), plies], np.int16), player

    def _format_state_fields(self, state_values: list[int], player: int) -> str:
        hands = (
            "".join(_format_hand_entries(state_values[:HAND_KINDS]))
            + "".join(_format_hand_entries(state_values[HAND_KINDS:-1])).lower()
        )
        return f"{'bw'[player]} {hands or '-'} {state_values[-1] + 1}"

    def format_diagram(self, position: ShogiPosition) -> str:
        black, white = (self.format_hand(position, player) for player in (0, 1))
        return f"{white}\n{super().format_diagram(position)}\n{black}"

    def _format_plane_move(self, origin: str, target: str, plane: int) -> str:
        if plane >= DROPS:
            return f"{HAND_LETTERS[plane - DROPS]}*{target}"
        return origin + target + "+" * (plane >= PROMOTIONS)

    def format_hand(self, position: ShogiPosition, player: int) -> str:
        hand_text = " ".join(_format_hand_entries(position.hands[player].tolist()))
        return f"{self.sides[player]} holds {hand_text or 'nothing'}"
