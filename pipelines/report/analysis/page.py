"""Assemble the page: one HTML file with its style, its script and its data inlined."""

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2
from jinja2.utils import htmlsafe_json_dumps

from alphakit import Game
from alphakit.api.rendering import get_coordinate_labels
from pipelines.report.analysis.annotations import Annotations
from pipelines.report.analysis.komi import describe_komi
from pipelines.report.analysis.positions import RecordedPosition, encode_position
from pipelines.report.analysis.searches import TRACED_SIMULATIONS

MAX_PAGE_BYTES = 5_000_000
SCRIPT_NAMES = ("elements.js", "board.js", "graph.js", "panels.js", "tree.js", "replay.js", "main.js")


def _read_template(name: str) -> str:
    return resources.files("pipelines.report").joinpath("templates", "analysis", name).read_text("utf-8")


def _format_hash_source(content: str) -> str:
    """Return the Content-Security-Policy source that allows one inline element with this `content`."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


def encode_game(
    title: str,
    game: Game,
    record_komi: float,
    annotations: Annotations,
    positions: Sequence[RecordedPosition],
) -> dict[str, Any]:
    """Return the page's data apart from the players. `game` has the komi at which it was searched."""
    rules = game.rules
    columns, rows = get_coordinate_labels(rules)
    return {
        "title": title,
        "game": rules.name,
        "columns": columns,
        "rows": rows,
        "sides": rules.sides,
        "names": annotations.players,
        "result": game.result,
        "komi": record_komi,
        "searchKomi": game.record.komi,
        "komiNote": describe_komi(game, record_komi),
        "comment": annotations.comments.get(0, ""),
        "positions": list(map(encode_position, positions)),
    }


def _shorten_traces(players: list[dict[str, Any]], length: int, start: int) -> None:
    """Keep the first `length` simulations of each trace, except at the position with index `start`."""
    for player in players:
        for index, result in enumerate(player["results"]):
            if result and "trace" in result and index != start:
                del result["trace"][length:]


def render_page(game_data: dict[str, Any], players: list[dict[str, Any]], start: int) -> str:
    """Return the page, which opens at the position with index `start`.

    If it would reach `MAX_PAGE_BYTES`, the traces in `players` are shortened in place, to a minimum of 1.
    """
    style = _read_template("page.css")
    script = '"use strict";\n' + "\n".join(map(_read_template, SCRIPT_NAMES))
    policy = (
        f"default-src 'none'; script-src {_format_hash_source(script)}; "
        f"style-src {_format_hash_source(style)}; base-uri 'none'; form-action 'none'"
    )
    template = jinja2.Template(_read_template("page.html"), autoescape=True, undefined=jinja2.StrictUndefined)
    for length in range(TRACED_SIMULATIONS, 0, -1):
        _shorten_traces(players, length, start)
        data = htmlsafe_json_dumps(
            game_data | {"players": players, "start": start}, separators=(",", ":"), allow_nan=False
        )
        page = template.render(policy=policy, style=style, script=script, data=data)
        if len(page.encode()) < MAX_PAGE_BYTES:
            break
    return page
