"""The Go game class: board size, komi, symmetries, handicap points and coordinates."""

from typing import Any

import numpy as np
from sgfmill import common

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games.go.board import EDGE, EMPTY, FIRST_POINT, STRIDE, compute_area_difference
from alphakit.games.go.position import GoPosition
from alphakit.games.interface import NO_SETUP, Game, set_up
from alphakit.games.settings import GoSettings


def create_dihedral_mappings(grid: Array) -> list[Array]:
    """Return the 8 rotations and reflections of the square array `grid`, starting with the identity."""
    return [
        np.rot90(reflection, rotation_count) for reflection in (grid, grid.T) for rotation_count in range(4)
    ]


class Go(Game):
    """Games end on two passes or after 2 x area moves (Silver et al. 2017, Domain knowledge)."""

    name, sides = "go", ("Black", "White")
    position_class = GoPosition

    def __init__(self, size: int, komi: float = 7.5) -> None:
        GoSettings.parse({"size": size, "komi": komi}, self.name)
        self.size, self.komi = size, komi
        self.area = self.pass_action = size * size
        self.board_shape = (size, size)
        self.action_count = self.max_legal_actions = self.area + 1
        self.max_moves = 2 * self.area
        self.max_handicap_stones = 0 if size < 7 else 9 if size % 2 and size > 7 else 4
        mappings = create_dihedral_mappings(np.arange(self.area).reshape(size, size))
        self.symmetries = np.array([[*mapping.ravel(), self.pass_action] for mapping in mappings], np.int16)
        self.points = FIRST_POINT + STRIDE * np.arange(size)[:, None] + np.arange(size)
        self.start = GoPosition.new()
        board = self.start.board
        board.board_size, board.remaining_moves = size, self.max_moves
        board.stones[:] = EDGE
        board.stones[self.points] = EMPTY
        set_up(self.start, NO_SETUP, 0, float(komi))

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "size": self.size, "komi": self.komi}

    @property
    def title(self) -> str:
        return f"{self.size}x{self.size}"

    def get_action(self, point: tuple[int, int] | None) -> int:
        """Convert from sgfmill's (row from the bottom, column), where None is a pass."""
        return self.pass_action if point is None else (self.size - 1 - point[0]) * self.size + point[1]

    def get_coordinates(self, action: int) -> tuple[int, int] | None:
        """Invert `get_action`."""
        row, column = divmod(int(action), self.size)
        return None if action == self.pass_action else (self.size - 1 - row, column)

    def format_vertex(self, action: int) -> str:
        return str(common.format_vertex(self.get_coordinates(action)))

    def move_name(self, position: GoPosition, action: int) -> str:
        return self.format_vertex(action)

    def parse_action(self, name: str) -> int:
        try:
            return self.get_action(common.move_from_vertex(name, self.size))
        except ValueError:
            raise AlphakitError(f"{name!r} is not a move on a {self.size}x{self.size} board") from None

    def compute_canonical_key(self, setup: Array, moves: Array) -> bytes:
        """Return a key that is equal for symmetric games. Trailing passes, which records may omit, are
        ignored.
        """
        non_pass_indices = np.flatnonzero(moves != self.pass_action)
        move_sequences = self.symmetries[:, moves[: non_pass_indices[-1] + 1 if len(non_pass_indices) else 0]]
        stones = np.sort(self.symmetries[:, setup % self.area] + setup // self.area * self.area)
        return min(sequence.tobytes() for sequence in np.hstack([-1 - stones, move_sequences]).astype("<i2"))

    def get_handicap_setup(self, stone_count: int) -> Array:
        """Return the setup for a fixed handicap, on the points that GTP prescribes."""
        if not 2 <= stone_count <= self.max_handicap_stones:
            raise AlphakitError(f"invalid number of stones for a handicap on {self.size}x{self.size}")
        low_line = 3 if self.size >= 13 else 2
        high_line, middle_line = self.size - 1 - low_line, self.size // 2
        points = [(low_line, low_line), (high_line, high_line), (high_line, low_line), (low_line, high_line)]
        points += [
            (middle_line, low_line),
            (middle_line, high_line),
            (low_line, middle_line),
            (high_line, middle_line),
        ]
        if stone_count >= 5 and stone_count % 2:
            points[stone_count - 1 :] = [(middle_line, middle_line)]
        return np.array([self.get_action(point) for point in points[:stone_count]], np.int16)

    def get_stones(self, position: GoPosition) -> Array:
        """Return [size, size] of EMPTY, BLACK and WHITE."""
        return position.board.stones[self.points]

    def compute_margin(self, position: GoPosition) -> float:
        """Return Black's lead in points, with every stone on the board counted as alive."""
        return float(compute_area_difference(position.board) - position.komi)

    def format_diagram(self, position: GoPosition) -> str:
        rows = [
            f"{self.size - row_index:2} " + " ".join(".XO"[stone] for stone in row)
            for row_index, row in enumerate(self.get_stones(position))
        ]
        return "\n".join([*rows, "   " + " ".join(common.column_letters[: self.size])])


def format_margin(margin: float) -> str:
    """Format Black's `margin` as SGF and GTP do: B+2.5, W+0.5 or 0."""
    return f"{'B' if margin > 0 else 'W'}+{abs(margin):g}" if margin else "0"
