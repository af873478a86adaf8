"""The features, incremental updates and sampling of AlphaGo's rollout and tree policies."""

import numpy as np
import pytest

from alphago.patterns import features
from alphago.patterns.cells import Cells, play_and_update, read_board
from alphago.patterns.features import Features, score_moves
from alphago.patterns.policies import PatternPolicies
from alphago.patterns.replies import CACHE_ENTRIES, get_cached_reply, store_reply
from alphago.patterns.rollouts import Rollout, initialize_rollout, run_rollout, sample_point, write_move_odds
from alphago.patterns.vocabulary import FAMILY_SHIFT, NAKADE
from alphakit.core.random import Rng
from alphakit.games.go.board import CELLS
from alphakit.games.go.game import Go
from alphakit.games.go.position import convert_action_to_point
from alphakit.records.record import GameRecord

from helpers import WHITE, create_go_position, iterate_positions, play_moves, play_random_games, swap_colours


def recompute_logits(game, board, patterns, tables, is_tree_policy=False):
    """Return the logit of each point and the (point, feature index) pairs, computed non-incrementally."""
    cells, feature_list, logits = Cells.new(), Features.new(), np.zeros(CELLS, np.float32)
    read_board(cells, board)
    weights = patterns.tree_weights if is_tree_policy else patterns.rollout_weights
    score_moves(logits, feature_list, cells, board, tables.table, weights, is_tree_policy)
    pairs = zip(
        feature_list.points[: feature_list.count].tolist(),
        feature_list.indices[: feature_list.count].tolist(),
        strict=True,
    )
    return logits[game.points].ravel(), list(pairs)


def find_points_with_feature(game, position, patterns, predicate):
    pairs = recompute_logits(game, position.board, patterns, patterns.create_tables(), is_tree_policy=True)[1]
    actions = game.points.ravel().tolist()
    return {game.format_vertex(actions.index(point)) for point, index in pairs if predicate(index)}


@pytest.mark.parametrize(("size", "game_count"), [(5, 60), (9, 12), (19, 1)])
def test_incremental_rollout_odds_equal_a_full_recomputation(size, game_count, patterns):
    games, tables = play_random_games(size, game_count), patterns.create_tables()
    game, odds = games.game, np.zeros(CELLS, np.float32)
    for record in games:
        board, rollout = game.create_start_position().board, Rollout.new()
        initialize_rollout(rollout, board)
        for action in record.moves.tolist():
            write_move_odds(odds, rollout, board, tables)
            expected = np.exp(recompute_logits(game, board, patterns, tables)[0])
            np.testing.assert_allclose(odds[game.points].ravel(), expected, rtol=1e-4)
            play_and_update(rollout.cells, board, convert_action_to_point(board, action))


def test_patterns_are_invariant_under_board_symmetry(sample_games, patterns):
    game, moves, tables = sample_games.game, sample_games[550].moves, patterns.create_tables()
    weights = patterns.tree_weights.copy()
    weights[features.NEIGHBOUR : features.NEIGHBOUR + 8] = 0  # The only family that is not symmetric.
    policy = PatternPolicies(patterns.vocabulary, weights, weights)

    def compute_logits(mapping):
        positions = iterate_positions(game, GameRecord(mapping[moves]))
        return [
            recompute_logits(game, position.board, policy, tables, True)[0][mapping[:-1]]
            for position, _ in positions
        ]

    for mapping in game.symmetries[1:]:
        np.testing.assert_allclose(compute_logits(mapping), compute_logits(game.symmetries[0]), atol=1e-4)


ATARI = """
    . . . . . . .
    . . . . . . .
    . . . X . . .
    . . X O . . .
    . . O X . . .
    . . . . . . .
    . . . . . . .
"""


def test_patterns_are_invariant_under_a_colour_swap(patterns):
    tables = patterns.create_tables()
    game, white_first = create_go_position(ATARI, WHITE)
    black_first = create_go_position(swap_colours(ATARI))[1]
    white_logits, black_logits = (
        recompute_logits(game, play_moves(game, position, "E3").board, patterns, tables, True)[0]
        for position in (white_first, black_first)
    )
    assert (white_logits == black_logits).all()
    assert len(set(white_logits)) > 10


def test_last_move_features_are_active_on_the_expected_points(patterns):
    game, position = create_go_position(ATARI, WHITE)
    position = play_moves(game, position, "E3")

    def find_points(first_index, count=1):
        return find_points_with_feature(
            game, position, patterns, lambda index: first_index <= index < first_index + count
        )

    assert find_points(features.SAVES_ATARI) == {"D2", "E4"}
    assert find_points(features.NEIGHBOUR, 8) == {"E4", "F4", "F3", "F2", "E2", "D2"}
    assert find_points(features.DISTANCE) == {"E4", "F3", "E2"}
    assert find_points(features.DISTANCE + features.DISTANCE_COUNT, features.DISTANCE_COUNT) == set()


def test_self_atari_and_nakade_features_are_active_on_the_expected_points(patterns):
    game, position = create_go_position("O O O . .  X X X . .  . . . . .  O . . . .  . . . . .")
    position = play_moves(game, position, "D5")
    is_nakade = np.append(
        np.zeros(features.FIRST_PATTERN, bool), patterns.vocabulary >> FAMILY_SHIFT == NAKADE
    )
    assert (
        {"B5"}
        <= find_points_with_feature(game, position, patterns, lambda index: is_nakade[index])
        <= {"A5", "B5", "C5"}
    )
    assert find_points_with_feature(game, position, patterns, lambda index: index == features.SELF_ATARI) == {
        "A5",
        "C5",
        "E5",
    }


def test_points_are_sampled_in_proportion_to_their_odds():
    game, rng, odds = Go(19), Rng.new(state=0), np.zeros(CELLS, np.float32)
    points = game.points.ravel()[[0, 1, 200, 360]]
    odds[points] = [1, 2, 3, 4]
    sample_counts = np.bincount(
        [sample_point(odds, game.start.board, rng) for _ in range(10_000)], minlength=CELLS
    )
    np.testing.assert_allclose(sample_counts / 10_000, odds / 10, atol=0.015)


def test_a_cached_reply_is_played_only_while_both_contexts_match(patterns):
    game, cache, tables = Go(9), np.zeros(CACHE_ENTRIES, np.int64), patterns.create_tables()
    reply = convert_action_to_point(game.start.board, game.parse_action("A1"))
    store_reply(cache, play_moves(game, game.start, "E5").board, reply)
    assert get_cached_reply(cache, play_moves(game, game.start, "J9", "J1", "E5").board) == reply
    assert not get_cached_reply(cache, play_moves(game, game.start, "E6", "J1", "E5").board)
    assert not get_cached_reply(cache, play_moves(game, game.start, "B2", "J1", "E5").board)
    for probability in (0.0, 0.9):
        is_reply_played = []
        for seed in range(300):
            board = play_moves(game, game.start, "E5").board
            board.remaining_moves = 1
            run_rollout(board, tables, cache, probability, Rng.new(state=seed))
            is_reply_played.append(board.last_move == reply)
        assert np.mean(is_reply_played) == pytest.approx(probability, abs=0.06)
