"""Invariants of every search: value signs, terminal positions, virtual loss and tree reuse."""

import numpy as np
import pytest

from alphago.player import AlphaGoPlayer
from alphago_zero.player import ZeroPlayer
from alphakit.games.go.game import Go
from alphakit.search.baselines import UctPlayer
from alphakit.search.tree import ROOT, keep_subtree

from helpers import (
    BLACK,
    SLOT,
    SMOKE,
    WHITE,
    FakeNetwork,
    create_agent_at,
    create_go_position,
    play_moves,
    select_move,
    swap_colours,
)

ALPHAGO_VARIANTS = {
    f"alphago {priors} {mixing}": {"priors": priors, "mixing": mixing}
    for priors in ("network", "tree_policy")
    for mixing in (0.0, 0.5, 1.0)
}
SEARCH_KINDS = ["alphago_zero", "alphago_zero loss", "alphazero", "uct", *ALPHAGO_VARIANTS]


@pytest.fixture
def create_player(patterns):
    def create_player_of_kind(kind, game, simulations, **overrides):
        if kind == "uct":
            return UctPlayer(game, simulations)
        if kind in ALPHAGO_VARIANTS:
            networks = FakeNetwork(game, 48, np.zeros(game.area)), FakeNetwork(game, 52)
            search = SMOKE.ag_search.search.copy_with_overrides(
                simulations=simulations, **ALPHAGO_VARIANTS[kind], **overrides
            )
            return AlphaGoPlayer(kind, game, patterns.create_tables(), *networks, search)
        search = SMOKE.az.go.search if kind == "alphazero" else SMOKE.agz.search
        first_play = "loss" if kind.endswith("loss") else None
        search = search.copy_with_overrides(simulations=simulations, first_play=first_play, **overrides)
        return ZeroPlayer(kind, game, FakeNetwork(game), search)

    return create_player_of_kind


WIN_IN_ONE = """
    . X O . O
    . X O O O
    . X O X .
    . X O O O
    . X O . O
"""
LOSS_AFTER_PASS = """
    . . X O .
    . . X O O
    O . X O .
    . . X O O
    . . X O .
"""
LOSS_IN_ONE = """
    . X . O .
    X X O O O
    . X . X O
    X X O O O
    . X . O .
"""


def create_position_after_pass(diagram, colour, bonus):
    """Return the game and the position after O passes. X is `colour`, which gets `bonus` points."""
    arguments = (swap_colours(diagram), BLACK, bonus) if colour == WHITE else (diagram, WHITE, -bonus)
    game, position = create_go_position(*arguments)
    return game, play_moves(game, position, "pass")


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("kind", SEARCH_KINDS)
class TestValueSigns:
    def test_search_passes_to_end_a_won_game(self, kind, colour, create_player):
        """X leads only until its stone at D3 is captured."""
        game, position = create_position_after_pass(WIN_IN_ONE, colour, bonus=2.5)
        position.board.remaining_moves = 2
        assert select_move(create_player(kind, game, 300), position) == "pass"

    def test_search_does_not_pass_to_end_a_lost_game(self, kind, colour, create_player):
        """O leads until its stone at A3 is captured."""
        game, position = create_position_after_pass(LOSS_AFTER_PASS, colour, bonus=-0.5)
        assert select_move(create_player(kind, game, 300), position) != "pass"

    def test_search_blocks_a_loss_in_one(self, kind, colour, create_player):
        """Each side has one move before the move cap, and O threatens to capture at C3."""
        game, position = create_position_after_pass(LOSS_IN_ONE, colour, bonus=0.5)
        position.board.passes, position.board.remaining_moves = 0, 2
        assert select_move(create_player(kind, game, 400), position) == "C3"


def iterate_subtree(tree, edge=ROOT):
    yield edge
    for child in range(tree[edge].first_child, tree[edge].first_child + tree[edge].child_count):
        assert tree[child].parent == edge
        yield from iterate_subtree(tree, child)


def summarize_subtree(tree, edge=ROOT):
    return [
        (tree[index].action, tree[index].visits, tree[index].total_value, tree[index].prior)
        for index in iterate_subtree(tree, edge)
    ]


@pytest.mark.parametrize("is_threaded", [False, True])
@pytest.mark.parametrize("kind", ["alphago_zero", "alphazero", *ALPHAGO_VARIANTS])
def test_visit_counts_are_consistent_and_all_virtual_loss_is_reverted(
    kind, is_threaded, create_player, monkeypatch
):
    monkeypatch.setenv("ALPHAKIT_THREADS", "4")
    game = Go(7)
    agent = create_agent_at(create_player(kind, game, 1003, leaf_batch=8), game.start)
    agent.run_simulations(SLOT, 1003, (lambda: False) if is_threaded else None)
    tree = agent.trees[0]
    assert agent.get_root_edges(0)["visits"].sum() == 1003
    for edge in iterate_subtree(tree):
        children = tree[tree[edge].first_child :][: tree[edge].child_count]
        assert tree[edge].in_flight == 0
        assert children["visits"].sum() <= tree[edge].visits
        assert abs(tree[edge].total_value) <= tree[edge].visits
        assert not len(children) or children["prior"].sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", ["alphago_zero", "alphago network 0.5"])
def test_virtual_loss_spreads_one_batch_over_different_leaves(kind, create_player):
    game = Go(7)
    agent = create_agent_at(create_player(kind, game, 8, leaf_batch=8), game.start)
    agent.run_simulations(SLOT, 8)
    assert (agent.get_root_edges(0)["visits"] == 1).sum() == 8


@pytest.mark.parametrize("kind", ["alphago_zero", "alphago network 0.5"])
def test_the_entire_subtree_of_the_played_move_is_reused(kind, create_player):
    game = Go(5)
    agent = create_agent_at(create_player(kind, game, 500), game.start)
    actions, tree = agent.select_actions(SLOT).actions, agent.trees[0]
    played_edge = tree[ROOT].first_child + agent.get_root_edges(0)["action"].tolist().index(actions[0])
    expected = summarize_subtree(tree, played_edge)
    agent.game_batch.apply_actions(SLOT, actions)
    agent.observe_actions(SLOT, actions)
    assert len(expected) > 100
    assert summarize_subtree(tree) == expected
    assert agent.tree_states[0].edge_count == len(expected)
    reused_visit_count = agent.get_root_edges(0)["visits"].sum()
    agent.select_actions(SLOT)
    assert agent.get_root_edges(0)["visits"].sum() == reused_visit_count + 500


def test_a_subtree_larger_than_the_copy_buffer_is_truncated(create_player):
    game = Go(5)
    agent = create_agent_at(create_player("alphago_zero loss", game, 500), game.start)
    keep_subtree(
        agent.trees[0],
        agent.tree_states[0],
        int(agent.select_actions(SLOT).actions[0]),
        agent.trees[0][:60].copy(),
    )
    assert 25 < len(list(iterate_subtree(agent.trees[0]))) <= 60
