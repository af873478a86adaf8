"""The GTP commands that analysis GUIs use: `version`, `loadsgf`, and `lz-analyze` with move restrictions."""

import importlib.metadata
import io
import os
import re
import subprocess
import time

import pytest

from alphago_zero.player import ZeroPlayer
from alphakit.api.player_spec import resolve_trained_player
from alphakit.games.go.game import Go
from alphakit.protocols.gtp_engine import GtpEngine
from alphakit.search.alpha_beta import AlphaBetaPlayer
from alphakit.search.baselines import RandomPlayer, UctPlayer

from helpers import ROOT, SMOKE, FakeNetwork, install_wheel

GAME = Go(9)
WALLS = ";".join(f"play b E{row};play w F{row}" for row in range(1, 10))  # Black leads by 1.5.


def create_zero_player():
    """Return a player that reuses its tree, and has nearly all of its prior on rank 9."""
    network = FakeNetwork(GAME, logits=[5] * 9 + [0] * 72 + [-30])
    return ZeroPlayer(
        "zero", GAME, network, SMOKE.agz.search.copy_with_overrides(simulations=200, leaf_batch=4)
    )


@pytest.fixture(params=["zero", "uct", "alphago"])
def player(request):
    if request.param == "alphago":
        return resolve_trained_player("alphago-9x9,expansion_threshold=1").load("fast", simulations=200)
    return create_zero_player() if request.param == "zero" else UctPlayer(GAME, 200)


def run_commands(commands, player=None):
    """Return the replies to `commands`. Each `lz-analyze` that succeeds runs until it has written a line."""
    output = io.StringIO()

    def generate_commands():
        for command in commands.split(";"):
            yield command
            deadline = time.monotonic() + 60
            while "lz-analyze" in command and not output.getvalue().endswith("\n\n"):
                if "info" in output.getvalue().rpartition("\n\n")[2]:
                    break
                assert time.monotonic() < deadline
                time.sleep(0.01)

    create_resized_player = None if player else lambda size: RandomPlayer(Go(size))
    GtpEngine(player or RandomPlayer(GAME), create_resized_player, 0, None).serve_commands(
        generate_commands(), output
    )
    return [reply.strip() for reply in output.getvalue().split("\n\n")[:-1]]


def list_variations(reply):
    return [text.split() for text in re.findall(r" pv ((?:(?:[A-J]\d|pass) ?)+)", reply)]


def list_root_moves(reply):
    return {variation[0] for variation in list_variations(reply)} - {"pass"}


def test_version_satisfies_lizzie_and_names_our_release():
    name, version = run_commands("1 name;2 version")
    assert name.split()[1] == "alphakit"
    assert int(version.split()[1].split(".")[1]) >= 15
    assert version.endswith(f"alphakit-{importlib.metadata.version('alphakit')}")


def test_the_engine_starts_in_another_directory_without_the_virtual_environment(tmp_path):
    command = [
        install_wheel() / "alphakit",
        "engine",
        ROOT / "data/players/alphago_zero-9x9",
        "--simulations=8",
    ]
    environment = {
        name: value for name, value in os.environ.items() if name not in ("PATH", "PYTHONPATH", "VIRTUAL_ENV")
    }
    output = subprocess.check_output(command, input="genmove b\n", text=True, cwd=tmp_path, env=environment)
    assert re.fullmatch(r"= [A-J]\d\n\n", output)
    assert not list(tmp_path.iterdir())


def test_a_restriction_applies_to_one_search_only(player):
    commands = "lz-analyze 1;lz-analyze 1 allow b A1,B2 1;lz-genmove_analyze b 0"
    _, restricted, unrestricted = run_commands(commands, player)
    assert {"A1", "B2"} >= list_root_moves(restricted) != set()
    assert list_root_moves(unrestricted) - {"A1", "B2"}
    assert sum(map(int, re.findall(r"visits (\d+)", unrestricted))) == 200


def test_avoid_applies_to_each_colour_for_its_number_of_plies(player):
    clauses = "allow b A9:B8 1 avoid w A9:J2 2 avoid b pass,resign 1 avoid b C9:J2 30"
    (reply,) = run_commands(f"lz-genmove_analyze b 0 {clauses}", player)
    variations = list_variations(reply)
    assert {variation[0] for variation in variations} <= {"A9", "B9", "A8", "B8"}
    assert max(map(len, variations)) >= 3
    for variation in variations:
        assert all(re.fullmatch(r".1|pass", move) for move in variation[1:2])
        assert all(re.fullmatch(r"[AB].|.1|pass", move) for move in variation[2:30:2])
    assert sum(map(int, re.findall(r"visits (\d+)", reply))) == 200


def test_lizzies_avoid_command_streams_without_the_avoided_moves(player):
    reply, _ = run_commands("lz-analyze 1 avoid b A9:J3 30 avoid w A9:J3 30;name", player)
    assert re.search(r"\b[A-J][12]\b", reply)
    assert not re.search(r"\b[A-J][3-9]\b", reply)


def test_a_rule_ends_after_its_last_ply():
    (reply,) = run_commands("lz-genmove_analyze b 0 allow b A1 1 avoid w A9:J9 1", create_zero_player())
    assert list_variations(reply)[0][1].endswith("9")


def test_an_allowed_move_that_fills_an_eye_is_searched(player):
    commands = "play b A2;play b B1;play b B2;lz-genmove_analyze b 0 allow b A1 1 avoid b pass 1"
    assert run_commands(commands, player)[-1].endswith("play A1")


@pytest.mark.parametrize("create_player", [create_zero_player, lambda: AlphaBetaPlayer(GAME, 2)])
def test_a_restriction_overrides_a_winning_pass_and_resignation(create_player):
    player = create_player()
    player.resign_below = 0.9
    commands = f"{WALLS};play w pass;lz-genmove_analyze b 0 allow b C3 1 avoid b pass 1"
    assert run_commands(commands, player)[-1].endswith("play C3")


def test_minmoves_reports_unvisited_moves():
    (reply,) = run_commands("lz-genmove_analyze b interval 0 minmoves 40", create_zero_player())
    assert len(list_variations(reply)) == 40


def test_bad_analysis_arguments_get_an_error_and_change_nothing():
    arguments = (
        *("allow", "allow b A1", "allow x A1 1", "allow b Z1 1", "avoid b A1 0", "avoid b A1, 1", "minmoves"),
        *("avoid b A1:pass 1", "avoid b A1:B2:C3 1", "b allow b E5 1 avoid b pass 1"),
    )
    commands = "".join(f"lz-analyze {text};" for text in arguments)
    _, *errors, first_undo, second_undo = run_commands(f"play b E5;{commands}undo;undo", create_zero_player())
    assert [error[0] for error in errors] == ["?"] * len(arguments)
    assert (first_undo, second_undo) == ("=", "? cannot undo")


def test_loadsgf_sets_the_size_the_komi_the_setup_and_the_history(tmp_path):
    path = tmp_path / "Game One.sgf"
    path.write_text("(;SZ[7]KM[0.5]AB[aa][bb]AW[gg];W[cc];W[dd](;B[ee])(;B[ff]))")
    query = "final_status_list alive;final_status_list dead;final_status_list seki"

    def list_stones(commands):
        return sorted(" ".join(run_commands(f"{commands};{query}")[-3:]).replace("=", "").split())

    assert list_stones(f"loadsgf {path}") == ["A7", "B6", "C5", "D4", "E3", "G1"]
    assert list_stones(f"loadsgf {path} 999") == list_stones(f"loadsgf {path}")
    assert list_stones(f"loadsgf {path} 3") == ["A7", "B6", "C5", "D4", "G1"]
    assert list_stones(f"loadsgf {path} 1") == ["A7", "B6", "G1"]
    assert list_stones(f"loadsgf {path};undo;undo;undo;undo") == ["A7", "B6", "G1"]
    path.write_text("(;SZ[9]KM[3.5])")
    assert run_commands(f"loadsgf {path};final_score") == ["=", "= W+3.5"]


@pytest.mark.parametrize(("properties", "expected"), [("PL[W]", "A1"), ("PL[B]", "B2"), ("HA[2]", "A1")])
def test_loadsgf_finds_the_player_to_move_in_a_file_without_moves(properties, expected, tmp_path):
    (tmp_path / "problem.sgf").write_text(f"(;SZ[9]AB[cc][gg]{properties})")
    commands = f"loadsgf {tmp_path / 'problem.sgf'};lz-genmove_analyze 0 allow w A1 1 allow b B2 1"
    assert run_commands(commands, create_zero_player())[-1].endswith(f"play {expected}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot load file"),
        ("", "cannot load file"),
        ("(;SZ[9];B[aa]", "cannot load file"),
        ("(;SZ[9];B[aa];W[aa])", "cannot load file: illegal move"),
        ("(;SZ[9]AB[aa]AW[ab][ba])", "cannot load file: setup stones"),
        ("(;SZ[9];B[aa];AW[bb];B[cc])", "cannot load file: setup after"),
        ("(;SZ[19];B[aa])", "unacceptable size"),
    ],
)
def test_a_failed_loadsgf_changes_nothing(content, message, tmp_path):
    if content is not None:
        (tmp_path / "game.sgf").write_text(content)
    commands = f"play b E5;showboard;loadsgf {tmp_path / 'game.sgf'};showboard"
    _, board_before, error, board_after = run_commands(commands, RandomPlayer(GAME))
    assert error.startswith(f"? {message}")
    assert board_after == board_before
