"""The report's plots, as SVG text."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from pipelines.report.drawing import GREY, render_svg, style_axes
from pipelines.report.report_data import SYSTEMS, ReportData, Standings, System, find_system


def _create_plot(x_label: str, y_label: str, size: tuple[float, float] = (4.8, 3.4)) -> tuple[Figure, Axes]:
    figure = Figure(size, layout="constrained")
    style_axes(axes := figure.subplots())
    axes.set(xlabel=x_label, ylabel=y_label)
    return figure, axes


def get_error_margins(rating: dict[str, Any]) -> list[list[float]]:
    """Return the lower and upper margins of `rating`, in the [2, 1] shape that `errorbar` takes."""
    return [[rating["elo"] - rating["low"]], [rating["high"] - rating["elo"]]]


def plot_ratings(standings: Standings) -> str:
    ratings = list(standings.ratings.values())[::-1]
    figure, axes = _create_plot(
        "Elo relative to random play, with 95% intervals",
        "",
        (6.4 if len(ratings) > 10 else 4.8, max(0.8 + 0.26 * len(ratings), 3.4)),
    )
    for row_index, rating in enumerate(ratings):
        system = find_system(rating["player"])
        colour = system.colour if system else GREY
        is_final = system is not None and system.player == rating["player"]
        label = system.title if system and is_final else None
        axes.errorbar(
            rating["elo"],
            row_index,
            xerr=get_error_margins(rating),
            fmt="o",
            color=colour,
            ms=8 if is_final else 4,
            label=label,
        )
    axes.set_yticks(range(len(ratings)), [rating["player"] for rating in ratings])
    if len(axes.get_legend_handles_labels()[1]) > 1:
        axes.legend(frameon=False, loc="lower right", reverse=True)
    return render_svg(figure)


def plot_learning_curves(report_data: ReportData, systems: Sequence[System], measure: str, label: str) -> str:
    """Plot the rating of each system's checkpoints against the cumulative cost `measure`."""
    figure, axes = _create_plot(label, "Elo relative to random play")
    for system in systems:
        points = report_data.get_checkpoint_ratings(system)
        axes.plot(
            [point[measure] for point in points],
            [point["elo"] for point in points],
            color=system.colour,
            label=system.title,
        )
        for point in points:
            face_colour = system.colour if point["searches"] else "white"
            axes.errorbar(
                point[measure],
                point["elo"],
                get_error_margins(point),
                fmt="o",
                color=system.colour,
                mfc=face_colour,
                lw=0.7,
            )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if len(systems) > 1:
        figure.legend(frameon=False, loc="outside upper center", ncols=3, fontsize=9)
    return render_svg(figure)


def plot_self_play_metric(
    report_data: ReportData, systems: Sequence[System], measure: str, label: str
) -> str:
    figure, axes = _create_plot("Games played", label, (4.8, 2.8))
    for system in systems:
        curve = report_data.read_curve(system.player)
        axes.plot(curve["games"], curve[measure], color=system.colour, label=system.title, marker=".", ms=4)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if measure in ("first_player_wins", "draws"):
        axes.set_ylim(0, 1)
    if len(systems) > 1:
        axes.legend(frameon=False, fontsize=9)
    return render_svg(figure)


def plot_training_metric(report_data: ReportData, stage: str, measure: str, label: str) -> str:
    figure, axes = _create_plot(f"Steps of {stage}", label, (4.8, 2.8))
    curve = report_data.read_curve(stage)
    axes.plot(curve["step"], curve[measure], color=SYSTEMS[0].colour, marker=".")
    return render_svg(figure)
