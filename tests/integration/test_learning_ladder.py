"""The frozen ladders load, and a rung's own player gets its frozen rating."""

from types import SimpleNamespace
from unittest import mock

import pytest

from alphakit.arena.elo import Score, fit_rating_against
from alphakit.core.run import create_run
from pipelines.ablation.matches import rate_on_ladder
from pipelines.ladders.ladder import Ladder


@pytest.mark.parametrize(("board_size", "komi"), [(7, 8.5), (9, 7.5)])
def test_every_rung_loads(board_size, komi):
    ladder = Ladder(board_size)
    assert ladder.game.komi == komi
    assert all(ladder.load_rung(rung).simulations == rung["simulations"] for rung in ladder.rungs)


def test_rating_of_a_rung_covers_its_frozen_elo():
    ladder = Ladder(7)
    rung = ladder.rungs[2]
    rating, distinct_count = ladder.rate_player(ladder.load_rung(rung), 120, seed=0)
    margin = 50  # Games differ between processors, and a 95% interval alone would fail on one in 20.
    assert rating.low - margin < rung["elo"] < rating.high + margin
    assert rating.high - rating.low < 200
    assert distinct_count > 110


def rate_trial(directory, game_count):
    """Return a trial's scores, the number of matches played for them, and the run's count of games."""
    ladder, run = Ladder(7), create_run(directory, resume=True)
    trial = SimpleNamespace(name="a", player=ladder.load_rung(ladder.rungs[1]), metadata={})
    with mock.patch.object(ladder, "load_rung", wraps=ladder.load_rung) as load_rung:
        rate_on_ladder(run, SimpleNamespace(games=game_count), ladder, [trial])
    return trial.metadata["ladder"], load_rung.call_count, run.get_cost()["games"]


@pytest.mark.parametrize(("earlier_count", "game_count", "match_count"), [(30, 40, 2), (40, 30, 1)])
def test_changing_a_studys_games_reuses_its_complete_ladder_matches(
    tmp_path, earlier_count, game_count, match_count
):
    expected_scores, *_ = rate_trial(tmp_path / "new", game_count)
    rate_trial(tmp_path / "changed", earlier_count)
    assert rate_trial(tmp_path / "changed", game_count) == (expected_scores, match_count, game_count)


def test_rating_of_a_75_percent_score_is_191_above_the_opponent():
    rating = fit_rating_against([Score(1000, 7500, 10000)])
    assert rating == pytest.approx((1191, 1183, 1199), abs=1)
