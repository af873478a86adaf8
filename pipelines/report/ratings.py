"""The text, tables and figure that show one game's tournament."""

from typing import Any

from pipelines.report import figures
from pipelines.report.document import FigureElement, Table
from pipelines.report.report_data import Standings, find_system


def format_elo_cells(rating: dict[str, Any]) -> list[str]:
    interval = "anchor" if rating["low"] == rating["high"] else f"{rating['low']:.0f} to {rating['high']:.0f}"
    return [f"{rating['elo']:.0f}", interval, f"{rating['games']:,}"]


def describe_method(standings: Standings) -> str:
    settings, totals = standings.settings, standings.totals
    return (
        f"The ratings come from one joint fit to {totals['games']:,} tournament games, of which "
        f"{totals['distinct_games']:,} are distinct. {standings.games.game.sides[0]} won "
        f"{totals['first_player_wins'] / totals['games']:.0%} of all games. Each pair of players played "
        f"{2 * settings.openings} games without resignation. Each opening has {settings.opening_moves} "
        f"random moves and is played from both sides. Trained players search {settings.simulations} "
        "simulations per move. A name with a step number is a checkpoint, and step 0 is an untrained network."
    )


def create_ratings_figure(standings: Standings, name: str) -> FigureElement:
    return FigureElement(name, "Large dots mark each system's final player.", figures.plot_ratings(standings))


def create_ratings_table(standings: Standings) -> Table:
    rows = [
        [name, system.title if (system := find_system(name)) else "baseline", *format_elo_cells(rating)]
        for name, rating in standings.ratings.items()
    ]
    return Table(
        ["Player", "System", "Elo", "95% interval", "Games"], rows, collapsed_label="The ratings as a table"
    )


def create_cross_table(standings: Standings) -> list[str | Table]:
    names, scores = list(standings.ratings), {}
    for match in standings.matches:
        scores[match["a"], match["b"]], scores[match["b"], match["a"]] = match["score"], 1 - match["score"]
    games_per_pair = 2 * standings.settings.openings
    shading = [
        [None, *(scores.get((row_player, column_player)) for column_player in names)] for row_player in names
    ]
    rows = [
        [
            f"{number}. {name}",
            *("" if score is None else f"{round(score * games_per_pair, 1):g}" for score in row_scores[1:]),
        ]
        for number, (name, row_scores) in enumerate(zip(names, shading, strict=True), 1)
    ]
    header = ["Player", *(str(number + 1) for number in range(len(names)))]
    return [
        f"Each cell is the row player's score against the column player, out of {games_per_pair} games.",
        Table(header, rows, shading=shading),
    ]
