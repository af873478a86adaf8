"""A ladder of opponents with frozen Elo ratings, and the rating of a player against it."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alphago_zero.planes import GO_PLANES
from alphago_zero.settings import PuctSettings
from alphakit.api.player_loader import PlayerComponents
from alphakit.arena.elo import Rating, Score, fit_rating_against, fit_ratings
from alphakit.arena.game_runner import play_games
from alphakit.arena.match import create_match_specs, get_results_for_a
from alphakit.arena.player import Player
from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json, write_json
from alphakit.core.seeds import derive_seed
from alphakit.games.catalogue import load_game
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model

LADDER_DIRECTORY = Path(__file__).parent
OPENING_MOVES = 2
PROBE_COUNT, GAMES_PER_PROBE = 3, 12
GAMES_PER_MATCH = 64
MAX_RUNG_DISTANCE = 2
"""In the round robin, rungs play if their indices differ by at most this. Other matches are one-sided."""


def _play_distinct_games(a: Player, b: Player, game_count: int, seed: int) -> tuple[float, int]:
    """Return the points of `a` and the game count. Games that are equal under a symmetry count once."""
    records = play_games(
        a.game, create_match_specs(a, b, range(game_count), seed, opening_moves=OPENING_MOVES)
    )
    results = {
        (record.index % 2, a.game.compute_canonical_key(record.setup, record.moves)): result
        for record, result in zip(records, get_results_for_a(records).tolist(), strict=True)
    }
    return sum(result + 1 for result in results.values()) / 2, len(results)


class Ladder:
    """The ladder for one board size. Each rung has a `network` file, its `simulations` and its `elo`."""

    def __init__(self, board_size: int) -> None:
        self.path = LADDER_DIRECTORY / f"{board_size}x{board_size}" / "ladder.json"
        if not self.path.is_file():
            raise AlphakitError(f"there is no ladder for board size {board_size}: {self.path} does not exist")
        self._content = read_json(self.path)
        self.game = load_game(self._content["game"])
        self.search = PuctSettings.parse(self._content["search"], self.path)
        """The search of every candidate. A rung differs only in its number of simulations."""
        self.rungs: list[dict[str, Any]] = self._content["rungs"]

    def load_rung(self, rung: Mapping[str, Any]) -> Player:
        path = self.path.with_name(rung["network"])
        evaluator = Evaluator(Model.load(path), "fast", on_cpu=True)
        components = PlayerComponents(path.stem, self.game, {"network": GO_PLANES}, {"network": evaluator})
        return components.assemble_player(self.search.copy_with_overrides(simulations=rung["simulations"]))

    def play_rungs(
        self, player: Player, game_count: int, seed: int, earlier_scores: Sequence[Score] = ()
    ) -> list[Score]:
        """Return the scores of `player` in `game_count` games, one for each match.

        Short matches against the rung nearest to the current estimate locate the player. The remaining
        matches alternate between the nearest rung and the second nearest.

        Args:
            earlier_scores: The result of a call with the same player and seed, and any `game_count`.
                Its matches are not replayed, except the last, which may have been truncated.
        """
        rungs = [rung for rung in self.rungs if "elo" in rung]
        scores: list[Score] = []
        elo, remaining_count = rungs[len(rungs) // 2]["elo"], game_count
        for match_index in itertools.count():
            is_probe = match_index < PROBE_COUNT
            full_size = GAMES_PER_PROBE if is_probe else GAMES_PER_MATCH
            if not (match_size := min(remaining_count, full_size)):
                break
            nearest, second_nearest, *_ = sorted(rungs, key=lambda x: abs(x["elo"] - elo))
            rung = nearest if is_probe or (match_index - PROBE_COUNT) % 2 == 0 else second_nearest
            if match_size == full_size and match_index < len(earlier_scores) - 1:
                scores.append(earlier_scores[match_index])
            else:
                opponent, match_seed = self.load_rung(rung), derive_seed(seed, "rating", match_index)
                scores.append(
                    Score(rung["elo"], *_play_distinct_games(player, opponent, match_size, match_seed))
                )
            elo, remaining_count = fit_rating_against(scores).elo, remaining_count - match_size
        return scores

    def rate_player(self, player: Player, game_count: int, seed: int) -> tuple[Rating, int]:
        """Return the rating of `player` from `game_count` games, and the number of distinct games."""
        scores = self.play_rungs(player, game_count, seed)
        return fit_rating_against(scores), sum(score.game_count for score in scores)

    def _fit_round_robin(self, game_count: int) -> None:
        """Rate all rungs jointly, relative to the first, with about `game_count` games for each rung."""
        players = [self.load_rung(rung) for rung in self.rungs]
        points, match_size = np.zeros((len(players), len(players))), game_count // (2 * MAX_RUNG_DISTANCE)
        for a, b in itertools.combinations(range(len(players)), 2):
            if b - a <= MAX_RUNG_DISTANCE:
                seed = derive_seed(0, "rungs", a, b)
                points[a, b], distinct_count = _play_distinct_games(players[a], players[b], match_size, seed)
                points[b, a] = distinct_count - points[a, b]
        for rung, rating, count in zip(
            self.rungs, fit_ratings(points, 0), (points + points.T).sum(1), strict=True
        ):
            rung.update(elo=round(rating.elo), games=round(count))

    def freeze_new_rungs(self, game_count: int) -> None:
        """Rate the rungs that have no `elo`, and save the ladder. Frozen ratings do not change."""
        if not any("elo" in rung for rung in self.rungs):
            self._fit_round_robin(game_count)
        for index, rung in enumerate(self.rungs):
            if "elo" not in rung:
                rating, distinct_count = self.rate_player(self.load_rung(rung), game_count, index)
                rung.update(elo=round(rating.elo), games=distinct_count)
        self.rungs.sort(key=lambda rung: rung["elo"])
        write_json(self.path, self._content)
