"""Write analysis.png: `python docs/images/render_analysis_image.py`, with `chromium` on PATH.

Two shipped players play a game, and the image shows a position in which the three systems disagree.
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import alphakit
from alphakit.records.formats import save_records
from pipelines.commands.analyze import analyze_game

PLAYERS = ["alphago-9x9", "alphago_zero-9x9", "alphazero-9x9"]
SIMULATIONS = 400
MOVE_RANGE = range(10, 36)
WIDTH = 1200


def find_disagreement(result: dict) -> int:
    """Return the first move in MOVE_RANGE with the largest number of different preferred moves."""
    columns = [result["positions"], *(player["positions"] for player in result["compared"])]
    counts = {
        rows[0]["move"]: len({row["preferred"] for row in rows})
        for rows in zip(*columns, strict=True)
        if rows[0]["move"] in MOVE_RANGE
    }
    return max(counts, key=counts.__getitem__)


def main() -> None:
    black, white = (alphakit.load_player(name, "fast", simulations=100) for name in PLAYERS[::2])
    game = alphakit.play_match(black, white, 1, opening_moves=0).games[0]
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        record_path, page_path = Path(directory, "game.sgf"), Path(directory, "analysis.html")
        save_records(record_path, game.rules, [game.record])
        move = find_disagreement(analyze_game(PLAYERS, str(record_path), page_path, 1, None, SIMULATIONS, 0))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200}, color_scheme="light")
        page.goto(page_path.as_uri())
        page.locator("#moves button").nth(move - 1).dispatch_event("click")
        box = page.locator("#panels").bounding_box()
        content = page.screenshot(
            clip={"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + 14}
        )
    image = Image.open(io.BytesIO(content)).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    image.save(Path(__file__).with_name("analysis.png"), optimize=True)


if __name__ == "__main__":
    main()
