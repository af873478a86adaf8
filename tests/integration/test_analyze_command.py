"""What `analyze` reads from a record, its JSON output, and the size of its page."""

import json
import re

import numpy as np
import pytest

import alphakit
from alphakit import AlphakitError
from pipelines.commands.analyze import analyze_game
from pipelines.report.analysis import page

GO, CHESS, SHOGI = "alphazero-9x9", "alphazero-chess", "alphazero-shogi"
MOVES = ";B[ee];W[ec];B[gd];W[cd]"


@pytest.fixture
def analyze(tmp_path_factory):
    """Return the command's JSON output and the page's data."""

    def analyze_record(record, *names, suffix=".sgf", move=None, number=1, simulations=4):
        source = tmp_path_factory.mktemp("analyze") / f"game{suffix}"
        source.write_bytes(record.encode() if isinstance(record, str) else record)
        output_path = source.with_name("page.html")
        result = analyze_game(list(names or [GO]), str(source), output_path, number, move, simulations, 0)
        return result, json.loads(re.search('application/json">(.*?)</', output_path.read_text("utf-8"))[1])

    return analyze_record


def list_moves(result):
    return [(row["move"], row["side"], row["played"]) for row in result["positions"]]


def test_the_json_has_each_players_search_and_opens_at_the_largest_change(analyze):
    names = [GO, "alphago_zero-9x9"]
    result, _ = analyze(f"(;SZ[9]KM[7.5]{MOVES};B[aa];W[ge];B[fc])", *names)
    for name, rows in zip(names, (result["positions"], result["compared"][0]["positions"]), strict=True):
        player = alphakit.load_player(name, "fast")
        best = player.search(player.new_board().play("E5"), 4).best
        assert (rows[1]["preferred"], rows[1]["win_rate"]) == (best.move, pytest.approx((1 - best.value) / 2))
    changes = np.abs(np.diff([row["win_rate"] for row in result["positions"]]))
    assert result["move"] == 1 + changes.argmax()


def test_a_players_name_overrides_the_number_of_simulations(analyze):
    names = [GO, f"{GO},simulations=9", "uct:7", "alphago-9x9,simulations=0", "alphago-9x9/ag_sl"]
    players = analyze(f"(;SZ[9]KM[7.5]{MOVES})", *names)[1]["players"]
    assert [player["simulations"] for player in players] == [4, 9, 7, 0, None]
    assert [sum(row[1] for row in player["results"][0]["visited"]) for player in players[:4]] == [4, 9, 7, 0]
    assert [player["name"] for player in players[:2]] == names[:2]


def test_win_rates_are_given_only_for_the_komi_for_which_they_hold(analyze):
    (trained, _), (near, _), (far, data) = (analyze(f"(;SZ[9]KM[{komi}]{MOVES})") for komi in (7.5, 6.5, 40))
    assert {row["win_rate"] for row in near["positions"] + far["positions"]} == {None}
    expected = [row["win_rate"] for row in trained["positions"]]
    assert [row["win_rate_at_player_komi"] for row in near["positions"]] == expected
    assert ("komi" in trained, far["komi"], far["player_komi"]) == (False, 40, 7.5)
    assert "win_rate_at_player_komi" not in far["positions"][0]
    assert not any(result["moveValues"] or result["winRate"] for result in data["players"][0]["results"])


def test_consecutive_moves_of_one_side_keep_their_numbers(analyze):
    result, data = analyze("(;SZ[9]KM[7.5];B[cc];B[gg];B[cg];W[ee]C[fourth];B[gc])", move=4)
    assert list_moves(result)[2:] == [(3, "Black", "C3"), (4, "White", "E5"), (5, "Black", "G7")]
    opened = data["positions"][data["start"]]
    assert (opened["played"], opened["comment"], opened["cells"].count("S")) == ("E5", "fourth", 3)


def test_an_unrecorded_pass_does_not_end_the_game(analyze):
    result, _ = analyze("(;SZ[9]KM[7.5];B[cc];W[];W[ee])")
    assert list_moves(result) == [(1, "Black", "C7"), (2, "White", "pass"), (3, "White", "E5")]


def test_a_handicap_game_starts_with_whites_first_move(analyze):
    record = (
        "(;SZ[9];B[aa])(;SZ[9]CA[Shift_JIS]KM[7.5]HA[2]AB[cc][gg]PB[本因坊]PW[a\\]b]C[intro];W[ee];B[ec])"
    )
    result, data = analyze(record.encode("shift_jis"), number=2)
    assert list_moves(result) == [(1, "White", "E5"), (2, "Black", "E7")]
    assert (data["names"], data["comment"]) == (["本因坊", "a]b"], "intro")


@pytest.mark.parametrize(("fen_number", "numbers"), [(1, ("12...", "13.")), (12, ("", ""))])
def test_chess_has_the_records_numbers_names_and_comments(analyze, fen_number, numbers):
    record = (
        f'[White "Ada \\"A\\" L"]\n[Black "?"]\n'
        f'[FEN "4k3/8/8/8/8/8/4P3/4K3 b - - 0 {fen_number}"]\n\n{{intro}}\n'
        f'{numbers[0]} Kd7 {{a "long"\ncomment}} (Kf7 {{variation}}) '
        f"{numbers[1]} e4 {{[%clk 0:01:00] b}} Kd6 ; c\n*"
    )
    result, data = analyze(record, CHESS, suffix=".pgn", move=13)
    assert list_moves(result) == [(12, "Black", "e8d7"), (13, "White", "e2e4"), (13, "Black", "d7d6")]
    assert (data["start"], data["names"], data["comment"]) == (1, ['Ada "A" L', ""], "intro")
    assert [position["comment"] for position in data["positions"]] == ['a "long" comment', "b", "c", ""]
    with pytest.raises(AlphakitError, match="starts at move 12"):
        analyze(record, CHESS, suffix=".pgn", move=3)


@pytest.mark.parametrize(
    ("suffix", "record"),
    [
        (
            ".csa",
            "V2.2\nN+羽生\nN-B, b\nPI82HI\n-\n'*intro\n-3334FU\n+7776FU\n'*7776FU, 良い\n'two\n%TORYO\n",
        ),
        (
            ".kifu",
            "手合割：飛車落ち\n下手：羽生\n上手：B, b\n*intro\n"
            "1 ３四歩(33)\n2 ７六歩(77)\n*7776FU, 良い\n*two\n3 投了\n"
            "変化：2手\n2 ２六歩(27)\n*variation\n",
        ),
    ],
)
def test_shogi_has_the_records_numbers_names_and_comments(analyze, suffix, record):
    result, data = analyze(record, SHOGI, suffix=suffix)
    assert list_moves(result) == [(1, "White", "3c3d"), (2, "Black", "7g7f")]
    assert (data["names"], data["comment"]) == (["羽生", "B, b"], "intro")
    assert [position["comment"] for position in data["positions"]] == ["", "7776FU, 良い\ntwo", ""]


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ([GO], {"move": 5}, "has ended before move 5"),
        ([GO], {"number": 2}, "has no game 2"),
        ([GO, CHESS], {}, "mixes go and chess"),
        ([GO, "random"], {}, "not a trained player"),
        (["alphago_sl-19x19"], {}, "other board size"),
    ],
)
def test_a_wrong_argument_raises(analyze, names, options, message):
    with pytest.raises(AlphakitError, match=message):
        analyze(f"(;SZ[9]KM[7.5]{MOVES})", *names, **options)


def test_replays_are_shortened_to_keep_the_page_under_its_limit(analyze, monkeypatch):
    _, data = analyze(f"(;SZ[9]KM[7.5]{MOVES})", move=2, simulations=12)
    full_size = len(page.render_page(data, data["players"], 1).encode())
    monkeypatch.setattr(page, "MAX_PAGE_BYTES", full_size - 4000)
    assert len(page.render_page(data, data["players"], 1).encode()) < full_size - 4000
    lengths = [len(result["trace"]) for result in data["players"][0]["results"]]
    assert lengths[1] == 12 and 1 < lengths[0] < 12
