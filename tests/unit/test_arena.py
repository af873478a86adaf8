"""Batched game play, match statistics and Elo ratings."""

import math

import numpy as np
import pytest

from alphakit.arena.elo import compute_score_interval, fit_ratings
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.arena.match import create_match_specs, summarize_match
from alphakit.arena.player import BatchAgent, Player, PolicyOutput
from alphakit.arena.tournament import is_precise, measure_differences, play_round_robin
from alphakit.core import hardware
from alphakit.games.go.game import Go
from alphakit.records.go_records import create_final_position
from alphakit.records.record import Ending
from alphakit.search.baselines import RandomPlayer, UctPlayer

from helpers import create_run_context, play_random_games

GAME = Go(5)


class FixedIndexPlayer(Player):
    """Selects the legal action at `action_index`, and always reports `value`."""

    def __init__(self, action_index, value=0.0):
        super().__init__(f"index {action_index}", GAME)
        self.action_index, self.value, self.resign_below = action_index, value, -0.8

    def create_agent(self, game_batch):
        agent = BatchAgent(game_batch)
        agent.select_actions = lambda slots: PolicyOutput(
            np.array(
                [GAME.get_legal_actions(game_batch.positions[slot])[self.action_index] for slot in slots]
            ),
            np.full(len(slots), self.value),
        )
        return agent


class CentreThenPassPlayer(Player):
    def create_agent(self, game_batch):
        def select_action(position):
            return 12 if 12 in GAME.get_legal_actions(position) else GAME.pass_action

        agent = BatchAgent(game_batch)
        agent.select_actions = lambda slots: PolicyOutput(
            np.array([select_action(game_batch.positions[slot]) for slot in slots]), 0.0 * slots
        )
        return agent


def play_match(player_a, player_b, game_count, **options):
    return play_games(GAME, create_match_specs(player_a, player_b, range(game_count), 0, **options))


def test_a_scripted_winner_wins_every_game_as_player_a_or_b(capsys):
    winner, passing_player = CentreThenPassPlayer("winner", GAME), FixedIndexPlayer(-1)
    winner_summary, loser_summary = (
        summarize_match(GAME, play_match(*players, 10))
        for players in ((winner, passing_player), (passing_player, winner))
    )
    assert (winner_summary["wins"], winner_summary["first_player_wins"], loser_summary["losses"]) == (
        10,
        5,
        10,
    )
    assert 0 < winner_summary["low"] < winner_summary["elo"] < winner_summary["high"] < math.inf
    assert loser_summary["elo"] == pytest.approx(-winner_summary["elo"], abs=0.2)
    assert "only 2 of 10 games are distinct" in capsys.readouterr().err


@pytest.mark.parametrize("may_resign", [False, True])
def test_the_player_who_resigns_loses(may_resign):
    records = play_match(FixedIndexPlayer(-1, value=-0.9), FixedIndexPlayer(-1), 2, may_resign=may_resign)
    assert [record.result for record in records] == ([-1, 1] if may_resign else [-1, -1])
    assert {record.ending for record in records} == {Ending.RESIGNATION if may_resign else Ending.RULES}


def test_a_game_at_the_move_cap_is_scored_from_its_final_position():
    records = play_match(*[RandomPlayer(GAME, may_pass=False)] * 2, 40)
    capped_records = [record for record in records if record.ending == Ending.MOVE_CAP]
    assert {(len(record.moves), record.result) for record in capped_records} == {(50, 1), (50, -1)}
    for record in records:
        assert record.result == np.sign(GAME.compute_margin(create_final_position(GAME, record)))


def test_a_game_depends_on_its_seed_but_not_on_its_slot_or_thread(monkeypatch):
    def play_move_lists(thread_count, slot_count):
        monkeypatch.setenv("ALPHAKIT_THREADS", str(thread_count))
        monkeypatch.setenv("ALPHAKIT_PARALLEL_GAMES", str(slot_count))
        return [record.moves.tolist() for record in play_match(UctPlayer(GAME, 20), RandomPlayer(GAME), 12)]

    expected_moves = play_move_lists(thread_count=1, slot_count=12)
    assert (
        play_move_lists(thread_count=1, slot_count=1)
        == play_move_lists(thread_count=3, slot_count=2)
        == expected_moves
    )
    assert len(set(map(tuple, expected_moves))) == 12


@pytest.mark.parametrize(
    ("gpu_count", "is_inference_bound", "game_count", "expected_batch_sizes"),
    [(1, True, 256, [64] * 4), (1, True, 16, [8] * 2), (1, False, 256, [32] * 8), (0, True, 256, [32] * 8)],
)
def test_inference_bound_players_use_larger_batches_on_a_gpu(
    monkeypatch, gpu_count, is_inference_bound, game_count, expected_batch_sizes
):
    monkeypatch.setattr(hardware, "get_gpu_count", lambda: gpu_count)
    monkeypatch.setenv("ALPHAKIT_THREADS", "8")
    player, game_batches = FixedIndexPlayer(-1), []
    player.is_inference_bound = is_inference_bound
    player.create_agent = lambda game_batch: (
        game_batches.append(game_batch) or FixedIndexPlayer.create_agent(player, game_batch)
    )
    assert len(play_match(player, player, game_count)) == game_count
    assert [len(game_batch) for game_batch in dict.fromkeys(game_batches)] == expected_batch_sizes


def test_ranks_are_assigned_to_gpus_round_robin(monkeypatch):
    monkeypatch.setattr(hardware, "find_usable_gpus", lambda: (0, 1))
    assert hardware.has_dedicated_gpu()
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "3")
    assert not hardware.has_dedicated_gpu()
    assert [hardware.get_device(rank) for rank in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]


def test_each_opening_is_played_with_both_colours():
    records = play_match(FixedIndexPlayer(0), FixedIndexPlayer(-1), 8, opening_moves=2)
    openings = [tuple(record.moves[:2]) for record in records]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 4
    assert [record.players[0] for record in records] == ["index 0", "index -1"] * 4


def test_z_is_one_exactly_on_the_winners_turns():
    games = play_random_games(9, 12)
    rows, plies = games.locate_positions(np.arange(games.position_count))
    black_won = np.array(
        [games.game.compute_margin(create_final_position(games.game, record)) > 0 for record in games]
    )
    assert len(set(black_won)) == 2
    assert (games.get_outcomes(rows, plies) == np.where(black_won[rows] == (plies % 2 == 0), 1, -1)).all()


def test_an_exception_in_a_player_propagates_from_play_games():
    with pytest.raises(IndexError):
        play_games(GAME, [GameSpec(index, index, (FixedIndexPlayer(99),)) for index in range(4)])


def test_a_score_of_50_in_100_games_has_an_interval_of_68_elo():
    rating = fit_ratings(np.array([[0, 50], [50, 0]]), anchor=1)[0]
    assert rating == pytest.approx((0, -68, 68), abs=1)


def test_score_intervals_match_worked_examples():
    assert compute_score_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert compute_score_interval(1.0, 10) == pytest.approx((0.6791, 1), abs=1e-4)


def test_the_joint_fit_recovers_true_ratings_and_its_intervals_cover_them():
    true_ratings, rng, is_covered, errors = np.array([0, 150, 400, 500]), np.random.default_rng(0), [], []
    win_probabilities = 1 / (1 + 10 ** ((true_ratings - true_ratings[:, None]) / 400))
    for _ in range(60):
        wins = np.triu(rng.binomial(40, win_probabilities), 1)
        ratings = fit_ratings(wins + np.tril(40 - wins.T, -1), anchor=0)
        is_covered += [
            rating.low <= elo <= rating.high
            for rating, elo in zip(ratings[1:], true_ratings[1:], strict=True)
        ]
        errors.append([rating.elo for rating in ratings] - true_ratings)
    assert 0.88 <= np.mean(is_covered) < 1
    assert np.abs(np.mean(errors, axis=0)).max() < 25


def test_a_round_robin_ranks_uct_above_random_play(tmp_path):
    players = [RandomPlayer(GAME), UctPlayer(GAME, 200), FixedIndexPlayer(-1)]
    results, records = play_round_robin(create_run_context(tmp_path), players, openings=10, opening_moves=2)
    assert [rating["player"] for rating in results["ratings"]] == ["uct:200", "random", "index -1"]
    assert results["ratings"][0]["low"] > 0
    assert (len(records), results["ratings"][0]["games"]) == (60, 40)


def test_head_to_head_matches_continue_until_they_are_precise_or_reach_their_limit(tmp_path):
    game = Go(5, 0.5)
    players = [RandomPlayer(game), RandomPlayer(game), UctPlayer(game, 50)]
    players[1].name = "other"
    equal, *unequal = measure_differences(create_run_context(tmp_path), players, 2, 2, 300)
    assert (equal["games"], is_precise(equal)) == (256, True)
    assert [(row["b"], row["games"], is_precise(row)) for row in unequal] == [("uct:50", 300, False)] * 2
    assert all(row["low"] < row["elo"] < row["high"] < -200 for row in unequal)
