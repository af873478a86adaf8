"""AlphaGo's asynchronous policy and value search (APV-MCTS), and its policy-only player."""

import numpy as np
import pytest

from alphago.player import AlphaGoPlayer, adapt_expansion_threshold
from alphago.raw_policy import RawPolicyPlayer
from alphago.settings import SAMPLING_SETTINGS
from alphago.tree_search import ApvEdge, ApvParams, compute_action_value, select_edge
from alphakit.games.go.game import Go

from helpers import SLOT, SMOKE, FakeNetwork, create_agent_at, create_go_position, play_moves, select_move

GAME = Go(5)
LOGITS = np.linspace(0, 2, 25)


@pytest.fixture
def create_agent(patterns):
    def create_agent_and_networks(position=GAME.start, value=0.0, seed=0, **overrides):
        networks = FakeNetwork(GAME, 48, LOGITS), FakeNetwork(GAME, 52, value=value)
        player = AlphaGoPlayer(
            "alphago",
            GAME,
            patterns.create_tables(),
            *networks,
            SMOKE.ag_search.search.copy_with_overrides(**overrides),
        )
        return create_agent_at(player, position, seed), *networks

    return create_agent_and_networks


@pytest.mark.parametrize(
    ("mixing", "fields", "expected"),
    [
        (0.5, {}, 0.5 * 0.1 + 0.5 * 0.5),
        (0.25, {}, 0.75 * 0.1 + 0.25 * 0.5),
        (0.0, {}, 0.1),
        (0.5, {"value_visits": 0}, 0.5),
        (0.5, {"value_visits": 0, "visits": 0}, 0.0),
        (0.5, {"in_flight": 2}, 0.5 * 0.1 + 0.5 * (2 - 6) / (4 + 6)),
    ],
)
def test_q_mixes_the_two_means_and_virtual_loss_applies_only_to_rollouts(mixing, fields, expected):
    edge = ApvEdge.new(**{"visits": 4, "total_value": 2, "value_visits": 2, "value_total": 0.2} | fields)
    assert compute_action_value(edge, ApvParams.new(mixing=mixing, virtual_loss=3)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("visits", "prior", "expected_edge"), [(4, 0.09, 1), (4, 0.11, 2), (0, 0.2, 1), (0, 0.3, 2)]
)
def test_apv_selection_matches_worked_examples(visits, prior, expected_edge):
    """With 4 visits, edge 1 scores 0.5 + 5 * 0.25 * 2 / 5 = 1 and edge 2 scores 5 * 2 * P.

    With no visits, the edge with the larger prior is selected.
    """
    tree = ApvEdge.array(3)
    tree[0].first_child, tree[0].child_count = 1, 2
    tree[1].prior, tree[1].visits, tree[1].total_value, tree[2].prior = 0.25, visits, visits / 2, prior
    assert select_edge(tree, 0, ApvParams.new(mixing=1, c_puct=5)) == expected_edge


def test_the_policy_network_replaces_the_tree_policys_priors_at_temperature_beta(create_agent):
    agent, policy_network, _ = create_agent(priors="tree_policy")
    agent.run_simulations(SLOT, 1)
    tree_policy_priors = agent.get_root_edges(0)["prior"]
    assert not policy_network.recorded_planes
    assert tree_policy_priors.sum() == pytest.approx(1)
    assert tree_policy_priors[12] > 5 * tree_policy_priors[0]
    expected_priors, symmetry_indices = np.exp(LOGITS / 0.67) / np.exp(LOGITS / 0.67).sum(), set()
    for seed in range(60):
        agent, _, _ = create_agent(seed=seed)
        agent.run_simulations(SLOT, 1)
        priors = agent.get_root_edges(0)["prior"]
        (symmetry_index,) = (
            index
            for index, mapping in enumerate(GAME.symmetries)
            if np.allclose(priors, expected_priors[mapping[:-1]], rtol=1e-4)
        )
        symmetry_indices.add(symmetry_index)
    assert len(symmetry_indices) == 8


def test_an_edge_is_expanded_only_above_the_threshold_and_evaluated_once(create_agent):
    agent, _, value_network = create_agent(simulations=300, expansion_threshold=5, value=0.5)
    agent.run_simulations(SLOT, 300)
    edges = agent.get_root_edges(0)
    assert ((edges["child_count"] > 0) == (edges["visits"] > 5)).all()
    leaves = edges[(edges["visits"] > 1) & (edges["child_count"] == 0)]
    assert len(leaves)
    assert (leaves["value_visits"] == 1).all()
    assert (leaves["value_total"] == -0.5).all()
    assert sum(map(len, value_network.recorded_planes)) == edges["value_visits"].sum()


def test_a_mixing_of_one_never_calls_the_value_network(create_agent):
    agent, _, value_network = create_agent(mixing=1.0)
    agent.select_actions(SLOT)
    assert not value_network.recorded_planes


def test_zero_simulations_select_the_move_with_the_largest_prior(create_agent):
    agent, policy_network, value_network = create_agent(simulations=0)
    output = agent.select_actions(SLOT)
    assert output.actions[0] == agent.get_root_edges(0)["prior"].argmax()
    assert (len(policy_network.recorded_planes), value_network.recorded_planes, output.values[0]) == (
        1,
        [],
        0,
    )


def test_pass_is_searched_only_after_a_pass_or_with_no_sensible_move(create_agent):
    only_eyes_position = create_go_position(". X X X . " + "X " * 20)[1]
    for position, edge_count, has_pass in (
        (GAME.start, 25, False),
        (play_moves(GAME, GAME.start, "pass"), 26, True),
        (only_eyes_position, 1, True),
    ):
        agent, _, _ = create_agent(position)
        agent.select_actions(SLOT)
        assert (len(agent.get_root_edges(0)), GAME.pass_action in agent.get_root_edges(0)["action"]) == (
            edge_count,
            has_pass,
        )


def test_a_lost_position_falls_below_the_resignation_threshold(create_agent):
    lost_position = create_go_position(". O . O .  O O O O O  O O O O O  . . . O .  . . . O O")[1]
    assert create_agent(lost_position, mixing=1.0)[0].select_actions(SLOT).values[0] < -0.8
    assert (
        create_agent(play_moves(GAME, lost_position, "A1"), mixing=1.0)[0].select_actions(SLOT).values[0]
        > 0.8
    )


def test_the_expansion_threshold_follows_the_queue_length():
    assert [adapt_expansion_threshold(40, queue_length, capacity=2) for queue_length in (0, 1, 2)] == [
        39,
        40,
        41,
    ]
    assert adapt_expansion_threshold(0, 0, 2) == 0


def test_time_control_allots_more_to_the_middle_game_and_extends_unstable_searches(create_agent):
    agent, _, _ = create_agent()
    assert agent.get_time_fraction(9) > 2 * max(agent.get_time_fraction(0), agent.get_time_fraction(24))
    agent.select_actions(SLOT)
    edges = agent.get_root_edges(0)
    edges["visits"], edges["total_value"], edges["value_visits"] = 0, 0, 0
    edges["visits"][:2], edges["total_value"][:2] = (10, 2), (5, 0)
    assert not agent.needs_more_time(0)
    edges["total_value"][1] = 2
    assert agent.needs_more_time(0)


def test_the_explicit_ensemble_averages_all_eight_symmetries():
    player = RawPolicyPlayer(
        "raw", GAME, FakeNetwork(GAME, 48, LOGITS), SAMPLING_SETTINGS.copy_with_overrides(symmetries=8)
    )
    probabilities = np.exp(LOGITS) / np.exp(LOGITS).sum()
    expected = probabilities[GAME.symmetries[:, :-1]].mean(0)
    batch = player.create_batch(1)
    batch.action_indices[0, :-1] = np.arange(len(expected))
    batch.evaluate(1)
    weights = np.exp(batch.legal_logits[0])
    np.testing.assert_allclose(weights / weights.sum(), expected, rtol=1e-5)


def test_a_raw_policy_selects_sensible_moves_and_passes_when_there_are_none():
    greedy_player = RawPolicyPlayer(
        "raw", GAME, FakeNetwork(GAME, 48, LOGITS), SAMPLING_SETTINGS.copy_with_overrides(temperature=0.0)
    )
    assert select_move(greedy_player, create_go_position(". " * 15 + ". . . X X  . . . X .")[1]) == "C1"
    assert select_move(greedy_player, create_go_position(". X X X . " + "X " * 20)[1]) == "pass"
