"""The auxiliary ownership target for Go (Wu 2019, section 4.1), which is later work than the papers.

A head that exists only in training predicts who owns each point at the end of the game.
"""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.games.go.board import BLACK, EMPTY, WHITE
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.records.record import Ending, GameColumns
from alphakit.records.replay import build_positions

UNKNOWN_OWNER = 2
ADJACENT_POINTS = np.array([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], bool)


def compute_final_ownership(games: GameColumns) -> Array:
    """Return int8 [games, points]: 1 for Black's area, -1 for White's, and 0 for a neutral point.

    A game that was not played to its end has UNKNOWN_OWNER at every point.
    """
    from scipy import ndimage

    game = games.game
    assert isinstance(game, Go)
    rows = np.flatnonzero(np.isin(games.columns["ending"], (Ending.RULES, Ending.MOVE_CAP)))
    positions = build_positions(games, rows, games.columns["moves_length"][rows])
    stones = positions["board"]["stones"][:, game.points]
    reaches_black, reaches_white = (
        ndimage.binary_propagation(stones == colour, ADJACENT_POINTS, stones == EMPTY).astype(np.int8)
        for colour in (BLACK, WHITE)
    )
    ownership = np.full((len(games), game.area), UNKNOWN_OWNER, np.int8)
    ownership[rows] = (reaches_black - reaches_white).reshape(len(rows), game.area)
    return ownership


def orient_ownership(game: Game, ownership: Array, movers: Array, symmetries: Array) -> Array:
    """Return float32 [batch, points]: the probability that the mover owns each point, or -1 if unknown."""
    signs = (1 - 2 * movers[:, None]).astype(np.float32)
    probabilities = np.where(ownership == UNKNOWN_OWNER, -1, (1 + signs * ownership) / 2)
    transformed = np.empty_like(probabilities)
    np.put_along_axis(transformed, game.symmetries[symmetries, : ownership.shape[1]], probabilities, 1)
    return transformed
