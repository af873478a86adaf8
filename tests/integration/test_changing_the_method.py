"""The example of docs/changing-the-method.md trains with its own network, optimizer, loss and search rule."""

import csv
import math
import runpy
import sys

import numpy as np
import pytest

import alphakit
from alphago_zero.player import ZeroPlayer
from alphakit.games.go.game import Go
from alphakit.networks.model import Model

from helpers import ROOT, SLOT, SMOKE, FakeNetwork, create_agent_at


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Run the example as a script; return its output directory and its globals."""
    directory = tmp_path_factory.mktemp("method") / "player"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "examples")
        patch.setattr(sys, "argv", ["changing_the_method.py", str(directory)])
        return directory, runpy.run_path(str(ROOT / "examples/changing_the_method.py"), run_name="__main__")


def test_the_saved_player_was_trained_with_the_users_network_optimizer_and_loss(example):
    directory, _ = example
    model = Model.load(directory / "network.safetensors")
    assert model.card["optimizer"] == "create_nesterov_optimizer"
    assert any("gate" in name for name in model.weights)
    with (directory / "curve.csv").open() as file:
        assert all(-0.01 * math.log(26) <= float(row["entropy_loss"]) < 0 for row in csv.DictReader(file))
    player = alphakit.load_player(directory)
    assert player.search(player.new_board()).best.visits > 0


def test_the_search_follows_the_users_selection_rule(example):
    """With values of 0, the rule reduces to the largest P(s, a) / sqrt(1 + N(s, a))."""
    game, logits = Go(5), np.linspace(0, 3, 26)
    search = SMOKE.agz.search.copy_with_overrides(simulations=60, symmetries=False)
    factory = example[1]["create_prior_ucb_parts"]
    player = ZeroPlayer("user", game, FakeNetwork(game, logits=logits[::-1].copy()), search, None, factory)
    agent = create_agent_at(player, game.start)
    agent.select_actions(SLOT)
    expected_visits = np.zeros(26)
    for _ in range(60):
        expected_visits[np.argmax(np.exp(logits[::-1]) / np.sqrt(1 + expected_visits))] += 1
    assert agent.get_root_edges(0)["visits"].tolist() == expected_visits.tolist()
