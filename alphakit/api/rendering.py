"""SVG and HTML for notebooks."""

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sgfmill.common import column_letters

from alphakit.games.go.board import BLACK, EMPTY
from alphakit.games.go.game import Go
from alphakit.games.interface import Game, Position
from alphakit.games.pieces.game import PieceGame
from alphakit.games.shogi.game import Shogi

CELL = 32
"""The side of one point or square, in SVG units."""
MAX_WIDTH = 440
WOOD, LIGHT_SQUARE, DARK_SQUARE, INK, HIGHLIGHT = "#e8c88a", "#f0dfbc", "#bd9466", "#222", "#1660b8"
CHESS_GLYPHS = dict(zip("PNBRQK", "♟♞♝♜♛♚", strict=True))


def _locate_cell(row: float, column: float) -> str:
    return f'transform="translate({CELL * (column + 1):g} {CELL * (row + 1):g})"'


def _draw_text(row: float, column: float, text: str, size: int = 11, attributes: str = "") -> str:
    return f'<text {_locate_cell(row, column)} font-size="{size}" {attributes}>{html.escape(text)}</text>'


def _draw_grid(size: int, offset: float) -> str:
    """Draw `size` lines in each direction, the first at `offset` cells from the center of cell 0."""
    start, length = CELL * (1 + offset), CELL * (size - 1)
    lines = (
        f"M{start:g} {start + CELL * index:g}h{length}M{start + CELL * index:g} {start:g}v{length}"
        for index in range(size)
    )
    return f'<path d="{"".join(lines)}" stroke="{INK}" stroke-width="0.8"/>'


def _draw_go(game: Go, position: Position) -> Iterator[str]:
    yield _draw_grid(game.size, 0)
    for point, stone in enumerate(game.get_stones(position).flat):
        if stone != EMPTY:
            fill = INK if stone == BLACK else "#fff"
            yield f'<circle {_locate_cell(*divmod(point, game.size))} r="15" fill="{fill}" stroke="{INK}"/>'


def _draw_chess(game: PieceGame, position: Position) -> Iterator[str]:
    for row, column in (divmod(square, 8) for square in range(64)):
        fill = DARK_SQUARE if (row + column) % 2 else LIGHT_SQUARE
        yield f'<rect {_locate_cell(row - 0.5, column - 0.5)} width="{CELL}" height="{CELL}" fill="{fill}"/>'
    for row, column, letter, owner in game.iterate_pieces(position):
        style = (
            f'fill="{INK}"' if owner else f'fill="#fff" stroke="{INK}" paint-order="stroke" stroke-width="2"'
        )
        yield _draw_text(row, column, f"{CHESS_GLYPHS[letter]}\N{VARIATION SELECTOR-15}", 29, style)


def _draw_shogi(game: Shogi, position: Position) -> Iterator[str]:
    yield _draw_grid(10, -0.5)
    for row, column, letter, owner in game.iterate_pieces(position):
        outline = "M0 14L10 10L13-14H-13L-10 10Z" if owner else "M0-14L10-10L13 14H-13L-10-10Z"
        fill, ink = ("#fff", INK) if owner else (INK, "#fff")
        yield f'<path {_locate_cell(row, column)} d="{outline}" fill="{fill}" stroke="{INK}"/>'
        yield _draw_text(row, column, letter, 13, f'fill="{ink}"')
    yield _draw_text(9, 4, f"{game.format_hand(position, 0)}; {game.format_hand(position, 1)}", 10)


def get_coordinate_labels(game: Game) -> tuple[list[str], list[str]]:
    """Return the names of the columns from the left, and of the rows from the top."""
    if isinstance(game, PieceGame):
        return list(game.files), list(game.ranks)
    assert isinstance(game, Go)
    return list(column_letters[: game.size]), [str(row) for row in range(game.size, 0, -1)]


def _draw_weights(game: Game, weights: Mapping[str, float]) -> Iterator[str]:
    """Label each move's target with its weight in percent. Moves with a common target are summed."""
    columns, rows = get_coordinate_labels(game)
    totals: dict[tuple[int, int], float] = {}
    for move, weight in weights.items():
        if move != "pass":
            target = move if isinstance(game, Go) else move[2:4]
            cell = rows.index(target[1:]), columns.index(target[0])
            totals[cell] = totals.get(cell, 0.0) + weight
    for cell, weight in totals.items():
        if weight >= 0.005:
            opacity = 0.55 + 0.45 * weight / max(totals.values())
            yield f'<circle {_locate_cell(*cell)} r="12" fill="{HIGHLIGHT}" opacity="{opacity:.2f}"/>'
            yield _draw_text(*cell, f"{100 * weight:.0f}", 11, 'fill="#fff"')


def render_board(game: Game, position: Position, weights: Mapping[str, float] | None = None) -> str | None:
    """Return `position` as SVG, with `weights` (fractions by move) on it; None for a user's own game."""
    if isinstance(game, Go):
        pieces = _draw_go(game, position)
    elif isinstance(game, PieceGame):
        pieces = _draw_shogi(game, position) if isinstance(game, Shogi) else _draw_chess(game, position)
    else:
        return None
    columns, rows = get_coordinate_labels(game)
    side = CELL * (len(columns) + 1)
    height = side + CELL // 2 * isinstance(game, Shogi)
    elements = [
        f'<rect width="{side}" height="{height}" rx="6" fill="{WOOD}"/>',
        *(_draw_text(-0.75, index, label, 10) for index, label in enumerate(columns)),
        *(_draw_text(index, -0.75, label, 10) for index, label in enumerate(rows)),
        *pieces,
        *_draw_weights(game, weights or {}),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {height}" role="img" '
        f'width="{min(side, MAX_WIDTH)}" fill="{INK}" font-family="sans-serif" text-anchor="middle">'
        f"<style>.alphakit-board text {{dominant-baseline: central}}</style>"
        f'<g class="alphakit-board">{"".join(elements)}</g></svg>'
    )


def render_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def render_row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(render_row("td", row) for row in rows)
    return f"<table><thead>{render_row('th', header)}</thead><tbody>{body}</tbody></table>"


def render_side_by_side(*fragments: str | None) -> str:
    columns = "".join(f"<div>{fragment}</div>" for fragment in fragments if fragment)
    return f'<div style="display: flex; flex-wrap: wrap; gap: 1em">{columns}</div>'
