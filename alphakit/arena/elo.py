"""A joint Elo fit: P(a beats b) = 1 / (1 + 10^((e_b - e_a) / 400)) (Silver et al. 2018, Evaluation).

As in BayesElo, each player gets one virtual draw, distributed over its opponents, so that a perfect score has
a finite rating. Intervals are 95% profile-likelihood intervals relative to the anchor.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from alphakit.core.arrays import Array

ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = float(special.ndtri(0.975))
LOG_LIKELIHOOD_THRESHOLD = Z_95**2 / 2
MAX_EXTRAPOLATION_ELO = 2000


class Rating(NamedTuple):
    """An Elo rating, with the lower and upper bounds of its 95% interval."""

    elo: float
    low: float
    high: float


class Score(NamedTuple):
    """A player's result against an opponent whose rating is known."""

    opponent_elo: float
    points: float
    game_count: int


def fit_rating_against(scores: Sequence[Score]) -> Rating:
    """Return the maximum-likelihood rating, to the nearest integer, with the opponents' ratings fixed."""
    opponents, points, game_counts = np.array(scores).T
    virtual_points = game_counts / game_counts.sum() / 2
    grid = np.arange(opponents.min() - MAX_EXTRAPOLATION_ELO, opponents.max() + MAX_EXTRAPOLATION_ELO)
    logits = (grid[:, None] - opponents) / ELO_PER_LOGIT
    log_likelihoods = special.log_expit(logits) @ (points + virtual_points)
    log_likelihoods += special.log_expit(-logits) @ (game_counts - points + virtual_points)
    interval = grid[log_likelihoods >= log_likelihoods.max() - LOG_LIKELIHOOD_THRESHOLD]
    return Rating(float(grid[log_likelihoods.argmax()]), float(interval[0]), float(interval[-1]))


def compute_score_interval(score: float, game_count: int) -> tuple[float, float]:
    """Return the 95% Agresti-Coull interval of a win rate (Silver et al. 2016, Extended Data Table 9)."""
    adjusted_count = game_count + Z_95**2
    centre = (score * game_count + Z_95**2 / 2) / adjusted_count
    margin = Z_95 * math.sqrt(centre * (1 - centre) / adjusted_count)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def _fit_strengths(points: Array, fixed_strengths: dict[int, float]) -> tuple[Array, float]:
    """Return the maximum-likelihood strengths, given `fixed_strengths`, and the negative log likelihood."""
    strengths = np.zeros(len(points))
    strengths[list(fixed_strengths)] = list(fixed_strengths.values())
    free_players = [player for player in range(len(points)) if player not in fixed_strengths]

    def compute_loss_and_gradient(free_strengths: Array) -> tuple[float, Array]:
        strengths[free_players] = free_strengths
        differences = strengths[:, None] - strengths
        gradient_terms = points * special.expit(-differences)
        return -float((points * special.log_expit(differences)).sum()), (
            gradient_terms.sum(0) - gradient_terms.sum(1)
        )[free_players]

    solution = (
        optimize.minimize(compute_loss_and_gradient, strengths[free_players], jac=True, method="BFGS").x
        if free_players
        else strengths[free_players]
    )
    return strengths, compute_loss_and_gradient(solution)[0]


def _add_virtual_draws(points: Array) -> Array:
    game_counts = points + points.T
    game_fractions = game_counts / game_counts.sum(1, keepdims=True)
    return points + (game_fractions + game_fractions.T) / 4


def fit_with_covariance(points: Array, anchors: Sequence[int]) -> tuple[Array, Array]:
    """Return the Elo ratings [players] and their covariance [players, players].

    The covariance is the inverse of the Fisher information. It is valid for differences within a group.

    Args:
        points: [players, players], where `points[a, b]` is the total score of a against b.
        anchors: One player, rated 0, for each group of players that is connected by games.
    """
    points = _add_virtual_draws(points)
    strengths = _fit_strengths(points, dict.fromkeys(anchors, 0.0))[0]
    win_probabilities = special.expit(strengths[:, None] - strengths)
    weights = (points + points.T) * win_probabilities * win_probabilities.T
    information = np.diag(weights.sum(1)) - weights
    return ELO_PER_LOGIT * strengths, ELO_PER_LOGIT**2 * np.linalg.pinv(information, 1e-10, hermitian=True)


def fit_difference(points: Array, player: int, anchor: int, z: float = Z_95) -> Rating:
    """Return Elo(player) - Elo(anchor), with its profile-likelihood interval at the normal quantile `z`.

    Unlike an interval from the covariance, it stays valid for a perfect score.
    """
    points = _add_virtual_draws(points)
    strengths, min_loss = _fit_strengths(points, {anchor: 0.0})

    def find_interval_bound(direction: int) -> float:
        def compute_excess_loss(distance: float) -> float:
            fixed_strengths = {anchor: 0.0, player: strengths[player] + direction * distance}
            return _fit_strengths(points, fixed_strengths)[1] - min_loss - z**2 / 2

        max_distance = 1.0
        while compute_excess_loss(max_distance) < 0:
            max_distance *= 2
        return float(
            strengths[player] + direction * optimize.brentq(compute_excess_loss, 0, max_distance, xtol=1e-4)
        )

    logits = (strengths[player], find_interval_bound(-1), find_interval_bound(1))
    return Rating(*(round(ELO_PER_LOGIT * float(logit), 1) for logit in logits))


def fit_ratings(points: Array, anchor: int) -> list[Rating]:
    """Return ratings relative to player `anchor`. `points[a, b]` is the total score of a against b."""
    return [
        Rating(0.0, 0.0, 0.0) if player == anchor else fit_difference(points, player, anchor)
        for player in range(len(points))
    ]
