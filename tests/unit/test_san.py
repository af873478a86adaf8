"""Standard Algebraic Notation, with python-chess as the oracle."""

import random

import chess
import pytest

from alphakit.games.chess.san import find_san_actions, format_san

from helpers import CHESS, create_piece_position

CASTLING = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"
PROMOTION = "3r3k/4P3/8/8/8/8/8/K7 w - - 0 1"
BISHOP_AND_PAWN = "4k3/8/8/8/8/2n5/1P1B4/4K3 w - - 0 1"
EN_PASSANT = "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1"
THREE_QUEENS = "8/7k/8/8/8/Q7/8/Q1Q4K w - - 0 1"
PINNED_KNIGHT = "4r2k/8/8/8/8/8/4N3/1N2K3 w - - 0 1"
BACK_RANK_MATE = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 99 80"


def assert_matches_oracle(board):
    position = create_piece_position(CHESS, board.fen())
    for move in board.legal_moves:
        action = CHESS.parse_move(position, move.uci())
        assert format_san(CHESS, position, action) == board.san(move)
        for text in (board.san(move), board.lan(move), move.uci()):
            assert find_san_actions(CHESS, position, text) == [action], (board.fen(), text)


@pytest.mark.parametrize(
    "fen", [CASTLING, PROMOTION, BISHOP_AND_PAWN, EN_PASSANT, THREE_QUEENS, PINNED_KNIGHT, BACK_RANK_MATE]
)
def test_special_moves_match_the_oracle_for_both_sides(fen):
    assert_matches_oracle(chess.Board(fen))
    assert_matches_oracle(chess.Board(fen).mirror())


def test_a_random_game_matches_the_oracle():
    board, rng = chess.Board(), random.Random(0)
    while not board.is_game_over() and board.ply() < 200:
        if board.ply() % 21 == 0:
            assert_matches_oracle(board)
        board.push(rng.choice(list(board.legal_moves)))


@pytest.mark.parametrize(
    ("fen", "text", "expected"),
    [
        *(("startpos", text, "g1f3") for text in ("nf3", "NF3", "G1F3", "Ng1-f3", "Nf3!?")),
        *(("startpos", text, "b2b4") for text in ("B4", "B2B4")),
        *(("startpos", text, "") for text in ("", "e5", "O-O", "Ke2", "Pe4x", "e4=Q", "é", "+")),
        *((CASTLING, text, "e1c1") for text in ("0-0-0", "o-o-o", "OOO")),
        (PROMOTION, "exd8q", "e7d8q"),
        (PROMOTION, "e8", "e7e8b e7e8n e7e8q e7e8r"),
        (PROMOTION, "d8=Q", ""),
        (BISHOP_AND_PAWN, "be3", "d2e3"),
        (BISHOP_AND_PAWN, "bc3", "b2c3"),
        (BISHOP_AND_PAWN.replace("1P1B4", "1P6"), "Bxc3", ""),
        (THREE_QUEENS, "Qab2", "a1b2 a3b2"),
    ],
)
def test_informal_illegal_and_ambiguous_input(fen, text, expected):
    position = create_piece_position(CHESS, fen)
    actions = find_san_actions(CHESS, position, text)
    assert sorted(CHESS.move_name(position, action) for action in actions) == expected.split()
