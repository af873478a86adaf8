"""A document of sections, tables and figures, and its two renderings. All text is escaped."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path

import jinja2


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]
    numeric: bool = True
    shading: list[list[float | None]] | None = None
    """Each cell's background: orange at 0, white at 0.5 and blue at 1. None leaves the cell unshaded."""
    collapsed_label: str | None = None
    """If set, the HTML page collapses the table under this label."""
    stacks_cells: bool = False
    """If true, a narrow HTML page shows each row as a block with one labelled cell on each line."""


@dataclass
class Download:
    suffix: str
    content: bytes


@dataclass
class FigureElement:
    name: str
    caption: str
    svg: str
    record: Download | None = None
    fills_page: bool = False
    """If true, the HTML page enlarges the figure to the width of its text."""


@dataclass
class Section:
    title: str
    parts: list[str | Table | list[FigureElement]] = field(default_factory=list)
    """Paragraphs, tables and rows of figures."""
    group: str = ""
    """The heading under which the HTML page's navigation lists the section."""


def encode_data_url(content: bytes | str, media_type: str) -> str:
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content)
    return f"data:{media_type};base64,{encoded.decode()}"


def _escape_markdown(text: str) -> str:
    """Escape Markdown syntax in `text`. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*\[\]<>|&!#~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def render_template(template: str, title: str, sections: list[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pipelines.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data_url": encode_data_url, "md": _escape_markdown}
    environment.tests["table"] = lambda part: isinstance(part, Table)
    groups: dict[str, list[tuple[int, Section]]] = {}
    for number, section in enumerate(sections, 1):
        groups.setdefault(section.group, []).append((number, section))
    return environment.get_template(template).render(title=title, sections=sections, groups=groups)


def write_document(title: str, sections: list[Section], output_directory: Path) -> None:
    """Write a self-contained index.html, and report.md with the figures and game records that it links."""
    for name in ("index.html", "report.md"):
        (output_directory / name).write_text(render_template(name, title, sections), encoding="utf-8")
    (output_directory / "figures").mkdir(exist_ok=True)
    for figure in (
        figure for section in sections for part in section.parts if isinstance(part, list) for figure in part
    ):
        (output_directory / "figures" / f"{figure.name}.svg").write_text(figure.svg, encoding="utf-8")
        if figure.record:
            (output_directory / "games").mkdir(exist_ok=True)
            (output_directory / "games" / (figure.name + figure.record.suffix)).write_bytes(
                figure.record.content
            )
