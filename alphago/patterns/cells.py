"""The board encoding that patterns use, updated incrementally after each move.

A cell is 3 bits: 0 empty, 1 to 3 a black stone with that many liberties (3 means 3 or more),
4 off the board, 5 to 7 a white stone likewise. A pattern's code is the concatenation of its cells.

        .  .  8  .  .
        .  0  1  2  .        0 to 7:  the 3x3 pattern around *
        9  3  *  4 10        0 to 11: the 12-point diamond
        .  5  6  7  .
        .  . 11  .  .
"""

from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Record, kernel
from alphakit.games.go.board import (
    ADJACENT_OFFSETS,
    BLACK,
    CELLS,
    EDGE,
    EMPTY,
    FIRST_POINT,
    PASS,
    STRIDE,
    WHITE,
    Board,
    get_end_point,
    get_liberty_count,
    make_move,
)

SHAPE = np.array(
    [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1), (-2, 0), (0, -2), (0, 2), (2, 0)]
)
OFFSETS = SHAPE @ np.array([STRIDE, 1])
SQUARE_CELLS, DIAMOND_CELLS = 8, 12
CELL_BITS = 3
OFF_BOARD = 4
LOWEST_BITS = 0o111111111111


class Cells(Record):
    cells: Annotated[Array, np.uint8, CELLS]
    squares: Annotated[Array, np.int32, CELLS]  # The 3x3 code around each point.
    # For each colour, the points whose 3x3 code has changed since its move weights were updated.
    changed: Annotated[Array, np.int16, 2, CELLS]
    changed_count: Annotated[Array, np.int32, 2]
    is_changed: Annotated[Array, np.uint8, 2, CELLS]


@kernel
def encode_cell(board: Board, point: int) -> int:
    stone = board.stones[point]
    if stone in (EMPTY, EDGE):
        return OFF_BOARD * int(stone == EDGE)
    return 4 * int(stone == WHITE) + min(get_liberty_count(board, point), 3)


@kernel
def swap_colours_for_mover(code: int, colour: int) -> int:
    """Swap the colours in `code` if `colour` is WHITE, so that 1 to 3 denote the player to move."""
    return code if colour == BLACK else code ^ ((code | code >> 1) & LOWEST_BITS) << 2


@kernel
def compute_diamond_code(cell_grid: Cells, point: int) -> int:
    code = np.int64(cell_grid.squares[point])
    for offset_index in range(SQUARE_CELLS, DIAMOND_CELLS):
        code |= np.int64(cell_grid.cells[point + OFFSETS[offset_index]]) << CELL_BITS * offset_index
    return code  # type: ignore[return-value]


@kernel
def _mark_changed(cell_grid: Cells, point: int) -> None:
    for player in range(2):
        cell_grid.changed[player, cell_grid.changed_count[player]] = point
        cell_grid.changed_count[player] += 1 - cell_grid.is_changed[player, point]
        cell_grid.is_changed[player, point] = 1


@kernel
def read_board(cell_grid: Cells, board: Board) -> None:
    """Recompute all of `cell_grid` from `board`, and mark every empty point as changed."""
    cell_grid.changed_count[:] = 0
    cell_grid.is_changed[:] = 0
    for point in range(get_end_point(board) + FIRST_POINT):
        cell_grid.cells[point] = encode_cell(board, point)
    for point in range(FIRST_POINT, get_end_point(board)):
        code = 0
        for offset_index in range(SQUARE_CELLS):
            code |= np.int64(cell_grid.cells[point + OFFSETS[offset_index]]) << CELL_BITS * offset_index  # type: ignore[assignment]
        cell_grid.squares[point] = code
        if board.stones[point] == EMPTY:
            _mark_changed(cell_grid, point)


@kernel
def _update_cell(cell_grid: Cells, board: Board, point: int) -> None:
    difference = np.int32(cell_grid.cells[point] ^ encode_cell(board, point))
    if difference:
        cell_grid.cells[point] ^= difference
        for offset_index in range(SQUARE_CELLS):
            centre = point - OFFSETS[offset_index]
            cell_grid.squares[centre] ^= difference << CELL_BITS * offset_index
            if board.stones[centre] == EMPTY:
                _mark_changed(cell_grid, centre)


@kernel
def _update_neighbourhood(cell_grid: Cells, board: Board, point: int) -> None:
    """Update a point that gained or lost a stone, and each adjacent chain whose cells changed."""
    for offset in ADJACENT_OFFSETS:
        stone = point + offset
        if board.chain[stone] and cell_grid.cells[stone] != encode_cell(board, stone):
            for _ in range(board.length[board.chain[stone]]):
                _update_cell(cell_grid, board, stone)
                stone = board.next_stone[stone]
    _update_cell(cell_grid, board, point)
    _mark_changed(cell_grid, point)


@kernel
def play_and_update(cell_grid: Cells, board: Board, point: int) -> None:
    if board.ko:
        _mark_changed(cell_grid, board.ko)
    make_move(board, point)
    if point != PASS:
        _update_neighbourhood(cell_grid, board, point)
        for index in range(board.captured_count):
            _update_neighbourhood(cell_grid, board, board.captured[index])
