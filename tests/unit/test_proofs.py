"""Proven wins and losses in the tree, against exhaustive minimax."""

import numpy as np
import pytest

from alphago_zero.player import ZeroPlayer
from alphakit.games.catalogue import get_default_config, load_game
from alphakit.games.go.game import Go
from alphakit.games.interface import is_over, outcome, play

from helpers import SLOT, SMOKE, FakeNetwork, create_agent_at, play_moves, play_random_games

CHESS = load_game(get_default_config("chess"))


def search_position(game, position, logits=None, **overrides):
    search = SMOKE.az.go.search.copy_with_overrides(**overrides)
    agent = create_agent_at(ZeroPlayer("zero", game, FakeNetwork(game, logits=logits), search), position)
    return agent, int(agent.select_actions(SLOT).actions[0])


@pytest.mark.parametrize("simulations", [1, 50])
@pytest.mark.parametrize("proofs", [True, False])
def test_a_mate_in_one_with_the_lowest_prior_is_found_only_with_proofs(proofs, simulations):
    position = play_moves(CHESS, CHESS.start, "f2f3", "e7e5", "g2g4")
    mate = CHESS.parse_move(position, "d8h4")
    logits = -30 * (np.arange(CHESS.action_count) == mate)
    assert (
        search_position(CHESS, position, logits, proofs=proofs, simulations=simulations)[1] == mate
    ) == proofs


@pytest.mark.parametrize("leaf_proofs", [True, False])
def test_a_move_that_allows_a_mate_with_a_low_prior_is_avoided_only_with_leaf_proofs(leaf_proofs):
    position = play_moves(CHESS, CHESS.start, "f2f3", "e7e5")
    blunder = CHESS.parse_move(position, "g2g4")
    logits = np.zeros(CHESS.action_count)
    logits[blunder], logits[CHESS.parse_move(play_moves(CHESS, position, "g2g4"), "d8h4")] = 5, -30
    _, action = search_position(CHESS, position, logits, proofs=True, leaf_proofs=leaf_proofs, simulations=20)
    assert (action != blunder) == leaf_proofs


def compute_forced_outcome(game, position, depth):
    """Return 1 or -1 if the player to move wins or loses by force within `depth` plies, and otherwise 0."""
    if is_over(position) or not depth:
        return outcome(position) if is_over(position) else 0
    values = []
    for action in game.get_legal_actions(position):
        play(child := game.clone_position(position), action)
        values.append(-compute_forced_outcome(game, child, depth - 1))
    return max(values)


@pytest.mark.parametrize("leaf_proofs", [True, False])
def test_every_proof_agrees_with_minimax_and_decides_the_move(leaf_proofs):
    game, proofs = Go(5), set()
    for record in play_random_games(5, 30):
        position = game.create_position(record.setup, 0, record.moves[:-3])
        agent, action = search_position(game, position, proofs=True, leaf_proofs=leaf_proofs, simulations=400)
        edges = agent.get_root_edges(0)
        for edge in edges[(edges["proof"] != 0) & (abs(edges["proof"]) <= 4)]:
            play(child := game.clone_position(position), int(edge["action"]))
            assert -compute_forced_outcome(game, child, abs(edge["proof"]) - 1) == np.sign(edge["proof"])
            assert edge["total_value"] == np.sign(edge["proof"]) * edge["visits"]
            proofs.add(int(edge["proof"]))
        assert np.sign(edges["proof"][edges["action"] == action]) == np.sign(edges["proof"]).max()
    assert {-2, 3} <= proofs
