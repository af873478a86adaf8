"""A round-robin tournament, rated by one joint Elo fit."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from alphakit.arena.distributed import play_games_distributed
from alphakit.arena.elo import fit_difference, fit_ratings
from alphakit.arena.match import count_results, create_match_specs, warn_if_repetitive
from alphakit.arena.player import Player
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext
from alphakit.core.seeds import derive_seed
from alphakit.records.record import GameRecord, count_distinct

Pair = tuple[int, int]
TARGET_ELO_MARGIN = 60


def play_matches(
    run: RunContext,
    players: Sequence[Player],
    opening_counts: Mapping[Pair, int],
    opening_moves: int,
    *,
    may_resign: bool = False,
) -> dict[Pair, list[GameRecord]]:
    """Play `opening_counts[a, b]` openings from both sides for each pair, and return the records by pair."""
    game = players[0].game
    offsets = [0, *itertools.accumulate(2 * opening_count for opening_count in opening_counts.values())]
    specs = [
        dataclasses.replace(spec, index=offset + spec.index)
        for offset, ((a, b), opening_count) in zip(offsets, opening_counts.items(), strict=False)
        for spec in create_match_specs(
            players[a],
            players[b],
            range(2 * opening_count),
            derive_seed(run.seed, run.name, game.name, a, b),
            opening_moves=opening_moves,
            may_resign=may_resign,
        )
    ]
    with Progress(f"{run.name}, {game.name}", len(specs), "games") as progress:
        records = play_games_distributed(run, game, specs, progress, save_all=True)
    return {
        pair: records[offset:end]
        for pair, offset, end in zip(opening_counts, offsets, offsets[1:], strict=False)
    }


def play_round_robin(
    run: RunContext, players: Sequence[Player], openings: int, opening_moves: int
) -> tuple[dict[str, Any], list[GameRecord]]:
    """Play `openings` openings from both sides for each pair, without resignation.

    Return the results, with ratings relative to `players[0]`, and all game records.
    """
    game, games_per_pair = players[0].game, 2 * openings
    pairs = itertools.combinations(range(len(players)), 2)
    records_by_pair = play_matches(run, players, dict.fromkeys(pairs, openings), opening_moves)
    records = list(itertools.chain(*records_by_pair.values()))
    points = np.zeros((len(players), len(players)))
    matches: list[dict[str, Any]] = []
    for (a, b), match in records_by_pair.items():
        counts = count_results(game, match)
        points[a, b], points[b, a] = counts["score"] * games_per_pair, (1 - counts["score"]) * games_per_pair
        matches.append({"a": players[a].name, "b": players[b].name, "game": game.name} | counts)
    ratings: list[dict[str, Any]] = [
        {"player": player.name, "game": game.name}
        | rating._asdict()
        | {"games": games_per_pair * (len(players) - 1)}
        for player, rating in zip(players, fit_ratings(points, anchor=0), strict=True)
    ]
    distinct_count = count_distinct(game, records)
    warn_if_repetitive(distinct_count, len(records))
    results = {
        "anchor": players[0].name,
        "games": len(records),
        "distinct_games": distinct_count,
        "first_player_wins": sum(match["first_player_wins"] for match in matches),
        "ratings": sorted(ratings, key=lambda rating: -rating["elo"]),
        "matches": matches,
    }
    return results, records


def _compare_pairs(
    players: Sequence[Player], records_by_pair: Mapping[Pair, list[GameRecord]]
) -> list[dict[str, Any]]:
    """Return each pair's result, and its Elo difference from one fit to the distinct games of all pairs."""
    points, counts_by_pair = np.zeros((len(players), len(players))), {}
    for (a, b), records in records_by_pair.items():
        counts_by_pair[a, b] = counts = count_results(players[0].game, records)
        points[a, b] = counts["score"] * counts["distinct_games"]
        points[b, a] = counts["distinct_games"] - points[a, b]
    return [
        {"a": players[a].name, "b": players[b].name} | fit_difference(points, a, b)._asdict() | counts
        for (a, b), counts in counts_by_pair.items()
    ]


def is_precise(difference: Mapping[str, Any]) -> bool:
    """Return whether the interval `low` to `high` is within `TARGET_ELO_MARGIN` of the estimate `elo`."""
    return bool(
        max(difference["high"] - difference["elo"], difference["elo"] - difference["low"])
        <= TARGET_ELO_MARGIN
    )


def measure_differences(
    run: RunContext, players: Sequence[Player], openings: int, opening_moves: int, max_games: int
) -> list[dict[str, Any]]:
    """Return Elo(a) - Elo(b) for each pair, from games among `players` alone.

    Every pair starts with `openings` openings. A pair doubles its games until its difference `is_precise`, or
    it has played `max_games`.
    """
    opening_counts = dict.fromkeys(itertools.combinations(range(len(players)), 2), openings)
    while True:
        differences = _compare_pairs(players, play_matches(run, players, opening_counts, opening_moves))
        extended_counts = {
            pair: min(2 * count, max_games // 2)
            for (pair, count), row in zip(opening_counts.items(), differences, strict=True)
            if count < max_games // 2 and not is_precise(row)
        }
        if not extended_counts:
            return differences
        opening_counts |= extended_counts
