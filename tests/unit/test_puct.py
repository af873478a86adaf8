"""The PUCT search of AlphaGo Zero and AlphaZero, and its behaviour in self-play."""

from unittest import mock

import numpy as np
import pytest

from alphago_zero.planes import GO_PLANES
from alphago_zero.player import ZeroPlayer
from alphago_zero.puct import create_search_parts
from alphago_zero.search_parts import select_edge
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.core.random import Rng, sample_gamma
from alphakit.games.go.game import Go
from alphakit.networks.inference_batch import create_function_batch
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.search.tree import Edge
from pipelines.presets import load_preset

from helpers import SLOT, SMOKE, FakeNetwork, create_agent_at, play_moves, play_self_play_games

PAPER = load_preset("paper")
GAME = Go(5)


def create_zero_player(search=SMOKE.agz.search, self_play=None, network=None, **overrides):
    return ZeroPlayer(
        "zero", GAME, network or FakeNetwork(GAME), search.copy_with_overrides(**overrides), self_play
    )


@pytest.mark.parametrize(("ucb1_cp", "expected_visited_count"), [(0.0, 1), (0.7, 26)])
def test_ucb1_ignores_the_priors_and_visits_every_move(ucb1_cp, expected_visited_count):
    network = FakeNetwork(GAME, logits=20 * (np.arange(26) == 7))
    agent = create_agent_at(
        create_zero_player(network=network, simulations=26, symmetries=False, ucb1_cp=ucb1_cp), GAME.start
    )
    agent.select_actions(SLOT)
    assert np.count_nonzero(agent.get_root_edges(0)["visits"]) == expected_visited_count


def select_root_index(search, rows, parent_value=0.0, has_noise=False):
    """Return the index of the selected root edge, given one (P, N, W) row for each edge."""
    tree = Edge.array(len(rows) + 1)
    exploration = search.compute_exploration(np.arange(99)).astype(np.float32)
    tree["prior"][1:], tree["visits"][1:], tree["total_value"][1:] = zip(*rows, strict=True)
    tree[0].first_child = 1
    tree[0].child_count = len(rows)
    tree[0].visits = 1
    tree[0].total_value = -parent_value
    return (
        select_edge(create_search_parts(search, has_noise).root_selection, tree, 0, exploration, Rng.new())
        - 1
    )


@pytest.mark.parametrize(
    ("overrides", "prior", "parent_value", "has_noise", "expected_index"),
    [
        # The visited edge scores 0.2 + 2.5 * 0.25 * sqrt(4) / 5 = 0.45; the other, Q + 2.5 * sqrt(4) * P.
        ({"first_play": "loss"}, 0.28, 0, False, 0),  # -1 + 1.40
        ({"first_play": "loss"}, 0.30, 0, False, 1),  # -1 + 1.50
        ({"first_play": "zero"}, 0.08, 0, False, 0),  # 0.40
        ({"first_play": "zero"}, 0.10, 0, False, 1),  # 0.50
        ({"first_play": "parent"}, 0.04, 0.3, False, 0),  # 0.3 - 0.2 * sqrt(0.25) + 0.20
        ({"first_play": "parent"}, 0.06, 0.3, False, 1),  # 0.3 - 0.1 + 0.30
        ({"first_play": "parent"}, 0.04, 0.3, True, 1),  # 0.3 + 0.20
    ],
)
def test_alphago_zero_selection_matches_worked_examples(
    overrides, prior, parent_value, has_noise, expected_index
):
    assert (
        select_root_index(
            PAPER.agz.search.copy_with_overrides(**overrides),
            [(0.25, 4, 0.8), (prior, 0, 0)],
            parent_value,
            has_noise,
        )
        == expected_index
    )


@pytest.mark.parametrize(("prior", "expected_index"), [(0.3, 0), (0.31, 1)])
def test_alphazero_selection_matches_worked_examples(prior, expected_index):
    """On [0, 1], with N(s) = 4: 0.6 + 1.2503 * 0.25 * 2 / 4 = 0.756 against 0 + 2.5005 P."""
    assert select_root_index(PAPER.az.go.search, [(0.25, 3, 0.6), (prior, 0, 0)]) == expected_index


def test_the_exploration_rate_has_the_published_values():
    visits = np.array([800, 19652, 1_000_000])
    exploration_rates = PAPER.az.go.search.compute_exploration(visits - 1) / (2 * np.sqrt(visits))
    np.testing.assert_allclose(exploration_rates, [1.28995, 1.94317, 5.19904], atol=1e-5)


def test_the_first_simulation_follows_the_prior():
    network = FakeNetwork(GAME, logits=np.eye(26)[17])
    assert (
        create_agent_at(create_zero_player(network=network, simulations=1, symmetries=False), GAME.start)
        .select_actions(SLOT)
        .actions
        == 17
    )


def test_the_policy_is_mapped_back_from_each_random_symmetry():
    class EquivariantNetwork(FakeNetwork):
        """Prefers the point one diagonal step from the opponent's only stone towards the centre."""

        def __call__(self, planes, action_indices):
            outputs = super().__call__(planes)
            for logits, stones in zip(outputs["logits"], planes[..., 1], strict=True):
                row, column = np.argwhere(stones)[0]
                logits[(row + np.sign(2 - row)) * 5 + column + np.sign(2 - column)] = 9
            return outputs

    network = EquivariantNetwork(GAME)
    for seed in range(60):
        agent = create_agent_at(create_zero_player(network=network), play_moves(GAME, GAME.start, "B1"), seed)
        agent.run_simulations(SLOT, 1)
        edges = agent.get_root_edges(0)
        assert GAME.format_vertex(edges["action"][edges["prior"].argmax()]) == "C2"
    assert len({planes.tobytes() for planes in network.recorded_planes[::2]}) == 8


def search_root_priors(agent):
    agent.run_simulations(SLOT, 200)
    return agent.get_root_edges(0)["prior"].copy()


def test_dirichlet_noise_is_added_once_per_move_at_the_root_and_only_in_self_play():
    self_play = SMOKE.agz.self_play.copy_with_overrides(no_pass_before=0)
    position = play_moves(GAME, GAME.start, "C3")
    agent = create_agent_at(create_zero_player(self_play=self_play, simulations=400), position)
    priors = search_root_priors(agent)
    assert len(priors) == 25
    assert priors.sum() == pytest.approx(1)
    assert priors.min() == pytest.approx(0.75 / 25, abs=1e-4)
    assert (search_root_priors(agent) == priors).all()
    assert (
        search_root_priors(
            create_agent_at(create_zero_player(self_play=self_play, simulations=200), position, seed=1)
        )
        != priors
    ).any()
    assert np.ptp(search_root_priors(create_agent_at(create_zero_player(simulations=200), position))) == 0
    actions = agent.select_root_actions(SLOT).actions
    agent.game_batch.apply_actions(SLOT, actions)
    agent.observe_actions(SLOT, actions)
    assert np.ptp(agent.get_root_edges(0)["prior"]) == 0
    assert search_root_priors(agent).min() == pytest.approx(0.75 / len(agent.get_root_edges(0)), abs=1e-4)


@pytest.mark.parametrize("shape", [0.03, 0.3, 2.0])
def test_gamma_samples_have_the_expected_mean_and_variance(shape):
    rng = Rng.new(state=5)
    samples = np.array([sample_gamma(rng, shape) for _ in range(100_000)])
    assert samples.mean() == pytest.approx(shape, rel=0.06)
    assert samples.var() == pytest.approx(shape, rel=0.15)


def play_with_overrides(game_count, network=None, **overrides):
    self_play = SMOKE.agz.self_play.copy_with_overrides(parallel_games=game_count, **overrides)
    player = create_zero_player(SMOKE.az.go.search, self_play, network)
    return GameColumns.from_records(GAME, play_self_play_games(player, game_count))


def test_early_moves_are_sampled_and_later_ones_are_the_most_visited():
    is_most_visited = {True: [], False: []}
    for record in play_with_overrides(20, sampled_moves=4, no_pass_before=10):
        bounds = np.cumsum(record.visit_widths)[:-1]
        visits = zip(
            np.split(record.visit_actions, bounds), np.split(record.visit_counts, bounds), strict=True
        )
        for ply, (actions, counts) in enumerate(visits):
            assert counts.sum() == SMOKE.az.go.search.simulations
            is_most_visited[ply < 4].append(counts[actions == record.moves[ply]].item() == counts.max())
    assert all(is_most_visited[False])
    assert not all(is_most_visited[True])


@pytest.mark.parametrize("no_pass_before", [0, 10])
def test_no_pass_before_overrides_a_network_that_prefers_passing(no_pass_before):
    games = play_with_overrides(
        8, FakeNetwork(GAME, logits=9 * np.eye(26)[25]), no_pass_before=no_pass_before
    )
    assert any((record.moves[:10] == GAME.pass_action).any() for record in games) == (no_pass_before == 0)


def test_planes_rebuilt_from_a_record_equal_those_that_the_search_evaluated():
    network = FakeNetwork(GAME)
    games = play_with_overrides(1, network, no_pass_before=20)
    rows, plies = games.locate_positions(np.arange(games.position_count))
    rebuilt_planes = GO_PLANES(GAME, build_positions(games, rows, plies), rows)
    assert {planes.tobytes() for planes in rebuilt_planes} <= {
        planes.tobytes() for planes in network.recorded_planes
    }


def test_cached_evaluations_reduce_network_calls_without_changing_the_search():
    def play_game(keeps_subtree):
        rng, network = np.random.default_rng(0), FakeNetwork(GAME)
        weights = rng.normal(size=(network.allocate_planes(1).size, GAME.action_count + 1)).astype(np.float32)

        def evaluate_planes(planes, _action_indices):
            network.recorded_planes.append(planes)
            sums = np.array([weights[row.ravel() > 0].sum(0) for row in planes]) / 3
            return {"logits": sums[:, 1:].copy(), "value": np.tanh(sums[:, :1] / 9)}

        batch = create_function_batch(evaluate_planes, network.allocate_planes(0).shape[1:], 1, 26)
        mock_network = mock.Mock(create_batch=lambda *_: batch, flops=1)
        player = ZeroPlayer("zero", GAME, mock_network, SMOKE.az.go.search, SMOKE.az.go.self_play)
        assert player.keeps_subtree
        player.keeps_subtree = keeps_subtree
        (record,) = play_games(GAME, [GameSpec(0, 0, (player,))])
        return record.moves.tolist(), len(network.recorded_planes)

    (uncached_moves, uncached_call_count), (cached_moves, cached_call_count) = map(play_game, (False, True))
    assert cached_moves == uncached_moves
    assert cached_call_count < 0.8 * uncached_call_count
