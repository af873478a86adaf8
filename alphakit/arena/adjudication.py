"""Select how a finished game is scored: on the final board, or after the removal of dead stones."""

from collections.abc import Iterable

import numpy as np

from alphakit.arena.player import Player
from alphakit.core.compiled import kernel
from alphakit.games.go.game import Go
from alphakit.games.go.scoring import AdjudicatedGo
from alphakit.games.interface import Game, Position, outcome, to_play


class ExternalGoPlayer(Player):
    """A player that may pass before it has captured dead stones, as Japanese and Chinese rules allow."""


def select_scoring_rules(game: Game, players: Iterable[Player]) -> Game:
    """Return the `Game` whose scoring determines the results of games among `players`."""
    if isinstance(game, Go) and any(isinstance(player, ExternalGoPlayer) for player in players):
        return AdjudicatedGo(game.size, game.komi)
    return game


@kernel
def compute_board_result(position: Position) -> float:
    """Return +1, 0 or -1 for player 0 in a finished game, without adjudication."""
    return outcome(position) if to_play(position) == 0 else -outcome(position)


def compute_result(game: Game, position: Position) -> float:
    """Return +1, 0 or -1 for player 0 in a finished game, under the scoring of `game`."""
    if isinstance(game, AdjudicatedGo):
        return float(np.sign(game.compute_margin(position)))
    return compute_board_result(position)
