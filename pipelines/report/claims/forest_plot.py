"""The forest plot: every claim's interval beside the paper's value, with one panel for each unit."""

import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, NullLocator

from pipelines.estimation.verdicts import (
    CONTRADICTED,
    INCONCLUSIVE,
    NO_EFFECT,
    NOT_TESTABLE,
    REPRODUCED,
)
from pipelines.report.document import FigureElement
from pipelines.report.drawing import GREY, render_svg, style_axes

VERDICT_STYLES: dict[str, dict[str, Any]] = {
    REPRODUCED: {"color": "#0072b2", "marker": "o"},
    CONTRADICTED: {"color": "#d55e00", "marker": "s"},
    NO_EFFECT: {"color": "#009e73", "marker": "^"},
    INCONCLUSIVE: {"color": "#999999", "marker": "o"},
    NOT_TESTABLE: {"color": "#999999", "marker": "o", "mfc": "white"},
}
PAPER_STYLE: dict[str, Any] = {"color": "black", "marker": "x", "linestyle": ""}
ELO_LABEL, ACCURACY_LABEL, ERROR_LABEL = (
    "Difference in Elo (the scale is compressed far from 0)",
    "Difference in accuracy",
    "Difference in squared error",
)
ELO_TICKS = (-3000, -1000, -300, -100, 0, 100, 300, 1000, 3000)
LABEL_WIDTH, ROW_INCHES, PANEL_INCHES = 88, 0.33, 0.6


def _get_axis_label(measure: str) -> str:
    return {"elo": ELO_LABEL, "accuracy": ACCURACY_LABEL}.get(measure, ERROR_LABEL)


def _draw_panel(axes: Axes, axis_label: str, claims: list[dict[str, Any]]) -> None:
    style_axes(axes)
    axes.axvline(0, color=GREY, linewidth=0.8)
    for row, claim in enumerate(claims):
        margins = [[claim["ours"] - claim["low"]], [claim["high"] - claim["ours"]]]
        axes.errorbar(claim["ours"], row, xerr=margins, ms=4, **VERDICT_STYLES[claim["verdict"]])
        if claim["paper"] is not None:
            axes.plot(claim["paper"], row, ms=4, **PAPER_STYLE)
        if claim["above"]:
            axes.vlines(claim["above"], row - 0.2, row + 0.2, color=GREY, linewidth=0.8)
        prefix = "" if claim["origin"] == "paper" else f"[{claim['origin']}] "
        axes.text(
            0.005,
            row - 0.18,
            textwrap.fill(prefix + claim["claim"], LABEL_WIDTH, max_lines=2),
            transform=axes.get_yaxis_transform(),
            verticalalignment="bottom",
            fontsize=7,
            linespacing=1,
            parse_math=False,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.3},
        )
    axes.set(ylim=(len(claims) - 0.6, -1), yticks=[])
    axes.set_title(axis_label, fontsize=9)
    axes.tick_params("x", labelsize=7, labeltop=len(claims) > 20)
    if axis_label == ELO_LABEL:
        axes.set_xscale("asinh", linear_width=100)
        axes.xaxis.set(major_locator=FixedLocator(ELO_TICKS), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    elif axis_label == ACCURACY_LABEL:
        axes.xaxis.set_major_formatter(lambda fraction, _: f"{100 * fraction:g}%")


def create_forest_plot(claim_results: list[dict[str, Any]]) -> FigureElement:
    panels: dict[str, list[dict[str, Any]]] = {}
    for claim in sorted(claim_results, key=lambda claim: claim["origin"] != "paper"):
        panels.setdefault(_get_axis_label(claim["measure"]), []).append(claim)
    height = ROW_INCHES * len(claim_results) + PANEL_INCHES * (len(panels) + 1)
    figure = Figure((5, height), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=[len(x) for x in panels.values()])
    for axes, (axis_label, claims) in zip(grid[:, 0], panels.items(), strict=True):
        _draw_panel(axes, axis_label, claims)
    styles = VERDICT_STYLES | {"the paper's value": PAPER_STYLE}
    handles = [Line2D([], [], label=label, ms=5, **style) for label, style in styles.items()]
    figure.legend(handles=handles, frameon=False, loc="outside upper center", ncols=3, fontsize=8)
    caption = (
        "Each row shows the difference that a claim predicts to be positive, with its 95% interval. A short "
        "vertical line marks a threshold other than 0. A label in brackets marks a claim that is not from "
        "the three papers."
    )
    return FigureElement("claims", caption, render_svg(figure), fills_page=True)
