"""The 17 input planes for Go (Silver et al. 2017, Methods: Neural network architecture)."""

from alphakit.core.arrays import Array
from alphakit.core.compiled import implements, kernel
from alphakit.games.go.board import BLACK, get_point
from alphakit.games.go.position import GoPosition
from alphakit.games.interface import write_planes
from alphakit.networks.encoding import Encoding

HISTORY_PLANES = 16


@implements(write_planes, GoPosition)
def _write_go_planes(position: GoPosition, mapping: Array, planes: Array) -> None:
    """Write [X_t, Y_t, ..., X_t-7, Y_t-7, C].

    X holds the stones of the player to move, Y holds the opponent's, and C is 1 if Black is to move.
    """
    board_size, is_black_to_move = int(position.board.board_size), position.board.colour == BLACK
    points = planes.reshape((board_size * board_size, planes.shape[2]))
    for row in range(board_size):
        for column in range(board_size):
            bits = int(
                position.history.recent_boards[get_point(row, column)]
            )  # Black, White, Black, White, ...
            if not is_black_to_move:
                bits = (bits & 0x5555) << 1 | (bits >> 1) & 0x5555
            features = points[mapping[row * board_size + column]]
            for plane in range(HISTORY_PLANES):
                features[plane] = bits >> plane & 1
            features[HISTORY_PLANES] = is_black_to_move


@kernel
def fill_planes(positions: Array, indices: Array, mappings: Array, planes: Array) -> None:
    """Call the game's `write_planes` for each of `positions[indices]`. See `Encoding.fill`."""
    for index in range(len(indices)):
        write_planes(positions[indices[index]], mappings[index], planes[index])


GO_PLANES = Encoding(HISTORY_PLANES + 1, fill_planes)
