"""Area scoring after the removal of dead stones, for games that end before those are captured."""

from typing import NamedTuple

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.random import Rng
from alphakit.games.go.board import BLACK, CELLS, EMPTY, compute_area_difference, is_playable
from alphakit.games.go.game import Go
from alphakit.games.go.playouts import accumulate_ownership
from alphakit.games.go.position import GoPosition, convert_action_to_point

PLAYOUT_COUNT = 512


class FinalScore(NamedTuple):
    """Black's lead in points, and the stones of each GTP status as actions."""

    margin: float
    alive: list[int]
    dead: list[int]
    seki: list[int]


def _list_actions(mask: Array) -> list[int]:
    return np.flatnonzero(mask).tolist()


def compute_final_score(game: Go, position: GoPosition) -> FinalScore:
    """Decide life and death by playouts, remove the dead stones, and count the area.

    A chain is dead if the opponent owns its points more often than not. The playouts have a fixed seed,
    so the result depends only on the stones and the komi.
    """
    ownership, seki_counts = np.zeros((2, CELLS), np.int64)
    accumulate_ownership(position.board, PLAYOUT_COUNT, Rng.new(), ownership, seki_counts)
    stones, chains = game.get_stones(position), position.board.chain[game.points]

    def average_over_chains(counts: Array) -> Array:
        totals = np.bincount(chains.ravel(), counts[game.points].ravel())
        return totals[chains] / np.bincount(chains.ravel())[chains] / PLAYOUT_COUNT

    mean_ownership = average_over_chains(ownership) * np.where(stones == BLACK, 1, -1)
    is_dead = (stones != EMPTY) & (mean_ownership < 0)
    is_alive = (stones != EMPTY) & ~is_dead
    is_seki = is_alive & (average_over_chains(seki_counts) > 0.5)
    cleared_board = game.clone_position(position).board
    cleared_board.stones[game.points[is_dead]] = EMPTY
    margin = float(compute_area_difference(cleared_board) - position.komi)
    return FinalScore(margin, *map(_list_actions, (is_alive & ~is_seki, is_dead, is_seki)))


def is_legal_under_simple_ko(game: Go, position: GoPosition, action: int) -> bool:
    """Return whether `action` is legal for a controller or an engine that has no superko rule."""
    return action == game.pass_action or is_playable(
        position.board, convert_action_to_point(position.board, action)
    )


class AdjudicatedGo(Go):
    """Go whose `compute_margin` counts the area after the removal of dead stones."""

    def compute_margin(self, position: GoPosition) -> float:
        return compute_final_score(self, position).margin
