"""The report's opening: the Elo differences between the finished systems, beside their compute."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from alphakit.arena.tournament import TARGET_ELO_MARGIN, is_precise
from pipelines.report.document import FigureElement, Table
from pipelines.report.drawing import render_svg, style_axes
from pipelines.report.figures import get_error_margins
from pipelines.report.report_data import SYSTEMS, ZERO_SYSTEMS, ReportData, System

ANCHOR = ZERO_SYSTEMS[0]
SYSTEMS_BY_PLAYER = {system.player: system for system in SYSTEMS}


def _swap_players(row: dict[str, Any]) -> dict[str, Any]:
    return row | {
        "a": row["b"],
        "b": row["a"],
        "elo": -row["elo"],
        "low": -row["high"],
        "high": -row["low"],
        "wins": row["losses"],
        "losses": row["wins"],
    }


def _get_anchored_ratings(differences: list[dict[str, Any]]) -> dict[System, dict[str, Any]]:
    """Return each system's `elo`, `low` and `high` relative to `ANCHOR`, the strongest first."""
    rows = [row for row in (*differences, *map(_swap_players, differences)) if row["b"] == ANCHOR.player]
    ratings = {SYSTEMS_BY_PLAYER[row["a"]]: row for row in rows} | {ANCHOR: {"elo": 0, "low": 0, "high": 0}}
    return dict(sorted(ratings.items(), key=lambda item: -item[1]["elo"]))


def _format_rating(rating: dict[str, Any]) -> str:
    return (
        "{elo:+z.0f} ({low:z.0f} to {high:z.0f})".format_map(rating)
        if rating["low"] < rating["high"]
        else "0"
    )


def _plot_ratings(report_data: ReportData, ratings: dict[System, dict[str, Any]]) -> str:
    figure = Figure((4.8, 3.0), layout="constrained")
    style_axes(axes := figure.subplots())
    for system, rating in ratings.items():
        margins = get_error_margins(rating)
        flops = report_data.get_cost(system)["flops"]
        axes.errorbar(flops, rating["elo"], margins, fmt="o", color=system.colour, label=system.title)
    axes.set(xlabel="Network FLOPs in training", ylabel=f"Elo relative to {ANCHOR.title}")
    axes.set_xlim(0, 1.1 * axes.get_xlim()[1])
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(frameon=False, loc="outside upper center", ncols=3, fontsize=9)
    return render_svg(figure)


def create_parts(report_data: ReportData) -> list[str | Table | list[FigureElement]]:
    differences = [
        _swap_players(row) if row["elo"] < 0 else row for row in report_data.tournament["differences"]
    ]
    sentences, match_rows, ratings = [], [], _get_anchored_ratings(differences)
    for row in differences:
        first, second = (SYSTEMS_BY_PLAYER[row[key]] for key in "ab")
        relation = "is stronger than" if row["low"] > 0 else "is not measurably stronger than"
        sentences.append(f"{first.title} {relation} {second.title}.")
        first_flops, second_flops = (report_data.get_cost(system)["flops"] for system in (first, second))
        match_rows.append(
            [
                f"Elo({first.title}) - Elo({second.title})",
                _format_rating(row),
                "{wins:,}, {draws:,}, {losses:,}".format_map(row),
                f"{first_flops / second_flops:.2g}",
            ]
        )
    costs = {system: report_data.get_cost(system) for system in ratings}
    system_rows = [
        [
            system.title,
            _format_rating(rating),
            f"{costs[system]['flops']:.1e}",
            f"{costs[system]['seconds']:,.0f} s",
        ]
        for system, rating in ratings.items()
    ]
    settings = report_data.params.tournament
    method = (
        "These differences come from games among the three finished systems alone, at "
        f"{settings.simulations:,} simulations per move."
    )
    if not all(map(is_precise, differences)):
        method += (
            f" An interval that is wider than ±{TARGET_ELO_MARGIN} needs more games than "
            f"tournament.head_to_head_games allows, which is {settings.head_to_head_games:,}."
        )
    caption = f"The bars are 95% intervals of the difference from {ANCHOR.title}."
    return [
        " ".join(sentences),
        Table(
            ["Difference", "Elo (95% interval)", "Wins, draws, losses", "Ratio of training FLOPs"], match_rows
        ),
        method,
        [FigureElement("head_to_head", caption, _plot_ratings(report_data, ratings))],
        Table(["System", f"Elo relative to {ANCHOR.title}", "Network FLOPs", "Training time"], system_rows),
    ]
