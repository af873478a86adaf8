"""Plot Elo against CPU time and against FLOPs."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.learning.results import Result
from pipelines.report.drawing import style_axes

COST_LABELS = {"cpu_seconds": "CPU seconds of training", "flops": "Network FLOPs of training"}
COLOR_COUNT, MARKERS = 10, "os^Dv"


def create_figure(results: dict[str, dict[int, Result]]) -> Figure:
    """Return one row of plots for each board size, with a color for each arm and a line for each seed."""
    runs = [run for runs_by_seed in results.values() for run in runs_by_seed.values() if run.points]
    sizes = sorted({run.size for run in runs})
    figure = Figure(figsize=(11, 4 * len(sizes)), layout="constrained")
    for size, row in zip(sizes, figure.subplots(len(sizes), 2, sharey="row", squeeze=False), strict=True):
        names = dict.fromkeys(run.arm for run in runs if run.size == size)
        styles = {
            name: {"color": f"C{index % COLOR_COUNT}", "marker": MARKERS[index // COLOR_COUNT % len(MARKERS)]}
            for index, name in enumerate(names)
        }
        for axes, (key, label) in zip(row, COST_LABELS.items(), strict=True):
            style_axes(axes)
            axes.set(xscale="log", xlabel=label)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
            for run in runs:
                if run.size == size and (points := [point for point in run.points if point[key]]):
                    costs, elos = ([point[name] for point in points] for name in (key, "elo"))
                    errors = [
                        [abs(point[name] - point["elo"]) for point in points] for name in ("low", "high")
                    ]
                    axes.errorbar(costs, elos, errors, markersize=4, linewidth=1, **styles[run.arm])
        row[0].set_ylabel(f"Elo on the {size}x{size} ladder (95% interval)")
        handles = [Line2D([], [], **style) for style in styles.values()]
        row[1].legend(handles, list(styles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure
