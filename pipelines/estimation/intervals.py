"""The 95% confidence interval of a contrast, over training seeds and after sequential matches."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from alphakit.core.arrays import Array

CONFIDENCE = 0.95
INTEGRATION_POINTS = 96


class Estimate(NamedTuple):
    """A value and the bounds of its 95% confidence interval."""

    value: float
    low: float
    high: float

    def is_within(self, margin: float | None) -> bool:
        """Return whether the interval lies between -`margin` and `margin`."""
        return margin is not None and -margin < self.low and self.high < margin


def get_t_quantile(degrees_of_freedom: float, probability: float = (1 + CONFIDENCE) / 2) -> float:
    """Return a quantile of Student's t distribution. Infinite degrees of freedom give the normal one."""
    return float(special.stdtrit(min(degrees_of_freedom, 1e9), probability))


@functools.cache
def get_sequential_quantile(round_count: int) -> float:
    """Return the z at which the intervals of all rounds hold together with probability 95%.

    Each round doubles the games, so successive z statistics have correlation sqrt(1/2). This is the boundary
    of Pocock (1977), used for repeated confidence intervals (Jennison and Turnbull 1989), which stay valid
    whichever round a match stops at.
    """
    unit_points, unit_weights = np.polynomial.legendre.leggauss(INTEGRATION_POINTS)

    def compute_excess_coverage(bound: float) -> float:
        points, weights = bound * unit_points, bound * unit_weights
        density = np.exp(-(points**2) / 2) / math.sqrt(2 * math.pi)
        transition = np.exp(-((points[:, None] - points * math.sqrt(0.5)) ** 2)) / math.sqrt(math.pi)
        for _ in range(round_count - 1):
            density = transition @ (weights * density)
        return float(weights @ density) - CONFIDENCE

    return float(optimize.brentq(compute_excess_coverage, 1, 4))


def estimate_mean_over_seeds(values: Array, covariance: Array, degrees_of_freedom: float) -> Estimate:
    """Return the mean of `values` [seeds], with the interval of a paired t test.

    The variance between seeds already includes the measurement noise that differs between them. Only the
    noise that they share is added, such as that of a common opponent or of common test positions. The
    interval is never narrower than the measurement noise alone would make it, which matters if a few seeds
    agree by chance.

    Args:
        covariance: [seeds, seeds], the measurement noise of `values`.
        degrees_of_freedom: Those of `covariance`, or infinity if it is known.
    """
    seed_count, mean = len(values), float(values.mean())
    noise_variance = max(float(covariance.mean()), 0.0)
    margin = get_t_quantile(degrees_of_freedom) * math.sqrt(noise_variance)
    if seed_count > 1 and (seed_variance := float(values.var(ddof=1)) / seed_count):
        shared_variance = max(float(covariance[~np.eye(seed_count, dtype=bool)].mean()), 0.0)
        seed_margin = get_t_quantile(seed_count - 1) * math.sqrt(seed_variance)
        shared_margin = get_t_quantile(degrees_of_freedom) * math.sqrt(shared_variance)
        margin = max(margin, math.hypot(seed_margin, shared_margin))
    return Estimate(mean, mean - margin, mean + margin)
