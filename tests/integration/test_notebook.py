"""The example notebook runs, uses only public names, and its training beats the untrained network."""

import os
import re
from xml.etree import ElementTree

import nbclient
import nbformat
import pytest

import alphakit

from helpers import ROOT

NOTEBOOK_PATH = ROOT / "examples/from_uct_to_alphazero.ipynb"


def test_the_notebook_has_no_outputs_and_uses_public_names():
    cells = [cell for cell in nbformat.read(NOTEBOOK_PATH, 4).cells if cell.cell_type == "code"]
    source = "\n".join(cell.source for cell in cells)
    assert not any(cell.outputs for cell in cells)
    assert set(re.findall(r"alphakit\.(\w+)", source)) <= set(alphakit.__all__)
    assert not re.search(r"from alpha|import alpha(?!kit$)|\._", source, re.MULTILINE)


def test_the_notebook_runs_and_its_network_learns(tmp_path):
    notebook = nbformat.read(NOTEBOOK_PATH, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("match.score"))
    nbclient.NotebookClient(notebook, timeout=900).execute(
        cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT), "IPYTHONDIR": str(tmp_path)}
    )
    displays = [
        output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output
    ]
    assert sum("image/svg+xml" in display for display in displays) == 6
    assert sum("<table>" in display.get("text/html", "") for display in displays) == 5
    assert float(displays[-1]["text/plain"]) > 0.6


@pytest.mark.parametrize(
    ("game", "moves", "tag", "expected_count"),
    [("go", ["A2", "A1", "B1"], "circle", 2), ("chess", [], "text", 16 + 32), ("shogi", [], "path", 1 + 40)],
)
def test_a_board_renders_its_pieces_as_svg(game, moves, tag, expected_count):
    svg = ElementTree.fromstring(alphakit.new_board(game).play(*moves)._repr_svg_())
    assert len(svg.findall(f".//{{*}}{tag}")) == expected_count


@pytest.mark.parametrize("game", ["go", "chess", "shogi"])
def test_a_search_result_renders_its_visits(game):
    board = alphakit.new_board(game)
    result = alphakit.create_uct_player(board, 5).search(board)
    page = ElementTree.fromstring(result._repr_html_())
    assert [cell.text for cell in page.find(".//tbody/tr")][:2] == [result.best.move, "1"]
    percentages = [int(text.text) for text in page.iterfind(".//{*}text[@font-size='11']")]
    assert sum(percentages) == 20 * sum(move.visits for move in result.moves if move.move != "pass")
