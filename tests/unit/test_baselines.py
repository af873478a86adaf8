"""Forced mates with a uniform network, and the alpha-beta baseline against unpruned minimax."""

import pytest

from alphago_zero.player import ZeroPlayer
from alphakit.arena.game_runner import play_games
from alphakit.arena.match import count_results, create_match_specs, sample_opening
from alphakit.arena.player import convert_score_to_value
from alphakit.games.go.game import Go
from alphakit.games.interface import NO_SETUP, estimate_lead, is_over, outcome
from alphakit.search.alpha_beta import WIN_SCORE, AlphaBetaPlayer
from alphakit.search.baselines import RandomPlayer, UctPlayer
from pipelines.presets import load_preset

from helpers import (
    CHESS,
    SHOGI,
    SLOT,
    FakeNetwork,
    create_agent_at,
    create_piece_position,
    get_legal_move_names,
    play_moves,
    select_move,
)

MATE_POSITIONS = [
    (CHESS, "6k1/5ppp/8/8/8/8/5PPP/R5K1 w - -", 1),
    (CHESS, "r5k1/5ppp/8/8/8/8/5PPP/6K1 b - -", 1),
    (CHESS, "r5k1/5ppp/8/8/8/8/2Q2PPP/2R3K1 w - -", 2),
    (CHESS, "2r3k1/2q2ppp/8/8/8/8/5PPP/R5K1 b - -", 2),
    (SHOGI, "4k4/9/4P4/9/9/9/9/9/4K4 b G", 1),
    (SHOGI, "4k4/9/9/9/9/9/4p4/9/4K4 w g", 1),
    (SHOGI, "9/8k/9/7G1/7L1/9/9/9/4K4 b -", 2),
    (SHOGI, "4k4/9/9/9/1l7/1g7/9/K8/9 w -", 2),
]


def forces_mate(game, position, move, move_count):
    """Return whether `move` forces mate within `move_count` moves of the side to move."""
    next_position = play_moves(game, position, move)
    if is_over(next_position) or move_count == 1:
        return is_over(next_position) and outcome(next_position) < 0
    reply_positions = (
        play_moves(game, next_position, reply) for reply in get_legal_move_names(game, next_position)
    )
    return all(
        any(
            forces_mate(game, reply_position, move_name, move_count - 1)
            for move_name in get_legal_move_names(game, reply_position)
        )
        for reply_position in reply_positions
    )


@pytest.mark.parametrize(("game", "position_text", "move_count"), MATE_POSITIONS)
def test_search_finds_mate_in_one_and_in_two_as_either_side(game, position_text, move_count):
    position, network = create_piece_position(game, position_text), FakeNetwork(game)
    assert any(
        forces_mate(game, position, move_name, 1) for move_name in get_legal_move_names(game, position)
    ) == (move_count == 1)
    players = [AlphaBetaPlayer(game, 2 * move_count - 1)]
    for preset in ("paper", "quick"):
        search = getattr(load_preset(preset).az, game.name).search.copy_with_overrides(simulations=5000)
        players.append(ZeroPlayer(preset, game, network, search))
    assert [forces_mate(game, position, select_move(player, position), move_count) for player in players] == [
        True
    ] * 3


def compute_minimax_value(game, position, depth, ply=0):
    if is_over(position):
        return outcome(position) * (WIN_SCORE - ply)
    if depth == 0:
        return estimate_lead(position)
    return max(
        -compute_minimax_value(game, play_moves(game, position, move), depth - 1, ply + 1)
        for move in get_legal_move_names(game, position)
    )


@pytest.mark.parametrize(
    ("game", "ply_count", "depth"), [(Go(5), 14, 3), (CHESS, 16, 2), (CHESS, 200, 3), (SHOGI, 20, 2)]
)
def test_alpha_beta_returns_the_minimax_value_and_an_optimal_move(game, ply_count, depth):
    position = game.create_position(NO_SETUP, 0, sample_opening(game, ply_count, seed=1))
    agent = create_agent_at(AlphaBetaPlayer(game, depth), position)
    expected_value = compute_minimax_value(game, position, depth)
    move = game.move_name(position, agent.select_actions(SLOT).actions[0])
    assert agent.get_search_info().value == pytest.approx(convert_score_to_value(expected_value))
    assert -compute_minimax_value(game, play_moves(game, position, move), depth - 1, 1) == pytest.approx(
        expected_value
    )


@pytest.mark.parametrize("game", [Go(5), CHESS, SHOGI], ids=lambda game: game.name)
def test_alpha_beta_beats_random_play(game):
    records = play_games(
        game, create_match_specs(AlphaBetaPlayer(game, 2), RandomPlayer(game), range(6), seed=0)
    )
    assert count_results(game, records)["score"] > 0.8


@pytest.mark.parametrize(("game", "position_text"), [mate[:2] for mate in MATE_POSITIONS if mate[2] == 1])
def test_uct_finds_mate_in_one_as_either_side(game, position_text):
    position = create_piece_position(game, position_text)
    assert forces_mate(game, position, select_move(UctPlayer(game, 1000), position), 1)
