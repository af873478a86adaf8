"""A compact form of input planes, which a GPU expands. Chess needs 1,144 bytes in place of 7,680.

It suits planes that are constant over the board, except for a few features at each point. One position is:

    uint8 [channels]         the value of each plane
    int16 [points, width]    the channels that are 1.0 at each point, padded with the value `channels`

A game that supports it adds its `width` to PACKED_WIDTHS. Its `write_planes` then writes this form whenever
`planes` has one dimension.
"""

from collections.abc import Sequence

from alphakit.core.compiled import Record
from alphakit.games.interface import Game

PACKED_WIDTHS: dict[type[Record], int] = {}
"""The `width` for each position class."""


def get_packed_width(game: Game) -> int:
    """Return 0 if the game's planes cannot be packed."""
    return PACKED_WIDTHS.get(game.position_class, 0)


def count_packed_bytes(planes_shape: Sequence[int], width: int) -> int:
    row_count, column_count, channel_count = planes_shape
    return channel_count + 2 * row_count * column_count * width
