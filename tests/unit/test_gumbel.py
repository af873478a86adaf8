"""Gumbel search against mctx, the implementation by the method's authors."""

import jax.numpy as jnp
import mctx
import numpy as np
import pytest
from mctx._src import seq_halving

from alphago_zero.gumbel import TOTAL_TARGET_WEIGHT, get_required_visits
from alphago_zero.player import ZeroPlayer
from alphago_zero.puct import create_search_parts
from alphago_zero.search_parts import prepare_root, select_edge, select_played_edge, write_policy_target
from alphakit.core.random import Rng
from alphakit.games.go.game import Go
from alphakit.search.tree import ROOT, Edge, back_up

from helpers import SLOT, SMOKE, FakeNetwork, create_agent_at

ACTION_COUNT, TREE_COUNT = 12, 40


def test_the_halving_schedule_matches_mctx():
    for considered_count in range(1, 20):
        for simulation_count in (1, 5, 16, 50, 200):
            expected = seq_halving.get_sequence_of_considered_visits(considered_count, simulation_count)
            actual = [
                get_required_visits(considered_count, simulation_count, x) for x in range(simulation_count)
            ]
            assert tuple(actual) == expected


def search_fixed_tree(parts, seed, logits, root_value, values, simulation_count):
    """Search a root whose move i always has the value `values[i]`. Return the results that mctx gives."""
    tree, rng, selection = Edge.array(ACTION_COUNT + 1), Rng.new(state=seed), parts.root_selection
    tree["parent"][ROOT], tree["first_child"][ROOT], tree["child_count"][ROOT] = -1, 1, ACTION_COUNT
    tree["evaluation"][ROOT], tree["prior"][1:] = root_value, np.exp(logits) / np.exp(logits).sum()
    prepare_root(selection, tree, simulation_count, rng)
    for _ in range(simulation_count):
        edge = select_edge(selection, tree, ROOT, np.zeros(1, np.float32), rng)
        tree["in_flight"][[ROOT, edge]] += 1
        back_up(tree, edge, -float(values[edge - 1]))
    write_policy_target(parts.policy_target, tree, weights := np.zeros(ACTION_COUNT, np.int32))
    action = select_played_edge(selection, tree, True, rng) - 1
    return selection.gumbels[:ACTION_COUNT].copy(), tree["visits"][1:], action, weights / TOTAL_TARGET_WEIGHT


def test_visits_moves_and_targets_match_mctx_on_fixed_trees(monkeypatch):
    rng, simulation_count = np.random.default_rng(0), 22
    logits, values = rng.normal(size=(2, TREE_COUNT, ACTION_COUNT)).astype(np.float32)
    values, root_values = np.tanh(values), rng.uniform(-1, 1, TREE_COUNT).astype(np.float32)
    parts = create_search_parts(
        SMOKE.agz.search.copy_with_overrides(algorithm="gumbel", gumbel_moves=6, gumbel_scale=0.1), True
    )
    results = [
        search_fixed_tree(parts, seed, *row, simulation_count)
        for seed, row in enumerate(zip(logits, root_values, values, strict=True))
    ]
    gumbels, visits, actions, targets = map(np.array, zip(*results, strict=True))

    def apply_action(_params, _key, action, _embedding):
        """With a discount of 0, an edge's Q is its reward, whatever is searched below it."""
        reward, zeros = jnp.asarray(values)[jnp.arange(TREE_COUNT), action], jnp.zeros(TREE_COUNT)
        return mctx.RecurrentFnOutput(reward=reward, discount=zeros, prior_logits=logits, value=zeros), ()

    monkeypatch.setattr("jax.random.gumbel", lambda *_, **__: jnp.asarray(gumbels))
    expected = mctx.gumbel_muzero_policy(
        (),
        jnp.zeros(2, jnp.uint32),
        mctx.RootFnOutput(prior_logits=logits, value=root_values, embedding=()),
        apply_action,
        simulation_count,
        max_num_considered_actions=6,
    )
    np.testing.assert_array_equal(visits, expected.search_tree.children_visits[:, ROOT])
    np.testing.assert_array_equal(actions, expected.action)
    np.testing.assert_allclose(targets, expected.action_weights, atol=1e-4)
    assert gumbels.mean() == pytest.approx(np.euler_gamma, abs=0.2)


@pytest.mark.parametrize(
    ("self_play", "expected_visits"), [(SMOKE.agz.self_play, [2, 2, 6, 6]), (None, [16])]
)
@pytest.mark.parametrize("leaf_batch", [1, 2])
def test_only_self_play_uses_sequential_halving(self_play, expected_visits, leaf_batch):
    game = Go(5)
    search = SMOKE.agz.search.copy_with_overrides(
        algorithm="gumbel", gumbel_moves=4, symmetries=False, leaf_batch=leaf_batch, virtual_loss=0
    )
    player = ZeroPlayer("zero", game, FakeNetwork(game, logits=20 * np.eye(26)[7]), search, self_play)
    agent = create_agent_at(player, game.start)
    agent.select_actions(SLOT)
    assert sorted(filter(None, agent.get_root_edges(0)["visits"])) == expected_visits
