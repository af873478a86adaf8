"""The `analyze` command."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphakit import Board, Game, Player, create_uct_player, load_player
from alphakit.api.player_spec import create_untrained_player, resolve_common_game, resolve_trained_player
from alphakit.core.errors import AlphakitError
from alphakit.core.files import require_new_path, write_atomically
from alphakit.core.progress import log
from alphakit.games import interface
from alphakit.records.formats import FORMATS
from alphakit.records.sources import Sources
from alphakit.search.baselines import UctPlayer
from pipelines.report.analysis.annotations import Annotations, read_annotated_game
from pipelines.report.analysis.komi import substitute_nearby_komi
from pipelines.report.analysis.page import encode_game, render_page
from pipelines.report.analysis.positions import RecordedPosition, iterate_positions
from pipelines.report.analysis.searches import analyze_positions


def _load_players(names: Sequence[str], simulations: int | None) -> list[Player]:
    """Load trained players of one game. Any player but the first may also be `uct:N`.

    `simulations` applies to each player with a search whose name does not set that number.
    """
    trained_players = list(map(resolve_trained_player, names))
    rules = resolve_common_game(names, trained_players)
    players: list[Player] = []
    for name, trained in zip(names, trained_players, strict=True):
        if players and name.startswith("uct:"):
            uct = create_untrained_player(name, rules)
            assert isinstance(uct, UctPlayer)
            players.append(create_uct_player(Board(rules, rules.start), uct.simulations, uct.cp))
        elif (
            simulations is not None
            and trained
            and "simulations" in dict(trained.settings).keys() - trained.fixed_keys
        ):
            players.append(load_player(name, "fast", simulations=simulations))
        else:
            players.append(load_player(name, "fast"))
    return players


def _read_game(rules: interface.Game, source: str, number: int) -> tuple[Game, Annotations]:
    entry = read_annotated_game(rules, Sources([source], FORMATS[rules.name].suffixes), number - 1)
    if entry is None:
        raise AlphakitError(f"{source} has no game {number}")
    checked, annotations = entry
    if checked.record is None:
        raise AlphakitError(
            f"game {number} of {source} cannot be analyzed as a {rules.title} game: {checked.problem}"
        )
    if checked.problem:
        log(f"warning: only the first {checked.usable_moves} moves are analyzed: {checked.problem}")
    return Game(rules, checked.record), annotations


def _find_move(positions: Sequence[RecordedPosition], indices: Sequence[int], move: int) -> int:
    """Return the first of `indices` whose position has the move number `move`."""
    for index in indices:
        if positions[index].number == move:
            return index
    if move < positions[0].number:
        raise AlphakitError(f"the record starts at move {positions[0].number}, after move {move}")
    raise AlphakitError(f"the game has ended before move {move}")


def _find_largest_change(win_rates: dict[int, float | None]) -> int:
    """Return the index of the position after which the win rate changes most, or else the first index."""
    changes = {
        index: abs(after - before)
        for (index, before), (_, after) in itertools.pairwise(win_rates.items())
        if before is not None and after is not None
    }
    return max(changes, key=changes.__getitem__, default=next(iter(win_rates)))


def _list_rows(
    positions: Sequence[RecordedPosition], indices: Sequence[int], player: dict[str, Any], has_same_komi: bool
) -> list[dict[str, Any]]:
    """Return the `positions` of the JSON output. `win_rate` is null unless it is for the record's komi."""
    return [
        {
            "move": positions[index].number,
            "side": positions[index].board.to_play,
            "played": positions[index].played,
            "preferred": player["results"][index]["preferred"],
            "win_rate": None,
        }
        | {"win_rate" if has_same_komi else "win_rate_at_player_komi": player["results"][index]["winRate"]}
        for index in indices
    ]


def analyze_game(
    names: list[str],
    source: str,
    out: Path | None,
    number: int,
    move: int | None,
    simulations: int | None,
    seed: int,
) -> dict[str, Any]:
    """Write the page for game `number` of `source` to `out`, and return the command's JSON output."""
    if out is None:
        paths = (Path(f"analysis{f'-{copy}' * (copy > 1)}.html") for copy in itertools.count(1))
        out = next(path for path in paths if not path.exists())
    require_new_path(out)
    players = _load_players(names, simulations)
    game, annotations = _read_game(players[0].game, source, number)
    record_komi, game = game.record.komi, substitute_nearby_komi(game)
    positions = list(iterate_positions(game, annotations))
    indices = [index for index, position in enumerate(positions) if position.played and position.legal_moves]
    if not indices:
        raise AlphakitError("the game has ended before its first move")
    start = None if move is None else _find_move(positions, indices, move)
    columns = [analyze_positions(player, positions, seed) for player in players]
    for name, column in zip(names, columns, strict=True):
        if sum(player.name == column["name"] for player in players) > 1:
            column["name"] = name  # The argument's directory or settings distinguish it.
    if start is None:
        start = _find_largest_change({index: columns[0]["results"][index]["winRate"] for index in indices})
    game_data = encode_game(Path(source).name, game, record_komi, annotations, positions)
    with write_atomically(out) as temporary_path:
        temporary_path.write_text(render_page(game_data, columns, start), encoding="utf-8")
    rows = [_list_rows(positions, indices, column, game.record.komi == record_komi) for column in columns]
    result: dict[str, Any] = {"page": str(out), "move": positions[start].number, "positions": rows[0]}
    if len(players) > 1:
        result["compared"] = [
            {"player": names[index], "positions": rows[index]} for index in range(1, len(rows))
        ]
    if game_data["komiNote"]:
        log(game_data["komiNote"])
        result |= {"komi": record_komi, "player_komi": game.rules.komi}
    return result
