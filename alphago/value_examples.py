"""Sample the training positions of a value network."""

import numpy as np

from alphago.settings import ValueSettings
from alphakit.core.arrays import Array
from alphakit.records.record import GameColumns


def count_positions(games: GameColumns, rows: Array, settings: ValueSettings) -> Array:
    """Return the number of training positions that each game in `rows` provides."""
    if settings.whole_games or (games.columns["example_ply"][rows] < 0).any():
        return games.columns["moves_length"][rows]
    return np.ones(len(rows), int)


def select_training_rows(games: GameColumns, settings: ValueSettings) -> Array:
    """Return the first games with a result that together provide `settings.positions` positions."""
    rows = games.find_rows_with_results()
    if settings.positions is None:
        return rows
    return rows[: np.searchsorted(np.cumsum(count_positions(games, rows, settings)), settings.positions) + 1]


def sample_example_plies(
    games: GameColumns, rows: Array, rng: np.random.Generator, *, whole_games: bool = False
) -> Array:
    """Return the `example_ply` of each game in `rows`.

    Return uniformly random plies instead if a game lacks one, or if `whole_games` is true.
    """
    example_plies = games.columns["example_ply"][rows]
    if whole_games or (example_plies < 0).any():
        return rng.integers(games.columns["moves_length"][rows])
    return example_plies


def sample_positions(
    games: GameColumns, rows: Array, rng: np.random.Generator, count: int, *, whole_games: bool = False
) -> tuple[Array, Array]:
    """Return the rows and plies of `count` positions, sampling the games in `rows` uniformly."""
    sampled_rows = rows[rng.integers(len(rows), size=count)]
    return sampled_rows, sample_example_plies(games, sampled_rows, rng, whole_games=whole_games)
