"""The rules of chess and shogi, against published perft counts, set positions, python-chess and cshogi."""

import collections
import random

import chess
import numpy as np
import pytest

from alphakit.arena.match import sample_opening
from alphakit.core.errors import AlphakitError
from alphakit.games.chess.game import Chess
from alphakit.games.interface import NO_SETUP, is_over, outcome, play
from alphakit.games.perft import count_leaf_nodes
from alphakit.games.shogi.game import Shogi

from helpers import (
    CHESS,
    RANDOM_GAME_COUNT,
    ROOT,
    SHOGI,
    create_piece_position,
    get_legal_move_names,
    run_alphakit_json,
)


@pytest.mark.parametrize(
    ("game", "position_text", "depth", "node_count"),
    [
        (CHESS, "startpos", 0, 1),
        (CHESS, "startpos", 1, 20),
        (CHESS, "startpos", 5, 4_865_609),
        (CHESS, "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 4, 4_085_603),
        (CHESS, "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 6, 11_030_083),
        (CHESS, "r2q1rk1/pP1p2pp/Q4n2/bbp1p3/Np6/1B3NBn/pPPP1PPP/R3K2R b KQ -", 4, 422_333),
        (SHOGI, "startpos", 4, 719_731),
        (SHOGI, "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w GR5pnsg", 3, 4_809_015),
        (SHOGI, "R8/2K1S1SSk/4B4/9/9/9/9/9/1L1L1L3 b RBGSNLP3g3n17p", 2, 105_677),
    ],
)
def test_perft_gives_the_published_counts(game, position_text, depth, node_count):
    assert count_leaf_nodes(game, create_piece_position(game, position_text), depth) == node_count


def check_and_play_random_move(game, position, rng, expected):
    """Check the legal moves and their indices, then play one of them and return its name."""
    actions = game.get_legal_actions(position)
    move_names = [game.move_name(position, action) for action in actions]
    assert sorted(move_names) == sorted(expected)
    assert len(set(actions)) == len(actions)
    index = rng.randrange(len(actions))
    assert game.parse_move(position, move_names[index]) == actions[index]
    play(position, actions[index])
    return move_names[index]


def test_random_chess_games_agree_with_python_chess():
    endings = collections.Counter()
    for seed in range(RANDOM_GAME_COUNT):
        rng, board, position = random.Random(seed), chess.Board(), CHESS.create_start_position()
        while not (
            termination := board.outcome()
            or board.is_repetition(3)
            or board.is_fifty_moves()
            or board.ply() == 512
        ):
            assert not is_over(position)
            board.push_uci(
                check_and_play_random_move(CHESS, position, rng, [move.uci() for move in board.legal_moves])
            )
        assert is_over(position)
        assert outcome(position) == -board.is_checkmate()
        endings[getattr(termination, "termination", "draw rule or move cap")] += 1
    assert len(endings) >= 4


def test_random_shogi_games_agree_with_cshogi():
    cshogi = pytest.importorskip("cshogi")
    for seed in range(RANDOM_GAME_COUNT):
        rng, board, position = random.Random(seed), cshogi.Board(), SHOGI.create_start_position()
        position_counts = collections.Counter([board.zobrist_hash()])
        while not (board.is_game_over() or board.is_nyugyoku() or position_counts[board.zobrist_hash()] == 4):
            if board.move_number > 512:
                break
            assert not is_over(position)
            board.push_usi(
                check_and_play_random_move(
                    SHOGI, position, rng, list(map(cshogi.move_to_usi, board.legal_moves))
                )
            )
            position_counts[board.zobrist_hash()] += 1
        assert is_over(position)
        assert outcome(position) == board.is_nyugyoku() - board.is_game_over()


@pytest.mark.parametrize(
    ("game", "position_text", "move", "square", "plane"),
    [
        (CHESS, "startpos", "e2e4", 52, 1),
        (CHESS, "startpos moves e2e4", "e7e5", 52, 1),
        (CHESS, "startpos moves e2e4", "g8f6", 62, 63),
        (CHESS, "r3k3/8/8/8/8/8/8/4K3 b q -", "e8c8", 60, 43),
        (CHESS, "1r2k3/P7/8/8/8/8/8/4K3 w - -", "a7a8q", 8, 0),
        (CHESS, "4k3/8/8/8/8/8/p7/1R2K3 b - -", "a2b1r", 8, 72),
        (SHOGI, "startpos", "7g7f", 56, 0),
        (SHOGI, "startpos moves 7g7f", "3c3d", 56, 0),
        (SHOGI, "startpos moves 7g7f 3c3d", "8h2b+", 64, 66 + 8 + 5),
        (SHOGI, "4k4/9/9/9/4n4/9/9/9/4K4 w r", "5e4g+", 40, 131),
        (SHOGI, "4k4/9/9/9/4n4/9/9/9/4K4 w r", "R*1i", 0, 138),
    ],
)
def test_an_action_encodes_the_source_square_and_a_plane_from_the_movers_perspective(
    game, position_text, move, square, plane
):
    assert (CHESS.action_count, SHOGI.action_count) == (4672, 11_259)
    assert divmod(game.parse_move(create_piece_position(game, position_text), move), game.move_planes) == (
        square,
        plane,
    )


KNIGHT_CYCLE = "g1f3 g8f6 f3g1 f6g8 "
ROOK_CYCLE = "2h3h 8b7b 3h2h 7b8b "
CHECK_CYCLE = "2e1e 1a2a 1e2e 2a1a "
ENTERING_KING_BOARD = "+R+B+P+P+P+P+P+P+P/+P3K4/9/9/9/9/9/9/4k4"


@pytest.mark.parametrize(
    ("game", "position_text", "expected_outcome"),
    [
        (CHESS, "startpos moves f2f3 e7e5 g2g4 d8h4", -1),
        (CHESS, "7k/5Q2/8/8/8/8/8/K7 b - -", 0),
        (CHESS, f"startpos moves {KNIGHT_CYCLE} g1f3 g8f6 f3g1", None),
        (CHESS, f"startpos moves {KNIGHT_CYCLE * 2}", 0),
        (CHESS, f"startpos moves e2e4 e7e5 {KNIGHT_CYCLE * 2}", 0),  # En passant was not possible.
        (CHESS, f"startpos moves e2e4 a7a6 e4e5 d7d5 {KNIGHT_CYCLE * 2}", None),
        (CHESS, "4k3/8/8/8/8/8/8/4K2R w K - moves" + " h1h2 e8e7 h2h1 e7e8" * 2, None),
        (CHESS, "7k/8/6K1/8/8/8/8/R7 w - - 98 70 moves a1a2", None),
        (CHESS, "7k/8/6K1/8/8/8/8/R7 w - - 99 70 moves a1a2", 0),
        (CHESS, "7k/8/6K1/8/8/8/8/R7 w - - 99 70 moves a1a8", -1),
        (CHESS, "7k/8/8/8/8/8/8/KN6 w - -", 0),
        (CHESS, "6bk/8/8/8/8/8/8/KB6 w - -", 0),
        (CHESS, "5b1k/8/8/8/8/8/8/KB6 w - -", None),
        (CHESS, "6nk/8/8/8/8/8/8/KN6 w - -", None),
        (SHOGI, f"startpos moves {ROOK_CYCLE * 2}", None),
        (SHOGI, f"startpos moves {ROOK_CYCLE * 3}", 0),
        (SHOGI, f"8k/9/9/9/7R1/9/9/9/K8 b - moves {CHECK_CYCLE * 3}", -1),
        (SHOGI, f"8k/9/9/9/8R/9/9/9/K8 w - moves {'1a2a 1e2e 2a1a 2e1e ' * 3}", 1),
        (SHOGI, f"8k/9/9/9/7R1/9/9/9/K8 b - moves 2e3e 1a1b 3e2e 1b1a {CHECK_CYCLE * 2}", 0),
        (SHOGI, "8k/6G2/7G1/9/9/9/9/9/K8 w -", -1),  # No legal move, without check.
        (SHOGI, f"{ENTERING_KING_BOARD} b RB", 1),
        (SHOGI, f"{ENTERING_KING_BOARD} b R4G", None),
        (SHOGI, "4K4/9/9/9/9/9/9/4k3+p/+p+p+p+p+p+p+p+b+r w r4g", 1),
        (SHOGI, f"{ENTERING_KING_BOARD.replace('+P3K', '4K')} b RBP", None),
        (SHOGI, f"{ENTERING_KING_BOARD.replace('/9/', '/4g4/', 1)} b RB", None),
        (Shogi(declaration=False), f"{ENTERING_KING_BOARD} b RB", None),
    ],
)
def test_terminal_positions_have_the_expected_outcome(game, position_text, expected_outcome):
    position = create_piece_position(game, position_text)
    assert (outcome(position) if is_over(position) else None) == expected_outcome


@pytest.mark.parametrize("game", [Chess(max_moves=20), Shogi(max_moves=20)])
def test_the_move_cap_is_a_draw_unless_draw_rules_are_disabled(game):
    moves = sample_opening(game, 30, seed=0)
    position = game.create_position(NO_SETUP, 0, moves)
    assert len(moves) == 19
    play(position, game.get_legal_actions(position)[0])
    assert (is_over(position), outcome(position)) == (True, 0)
    game.disable_draw_rules(position)
    assert not is_over(position)


@pytest.mark.parametrize(
    ("position_text", "legal", "illegal"),
    [
        ("4k4/9/9/9/9/9/P8/+P8/1+P2K4 b P", "P*8e P*7b", "P*9e P*8a"),
        ("4k4/9/9/9/9/9/9/9/4K4 b NL", "N*1c L*1b", "N*1b N*1a L*1a"),
        ("4k4/P8/1S7/7N1/8L/9/9/9/4K4 b -", "9b9a+ 2d3b+ 1e1b 1e1b+ 8c9d 8c9d+", "9b9a 2d3b 1e1a 1e1d+"),
        ("kn7/9/1G7/9/9/9/9/9/8K b PL", "L*9b", "P*9b"),
        ("ks7/9/1G7/9/9/9/9/9/8K b P", "P*9b", ""),
        ("ks1R5/9/1G7/9/9/9/9/9/8K b P", "P*9c", "P*9b"),
    ],
    ids=["two pawns", "immobile pieces", "promotion", "pawn-drop mate", "capturable pawn", "pinned capturer"],
)
def test_shogi_drop_and_promotion_restrictions_are_enforced(position_text, legal, illegal):
    moves = get_legal_move_names(SHOGI, create_piece_position(SHOGI, position_text))
    assert set(f"{legal} {illegal}".split()) & moves == set(legal.split())


@pytest.mark.parametrize(
    ("game", "position_text", "reason"),
    [
        (CHESS, "", "should have a board"),
        (CHESS, "8/8/8/8/8/8/8/K7 w - -", "one king"),
        (CHESS, "k7/8/8/8/8/8/8/K8 w - -", "8 ranks of 8"),
        (CHESS, "k7/8/8/8/8/8/8/Kx6 w - -", "'x' is not a piece"),
        (CHESS, "k7/8/8/8/8/8/8/KP6 w - -", "first or last rank"),
        (CHESS, "k7/8/8/8/8/8/R7/K7 w - -", "not to move is in check"),
        (CHESS, "k7/8/8/8/8/PPPPPPPP/1QQ5/K7 w - -", "more pieces"),
        (CHESS, "k7/8/8/8/8/8/8/K7 white - -", "w or b"),
        (CHESS, "k7/8/8/8/8/8/8/K7 w Aa -", "castling"),
        (CHESS, "k7/8/8/8/8/8/8/K7 w - e5", "en passant"),
        (CHESS, "k7/8/8/8/8/8/8/K7 w - - -1 1", "halfmove clock"),
        (SHOGI, "k8/9/9/9/9/9/9/9/K8 b 19P", "more pieces"),
        (SHOGI, "k8/9/9/9/9/9/9/9/K8 b K", "hands"),
        (SHOGI, "k8/9/9/9/P8/P8/9/9/K8 b -", "two pawns"),
        (SHOGI, "k8/9/9/9/9/9/9/8n/K8 b -", "never move"),
        (SHOGI, "k8/9/9/9/9/9/9/9/K+G7 b -", "not a piece"),
    ],
)
def test_an_invalid_position_is_rejected_with_its_reason(game, position_text, reason):
    with pytest.raises(AlphakitError, match=reason):
        game.read_position(position_text)


def test_the_standard_start_is_stored_as_no_setup_and_impossible_castling_rights_are_dropped():
    assert np.array_equal(CHESS.read_position(chess.STARTING_FEN)[0], NO_SETUP)
    assert {"e1g1", "e1c1"} & get_legal_move_names(
        CHESS, create_piece_position(CHESS, "k7/8/8/8/8/8/8/4K2R w KQkq -")
    ) == {"e1g1"}


@pytest.mark.parametrize(
    ("game", "position_text", "node_count"),
    [
        ("chess", "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 2039),
        ("shogi", "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w GR5pnsg", 28_684),
    ],
)
def test_the_rules_run_with_the_jit_disabled(game, position_text, node_count):
    assert run_alphakit_json(
        ROOT, "perft", game, "--depth", 2, "--position", position_text, NUMBA_DISABLE_JIT="1"
    ) == {"nodes": node_count}
