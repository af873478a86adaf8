"""Winograd's minimal filtering algorithm for convolutions (Lavin and Gray 2016), in 16-bit integers.

F(m x m, r x r) computes a tile Y of m x m outputs from n x n inputs d and a filter g, where n = m + r - 1:

    Y = A^T [(G g G^T) * (B^T d B)] A

The sum over input channels is taken inside the brackets, as n^2 matrix products, so a 3x3 convolution of a
9x9 board needs 3.2 times fewer multiplications. A and B hold integers. The input is scaled so that B^T d B
fits in 16 bits, and the filter so that Y fits in 32. Partial sums may wrap around without changing Y.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from alphakit.core.arrays import Array

INTERPOLATION_POINTS = (0, 1, -1, 2, -2)
MAX_INT16 = 2**15 - 1
MAX_OUTPUT = 0.75 * 2**31  # The rest of the range is a margin for the rounding of the weights.


class Tiling(NamedTuple):
    """The algorithm F(m x m, r x r)."""

    output_size: int  # m
    kernel_size: int  # r

    @property
    def input_size(self) -> int:
        return self.output_size + self.kernel_size - 1  # n

    def count_tiles(self, board_shape: Sequence[int]) -> int:
        return math.prod(math.ceil(length / self.output_size) for length in board_shape)


TILINGS = (Tiling(3, 3), Tiling(4, 3), Tiling(2, 5))


class Transforms(NamedTuple):
    output: Array  # A^T
    kernel: Array  # G
    input: Array  # B^T


@functools.cache
def compute_transforms(tiling: Tiling) -> Transforms:
    """Return the matrices of the Toom-Cook construction. The last interpolation point is infinity."""
    points = np.array(INTERPOLATION_POINTS[: tiling.input_size - 1], float)
    output_transform, kernel_transform = (
        np.vstack([np.vander(points, size, increasing=True), np.eye(size)[-1]]) for size in tiling
    )
    input_transform = np.zeros((tiling.input_size, tiling.input_size))
    input_transform[-1] = polynomial.polyfromroots(points)
    for index, point in enumerate(points):
        other_points = np.delete(points, index)
        input_transform[index, :-1] = polynomial.polyfromroots(other_points)
        kernel_transform[index] /= np.prod(point - other_points)
    balance = abs(kernel_transform[0, 0])  # Rows of G with similar magnitudes lose less in rounding.
    kernel_transform[-1] *= balance
    output_transform[-1] /= balance
    return Transforms(output_transform.T.astype(int), kernel_transform, input_transform.astype(int))


def select_tiling(kernel_size: int, board_shape: Sequence[int]) -> Tiling | None:
    """Return the tiling with the fewest multiplications, or None if there is none for `kernel_size`."""
    return min(
        (tiling for tiling in TILINGS if tiling.kernel_size == kernel_size),
        key=lambda tiling: tiling.count_tiles(board_shape) * tiling.input_size**2,
        default=None,
    )


def _compute_max_gains(weights: Array) -> Array:
    """Return the largest magnitude that each row of `weights` can give for inputs in [0, 1]."""
    return np.maximum(weights.clip(min=0).sum(1), -weights.clip(max=0).sum(1))


def get_max_input(tiling: Tiling) -> int:
    """Return the largest integer input for which B^T d B fits in 16 bits. Inputs are non-negative."""
    matrix = compute_transforms(tiling).input
    return int(MAX_INT16 // _compute_max_gains(np.kron(matrix, matrix)).max())


def quantize_weights(tiling: Tiling, weight: Array, max_input: int) -> tuple[Array, Array]:
    """Return G g G^T as int16 [n^2, channels, filters], and each filter's float32 scale.

    Args:
        weight: [filters, channels, r, r].
        max_input: The largest integer in d.
    """
    matrix = compute_transforms(tiling).kernel.astype(np.float32)
    transformed = np.tensordot(np.kron(matrix, matrix), weight.reshape(*weight.shape[:2], -1).T, 1)
    scales = np.maximum(
        np.abs(transformed).max((0, 1)) / MAX_INT16,
        _compute_max_gains(weight.reshape(len(weight), -1)) * (max_input / MAX_OUTPUT),
    ).clip(min=np.finfo(np.float32).tiny)
    return np.rint(transformed / scales).astype(np.int16), scales


def create_tile_table(tiling: Tiling, rows: Array) -> tuple[Array, Array]:
    """Return the entries of `rows` [positions, rows, columns] that each tile reads, and those that it writes.

    The results are [tiles, n^2] and [tiles, m^2]. Outside the board, they hold -1.
    """

    def extract_tiles(margin: int) -> Array:
        step, size = tiling.output_size, tiling.output_size + 2 * margin
        padding = [(0, 0), *((margin, margin + -length % step) for length in rows.shape[1:])]
        padded_rows = np.pad(rows, padding, constant_values=-1)
        windows = np.lib.stride_tricks.sliding_window_view(padded_rows, (size, size), (1, 2))
        return windows[:, ::step, ::step].reshape(-1, size * size)

    return extract_tiles(tiling.kernel_size // 2), extract_tiles(0)
