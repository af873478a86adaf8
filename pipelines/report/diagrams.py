"""Board diagrams, as SVG text."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from sgfmill.common import column_letters

from alphakit.games.go.board import BLACK
from alphakit.games.go.game import Go
from alphakit.games.interface import Position
from alphakit.games.pieces.game import PieceGame
from alphakit.games.shogi.game import Shogi
from alphakit.records.go_records import create_final_position
from alphakit.records.record import GameRecord
from pipelines.report.drawing import render_svg

BOARD_COLOUR, LINE_COLOUR = "#e6c27a", "#333333"
CHESS_GLYPHS = dict(zip("PNBRQK", zip("♙♘♗♖♕♔", "♟♞♝♜♛♚", strict=True), strict=True))
SHOGI_TILE = np.array([(0, -0.44), (0.28, -0.3), (0.38, 0.42), (-0.38, 0.42), (-0.28, -0.3)])


def _create_board_axes(
    files: list[str], ranks: list[str], margin: float, cell_inches: float
) -> tuple[Figure, Axes]:
    size = len(files)
    figure = Figure((cell_inches * size + 0.6,) * 2, layout="constrained")
    axes = figure.subplots()
    limits = (-margin, size - 1 + margin)
    axes.set(xlim=limits, ylim=limits[::-1], aspect="equal", facecolor=BOARD_COLOUR)
    axes.set_xticks(range(size), files)
    axes.set_yticks(range(size), ranks)
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    return figure, axes


def _draw_stone(axes: Axes, row: int, column: int, is_black: bool, label: str = "") -> None:
    face_colour, text_colour = ("black", "white") if is_black else ("white", "black")
    axes.add_patch(Circle((column, row), 0.47, facecolor=face_colour, edgecolor="black", lw=0.6, zorder=2))
    axes.text(column, row, label, color=text_colour, ha="center", va="center_baseline", size=7)


def _draw_go_board(game: Go, position: Position, labels: Mapping[int, str]) -> tuple[Figure, Axes]:
    size, stones = game.size, game.get_stones(position)
    figure, axes = _create_board_axes(
        list(column_letters[:size]), list(map(str, range(size, 0, -1))), 0.6, min(0.28, 4.2 / size)
    )
    for draw_lines in (axes.hlines, axes.vlines):
        draw_lines(range(size), 0, size - 1, color=LINE_COLOUR, lw=0.6, zorder=1)
    for row, column in np.argwhere(stones):
        _draw_stone(axes, row, column, stones[row, column] == BLACK, labels.get(row * size + column, ""))
    return figure, axes


def draw_go_game(game: Go, record: GameRecord) -> str:
    """Draw the final position, with the number of the move that placed each stone."""
    position = create_final_position(game, record)
    move_numbers = dict(enumerate(map(str, position.history.placement_move[game.points].ravel())))
    return render_svg(_draw_go_board(game, position, move_numbers)[0])


def _draw_chess(game: PieceGame, position: Position, axes: Axes) -> None:
    edges = np.arange(9) - 0.5
    axes.pcolormesh(edges, edges, np.indices((8, 8)).sum(0) % 2, cmap=ListedColormap(["#f3e3c0", "#c49a62"]))
    for row, column, letter, owner in game.iterate_pieces(position):
        outline, solid = CHESS_GLYPHS[letter]
        for glyph, colour in [(solid, "black")] if owner else [(solid, "white"), (outline, "black")]:
            axes.text(column, row, glyph, color=colour, ha="center", va="center_baseline", size=22)


def _draw_shogi(game: Shogi, position: Position, axes: Axes) -> None:
    for draw_lines in (axes.hlines, axes.vlines):
        draw_lines(np.arange(10) - 0.5, -0.5, 8.5, color=LINE_COLOUR, lw=0.6, zorder=1)
    for row, column, letter, owner in game.iterate_pieces(position):
        face_colour, text_colour = (LINE_COLOUR, "white") if owner == 0 else ("white", "black")
        corners = SHOGI_TILE * (1 - 2 * owner) + (column, row)
        axes.add_patch(Polygon(corners, facecolor=face_colour, edgecolor="black", lw=0.6, zorder=2))
        axes.text(column, row, letter, color=text_colour, ha="center", va="center_baseline", size=8)
    axes.set_title(game.format_hand(position, 1), size=8)
    axes.set_xlabel(game.format_hand(position, 0), size=8)


def draw_piece_board(game: PieceGame, position: Position) -> str:
    """Draw a chess or shogi position. Text is rendered as paths, because fonts may lack chess glyphs."""
    figure, axes = _create_board_axes(list(game.files), list(game.ranks), 0.5, 0.33)
    if isinstance(game, Shogi):
        _draw_shogi(game, position, axes)
    else:
        _draw_chess(game, position, axes)
    return render_svg(figure, text_as="path")
