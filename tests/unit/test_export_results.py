"""The game records that `export` writes."""

import re

import numpy as np
import pytest

from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.records.dataset import save_games
from alphakit.records.formats import FORMATS
from alphakit.records.record import Ending, GameRecord
from pipelines.commands.export import export_source


def test_a_result_that_depends_on_dead_stones_is_kept(tmp_path):
    """Black walls off 28 points and White 21, and White's stone at B4 is dead."""
    game = Go(7, 0.5)
    walls = [f"{column}{row}" for row in range(1, 8) for column in "DE"]
    moves = np.array([game.parse_action(move) for move in [*walls, "pass", "B4", "pass", "pass"]])
    records = [GameRecord(moves, result=result, komi=0.5, ending=Ending.RULES) for result in (1.0, -1.0)]
    save_games(tmp_path / "games.h5", game, records)
    export_source(str(tmp_path / "games.h5"), tmp_path / "games.sgf", "alphazero", None)
    assert re.findall(r"RE\[(.*?)\]", (tmp_path / "games.sgf").read_text()) == ["B+6.5", "W+15.5"]


def test_a_game_without_a_record_format_is_rejected(tmp_path, monkeypatch):
    save_games(tmp_path / "games.h5", Go(7), [GameRecord(np.arange(3))])
    monkeypatch.delitem(FORMATS, "go")
    with pytest.raises(AlphakitError, match="go has no record format"):
        export_source(str(tmp_path / "games.h5"), tmp_path / "games.pgn", "alphazero", None)
    assert [path.name for path in tmp_path.iterdir()] == ["games.h5"]
