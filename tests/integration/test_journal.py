"""Self-play and ingestion resume from the progress that an interrupted run saved."""

import pytest

from alphago_zero.player import ZeroPlayer
from alphakit.arena import game_runner
from alphakit.arena.distributed import play_games_distributed
from alphakit.core import hardware
from alphakit.games.go.game import Go
from alphakit.records import ingest
from alphakit.records.formats import serialize_records
from alphakit.records.record import GameColumns

from helpers import SMOKE, FakeNetwork, create_run_context, play_random_games

GAME = Go(5)


class KilledError(Exception):
    pass


class FailingNetwork(FakeNetwork):
    flops = 10

    def __init__(self, max_call_count):
        super().__init__(GAME)
        self.max_call_count = max_call_count

    def __call__(self, planes, action_indices=None):
        if len(self.recorded_planes) == self.max_call_count:
            raise KilledError
        return super().__call__(planes)


def run_self_play(directory, max_call_count=None):
    network, run = FailingNetwork(max_call_count), create_run_context(directory)
    player = ZeroPlayer(
        "zero", GAME, network, SMOKE.az.go.search.copy_with_overrides(symmetries=True), SMOKE.az.go.self_play
    )
    columns = GameColumns.from_records(
        GAME, play_games_distributed(run, GAME, [game_runner.GameSpec(x, x, (player,)) for x in range(3)])
    ).columns
    return (
        {name: column.tolist() for name, column in columns.items()},
        run.get_cost(),
        len(network.recorded_planes),
    )


@pytest.mark.parametrize(("long_game_seconds", "max_repeated_calls"), [(1000, 17 * 50), (-1, 17)])
def test_saved_games_are_not_played_again(long_game_seconds, max_repeated_calls, tmp_path, monkeypatch):
    monkeypatch.setenv("ALPHAKIT_THREADS", "1")
    monkeypatch.setenv("ALPHAKIT_PARALLEL_GAMES", "1")
    *expected, call_count = run_self_play(tmp_path / "uninterrupted")
    monkeypatch.setattr(hardware, "get_save_interval_seconds", lambda: 0)
    monkeypatch.setattr(game_runner, "LONG_GAME_SECONDS", long_game_seconds)
    with pytest.raises(KilledError):
        run_self_play(tmp_path, call_count - 100)
    *actual, resumed_call_count = run_self_play(tmp_path)
    assert actual == expected
    assert 100 <= resumed_call_count <= 100 + max_repeated_calls < call_count


def test_ingestion_resumes_without_reading_games_twice(tmp_path, monkeypatch):
    games = list(play_random_games(9, 300))[:60]
    (tmp_path / "games.sgf").write_bytes(serialize_records(Go(9), games + games[:5]))
    expected = ingest.ingest_games([str(tmp_path / "games.sgf")], Go(9), tmp_path / "uninterrupted", 0.2)
    compute_canonical_key, calls = Go.compute_canonical_key, []

    def compute_key_or_fail(*arguments):
        calls.append(None)
        if len(calls) == 40:
            raise KilledError
        return compute_canonical_key(*arguments)

    monkeypatch.setattr(Go, "compute_canonical_key", compute_key_or_fail)
    monkeypatch.setattr(hardware, "get_save_interval_seconds", lambda: 0)
    arguments = [str(tmp_path / "games.sgf")], Go(9), tmp_path / "killed", 0.2, tmp_path / "scratch"
    with pytest.raises(KilledError):
        ingest.ingest_games(*arguments)
    assert ingest.ingest_games(*arguments) == expected
    assert len(calls) == 66
    for split in ingest.SPLITS:
        assert (tmp_path / f"uninterrupted/{split}.h5").read_bytes() == (
            tmp_path / f"killed/{split}.h5"
        ).read_bytes()
