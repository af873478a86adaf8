"""The bundled players load by name. Those of earlier releases also test that format version 1 still opens."""

import re

import pytest

import alphakit

from helpers import ROOT, run_alphakit_json, run_tool


def test_the_19x19_policy_opens_in_the_corners(tmp_path):
    commands = "boardsize 19\n" + "genmove b\ngenmove w\n" * 2
    responses = run_tool(
        tmp_path, "alphakit", "engine", "alphago_sl-19x19,temperature=0", stdin=commands
    ).stdout
    assert len(re.findall(r"= [C-EP-R](?:[3-5]|1[5-7])\n", responses)) == 4


def test_the_9x9_alphago_beats_its_own_policy_network(tmp_path):
    players = ("alphago-9x9", "alphago-9x9/ag_sl")
    assert run_alphakit_json(tmp_path, "match", *players, "--games", 10, "--simulations", 32)["wins"] > 5


@pytest.mark.parametrize("name", ["alphago_zero-9x9", "alphazero-9x9", "alphazero-9x9-modern"])
def test_a_zero_player_beats_uct_with_ten_times_its_simulations(tmp_path, name):
    assert (
        run_alphakit_json(tmp_path, "match", name, "uct:320", "--games", 10, "--simulations", 32)["wins"] > 7
    )


@pytest.mark.parametrize(
    ("kind", "network_name"), [("alphago_zero", "4x32_step28000"), ("alphazero", "alphazero_4x32_step7000")]
)
def test_a_zero_player_of_format_1_loads_and_finds_a_capture(tmp_path, kind, network_name):
    (ROOT / f"tests/format_1/{kind}_player.json").copy(tmp_path / "player.json")
    (ROOT / f"pipelines/ladders/9x9/{network_name}.safetensors").copy(tmp_path / "network.safetensors")
    player = alphakit.load_player(tmp_path)
    board = player.new_board().play("D5", "E5", "E6", "E4", "F5", "F3", "D4", "D3", "F4", "G3")
    assert player.search(board).moves[0].move == "E3"


def test_the_players_ladders_and_reference_run_fit_in_20_megabytes():
    files = [
        path
        for directory in ("data/players", "docs/reference", "pipelines/ladders")
        for path in (ROOT / directory).rglob("*")
    ]
    assert sum(path.stat().st_size for path in files if path.is_file()) < 20e6


def test_the_chess_player_finds_a_mate_in_one_with_its_default_settings():
    board = alphakit.new_board("chess")
    for move in ("f2f3", "e7e5", "g2g4"):
        board = board.play(move)
    assert alphakit.load_player("alphazero-chess").search(board).moves[0].move == "d8h4"
