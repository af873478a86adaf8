"""The sampling of the raw policy, and the batches that the game runner gives it."""

import numpy as np
import pytest

from alphago.raw_policy import RawPolicyPlayer
from alphago.settings import SAMPLING_SETTINGS
from alphago.value_data import BATCHES_PER_ROUND, play_value_games
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.arena.player import BatchAgent, GameBatch, Player, PolicyOutput
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go

from helpers import FakeNetwork, create_run_context

GAME = Go(5)


def create_player(logits=None):
    return RawPolicyPlayer("", GAME, FakeNetwork(GAME, 48, np.zeros(25) if logits is None else logits))


@pytest.mark.parametrize(("temperature", "expected_fraction"), [(1.0, 3 / 4), (0.5, 9 / 10), (0.0, 1)])
def test_moves_are_sampled_from_the_softmax_at_the_temperature(temperature, expected_fraction):
    logits = np.full(25, -50.0)
    logits[[3, 7]] = 0, np.log(3)
    player, games = create_player(logits), GameBatch(GAME, 2000)
    player.settings = SAMPLING_SETTINGS.copy_with_overrides(temperature=temperature)
    games.positions[:], games.rngs["state"] = GAME.start, np.arange(2000)
    actions = player.create_agent(games).select_actions(np.arange(2000)).actions
    assert set(actions) <= {3, 7}
    assert np.mean(actions == 7) == pytest.approx(expected_fraction, abs=0.03)


def test_a_network_for_another_board_size_is_an_error():
    with pytest.raises(AlphakitError, match=r"\(5, 5, 48\), not \(9, 9, 48\)"):
        RawPolicyPlayer("", Go(9), FakeNetwork(GAME, 48)).create_agent(GameBatch(Go(9), 1))


def test_value_games_fill_their_batches_and_do_not_depend_on_the_batch_size(tmp_path, monkeypatch):
    def play_round(batch_size):
        monkeypatch.setenv("ALPHAKIT_THREADS", "1")
        monkeypatch.setenv("ALPHAKIT_PARALLEL_GAMES", str(batch_size))
        players = create_player(), create_player(np.arange(25) / 10)
        records = play_value_games(create_run_context(tmp_path), players, range(32 * BATCHES_PER_ROUND), 25)
        sizes = np.array([len(planes) for player in players for planes in player.policy.recorded_planes])
        return [record.moves.tolist() for record in records], sizes

    moves, batch_sizes = play_round(32)
    assert batch_sizes.max() == 32
    assert batch_sizes[batch_sizes >= 0.9 * 32].sum() >= 0.9 * batch_sizes.sum()
    assert moves == play_round(7)[0]


def test_an_agent_that_returns_too_few_actions_is_an_error():
    player, agent = Player("", GAME), BatchAgent(None)
    player.create_agent = lambda _: agent
    agent.select_actions = lambda _: PolicyOutput(np.zeros(0, int), np.zeros(0))
    with pytest.raises(ValueError, match="0 actions and 0 values for 1 slots"):
        play_games(GAME, [GameSpec(0, 0, (player,))])
