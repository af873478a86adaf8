"""The page that `analyze` writes, driven in Chromium."""

import numpy as np
import pytest

import alphakit
from alphakit.arena.match import sample_opening
from alphakit.records.formats import save_records
from alphakit.records.record import GameRecord
from pipelines.commands.analyze import analyze_game

pytestmark = pytest.mark.xdist_group("browser")

PLAYERS = ["alphago-9x9", "alphago_zero-9x9", "alphazero-9x9"]
SIMULATIONS = 40
MARKUP = "</script><img src=x onerror=\"document.title='injected'\"><!-- {{ 7 * 7 }} & 碁"
MOVES = ("E5", "C4", "D6", "G4", "G6", "E3")
RECORD = f"(;SZ[9]KM[7.5]CA[UTF-8]PB[{MARKUP}]PW[Ada];B[ee];W[cf];B[dd]C[{MARKUP}];W[gf];B[gd];W[eg])"


def write_page(directory, names, record, move=None, simulations=SIMULATIONS, suffix=".sgf"):
    (source := directory / f"game{suffix}").write_text(record, encoding="utf-8")
    analyze_game(names, str(source), directory / "page.html", 1, move, simulations, 0)
    return directory / "page.html"


@pytest.fixture(scope="module")
def comparison_path(tmp_path_factory):
    return write_page(tmp_path_factory.mktemp("page"), PLAYERS, RECORD, move=3)


def search_position(name, ply):
    player = alphakit.load_player(name, "fast")
    return player.search(player.new_board().play(*MOVES[:ply]), SIMULATIONS, trace=12)


def read_table(locator):
    rows = locator.locator("tbody tr:has(td)").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return [[cell.replace("\N{MINUS SIGN}", "-") for cell in row] for row in rows]


def read_overlay(panel):
    return dict(
        panel.locator(".overlay").evaluate_all(
            "marks => marks.map(mark => [mark.dataset.move, Number(mark.textContent)])"
        )
    )


def press_tab_until(page, selector):
    for _ in range(100):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"the Tab key does not reach {selector}")


def test_record_text_stays_text(open_page, comparison_path):
    page = open_page(comparison_path)
    assert page.title() == page.text_content("h1") == f"{MARKUP} (Black) against Ada (White)"
    assert page.text_content("#comment") == MARKUP
    assert page.locator("img").count() == 0
    assert "komi 7.5" in page.text_content("#summary")
    assert page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content").startswith(
        "default-src 'none';"
    )


def test_the_keys_the_move_list_and_the_graph_step_through_the_game(open_page, comparison_path):
    page = open_page(comparison_path)
    assert page.text_content("#status") == "Move 3: Black played D6"
    for key, status, stone_count in [
        ("ArrowRight", "Move 4: White played G4", 3),
        ("End", "Final position", 6),
        ("ArrowLeft", "Move 6: White played E3", 5),
        ("Home", "Move 1: Black played E5", 0),
        ("ArrowLeft", "Move 1: Black played E5", 0),
    ]:
        page.keyboard.press(key)
        assert (page.text_content("#status"), page.locator(".panel .piece").count()) == (
            status,
            3 * stone_count,
        )
        assert page.locator(".panel .played").count() == 3 * (key != "End")
    page.get_by_role("button", name="5. G6").click()
    assert page.text_content("#status") == "Move 5: Black played G6"
    page.click("#graph")
    assert page.text_content("#status") == "Move 4: White played G4"


def test_each_panel_shows_its_players_search(open_page, comparison_path):
    page = open_page(comparison_path)
    page.keyboard.press("ArrowRight")
    for name, panel in zip(PLAYERS, page.locator(".panel").all(), strict=True):
        result = search_position(name, 3)
        assert f"{name}, {SIMULATIONS} simulations" in panel.text_content()
        for row, node in zip(read_table(panel)[:6], result.root.children[:6], strict=True):
            assert row[0].split()[0] == node.move
            expected = [node.visits, 100 * node.prior, node.selection_value, node.exploration]
            numbers = [float(cell.strip("%()")) for cell in row[1:5]]
            assert np.isclose(numbers, expected, atol=[0, 0.06, 0.001, 0.001]).all()
        visited = [move for move in result.moves if move.visits]
        for label, expected in {
            "Visits": {move.move: 100 * move.visits / SIMULATIONS for move in visited},
            "Prior": {move.move: 100 * move.prior for move in result.moves if move.prior >= 0.0005},
            "Value": {move.move: 50 + 50 * move.value for move in visited},
            "Rollout value": {
                move.move: 50 + 50 * move.rollout_value for move in visited if name == PLAYERS[0]
            },
        }.items():
            page.get_by_role("button", name=label, exact=True).click()
            expected.pop("pass", None)
            assert read_overlay(panel) == pytest.approx(expected, abs=0.56)


def test_a_variation_and_the_tree_work_by_keyboard_alone(open_page, comparison_path):
    page, line = open_page(comparison_path), search_position(PLAYERS[0], 2).best.line
    panel = page.locator(".panel").first
    press_tab_until(page, ".panel td button")
    page.keyboard.press("Enter")
    assert panel.locator(".variation button").all_text_contents() == line
    assert panel.locator(".line-move").count() == len(line) > 1
    press_tab_until(page, ".variation button")
    page.keyboard.press("Enter")
    assert panel.locator(".line-move").count() == 1
    page.keyboard.press("Escape")
    assert panel.locator(".line-move").count() == 0
    assert page.evaluate("document.activeElement.closest('.panel') !== null")
    page.keyboard.press("2")
    assert page.text_content("#overlays [aria-pressed=true]") == "Prior"
    press_tab_until(page, "#search-players button:last-child")
    page.keyboard.press("Space")
    press_tab_until(page, "#tree-diagram .dark")
    page.keyboard.press("Enter")
    best = search_position(PLAYERS[2], 2).best
    assert page.evaluate("document.activeElement.ariaLabel") == f"{best.move}: {best.visits} visits"
    assert page.locator("#tree-board .line-move").count() == 1
    press_tab_until(page, "#next-phase")
    page.keyboard.press("Enter")
    assert page.text_content("#phases [aria-pressed=true]") == "Expansion"


@pytest.mark.parametrize("player_index", [0, 1])
def test_the_replay_follows_the_search_at_any_position(open_page, comparison_path, player_index):
    page = open_page(comparison_path)
    page.keyboard.press("End")
    page.locator("#search-players button").nth(player_index).click()
    table = page.locator("#replay-table")
    for simulation in search_position(PLAYERS[player_index], 6).trace[:6]:
        assert table.locator(".selected td:first-child").all_text_contents() == simulation.moves
        page.keyboard.press(".")
        assert [row[0] for row in read_table(table)] == list(simulation.priors)
        page.keyboard.press(".")
        values = {"Network": simulation.network_value, "Rollout": simulation.rollout_value}
        assert {source: float(value) for source, value in read_table(table)} == pytest.approx(
            {source: value for source, value in values.items() if value is not None}, abs=0.001
        )
        if simulation.rollout:
            shades = page.locator("#replay-board .piece circle").evaluate_all(
                "stones => stones.map(stone => stone.classList[0])"
            )
            assert shades == [
                ("dark", "light")[stone - 1] for stone in simulation.rollout.stones.flat if stone
            ]
        page.keyboard.press(".")
        assert [float(row[3].split()[-1]) for row in read_table(table)[::-1]] == pytest.approx(
            [step.value_after for step in simulation.steps], abs=0.006
        )
        page.keyboard.press(".")


RENDER_EVERY_FRAME = """() => {
  const failures = [];
  for (let frame = 0; frame < 48; frame++) {
    document.getElementById("next-phase").click();
    failures.push(document.documentElement.scrollWidth > innerWidth);
    failures.push(/undefined|NaN|null/.test(document.body.innerText));
  }
  return failures.some(Boolean);
}"""


def test_the_page_fits_a_phone(open_page, comparison_path):
    page = open_page(comparison_path, width=390)
    assert not page.evaluate(RENDER_EVERY_FRAME)
    assert all(board.bounding_box()["width"] > 320 for board in page.locator(".board").all())
    assert page.locator(".scrollable").evaluate_all(
        "boxes => boxes.every(box => box.scrollWidth <= box.clientWidth)"
    )


LIST_WRONG_MOVES = """() => data.positions.slice(0, -1).filter((position, index) => {
  const formatBoard = board => board.cells.join("") + [...board.hands].sort();
  const actual = applyMove(parseBoard(position), position.played);
  return formatBoard(actual) !== formatBoard(parseBoard(data.positions[index + 1]));
}).map(position => position.played)"""
SPECIAL_CHESS_MOVES = (
    "1. e4 Nf6 2. e5 d5 3. exd6 Be6 4. dxe7 Nc6 5. exf8=N Qd6 6. Nf3 O-O-O 7. Be2 h5 8. O-O *"
)


@pytest.mark.parametrize(
    ("name", "suffix"), [("alphazero-9x9", ".sgf"), ("alphazero-chess", ".pgn"), ("alphazero-shogi", ".csa")]
)
def test_variations_follow_the_rules_of_each_game(open_page, tmp_path, name, suffix):
    """Random games have captures, drops and promotions. Castling and en passant need a written game."""
    game, source = alphakit.load_player(name).game, tmp_path / f"random{suffix}"
    save_records(source, game, [GameRecord(np.array(sample_opening(game, 100, 1), np.int16), komi=game.komi)])
    record = SPECIAL_CHESS_MOVES if suffix == ".pgn" else source.read_text(encoding="utf-8")
    page = open_page(write_page(tmp_path, [name], record, move=8, simulations=2, suffix=suffix), width=390)
    assert page.evaluate(LIST_WRONG_MOVES) == []
    assert not page.evaluate(RENDER_EVERY_FRAME)
    assert page.locator(".panel .overlay").count() > 0
    if suffix == ".pgn":
        assert page.text_content("#status") == "Move 8: White played O-O"
    if suffix == ".csa":
        assert "*" in page.text_content("#moves") and "+" in page.text_content("#moves")


def test_a_policy_network_and_uct_have_useful_panels(open_page, tmp_path):
    page = open_page(write_page(tmp_path, ["alphago-9x9/ag_sl", "uct:20"], RECORD, move=2, simulations=None))
    policy, uct = page.locator(".panel").all()
    player = alphakit.load_player("alphago-9x9/ag_sl", "fast")
    priors = player.evaluate(player.new_board().play("E5")).priors
    assert [row[0].split()[0] for row in read_table(policy)[:6]] == list(priors)[:6]
    assert len(read_overlay(policy)) > 1
    assert "uct:20, 20 simulations" in uct.text_content()
    assert not page.evaluate(RENDER_EVERY_FRAME)


def test_a_policy_network_alone_graphs_the_prior_of_the_played_move(open_page, tmp_path):
    page = open_page(write_page(tmp_path, ["alphago_sl-19x19"], "(;SZ[19]KM[7.5];B[pd];W[dp];B[pp])"))
    assert page.text_content("#graph-title") == "Prior of the move that was played"
    assert page.locator("#overlays button").all_text_contents() == ["Prior", "None"]
    assert page.is_hidden("#search")


@pytest.mark.parametrize("komi", [6.5, 40])
def test_values_are_labeled_or_absent_for_another_komi(open_page, tmp_path, komi):
    page = open_page(write_page(tmp_path, [PLAYERS[2]], RECORD.replace("7.5", str(komi))))
    assert f"This game has komi {komi}," in page.inner_text("#komi-note")
    assert not page.evaluate(RENDER_EVERY_FRAME)
    if komi == 6.5:
        assert all(
            "at komi 7.5" in page.inner_text(selector)
            for selector in ("#graph-title", ".verdict", "#tree-caption")
        )
    else:
        assert "%" not in page.inner_text(".verdict") and "win rate" not in page.inner_text("main")
        assert {cell for row in read_table(page.locator(".panel")) for cell in (row[3], row[5])} == {
            "\N{EN DASH}"
        }
        assert not any("Q" in text for text in page.locator(".node").all_text_contents())
