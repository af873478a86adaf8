"""The `play` command: its input, its output and its record."""

import io
import re
import sys

import chess.pgn
import pytest
from sgfmill import sgf

from alphago_zero.player import ZeroPlayer
from alphakit.core.errors import AlphakitError
from alphakit.games.catalogue import GAMES, GameEntry
from alphakit.games.go.game import Go
from alphakit.search.alpha_beta import AlphaBetaPlayer
from pipelines.commands.engine import play_in_terminal, serve_engine
from pipelines.commands.inspect import inspect_source
from pipelines.commands.record_file import RecordFile
from pipelines.commands.terminal import TerminalGame

from example_game import TicTacToe
from helpers import CHESS, SMOKE, FakeNetwork


def run_game(player, lines, record_path=None, user_side=0):
    output, record_file = io.StringIO(), record_path and RecordFile(player.game, record_path)
    TerminalGame(player, user_side, 0, output, record_file=record_file).play_game(iter(lines))
    return output.getvalue()


@pytest.fixture
def run_command(monkeypatch, capsys):
    def run(game_name, text, side=None, handicap=None, record_path=None):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        play_in_terminal("alphabeta:2", game_name, side, 0, None, handicap, record_path)
        return capsys.readouterr().out

    return run


def create_zero_player(game):
    """Return a player whose network gives the side to move a value of 0.5, and which searches once."""
    logits = [0] * game.area + [-30]
    search = SMOKE.agz.search.copy_with_overrides(simulations=1)
    return ZeroPlayer("zero", game, FakeNetwork(game, logits=logits, value=0.5), search)


def test_chess_input_needs_no_optional_package(run_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "chess", None)
    text = run_command("chess", "undo\ne5\nhelp\nE2E4\r\nundo\nmoves\nhint\nNf3\nd3\nNd2\nresign\n")
    assert "no move of yours" in text
    assert text.count("is not a legal move") == text.count("'e5' is not a legal move") == 1
    assert "  undo    Take back" in text
    assert "Na3 Nc3 Nf3 Nh3 a3" in text
    assert "alphabeta:2 would play" in text
    assert "'Nd2' is ambiguous. Type Nbd2 or Nfd2." in text
    assert text.endswith("You resign.\n")


def test_win_rates_are_for_the_user():
    text = run_game(create_zero_player(Go(9)), ["hint", "E5"])
    assert re.search(r"zero would play (\w+)\.\n  \1 +visits 1 +your win rate 25%", text)
    assert re.search(r"zero plays \w+\. Your win rate is 75%\.", text)


def test_no_win_rate_is_shown_for_a_komi_that_the_network_does_not_know():
    terminal = TerminalGame(create_zero_player(Go(9)), 0, 0, output := io.StringIO())
    terminal._position.komi = 0.5
    terminal.play_game(iter(["hint", "E5"]))
    assert "would play" in output.getvalue()
    assert "%" not in output.getvalue()


@pytest.mark.parametrize(("ending", "winner"), [("resign\n", 1), ("quit\n", None), ("", None)])
@pytest.mark.parametrize(
    ("game_name", "file_name", "move", "winners"),
    [
        ("go", "game.sgf", "E5", "BW"),
        ("chess", "game.pgn.gz", "e4", "WB"),
        ("shogi", "game.csa", "7g7f", "BW"),
    ],
)
def test_the_record_is_readable(game_name, file_name, move, winners, ending, winner, run_command, tmp_path):
    run_command(game_name, f"{move}\nundo\n{move}\n{ending}", record_path=tmp_path / file_name)
    (game,) = inspect_source(str(tmp_path / file_name))
    assert (game["moves"], game["problem"], game["winner"]) == (2, None, winner and winners[winner])


def test_the_record_is_current_at_each_prompt_and_after_an_interrupt(tmp_path):
    path = tmp_path / "game.pgn"

    def read_game():
        return chess.pgn.read_game(io.StringIO(path.read_text()))

    def generate_lines():
        for line, ply_count in (("Nf6", 3), ("undo", 1), ("Nc6", 3)):
            yield line
            assert read_game().end().ply() == ply_count
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_game(AlphaBetaPlayer(CHESS, 1), generate_lines(), path, user_side=1)
    game = read_game()
    assert [game.headers[tag] for tag in ("White", "Black", "Result")] == ["alphabeta:1", "Human", "*"]
    assert game.next().next().san() == "Nc6"


def test_a_finished_game_has_the_same_score_in_the_output_and_the_record(tmp_path):
    text = run_game(AlphaBetaPlayer(Go(5), 1), ["pass"] * 50, tmp_path / "game.sgf", user_side=1)
    assert "You lose (B+17.5).\n" in text
    assert "RE[B+17.5]" in (tmp_path / "game.sgf").read_text()


def test_the_opponents_resignation_is_recorded(tmp_path):
    player = create_zero_player(Go(9))
    player.resign_below = 0.9
    assert "zero resigns. You win." in run_game(player, ["hint", "E5"], tmp_path / "game.sgf")
    assert "RE[B+R]" in (tmp_path / "game.sgf").read_text()


def test_handicap_stones_survive_undo_and_are_recorded(run_command, tmp_path):
    text = run_command("go", "A1\nundo\nC3\nresign\n", handicap=2, record_path=tmp_path / "game.sgf")
    assert "'C3' is not a legal move" in text
    root, *nodes = sgf.Sgf_game.from_bytes((tmp_path / "game.sgf").read_bytes()).get_main_sequence()
    assert root.get("AB") == {(2, 2), (6, 6)}
    assert [root.get(name) for name in ("PB", "PW", "RE", "KM")] == ["Human", "alphabeta:2", "W+R", 7.5]
    assert root.get("HA") == 2
    assert [node.get_move()[0] for node in nodes] == ["w"]


def test_a_game_without_moves_leaves_no_file(run_command, tmp_path):
    assert "no move to save" in run_command("go", "E5\nundo\n", record_path=tmp_path / "game.sgf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("game_name", "handicap", "file_name", "message"),
    [
        ("go", None, "existing.sgf", "already exists"),
        ("go", None, "missing/game.sgf", "missing is not a"),
        ("chess", None, "game.sgf", "written as .pgn"),
        ("chess", None, "game.txt", "must end in .pgn"),
        ("chess", 2, "game.pgn", "is for Go"),
        ("go", 10, "game.sgf", "from 2 to 9"),
    ],
)
def test_bad_options_are_rejected_before_the_game(
    game_name, handicap, file_name, message, run_command, tmp_path
):
    (tmp_path / "existing.sgf").write_text("content")
    with pytest.raises(AlphakitError, match=message):
        run_command(game_name, "", handicap=handicap, record_path=tmp_path / file_name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["content"]


def test_a_file_that_appears_during_the_game_is_kept_and_the_moves_are_reported(tmp_path):
    def generate_lines():
        (tmp_path / "game.sgf").write_text("content")
        yield from ("C3", "quit")

    with pytest.raises(AlphakitError, match=r"already exists; the moves were C3 \w+$"):
        run_game(AlphaBetaPlayer(Go(5), 1), generate_lines(), tmp_path / "game.sgf")
    assert (tmp_path / "game.sgf").read_text() == "content"


def test_a_game_without_a_diagram_or_a_record_format_is_playable(run_command, monkeypatch, tmp_path):
    monkeypatch.setitem(GAMES, "tictactoe", GameEntry(TicTacToe))
    squares = "\n".join(column + row for column in "abc" for row in "123")
    text = run_command("tictactoe", f"help\nhint\n{squares}\n", side="white")
    assert text.startswith("You are O against")
    assert text.endswith(("You win.\n", "You lose.\n", "The game is drawn.\n"))
    with pytest.raises(AlphakitError, match="no record format"):
        run_command("tictactoe", "", record_path=tmp_path / "game.txt")
    with pytest.raises(AlphakitError, match="no engine protocol"):
        serve_engine("random", "tictactoe", 0, None, "fast", ponder=False)
