"""`MultiPV` and `searchmoves` in UCI and USI."""

import io
import re

import pytest

from alphago_zero.player import ZeroPlayer
from alphakit.protocols.uci_engine import UciEngine
from alphakit.search.alpha_beta import AlphaBetaPlayer
from alphakit.search.baselines import RandomPlayer, UctPlayer

from helpers import CHESS, SHOGI, SMOKE, FakeNetwork

BACK_RANK_MATE = "position fen 6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1"


def create_zero_player(game=CHESS):
    search = SMOKE.az.chess.search.copy_with_overrides(reuse_tree=True, leaf_batch=4)
    return ZeroPlayer("zero", game, FakeNetwork(game), search)


@pytest.fixture(params=["zero", "uct", "alphabeta"])
def player(request):
    baselines = {"uct": UctPlayer(CHESS, 50), "alphabeta": AlphaBetaPlayer(CHESS, 2)}
    return baselines.get(request.param) or create_zero_player()


def run_commands(commands, player):
    output = io.StringIO()
    UciEngine(player, 0, None, output).serve_commands(commands.split(";"))
    return output.getvalue()


def list_best_moves(output):
    return re.findall(r"^bestmove (\S+)", output, re.MULTILINE)


def list_final_variations(output):
    """Return the rank, the score and the first move of each line in the last group of `info` lines."""
    final_lines = output[output.rindex(" multipv 1 ") :]
    return re.findall(r" multipv (\d+) score (\w+ -?\d+) .* pv (\S+)", final_lines)


def test_searchmoves_applies_to_one_search_only(player):
    searches = "go nodes 300;go searchmoves f2f3 h2h3 nodes 50;go nodes 300;go infinite searchmoves g1f1;stop"
    first, restricted, unrestricted, last = list_best_moves(
        run_commands(f"{BACK_RANK_MATE};{searches}", player)
    )
    assert restricted in ("f2f3", "h2h3")
    assert (first, unrestricted, last) == ("a1a8", "a1a8", "g1f1")


def test_no_visit_of_a_restricted_search_is_reused():
    commands = "go nodes 200 searchmoves e2e4;position startpos moves e2e4;go nodes 7"
    assert re.findall(r"nodes (\d+) .*\nbestmove", run_commands(commands, create_zero_player())) == [
        "200",
        "7",
    ]


def test_the_random_player_obeys_searchmoves():
    output = run_commands("go searchmoves a2a3 h2h4;" * 20, RandomPlayer(CHESS))
    assert set(list_best_moves(output)) == {"a2a3", "h2h4"}


def test_an_illegal_move_in_searchmoves_is_skipped_and_reported():
    output = run_commands("go nodes 5 searchmoves e2e5 a2a3", create_zero_player())
    assert "skips illegal moves: e2e5" in output
    assert list_best_moves(output) == ["a2a3"]


def test_multipv_reports_distinct_moves_with_the_best_first(player):
    output = run_commands(f"{BACK_RANK_MATE};setoption name MultiPV value 3;go nodes 300", player)
    ranks, scores, moves = zip(*list_final_variations(output), strict=True)
    assert (ranks, scores[0], moves[0], len(set(moves))) == (("1", "2", "3"), "mate 1", "a1a8", 3)
    assert all(score.startswith("cp") for score in scores[1:])
    assert list_best_moves(output) == ["a1a8"]


def test_multipv_is_limited_to_searchmoves(player):
    output = run_commands("setoption name MultiPV value 5;go nodes 30 searchmoves a2a3 e2e4", player)
    assert sorted(move for *_, move in list_final_variations(output)) == ["a2a3", "e2e4"]


def test_multipv_evaluates_moves_that_the_search_would_not_visit():
    player = create_zero_player()
    logits = [30 * (action == CHESS.parse_move(CHESS.start, "e2e4")) for action in range(CHESS.action_count)]
    player.evaluator = FakeNetwork(CHESS, logits=logits, value=0.0)
    output = run_commands("setoption name MultiPV value 4;go nodes 40", player)
    assert len(list_final_variations(output)) == 4
    assert " nodes 40 " in output


def test_alpha_beta_scores_each_variation_exactly():
    position = "position fen 7k/8/8/q2r4/1P2P3/8/8/7K w - - 0 1"
    output = run_commands(f"{position};setoption name MultiPV value 3;go", AlphaBetaPlayer(CHESS, 1))
    _, scores, moves = zip(*list_final_variations(output), strict=True)
    assert moves[:2] == ("b4a5", "e4d5")
    assert [int(score[3:]) for score in scores] == pytest.approx([-300, -700, -1200], rel=0.1)


def test_usi_plays_a_restricted_move_instead_of_resigning():
    player = create_zero_player(SHOGI)
    player.resign_below = 0.9
    output = run_commands("setoption name MultiPV value 2;go nodes 9;go nodes 9 searchmoves 7g7f", player)
    assert " multipv 2 " in output
    assert list_best_moves(output) == ["resign", "7g7f"]
