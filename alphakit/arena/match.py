"""Games between two players, with each opening played from both sides."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from alphakit.arena.distributed import play_games_distributed
from alphakit.arena.elo import compute_score_interval, fit_ratings
from alphakit.arena.game_runner import GameRunner, GameSnapshot, GameSpec
from alphakit.arena.player import Player
from alphakit.core.arrays import Array
from alphakit.core.progress import Progress, log
from alphakit.core.run import RunContext
from alphakit.core.seeds import create_rng, derive_seed
from alphakit.games.interface import NO_SETUP, Game, is_over, pass_action, play
from alphakit.records.record import GameRecord, count_distinct

MIN_DISTINCT_FRACTION = 0.8


def sample_opening(game: Game, move_count: int, seed: int, start: Sequence[int] = ()) -> list[int]:
    """Return `start`, followed by up to `move_count` random moves that neither pass nor end the game."""
    if not move_count:
        return list(start)
    position, rng, opening = game.create_position(NO_SETUP, 0, start), create_rng(seed), list(start)
    pass_index = pass_action(position)
    for _ in range(move_count):
        legal_actions = [action for action in game.get_legal_actions(position) if action != pass_index]
        action = legal_actions[rng.integers(len(legal_actions))]
        play(position, action)
        if is_over(position):
            break
        opening.append(action)
    return opening


def sample_staggered_openings(game: Game, count: int, max_plies: int) -> Iterator[list[int]]:
    """Yield `count` random openings whose lengths are spread evenly up to `max_plies`."""
    for index in range(count):
        yield sample_opening(game, (2 * index + 1) * max_plies // (2 * count), index)


def iterate_staggered_steps(
    player: Player, seed: int, slot_count: int, ply_count: int
) -> Iterator[list[GameSnapshot]]:
    """Yield the steps of unlimited self-play, for benchmarks.

    The first games start at plies that are spread evenly up to `ply_count`, to approximate the steady state.
    """
    openings = sample_staggered_openings(player.game, slot_count, ply_count)
    specs = (
        GameSpec(index, derive_seed(seed, index), (player,), opening=opening)
        for index, opening in enumerate(itertools.chain(openings, itertools.repeat([])))
    )
    return GameRunner(player.game, [player], specs, slot_count).iterate_steps()


def create_match_specs(
    a: Player,
    b: Player,
    indices: range,
    seed: int,
    *,
    start: Sequence[int] = (),
    opening_moves: int = 0,
    may_resign: bool = False,
) -> list[GameSpec]:
    """Return the specs of a match. `a` moves first in the games with an even index."""
    return [
        GameSpec(
            index,
            derive_seed(seed, index),
            (a, b),
            turns=(index % 2, 1 - index % 2),
            opening=sample_opening(a.game, opening_moves, derive_seed(seed, "opening", index // 2), start),
            may_resign=may_resign,
        )
        for index in indices
    ]


def get_results_for_a(records: Sequence[GameRecord]) -> Array:
    """Return the result of each game (+1, 0 or -1) for player `a` of `create_match_specs`."""
    return np.array([record.result * (1 - 2 * (record.index % 2)) for record in records])


def count_results(game: Game, records: Sequence[GameRecord]) -> dict[str, Any]:
    """Return the wins, draws, losses and score of player `a` of `create_match_specs`."""
    results = get_results_for_a(records)
    return {
        "games": len(records),
        "wins": int(np.sum(results > 0)),
        "draws": int(np.sum(results == 0)),
        "losses": int(np.sum(results < 0)),
        "score": float(np.mean(results + 1) / 2),
        "first_player_wins": sum(record.result > 0 for record in records),
        "distinct_games": count_distinct(game, records),
    }


def warn_if_repetitive(distinct_count: int, game_count: int) -> None:
    if distinct_count < MIN_DISTINCT_FRACTION * game_count:
        log(
            f"warning: only {distinct_count} of {game_count} games are distinct, "
            "so the intervals are too narrow"
        )


def summarize_match(game: Game, records: Sequence[GameRecord]) -> dict[str, Any]:
    """Return `count_results`, the 95% interval of a's score, and Elo(a) - Elo(b) with its interval."""
    counts = count_results(game, records)
    warn_if_repetitive(counts["distinct_games"], len(records))
    points = np.array([[0, counts["score"]], [1 - counts["score"], 0]]) * len(records)
    low, high = compute_score_interval(counts["score"], len(records))
    return counts | {"score_low": low, "score_high": high} | fit_ratings(points, anchor=1)[0]._asdict()


def play_evaluation_match(run: RunContext, a: Player, b: Player, game_count: int) -> dict[str, Any]:
    """Play the match that evaluates a stage's trained player, and return its summary."""
    specs = create_match_specs(a, b, range(game_count), derive_seed(run.seed, run.name, "closing match"))
    with Progress(f"{a.name} against {b.name}", game_count, "games") as progress:
        return summarize_match(a.game, play_games_distributed(run, a.game, specs, progress, save_all=True))
