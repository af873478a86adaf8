"""Board coordinates from the perspective of the player to move, as actions and planes use them."""

from typing import NamedTuple

import numpy as np

from alphakit.core.arrays import Array
from alphakit.games.pieces.board import CELLS, FIRST_POINT, OFFSETS, ROWS_AND_COLUMNS, STRIDE


class Views(NamedTuple):
    """Lookup tables between grid points and squares, where a square is `row * board_size + column`."""

    points: Array  # [player, square]: the grid point.
    squares: Array  # [player, point]: the square in that player's view.
    directions: Array  # [player, direction]: the direction in that player's view; self-inverse.


def create_views(board_size: int, *, keep_files: bool) -> Views:
    """Return the tables. Player 1's view is rotated by 180 degrees or, with `keep_files`, rank-mirrored."""
    grid = FIRST_POINT + STRIDE * np.arange(board_size)[:, None] + np.arange(board_size)
    column_sign = 1 if keep_files else -1
    points = np.array([grid.ravel(), grid[::-1, ::column_sign].ravel()])
    squares = np.zeros((2, CELLS), np.int64)
    np.put_along_axis(squares, points, np.arange(board_size * board_size), axis=1)
    transformed_directions = [
        ROWS_AND_COLUMNS.index((-rows, column_sign * columns)) for rows, columns in ROWS_AND_COLUMNS
    ]
    return Views(points, squares, np.array([range(len(OFFSETS)), transformed_directions]))


def compute_plane_offsets(views: Views, planes: list[tuple[int, int]]) -> Array:
    """Return [player, plane]: a move's target minus its origin, from each plane's (direction, distance)."""
    directions, distances = np.array(planes).T
    return OFFSETS[views.directions[:, directions]] * distances
