"""The API and `evaluate` reject invalid arguments, and return no value for another komi."""

import os
import subprocess
import sys

import pytest

import alphakit
from alphakit.api.player_spec import resolve_trained_player
from alphakit.core.errors import AlphakitError
from pipelines.commands.evaluate import evaluate_player

from helpers import select_move

ZERO_PLAYER_NAME = "alphago_zero-9x9"


@pytest.fixture(scope="module")
def player():
    return alphakit.load_player(ZERO_PLAYER_NAME)


def write_record(path, *komis):
    games = zip(komis, ("cd", "cg"), strict=False)
    path.write_text("".join(f"(;SZ[9]KM[{komi}]RE[W+R];B[ee];W[ec];B[gd];W[{move}])" for komi, move in games))
    return str(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: alphakit.load_player(ZERO_PLAYER_NAME, precision="fp16"), "fast or float32, not 'fp16'"),
        (lambda _: alphakit.load_player(""), "should be a path"),
        (lambda _: alphakit.load_player(f"{ZERO_PLAYER_NAME},simulations=null"), "simulations is None"),
        (lambda _: alphakit.open_dataset(None), "should be a path"),
        (lambda _: alphakit.new_board("chess", ""), "bad FEN"),
        (lambda _: alphakit.new_board("chess", name="go"), "unknown key name"),
        (lambda _: alphakit.new_board("chess").with_komi(1), "unknown key komi"),
        (lambda _: alphakit.new_board("go").play("pass", "pass", "E5"), "the game is over"),
        (lambda _: alphakit.new_board("go").play(["E5"]), "a move should be of type str"),
        (lambda player: player.evaluate("E5"), "board should be of type Board"),
        (lambda player: player.search(player.new_board(), 0), "simulations is 0"),
        (lambda player: player.search(player.new_board(), seed=None), "seed should be an integer"),
        (lambda player: player.search_all(player.new_board()), "list of boards"),
        (lambda player: player.search_all([alphakit.new_board("go", size=7)]), "plays 9x9, not 7x7"),
    ],
)
def test_an_invalid_argument_raises(call, message, player):
    with pytest.raises(AlphakitError, match=message):
        call(player)


def test_a_finished_game_has_no_moves_and_its_outcome_as_value(player):
    board = player.new_board().play("pass", "pass")
    assert (board.legal_moves(), player.evaluate(board)) == ([], alphakit.Evaluation({}, -1))


@pytest.mark.filterwarnings("error")
def test_a_near_zero_temperature_selects_the_most_probable_move():
    near_zero_player, greedy_player = (
        resolve_trained_player(f"alphago-9x9/ag_sl,temperature={temperature}").load()
        for temperature in (1e-300, 0)
    )
    assert select_move(near_zero_player, near_zero_player.game.start) == select_move(
        greedy_player, greedy_player.game.start
    )


def test_another_komi_keeps_the_priors_and_has_no_network_value(player):
    trained_komi_board, other_komi_board = player.new_board(), alphakit.new_board("go", komi=40)
    assert player.evaluate(other_komi_board) == alphakit.Evaluation(
        player.evaluate(trained_komi_board).priors, None
    )
    assert (
        player.evaluate(other_komi_board.with_komi(7.5)).value
        == player.evaluate(trained_komi_board).value
        is not None
    )
    best = player.search(other_komi_board, 10).best
    assert (best.visits > 0, best.value, best.network_value) == (True, None, None)


def test_rollout_values_are_valid_for_any_komi_and_a_loaded_player_can_be_saved(tmp_path):
    alphakit.load_player("alphago-9x9", mixing=1.0).save(tmp_path)
    board = alphakit.new_board("go", komi=200)
    assert alphakit.load_player(tmp_path).search(board, 10).best.value == -1
    best = alphakit.load_player("alphago-9x9").search(board, 10).best
    assert (best.value, best.network_value, best.rollout_value) == (None, None, -1)


def test_evaluate_scores_values_only_on_games_with_the_networks_komi(tmp_path):
    trained_komi_scores, mixed_scores, other_komi_scores = (
        evaluate_player(ZERO_PLAYER_NAME, [write_record(tmp_path / "a.sgf", *komis)], None, 1, "float32")
        for komis in ([7.5], [7.5, 40], [40])
    )
    assert (mixed_scores["positions"], mixed_scores["value_positions"]) == (8, 4)
    assert mixed_scores["value_mse"] == pytest.approx(trained_komi_scores["value_mse"])
    assert (other_komi_scores["accuracy"], other_komi_scores["value_mse"]) == (
        trained_komi_scores["accuracy"],
        None,
    )


TELEMETRY_PROGRAM = """
import os, sys

class ImportGuard:
    def find_spec(name, *_):
        assert name != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.meta_path.insert(0, ImportGuard)
from alphakit.api.player_spec import resolve_trained_player
evaluator = resolve_trained_player("alphago_zero-9x9").create_evaluator("network", "fast")
evaluator(evaluator.allocate_planes(1))
"""


def test_onnxruntime_stores_no_identifier_or_events(tmp_path):
    """ImportGuard blocks the import if telemetry is enabled, so a failing run sends nothing either."""
    home = tmp_path / "home"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment |= {"HOME": str(home), "NUMBA_CACHE_DIR": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", TELEMETRY_PROGRAM], env=environment, cwd=home, check=True)
    assert not list(home.iterdir())
