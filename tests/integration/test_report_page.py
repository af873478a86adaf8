"""The ablation report's page, driven in Chromium."""

import pytest

from pipelines.report.claims.page import load_studies, write_report

from helpers import ROOT

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.parametrize("width", [360, 800, 1280])
def test_every_cell_of_a_claim_is_visible_without_scrolling_sideways(tmp_path, open_page, width):
    write_report(load_studies(ROOT / "tests/format_1", ["mixing"]), ["mixing"], [], tmp_path)
    page = open_page(tmp_path / "index.html", width)
    cells = page.locator("tr", has_text="beats rollouts alone").locator("td").all()
    boxes = [cell.bounding_box() for cell in cells]
    assert len(boxes) == 6
    assert max(box["x"] + box["width"] for box in boxes) <= width
