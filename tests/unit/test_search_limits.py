"""A search runs every requested simulation, or raises an error."""

import numpy as np
import pytest

from alphago_zero.player import UniformNetwork, ZeroPlayer
from alphakit.core import hardware
from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.search.baselines import UctPlayer
from alphakit.search.tree import Edge, set_priors

from helpers import SLOT, SMOKE, create_agent_at

GAME = Go(9)


def create_zero_player(simulations):
    search = SMOKE.agz.search.copy_with_overrides(simulations=simulations, leaf_batch=64)
    return ZeroPlayer("zero", GAME, UniformNetwork(), search)


def test_a_budget_above_the_default_tree_capacity_runs_every_simulation():
    agent = create_agent_at(create_zero_player(8), GAME.start)
    agent.run_simulations(SLOT, 8)
    agent.run_simulations(SLOT, 300_000)
    assert agent.get_root_edges(0)["visits"].sum() == 300_008
    assert agent.tree_states[0].edge_count > 1 << 24


def test_a_budget_that_cannot_fit_in_memory_is_rejected_before_the_search(monkeypatch):
    monkeypatch.setattr(hardware, "get_memory_bytes", lambda: 3e9)
    with pytest.raises(AlphakitError, match=r"100,000,000 simulations does not fit in 1\.0 GB"):
        create_agent_at(create_zero_player(10**8), GAME.start)


@pytest.mark.parametrize("player", [create_zero_player(200), UctPlayer(GAME, 5000)], ids=["zero", "uct"])
def test_a_tree_that_fills_during_the_search_is_an_error(player, monkeypatch):
    monkeypatch.setattr(hardware, "get_memory_bytes", lambda: 1e6)
    agent = create_agent_at(player, GAME.start)
    with pytest.raises(AlphakitError, match="does not fit"):
        agent.select_actions(SLOT)


@pytest.mark.parametrize("temperature", [0.0, 1e-40])
def test_a_near_zero_temperature_gives_a_one_hot_prior(temperature):
    edges = Edge.array(3)
    edges["action"] = range(3)
    set_priors(edges, np.float32([1, 5, -2]), np.arange(3, dtype=np.int16), temperature, 1.0)
    assert edges["prior"].tolist() == [0, 1, 0]
