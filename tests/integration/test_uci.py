"""Both sides of UCI and USI. python-chess and cshogi are the controllers."""

import io
import shlex
import sys
import threading
import time
from pathlib import Path

import chess.engine
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alphago_zero.player import ZeroPlayer
from alphakit.api.player_spec import create_untrained_player
from alphakit.arena.game_runner import play_games
from alphakit.arena.match import create_match_specs
from alphakit.core.errors import AlphakitError
from alphakit.protocols.parallel_evaluator import ParallelEvaluator
from alphakit.protocols.uci_engine import UciEngine
from alphakit.records.record import Ending
from alphakit.search.alpha_beta import AlphaBetaPlayer
from alphakit.search.baselines import RandomPlayer

from helpers import CHESS, SHOGI, SMOKE, FakeNetwork

ALPHAKIT = str(Path(sys.executable).with_name("alphakit"))
BACK_RANK_MATE = "position fen 6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1"


def create_zero_player(game=CHESS, **overrides):
    return ZeroPlayer("zero", game, FakeNetwork(game), SMOKE.az.chess.search.copy_with_overrides(**overrides))


def run_commands(commands, player=None, output=None):
    output = output or io.StringIO()
    UciEngine(player or create_zero_player(), 0, None, output).serve_commands(
        commands.split(";") if isinstance(commands, str) else commands
    )
    return output.getvalue().splitlines()


def test_a_search_reports_its_score_and_variation():
    *_, info, best_move = run_commands(f"{BACK_RANK_MATE};go nodes 300")
    assert info.startswith("info depth 1 score mate 1 nodes 300 time ")
    assert (info.partition(" pv ")[2], best_move) == ("a1a8", "bestmove a1a8")
    info = run_commands("position startpos moves e2e4 d7d5 d1g4;go depth 2", AlphaBetaPlayer(CHESS, 2))[
        -2
    ].split()
    assert 800 < int(info[info.index("cp") + 1]) < 1000


@pytest.mark.parametrize(
    "command",
    [
        *("position", "position moves e2e4", "position fen", "position fen 8/8 w - - 0 1", "position sfen x"),
        *("position startpos moves e2e5", "position startpos moves e2e4 e2e4", "position startpos e2e4"),
    ],
)
def test_go_after_a_rejected_position_gives_the_null_move(command):
    replies = run_commands(f"{BACK_RANK_MATE};{command};go nodes 300;{BACK_RANK_MATE};go nodes 300")
    assert [line[:18] for line in replies[:3]] == ["info string error:"] * 2 + ["bestmove 0000"]
    assert replies[-1] == "bestmove a1a8"


@pytest.mark.parametrize(
    "command",
    [
        *("go nodes", "go movetime soon", "go nodes 99999999999", "go searchmoves a1b2", "nonsense"),
        *("setoption", "setoption name Hash value 0", "setoption name Colour value 1"),
    ],
)
def test_a_bad_command_gets_an_error_and_changes_nothing(command):
    error, *replies, best_move = run_commands(f"{BACK_RANK_MATE};{command};go nodes 300")
    assert error.startswith("info string error: ")
    assert ("bestmove 0000" in replies) == command.startswith("go")
    assert best_move == "bestmove a1a8"


@pytest.mark.parametrize("square", ["d3", "d6"])
def test_a_stale_en_passant_square_is_ignored(square):
    fen = "6k1/5ppp/8/4P3/8/8/5PPP/R5K1 w - {} 0 1"
    assert CHESS.write_position(*CHESS.read_position(fen.format(square))) == fen.format("-")


def get_node_count(replies):
    return int(replies[-2].partition(" nodes ")[2].split()[0])


def test_hash_limits_the_tree_and_reports_it():
    replies = run_commands("setoption name Hash value 1;go nodes 5000")
    assert "Hash" in replies[-3]
    assert 500 < get_node_count(replies) < 2500
    assert get_node_count(run_commands("go nodes 5000")) == 5000


def test_nodes_enlarges_the_tree(monkeypatch):
    monkeypatch.setattr("alphakit.search.agent.OPEN_ENDED_EDGES", 1)
    assert get_node_count(run_commands("go nodes 3000", create_zero_player(simulations=2))) == 3000


@pytest.mark.parametrize("go", ["go movetime 3000", "go wtime 60000 btime 60000"])
def test_move_overhead_shortens_the_search(go):
    assert get_node_count(run_commands(f"setoption name Move Overhead value 3000;{go}")) < 10


def test_threads_replaces_the_player_and_keeps_the_position():
    thread_ids, output = set(), io.StringIO()

    class ThreadRecordingNetwork(FakeNetwork):
        def __call__(self, planes, action_indices):
            thread_ids.add(threading.get_ident())
            return super().__call__(planes, action_indices)

    def create_threaded_player(thread_count):
        evaluator = ParallelEvaluator(ThreadRecordingNetwork(CHESS), thread_count)
        return ZeroPlayer("zero", CHESS, evaluator, SMOKE.az.chess.search.copy_with_overrides(leaf_batch=8))

    commands = [BACK_RANK_MATE, "setoption name Threads value 2", "go nodes 300"]
    UciEngine(create_zero_player(), 0, None, output, create_threaded_player).serve_commands(commands)
    assert output.getvalue().endswith("bestmove a1a8\n")
    assert len(thread_ids) > 1


def test_a_parallel_evaluator_keeps_the_order_of_its_rows():
    evaluator = ParallelEvaluator(lambda planes, indices: {"value": planes + indices}, 3)
    assert evaluator(np.arange(7), 10 * np.arange(9))["value"].tolist() == list(range(0, 77, 11))


@pytest.mark.parametrize(("go", "release"), [("go infinite", "stop"), ("go ponder movetime 1", "ponderhit")])
def test_an_unlimited_search_replies_to_isready_and_moves_only_when_released(go, release):
    output = io.StringIO()

    def generate_commands():
        yield from ("isready", BACK_RANK_MATE, go)
        while "info depth" not in output.getvalue():
            time.sleep(0.05)
        yield "isready"
        assert output.getvalue().count("readyok") == 2
        assert "bestmove" not in output.getvalue()
        yield release

    assert run_commands(generate_commands(), output=output)[-1] == "bestmove a1a8"


def test_a_position_does_not_depend_on_the_previous_position_command():
    fools_mate = "position startpos moves f2f3 e7e5 g2g4"
    for previous in (
        "position startpos moves f2f3",
        "position startpos moves e2e4",
        f"{fools_mate} a7a6",
        fools_mate,
    ):
        assert (
            run_commands(
                f"{previous};go nodes 50;{fools_mate};go nodes 300", create_zero_player(reuse_tree=True)
            )[-1]
            == "bestmove d8h4"
        )


@pytest.mark.parametrize(
    ("game", "position", "expected"),
    [
        (CHESS, "startpos moves f2f3 e7e5 g2g4 d8h4", "bestmove (none)"),
        (CHESS, "fen 7k/8/6K1/8/8/8/8/R7 w - - 140 600", "bestmove a1a8"),
        (SHOGI, "sfen 8k/6G2/7G1/9/9/9/9/9/K8 w - 1", "bestmove resign"),
        (SHOGI, "sfen +R+B+P+P+P+P+P+P+P/+P3K4/9/9/9/9/9/9/4k4 b RB 1", "bestmove win"),
    ],
)
def test_the_controller_decides_on_draws(game, position, expected):
    assert run_commands(f"position {position};go nodes 300", create_zero_player(game))[-1] == expected


TOKENS = "position startpos fen sfen moves e2e4 7g7f go nodes depth wtime byoyomi stop ponder infinite 3 -1 é"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([CHESS, SHOGI]), st.lists(st.lists(st.sampled_from(TOKENS.split())).map(" ".join)))
def test_no_input_stops_the_engine(game, lines):
    assert run_commands([*lines, "stop", "isready"], RandomPlayer(game))[-1] == "readyok"


def test_python_chess_plays_a_timed_game_through_the_command():
    board = chess.Board()
    with chess.engine.SimpleEngine.popen_uci(
        [ALPHAKIT, "engine", "uct:50", "--game=chess", "--simulations=50"], timeout=120
    ) as engine:
        engine.configure({"Threads": 4, "Hash": 512, "Move Overhead": 10})
        assert engine.analyse(board, chess.engine.Limit(nodes=40))["nodes"] == 40
        root_moves = {chess.Move.from_uci(name) for name in ("a2a3", "g1f3")}
        variations = engine.analyse(board, chess.engine.Limit(nodes=40), multipv=3, root_moves=root_moves)
        assert {variation["pv"][0] for variation in variations} == root_moves
        while not board.is_game_over() and board.ply() < 40:
            board.push(
                engine.play(
                    board, chess.engine.Limit(white_clock=1, black_clock=1, white_inc=0.1, black_inc=0.1)
                ).move
            )
    assert board.ply() == 40 or board.is_checkmate()


def test_cshogi_plays_a_timed_game_through_the_command(tmp_path):
    cshogi, usi = pytest.importorskip("cshogi"), pytest.importorskip("cshogi.usi")
    script = tmp_path / "engine"
    script.write_text(f"#!/bin/sh\nexec {shlex.quote(ALPHAKIT)} engine alphabeta:2 --game shogi\n")
    script.chmod(0o755)
    engine, board, moves = usi.Engine(str(script)), cshogi.Board(), []
    engine.isready()
    while not board.is_game_over() and len(moves) < 40:
        engine.position(moves)
        moves.append(engine.go(btime=0, wtime=0, byoyomi=200)[0])
        assert board.is_legal(board.move_from_usi(moves[-1]))
        board.push_usi(moves[-1])
    engine.quit()


FAKE_ENGINE = """
import sys
for line in sys.stdin:
    word = line.split()[0]
    open(sys.argv[1], "a").write(line)
    if word in ("uci", "usi"):
        print("option name Style type combo default Solid var Solid var Very Risky")
        print("option name Skill Level type spin default 2 min 0 max 9\\n" + word + "ok", flush=True)
    elif word == "isready":
        print("readyok", flush=True)
    elif word == "go":
        print("info depth 1\\nbestmove " + sys.argv[2], flush=True) if sys.argv[2] != "exit" else sys.exit()
"""


def play_against_fake_engine(directory, game, reply, options=""):
    (directory / "fake.py").write_text(FAKE_ENGINE)
    command = shlex.join([sys.executable, str(directory / "fake.py"), str(directory / "log"), reply])
    external_player = create_untrained_player(f"{'uci' if game is CHESS else 'usi'}:{command}{options}", game)
    return play_games(game, create_match_specs(external_player, RandomPlayer(game), range(1, 2), seed=0))


def test_an_external_engine_gets_its_options_and_may_resign(tmp_path):
    (record,) = play_against_fake_engine(tmp_path, SHOGI, "resign", ",skill level=7, movetime=20")
    assert (record.result, record.ending) == (1, Ending.RESIGNATION)
    assert (tmp_path / "log").read_text().splitlines()[1:6] == [
        "setoption name Skill Level value 7",
        "isready",
        "usinewgame",
        f"position startpos moves {SHOGI.move_name(SHOGI.start, record.moves[0])}",
        "go btime 0 wtime 0 byoyomi 20",
    ]


@pytest.mark.parametrize(
    ("reply", "options", "message"),
    [
        ("e2e4", "", "played the illegal move 'e2e4' at ply 2"),
        ("exit", "", "exited during 'go movetime 100'"),
        ("e7e5", ",Skil=1", "has no option 'Skil'"),
        ("e7e5", ",Skill Level=10", "from 0 to 9"),
        ("e7e5", ",Style=Risky", "one of Solid, Very Risky"),
        ("e7e5", ",nodes=many", "positive integer"),
    ],
)
def test_an_external_engines_error_is_reported(reply, options, message, tmp_path):
    with pytest.raises(AlphakitError, match=message):
        play_against_fake_engine(tmp_path, CHESS, reply, options)


@pytest.mark.parametrize(("game", "protocol"), [(CHESS, "uci"), (SHOGI, "usi")])
def test_our_client_and_our_engine_finish_games(game, protocol):
    external_player = create_untrained_player(
        f"{protocol}:{shlex.quote(ALPHAKIT)} engine alphabeta:2 --game {game.name},depth=2", game
    )
    records = play_games(
        game, create_match_specs(external_player, RandomPlayer(game), range(1), seed=0, opening_moves=2)
    )
    assert (records[0].result, records[0].ending) == (1, Ending.RULES)
