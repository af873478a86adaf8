"""The files, headings, functions and tests that the docs name exist."""

import re

import pytest

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("data/**/*.md"))]
TEST_SOURCE = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_references_only_existing_files_functions_and_tests(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    for path, name in re.findall(r"`(\w+/[\w/]+\.py):?(\w*)`", text):
        assert re.search(rf"(def|class) {name}\b", (ROOT / path).read_text(encoding="utf-8"))
    assert not [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in TEST_SOURCE]


def list_anchors(text):
    """Return the anchors that GitHub generates for the headings of a Markdown page."""
    prose = re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.+)$", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_anchors_drop_punctuation_and_ignore_code_blocks():
    text = "# The report's `results.json`\n```sh\n# a comment\n```\n## Self-play on 9x9\n"
    assert list_anchors(text) == ["the-reports-resultsjson", "self-play-on-9x9"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_anchor_in_a_link_names_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]*)\)", page.read_text(encoding="utf-8")):
        target_page = page.parent / target if target else page
        assert anchor in list_anchors(target_page.read_text(encoding="utf-8")), f"{target}#{anchor}"


def test_the_readme_results_match_their_sources():
    readme, report, results = (
        (ROOT / name).read_text(encoding="utf-8")
        for name in ("README.md", "docs/reference/ablations/report.md", "docs/results.md")
    )
    rows = re.findall(r"^\| .* against .*\d \|$", readme, re.MULTILINE)
    counts = re.findall(r"The report tests \d+ of the papers' own claims, [^.]+\.", readme)
    assert rows
    assert counts
    assert [text for text in rows + counts if text not in report + results] == []
