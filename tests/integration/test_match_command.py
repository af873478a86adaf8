"""Scoring of matches against external Go engines, and what a match keeps when it is stopped."""

import gzip
import re
import shlex
import signal
import sys
import time

import pytest

from alphakit.core.errors import AlphakitError
from pipelines.commands.match import play_match

from helpers import start_tool

# Each side builds a wall on 7x7. White also leaves a dead stone in Black's area of 28 points.
ENGINE = """
import pathlib, sys
mode, game_count = sys.argv[1], 0
for line in sys.stdin:
    command, *arguments = line.split()
    if command == "boardsize":
        game_count += 1
        moves = {"black": [f"D{row}" for row in range(1, 8)], "white": [f"E{row}" for row in range(1, 8)]}
        moves["white"].append("B4")
        if game_count == 4 and mode == "exit":
            sys.exit()
        if game_count == 4 and mode == "hang":
            pathlib.Path("hanging").touch()
            sys.stdin.read()
    reply = (moves[arguments[0]] or ["pass"]).pop(0) if command == "genmove" else ""
    print("=", reply, end="\\n\\n", flush=True)
"""


@pytest.fixture
def run_match(tmp_path, monkeypatch):
    monkeypatch.setenv("ALPHAKIT_THREADS", "1")
    (tmp_path / "engine.py").write_text(ENGINE)

    def run(mode, record, on_stop=None):
        names = (format_engine_name(tmp_path, mode), format_engine_name(tmp_path, "healthy"))
        rules = {"name": None, "size": 7, "komi": 0.5}
        options = {"simulations": None, "opening_moves": 0, "handicap": None, "precision": "fast"}
        return play_match(names, 4, 0, rules=rules, record=record, on_stop=on_stop, **options)

    return run


def format_engine_name(directory, mode):
    return "gtp:" + shlex.join([sys.executable, str(directory / "engine.py"), mode])


def list_results(content):
    return re.findall(r"RE\[(.*?)\]", content.decode())


def test_dead_stones_are_removed_in_the_summary_and_in_the_compressed_record(run_match, tmp_path):
    assert run_match("healthy", tmp_path / "games.sgf.gz")["first_player_wins"] == 4
    assert list_results(gzip.decompress((tmp_path / "games.sgf.gz").read_bytes())) == ["B+6.5"] * 4


def test_finished_games_are_kept_when_an_engine_exits(run_match, tmp_path):
    partial_result = {}
    with pytest.raises(
        AlphakitError, match=r"exited .* 3 of 4 games finished .*wins: 2, draws: 0, losses: 1"
    ):
        run_match("exit", tmp_path / "games.sgf", partial_result.update)
    assert partial_result.items() >= {"stopped": True, "games": 3, "wins": 2, "losses": 1}.items()
    assert list_results((tmp_path / "games.sgf").read_bytes()) == ["B+6.5"] * 3


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_finished_games_are_kept_on_a_signal(signal_number, tmp_path):
    (tmp_path / "engine.py").write_text(ENGINE)
    names = (format_engine_name(tmp_path, mode) for mode in ("hang", "healthy"))
    options = ("--size=7", "--komi=0.5", "--opening-moves=0", "--record=games.sgf")
    with start_tool(
        tmp_path,
        "alphakit",
        "match",
        *names,
        *options,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ALPHAKIT_THREADS="1",
    ) as process:
        while not (tmp_path / "hanging").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal_number)
        assert "3 of 20 games finished" in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + signal_number
    assert list_results((tmp_path / "games.sgf").read_bytes()) == ["B+6.5"] * 3
