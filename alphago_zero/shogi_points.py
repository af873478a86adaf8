"""A value target for shogi that includes the points of the impasse rule, like the score utility of Wu (2019).

The method is later work that the papers do not use, and it tells the network that pieces are worth having.
In a weak player's games, the result alone says little about that.
"""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.games.shogi.rules import count_point_lead
from alphakit.records.record import GameColumns
from alphakit.records.replay import MoveColumns, replay_games

HORIZON_PLIES = 6
POINT_SCALE = 20  # Capturing a bishop or a rook changes the lead by 10 points.


@kernel
def _write_point_leads(positions: Array, leads: Array) -> None:
    for index in range(len(positions)):
        leads[index] = count_point_lead(positions[index])


def compute_point_values(games: GameColumns, moves: MoveColumns, rows: Array, plies: Array) -> Array:
    """Return tanh(lead / POINT_SCALE) for the player to move at each of `plies`.

    The lead is counted HORIZON_PLIES later, or at the end of the game if that is sooner.
    """
    later_plies = np.minimum(plies + HORIZON_PLIES, games.columns["moves_length"][rows])
    positions, leads = np.empty(len(rows), games.game.position_class.dtype), np.zeros(len(rows))
    replay_games(positions, games.game.start, moves, rows, later_plies)
    _write_point_leads(positions, leads)
    return np.tanh(leads * (-1) ** (later_plies - plies) / POINT_SCALE)
