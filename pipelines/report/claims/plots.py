"""Plot a study's measures, with the paper's values in a second panel."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from pipelines.config.study_settings import MOVES_ON_19X19
from pipelines.estimation.intervals import Estimate
from pipelines.estimation.study_result import StudyResult
from pipelines.report.claims.guide import Plot, StudySection
from pipelines.report.document import FigureElement
from pipelines.report.drawing import GREY, render_svg, style_axes

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
LABELS = {
    "elo": "Elo",
    "accuracy": "Accuracy on expert moves",
    "value_mse": "Value error on expert games",
    "train_mse": "Error on training games",
    "test_mse": "Error on held-out games",
    "overfit": "Held-out error minus training error",
    "error": "Mean error at five move numbers",
    "move": "Move number",
    "simulations": "Simulations per move",
    "seconds": "Seconds per move",
    "flops": "Network FLOPs for training and its games",
    "step": "Training steps",
}

Series = list[tuple[Any, Estimate]]


def _get_x_value(study: StudyResult, arm: str, key: str | None) -> Any:
    """Return the arm's measure, metadata or setting `key`, or its name if `key` is None."""
    if key is None:
        return arm
    return estimate.value if (estimate := study.estimate_arm(key, arm)) else study.get_arm_metadata(arm, key)


def _get_errors_by_move(study: StudyResult, arm: str) -> Series:
    keys = [key for key in study.get_arm_metadata(arm, "blocks") if "@" in key]
    return [
        (int(key.partition("@")[2]), estimate) for key in keys if (estimate := study.estimate_arm(key, arm))
    ]


def _collect_series(study: StudyResult, plot: Plot) -> dict[str, Series]:
    """Return the (x value, estimate) points of each of the plot's series that has any."""
    measured_arms, series_by_label = study.find_arms_with(plot.y), {}
    if plot.x == "move":
        return {arm: _get_errors_by_move(study, arm) for arm in measured_arms}
    for label, arms in (plot.series or {"": measured_arms}).items():
        points = [
            (_get_x_value(study, arm, plot.x), study.estimate_arm(plot.y, arm, plot.zero))
            for arm in arms
            if arm in measured_arms
        ]
        if series := [
            (x_value, estimate) for x_value, estimate in points if x_value is not None and estimate
        ]:
            series_by_label[label] = sorted(series) if plot.x else series
    return series_by_label


def _draw_series(axes: Axes, plot: Plot, series_by_label: dict[str, Series], *, grey: bool = False) -> None:
    """Draw a line for each series or, if `plot.x` is None, a row for each arm."""
    for index, (label, series) in enumerate(series_by_label.items()):
        colour, x_values, estimates = (
            GREY if grey else COLOURS[index % len(COLOURS)],
            *zip(*series, strict=True),
        )
        values = [estimate.value for estimate in estimates]
        margins = [
            [estimate.value - estimate.low for estimate in estimates],
            [estimate.high - estimate.value for estimate in estimates],
        ]
        if plot.x:
            axes.errorbar(
                x_values, values, margins, fmt="o-", color=colour, label=label, ms=4, elinewidth=0.8
            )
            continue
        if plot.y == "elo":
            axes.barh(x_values, values, 0.6, color=colour, alpha=0.35)
        axes.errorbar(values, x_values, xerr=margins, fmt="o", color=colour, ms=5)
    axis_by_key = {plot.y: axes.yaxis, plot.x: axes.xaxis} if plot.x else {plot.y: axes.xaxis}
    for key, axis in axis_by_key.items():
        is_error_by_move = key == "error" and plot.x == "move"
        axis.set_label_text("Mean squared error" if is_error_by_move else LABELS.get(str(key), key))
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if key == "accuracy":
            axis.set_major_formatter(lambda fraction, _: f"{100 * fraction:g}%")
    if plot.log:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axes.xaxis.set_major_formatter(EngFormatter(sep="") if plot.x == "flops" else "{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())


def _collect_paper_series(plot: Plot, measured_series: dict[str, Series]) -> dict[str, Series]:
    """Return the paper's values for the arms in `measured_series`."""

    def create_point_estimate(value: Any) -> Estimate:
        return Estimate(value, value, value)

    if plot.x == "move":
        points_by_arm = {arm: zip(MOVES_ON_19X19, values, strict=True) for arm, values in plot.paper.items()}  # type: ignore[arg-type]
        return {
            arm: [(move, create_point_estimate(value)) for move, value in points_by_arm[arm]]
            for arm in measured_series
            if arm in points_by_arm
        }
    reference_value: Any = plot.paper.get(plot.zero or "", 0)
    arms = [arm for series in measured_series.values() for arm, _ in series if arm in plot.paper]
    return (
        {"": [(arm, create_point_estimate(plot.paper[arm] - reference_value)) for arm in arms]}
        if arms
        else {}
    )


def _apply_display_names(
    section: StudySection, plot: Plot, series_by_label: dict[str, Series]
) -> dict[str, Series]:
    """Replace the arms' keys, which are the labels of a plot by move and the x values of a plot without x."""
    if plot.x == "move":
        return {section.get_arm_name(arm): series for arm, series in series_by_label.items()}
    return {
        label: series if plot.x else [(section.get_arm_name(arm), estimate) for arm, estimate in series]
        for label, series in series_by_label.items()
    }


def create_figure(study: StudyResult, section: StudySection, plot: Plot, name: str) -> FigureElement | None:
    """Render `plot`, or return None if the study has none of its arms."""
    if not (measured_series := _collect_series(study, plot)):
        return None
    paper_series = _collect_paper_series(plot, measured_series)
    row_count = sum(map(len, measured_series.values()))
    height = 3.2 if plot.x else 1.0 + 0.3 * max(row_count, 3)
    figure = Figure((7.4 if paper_series else 4.8 if plot.x else 5.6, height), layout="constrained")
    panels = figure.subplots(1, 1 + bool(paper_series), squeeze=False, sharey=not plot.x)[0]
    for axes, series_by_label, title in zip(
        panels, (measured_series, paper_series), ("This run", "The paper"), strict=False
    ):
        style_axes(axes)
        axes.use_sticky_edges = False  # Otherwise the axis ends at a bar's base and clips the marker at 0.
        _draw_series(
            axes,
            plot,
            _apply_display_names(section, plot, series_by_label),
            grey=series_by_label is paper_series and not plot.x,
        )
        axes.set_title(title if paper_series else "", fontsize=10)
    if not plot.x:
        panels[0].set_ylim(row_count - 0.5, -0.5)
    elif len(measured_series) > 1:
        figure.legend(
            *panels[0].get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=3
        )
    reference_note = (
        f" Ratings are relative to {section.quote_arms([str(plot.zero)])}." if plot.zero in study.arms else ""
    )
    return FigureElement(name, plot.caption + reference_note, render_svg(figure))


def create_figures(study: StudyResult, section: StudySection) -> list[FigureElement]:
    """Render the section's plots or, if it has none, one for each rating scale and each other measure."""
    if not (plots := section.plots):
        scales = dict.fromkeys(tuple(study.get_connected_arms(arm)) for arm in study.find_arms_with("elo"))
        plots = [
            Plot(caption="The plot shows each arm's Elo rating.", series={"": list(arms)}, zero=arms[0])
            for arms in scales
        ]
        plots += [
            Plot(caption=f"The plot shows each arm's {label[0].lower()}{label[1:]}.", y=key)
            for key, label in LABELS.items()
            if key != "elo"
        ]
    figures = (
        create_figure(study, section, plot, f"{study.name}-{number}") for number, plot in enumerate(plots, 1)
    )
    return list(filter(None, figures))
