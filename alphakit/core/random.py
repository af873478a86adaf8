"""Random numbers for kernels. Each game owns a generator, so its moves do not depend on its batch."""

import math
from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Record, kernel


class Rng(Record):
    """A SplitMix64 generator (Steele, Lea and Flood 2014)."""

    state: Annotated[np.uint64, np.uint64]


@kernel
def mix_bits(bits: int | np.uint64) -> np.uint64:
    """Mix 64 bits so that each output bit depends on all of them."""
    mixed = np.uint64(bits)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@kernel
def sample_uniform(rng: Rng) -> float:
    """Return a number in [0, 1)."""
    rng.state += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(mix_bits(rng.state) >> np.uint64(11))) * 2.0**-53


@kernel
def sample_integer(rng: Rng, bound: int) -> int:
    """Return an integer in [0, bound)."""
    return int(sample_uniform(rng) * bound)


@kernel
def sample_gamma(rng: Rng, shape: float) -> float:
    """Sample from Gamma(shape, 1) by the method of Marsaglia and Tsang (2000)."""
    scale = (1 - sample_uniform(rng)) ** (1 / shape)  # Scales Gamma(shape + 1) to Gamma(shape).
    shifted_shape = shape + 2 / 3
    while True:
        normal = math.sqrt(-2 * math.log(1 - sample_uniform(rng))) * math.cos(
            2 * math.pi * sample_uniform(rng)
        )
        cube = (1 + normal / math.sqrt(9 * shifted_shape)) ** 3
        if cube > 0 and math.log(1 - sample_uniform(rng)) < normal**2 / 2 + shifted_shape * (
            1 - cube + math.log(cube)
        ):
            return shifted_shape * cube * scale


@kernel
def sample_weighted_index(rng: Rng, weights: Array) -> int:
    """Sample an index with probability proportional to its weight; return -1 if all weights are zero."""
    total = 0.0
    for weight in weights:
        total += weight
    remaining, sampled_index = sample_uniform(rng) * total, -1
    for index in range(len(weights)):
        if weights[index] > 0:
            sampled_index = index
            remaining -= weights[index]
            if remaining < 0:
                break
    return sampled_index
