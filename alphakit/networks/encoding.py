"""The description of a network's input planes, which training and inference use to encode positions."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alphakit.core.arrays import Array
from alphakit.games.interface import Game


@dataclass(frozen=True)
class Encoding:
    """Converts positions to input planes."""

    planes: int
    """The number of planes."""
    fill: Callable[[Array, Array, Array, Array], None]
    """A kernel `(positions, indices, mappings, planes)` that writes `positions[indices[i]]` to `planes[i]`
    under the symmetry `mappings[i]`."""
    one: int = 1
    """The byte that represents 1.0."""

    def allocate_planes(self, game: Game, count: int) -> Array:
        """Return uint8 zeros [count, rows, columns, channels], with channels padded to a multiple of 4."""
        return np.zeros((count, *game.board_shape, -(-self.planes // 4) * 4), np.uint8)

    def __call__(
        self, game: Game, positions: Array, symmetries: Array, indices: Array | None = None
    ) -> Array:
        """Return uint8 [positions, rows, columns, channels].

        Args:
            symmetries: A row index of `game.symmetries` for each position that is encoded.
            indices: The indices of the positions to encode. The default is all positions.
        """
        indices = np.arange(len(positions)) if indices is None else indices
        planes = self.allocate_planes(game, len(indices))
        self.fill(positions, indices, game.symmetries[:, : math.prod(game.board_shape)][symmetries], planes)
        return planes
