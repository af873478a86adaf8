"""Self-play whose slots stay full: its games, its batches, and its independence of threads and restarts."""

import collections

import numpy as np
import pytest

from alphago_zero import move_log
from alphago_zero.actor import may_resign
from alphago_zero.actor_pool import ActorPool
from alphago_zero.player import ZeroPlayer
from alphakit.core.distributed import DistributedContext
from alphakit.games.go.game import Go
from alphakit.games.interface import is_over, outcome, to_play
from alphakit.records.dataset import save_games
from alphakit.records.record import Ending, GameColumns
from alphakit.records.verification import load_verified

from helpers import SMOKE, FakeNetwork, play_self_play_games

GAME = Go(5)
SETTINGS = SMOKE.agz.self_play.copy_with_overrides(no_pass_before=10, parallel_games=6)
LATER_SEARCH = {"algorithm": "gumbel", "proofs": True, "reuse_tree": False}


def list_columns(records):
    return {name: x.tolist() for name, x in GameColumns.from_records(GAME, records).columns.items()}


def play_iterations(search, *, restarts=False):
    player = ZeroPlayer("zero", GAME, FakeNetwork(GAME), search, SETTINGS)
    pool, records = ActorPool(GAME, SETTINGS, 1, DistributedContext()), []
    for _ in range(3):
        while len(pool.finished) < 5:
            pool.play_segment(player, 5)
            if restarts:
                state, pool = pool.serialize_state(), ActorPool(GAME, SETTINGS, 1, DistributedContext())
                pool.restore_state(state)
        records += pool.take_games(5)[0]
    return list_columns(records)


@pytest.mark.parametrize("overrides", [{}, {"leaf_batch": 4}, LATER_SEARCH])
def test_the_games_do_not_depend_on_threads_batch_size_log_capacity_or_restarts(overrides, monkeypatch):
    search = SMOKE.agz.search.copy_with_overrides(**overrides)
    monkeypatch.setenv("ALPHAKIT_THREADS", "1")
    expected = play_iterations(search)
    assert len(set(expected["index"])) == 15
    assert play_iterations(search, restarts=True) == expected
    monkeypatch.setenv("ALPHAKIT_THREADS", "2")
    monkeypatch.setenv("ALPHAKIT_PARALLEL_GAMES", "2")
    monkeypatch.setattr(move_log, "INITIAL_MOVES_PER_SLOT", 1)
    assert play_iterations(search) == expected


@pytest.mark.parametrize("search", [SMOKE.agz.search, SMOKE.az.go.search])
def test_every_batch_is_full_across_iterations(search, monkeypatch):
    monkeypatch.setenv("ALPHAKIT_THREADS", "1")
    network = FakeNetwork(GAME)
    play_self_play_games(ZeroPlayer("zero", GAME, network, search, SETTINGS), 20)
    assert {len(planes) for planes in network.recorded_planes} == {6}


def test_games_in_progress_continue_with_the_next_network():
    pool = ActorPool(GAME, SETTINGS, 1, DistributedContext())
    for name, action in (("first", 3), ("second", 21)):
        network = FakeNetwork(GAME, logits=30 * np.eye(26)[action])
        player = ZeroPlayer(name, GAME, network, SMOKE.az.go.search, SETTINGS)
        pool.play_segment(player, 1)
    while len(pool.finished) < 12:
        pool.play_segment(player, 12)
    first_moves = collections.Counter(
        (x.index < 6, x.visit_actions[x.visit_counts[: x.visit_widths[0]].argmax()]) for x in pool.finished
    )
    assert set(first_moves) == {(True, 3), (False, 21)}
    assert {x.players for x in pool.finished} == {("second", "second")}


@pytest.mark.parametrize("overrides", [{}, LATER_SEARCH])
def test_stored_games_are_legal_and_have_the_result_of_the_rules(overrides, tmp_path):
    player = ZeroPlayer(
        "zero", GAME, FakeNetwork(GAME), SMOKE.az.go.search.copy_with_overrides(**overrides), SETTINGS
    )
    player.resign_below = -1
    save_games(tmp_path / "games.h5", GAME, play_self_play_games(player, 20))
    games = load_verified(tmp_path / "games.h5")
    assert bool(len(games.columns["policy_widths"])) == bool(overrides)
    assert set(games.columns["result"]) == {-1, 1}
    assert games.columns["visit_counts"].sum() == games.position_count * player.simulations
    for record in games:
        position = GAME.create_position(record.setup, 0, record.moves)
        assert is_over(position)
        assert record.result == outcome(position) * (1 - 2 * to_play(position))
        assert record.ending == (Ending.MOVE_CAP if len(record.moves) == GAME.max_moves else Ending.RULES)


def test_the_player_to_move_resigns_except_in_games_that_are_played_out():
    class BlackLosesNetwork(FakeNetwork):
        def __call__(self, planes, action_indices=None):
            return super().__call__(planes) | {"value": np.float32(0.9 - 1.8 * planes[:, :1, 0, 16])}

    player = ZeroPlayer("zero", GAME, BlackLosesNetwork(GAME), SMOKE.agz.search, SETTINGS)
    player.resign_below = -0.5
    records = play_self_play_games(player, 100)
    assert {may_resign(record.index, 6, SETTINGS.resignation.played_out) for record in records} == {
        True,
        False,
    }
    for record in records:
        is_resigned = (record.ending, record.result, len(record.moves)) == (Ending.RESIGNATION, -1, 0)
        assert is_resigned == may_resign(record.index, 6, SETTINGS.resignation.played_out)


@pytest.mark.parametrize("slot_count", [1, 10, 128])
def test_resignation_is_disabled_in_a_tenth_of_the_games(slot_count):
    """This holds within each slot, since a slot that played out every game would finish fewer."""
    for slot in range(slot_count):
        assert sum(not may_resign(slot + n * slot_count, slot_count, 0.1) for n in range(50)) == 5
