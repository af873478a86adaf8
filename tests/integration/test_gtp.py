"""Both sides of the Go Text Protocol."""

import io
import re
import shlex
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alphago_zero.player import ZeroPlayer
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.arena.match import create_match_specs
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.games.interface import NO_SETUP
from alphakit.protocols.clock import Clock
from alphakit.protocols.gtp_engine import GtpEngine
from alphakit.protocols.gtp_player import GtpClient, GtpPlayer
from alphakit.records.record import Ending
from alphakit.search.baselines import RandomPlayer, UctPlayer

from helpers import SMOKE, FakeNetwork

GAME = Go(9)


def run_commands(commands, player=None, **options):
    """Return an engine's replies to `commands`. Without `player`, it plays randomly on any board size."""
    create_resized_player = None if player else lambda size: RandomPlayer(Go(size))
    output = io.StringIO()
    engine = GtpEngine(player or RandomPlayer(GAME), create_resized_player, 0, None, **options)
    engine.serve_commands(commands.split(";") if isinstance(commands, str) else commands, output)
    return [reply.strip() for reply in output.getvalue().split("\n\n")[:-1]]


def create_zero_player(network):
    return ZeroPlayer("zero", GAME, network, SMOKE.agz.search)


def test_ids_comments_and_line_endings_are_parsed():
    commands = "7 protocol_version\r\n;# a comment;;\tknown_command undo # yes;known_command x;quit;name"
    assert run_commands(commands) == ["=7 2", "= true", "= false", "="]


@pytest.mark.parametrize(
    "command",
    [
        *(
            "nonsense",
            "12",
            "play",
            "play b",
            "play red A1",
            "play b I5",
            "play b Z99",
            "play w E5",
            "genmove",
        ),
        *("boardsize 4", "boardsize x", "komi nan", "fixed_handicap 2", "set_free_handicap A1 A1"),
        *("time_settings 1 2", "time_settings -1 0 0", "time_left b x 0", "final_status_list x", "play b é"),
    ],
)
def test_a_bad_command_gets_an_error_and_changes_nothing(command):
    _, board_before, error, board_after, move = run_commands(
        f"play b E5;showboard;{command};showboard;play w D4"
    )
    assert (error[0], board_after, move) == ("?", board_before, "=")


def test_undo_restores_captured_stones():
    replies = run_commands("play w A1;play b A2;showboard;play b B1;showboard;undo;showboard")
    assert replies[2] == replies[6] != replies[4]
    assert run_commands("undo") == ["? cannot undo"]


def test_handicap_stones_persist_through_undo_and_komi():
    replies = run_commands("boardsize 19;fixed_handicap 2;genmove w;undo;komi 0;final_status_list alive;undo")
    assert set(replies[1].split()) == set(replies[5].split()) == {"=", "D4", "Q16"}
    assert replies[6] == "? cannot undo"


def test_a_ko_cannot_be_retaken_immediately():
    ko = "play b B1;play b A2;play w C1;play w B2;play w A1;play b B1"
    assert run_commands(ko)[-2:] == ["=", "? illegal move"]


def test_a_trained_player_rejects_another_board_size_and_accepts_another_komi(capsys):
    assert run_commands("boardsize 19;komi 6.5", create_zero_player(FakeNetwork(GAME))) == [
        "? unacceptable size",
        "=",
    ]
    assert "trained with komi 7.5" in capsys.readouterr().err


def test_a_game_reaches_a_final_score():
    replies = run_commands("genmove b;genmove w;" * 40 + "final_score", UctPlayer(Go(5), 200))
    assert "= pass;= pass" in ";".join(replies)
    assert replies[-1][:4] in ("= B+", "= W+")


@pytest.mark.parametrize("settings", [(60, 0, 0), (0, 10, 1), (5, 30, 10)])
def test_a_player_that_uses_each_time_limit_never_forfeits(settings):
    clock, total_seconds = Clock(*settings), 0.0
    for _ in range(150):
        target, limit = clock.compute_time_budget(1 / 20)
        assert target <= limit < clock.get_seconds_until_forfeit()
        clock.deduct_time(max(limit, 0))
        total_seconds += max(limit, 0)
    assert total_seconds > 50


def test_a_clock_replaces_the_fixed_budget():
    def count_evaluations(commands):
        network = FakeNetwork(GAME)
        run_commands(commands, create_zero_player(network))
        return len(network.recorded_planes)

    count_without_time = count_evaluations("time_settings 600 0 0;time_left b 0 0;genmove b")
    assert (
        count_without_time
        < count_evaluations("genmove b")
        < count_evaluations("time_settings 0 1 1;genmove b")
    )


@pytest.mark.parametrize("ponder", [False, True])
def test_pondering_searches_between_commands(ponder):
    network, has_searched = FakeNetwork(GAME), []

    def generate_commands():
        yield "genmove b"
        initial_count = len(network.recorded_planes)
        for _ in range(1000 if ponder else 10):
            if len(network.recorded_planes) < initial_count + 50:
                time.sleep(0.01)
        has_searched.append(len(network.recorded_planes) >= initial_count + 50)
        yield from ("play w pass", "genmove b")

    assert [
        reply[0] for reply in run_commands(generate_commands(), create_zero_player(network), ponder=ponder)
    ] == ["="] * 3
    assert has_searched == [ponder]


def list_wall_commands():
    """Return the commands for two walls. Black has 45 points, White has 36, and Black is to move."""
    return [f"play {prefix}{row}" for row in range(1, 10) for prefix in ("b E", "w F")]


def create_passing_player():
    """Return a Zero player whose priors are all on the pass."""
    return create_zero_player(FakeNetwork(GAME, logits=[0] * GAME.area + [30]))


def test_final_score_removes_the_stones_that_final_status_list_reports_as_dead():
    queries = ["final_score", *(f"final_status_list {status}" for status in ("dead", "seki", "alive"))]
    score, dead, seki, alive = run_commands([*list_wall_commands(), "play w C3", *queries])[-4:]
    assert (score, dead, seki, len(alive.split())) == ("= B+1.5", "= C3", "=", 1 + 18)


def test_a_handicap_gives_white_no_compensation():
    stones = " ".join(f"E{row}" for row in range(1, 10))
    commands = [f"set_free_handicap {stones}", *list_wall_commands()[1::2], "final_score"]
    assert run_commands(commands)[-1] == "= B+1.5"


@pytest.mark.parametrize(
    "player", [RandomPlayer(GAME), create_zero_player(FakeNetwork(GAME, logits=[0] * GAME.area + [-30]))]
)
def test_a_pass_that_wins_is_played(player):
    assert run_commands([*list_wall_commands(), "play w pass", "genmove b"], player)[-1] == "= pass"


@pytest.mark.parametrize(
    ("commands", "colour"),
    [
        pytest.param(["play w C3", "play w pass"], "b", id="loses if every stone counts as alive"),
        pytest.param(["play w C3", "play b pass"], "w", id="loses once dead stones are removed"),
        pytest.param(["play w C3"], "b", id="lets the opponent end the game"),
    ],
)
def test_no_pass_while_the_winner_depends_on_dead_stones(commands, colour):
    move = run_commands([*list_wall_commands(), *commands, f"genmove {colour}"], create_passing_player())[-1]
    assert re.fullmatch(r"= [A-J]\d", move)


SUPERKO_CYCLE = ("b A2", "w B1", "b B2", "w C2", "b J9", "w D1", "b J8", "w A1", "b C1", "w B1")


def test_a_move_that_only_superko_forbids_is_accepted():
    assert set(run_commands([f"play {move}" for move in SUPERKO_CYCLE])) == {"="}


def test_an_external_engine_may_repeat_a_position():
    *opening, repetition = (GAME.parse_action(move[2:]) for move in SUPERKO_CYCLE)
    assert repetition not in GAME.get_legal_actions(GAME.create_position(NO_SETUP, 0, opening))
    statement = r"print('= ' + ('resign' if 'black' in line else 'B1') + '\n')"
    engine = GtpPlayer(shlex.join([sys.executable, *format_engine_arguments(statement)]), GAME)
    (record,) = play_games(GAME, [GameSpec(0, 0, (engine,), opening=opening)])
    assert record.moves.tolist() == [*opening, repetition]


def test_a_network_resigns_only_under_its_training_komi():
    player = create_zero_player(FakeNetwork(GAME))
    player.resign_below = 0.5
    assert run_commands("genmove b", player) == ["= resign"]
    assert run_commands("komi 0.5;genmove b", player)[-1] != "= resign"


@pytest.mark.parametrize(("komi", "low", "high"), [(7.5, 5000, 5000), (70.5, 0, 2000), (-70.5, 8000, 10000)])
def test_win_rates_are_valid_for_the_komi(komi, low, high):
    commands = [*list_wall_commands(), f"komi {komi}", "lz-genmove_analyze b 0"]
    player = create_zero_player(FakeNetwork(GAME, logits=[0] * GAME.area + [-30]))
    win_rates = re.findall(r"winrate (\d+)", run_commands(commands, player)[-1])
    assert win_rates
    assert all(low <= int(win_rate) <= high for win_rate in win_rates)


def test_time_left_is_obeyed_without_time_settings():
    player = UctPlayer(GAME, 5000)
    analysis = run_commands("time_left b 0 0;lz-genmove_analyze b 0", player)[-1]
    assert sum(map(int, re.findall(r"visits (\d+)", analysis))) < 100


def play_against_engine(command):
    game = Go(5)
    players = GtpPlayer(shlex.join([sys.executable, *command]), game), RandomPlayer(game)
    return play_games(game, create_match_specs(*players, range(4), 0, opening_moves=2))


def format_engine_arguments(statement):
    return [
        "-uc",
        f"import sys, time\nfor line in sys.stdin: {statement} if 'genmove' in line else print('=\\n')",
    ]


def test_our_engine_plays_as_an_external_engine():
    records = play_against_engine(["-m", "pipelines", "engine", "uct:200"])
    assert [record.result for record in records] == [1, -1, 1, -1]


def test_an_external_engine_may_resign():
    records = play_against_engine(format_engine_arguments(r"print('= resign\n')"))
    assert [(record.result, record.ending) for record in records[:2]] == [
        (-1, Ending.RESIGNATION),
        (1, Ending.RESIGNATION),
    ]


@pytest.mark.parametrize(
    ("statement", "message"),
    [(r"print('= T19\n')", "illegal move 'T19'"), ("sys.exit()", "exited"), (r"print('? no\n')", "rejected")],
)
def test_an_external_engines_error_is_reported_not_scored(statement, message):
    with pytest.raises(AlphakitError, match=message):
        play_against_engine(format_engine_arguments(statement))


def test_an_engine_that_hangs_is_reported():
    client = GtpClient(
        shlex.join([sys.executable, *format_engine_arguments("time.sleep(60)")]), timeout_seconds=0.2
    )
    with pytest.raises(AlphakitError, match="did not reply"):
        client.send_command("genmove b")
    client.close()


def test_lz_analyze_streams_until_the_next_command():
    output = io.StringIO()

    def generate_commands():
        yield from ("play b E5", "3 lz-analyze w 1")
        while output.getvalue().count("\ninfo move") < 2:
            time.sleep(0.01)
        yield from ("lz-genmove_analyze w 0", "lz-analyze x", "lz-analyze w 1", "undo", "undo", "undo")

    GtpEngine(create_zero_player(FakeNetwork(GAME)), None, 0, None).serve_commands(
        generate_commands(), output
    )
    _, analysis, move, error, _, *undo_replies = output.getvalue().split("\n\n")[:-1]
    entry = r"info move (\w+) visits [1-9]\d* winrate \d+ prior \d+ order \d+ pv [\w ]+?"
    assert re.fullmatch(rf"=3 (\n({entry} ?)+)+", analysis[: analysis.index(" order 3")] + " order 3 pv x")
    assert re.fullmatch(r"= \ninfo move (\w+) .*\nplay \1", move)
    assert (error, undo_replies) == ("? syntax error", ["= ", "= ", "? cannot undo"])


TOKENS = "play genmove undo komi boardsize fixed_handicap time_settings time_left lz-analyze b w A1 2 5 -1 é"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(TOKENS.split()), max_size=4).map(" ".join)))
def test_no_input_stops_the_gtp_engine(lines):
    assert run_commands([*lines, "protocol_version"])[-1] == "= 2"
