"""Tic-tac-toe, as a complete rules module. docs/adding-a-game.md explains each part."""

from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Int32, Record, implements, kernel
from alphakit.games import interface

LINES = np.array([[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]])


class Grid(Record):
    marks: Annotated[Array, np.int8, 9]  # 1 for the player to move, -1 for the opponent.
    ply: Int32


@kernel
def has_lost(grid):
    for line in LINES:  # noqa: SIM110
        if grid.marks[line[0]] + grid.marks[line[1]] + grid.marks[line[2]] == -3:
            return True
    return False


@implements(interface.to_play, Grid)
def to_play(grid):
    return grid.ply % 2


@implements(interface.move_count, Grid)
def move_count(grid):
    return grid.ply


@implements(interface.legal_actions, Grid)
def legal_actions(grid, actions):
    count = 0
    for square in range(9):
        if grid.marks[square] == 0:
            actions[count] = square
            count += 1
    return count


@implements(interface.play, Grid)
def play(grid, action):
    grid.marks[action] = 1
    for square in range(9):
        grid.marks[square] *= -1
    grid.ply += 1


@implements(interface.is_over, Grid)
def is_over(grid):
    return grid.ply == 9 or has_lost(grid)


@implements(interface.outcome, Grid)
def outcome(grid):
    return -1.0 if has_lost(grid) else 0.0


@implements(interface.write_planes, Grid)
def write_planes(grid, mapping, planes):
    for square in range(9):
        features = planes[mapping[square] // 3, mapping[square] % 3]
        features[0], features[1] = grid.marks[square] > 0, grid.marks[square] < 0


class TicTacToe(interface.Game):
    name, sides = "tictactoe", ("X", "O")
    position_class, start = Grid, Grid.new()
    board_shape = (3, 3)
    action_count = max_legal_actions = max_moves = 9
    symmetries = np.arange(9, dtype=np.int16)[None]

    def move_name(self, position, action):
        return "abc"[action % 3] + "321"[action // 3]

    def format_diagram(self, position):
        symbols = {0: ".", 1: self.sides[position.ply % 2], -1: self.sides[1 - position.ply % 2]}
        rows = [" ".join(symbols[mark] for mark in row) for row in position.marks.reshape(3, 3).tolist()]
        return "\n".join([*(f"{3 - index} {row}" for index, row in enumerate(rows)), "  a b c"])
