"""Styling and SVG rendering for all plots."""

import io
from typing import Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

GREY = "#666666"


def render_svg(figure: Figure, text_as: Literal["none", "path"] = "none") -> str:
    """Return `figure` as reproducible SVG. `text_as` is matplotlib's `svg.fonttype`."""
    buffer = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "alphakit", "svg.fonttype": text_as}):
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def style_axes(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.xaxis.set_major_locator(MaxNLocator(6))
