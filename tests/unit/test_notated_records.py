"""Reading and writing PGN, KIF and CSA records."""

import math
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alphakit.arena.game_runner import play_games
from alphakit.arena.match import create_match_specs
from alphakit.core.errors import AlphakitError
from alphakit.records.dataset import load_games
from alphakit.records.formats import FORMATS, read_records, serialize_records
from alphakit.records.ingest import ingest_games
from alphakit.records.replay import build_positions
from alphakit.search.baselines import RandomPlayer

from helpers import CHESS, SHOGI, get_legal_move_names

PGN = '[White "Müller"]\n[Result "0-1"]\n\n1. f3 {weak} e5 (1... d5) 2. g4?? $4 Qh4# 0-1\n'
KIF = """# 棋譜
手合割：平手\u3000\u3000
先手：山田
手数----指手---------消費時間--
   1 ７六歩(77)   ( 0:01/00:00:01)
*感想：まで
   2 ３四歩(33)   ( 0:01/00:00:01)
   3 ２二角成(88)+
   4 同　銀(31)
   5 ４五角打
   6 投了

変化：3手
   3 ２六歩(27)
"""
CSA = "V2.2\nN+山田, 太郎\n'a comment\nPI\n+\n+7776FU,T1\n-3334FU\nT2\n+8822UM\n-3122GI\n+0045KA\n%TORYO\n"
SHOGI_MOVES = "7g7f 3c3d 8h2b+ 3a2b B*4e"


def format_moves(game, record):
    return game.format_actions(game.create_position(record.setup, record.first_player), record.moves)


def read_summaries(name, content):
    """Return the moves, result and problem of each game."""
    game = CHESS if "pgn" in name else SHOGI
    content = content.encode() if isinstance(content, str) else content
    return [
        (
            " ".join(format_moves(game, checked.record)),
            None if math.isnan(checked.record.result) else checked.record.result,
            checked.problem,
        )
        if checked.record
        else checked.problem
        for checked in read_records(game, [(name, content)])
    ]


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text", "encoding", "moves", "result"),
    [
        *(
            ("a.pgn", PGN, encoding, "f2f3 e7e5 g2g4 d8h4", -1)
            for encoding in ("utf-8", "utf-8-sig", "latin-1")
        ),
        *(("a.kif", KIF, encoding, SHOGI_MOVES, 1) for encoding in ("cp932", "utf-8", "utf-8-sig", "utf-16")),
        *(("a.csa", CSA, encoding, SHOGI_MOVES, 1) for encoding in ("cp932", "utf-8-sig")),
    ],
    ids=range(9),
)
def test_a_record_is_read_in_each_encoding_and_line_ending(name, text, encoding, moves, result, line_ending):
    assert read_summaries(name, text.replace("\n", line_ending).encode(encoding)) == [(moves, result, None)]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.pgn",
            "1. e4 e5 2. Ke3 1-0\n\n1. d4 1/2-1/2\n\n1. c4 *",
            [("e2e4 e7e5", None, "illegal move"), ("d2d4", 0, None), ("c2c4", None, None)],
        ),
        ("a.pgn", '[FEN "k7/8/8/8/8/8/p7/7K b - - 0 9"]\n\n9... a1=N 1/2-1/2', [("a2a1n", 0, None)]),
        ("a.pgn", '[Variant "Chess960"]\n\n1. e4 1-0', ["a variant of chess"]),
        ("a.pgn", '[FEN "8/8/8/8/8/8/8/8 w - - 0 1"]\n\n*', ["impossible starting position"]),
        ("a.pgn", PGN.encode("utf-16"), ["UTF-16 or not text; save it as UTF-8"]),
        ("a.kif", "手合割：角落ち\n1 ６二銀(71)\n2 投了\nまで1手で上手の勝ち\n", [("7a6b", -1, None)]),
        ("a.kif", "1 ７六歩(77)\n2 ３五歩(33)\n3 投了\n", [("7g7f", None, "illegal move")]),
        ("a.kif", "1 ７六歩(77)\n2 中断\n", [("7g7f", None, None)]),
        ("a.kif", "1 ７六歩(77)\n2 ３四不明\n3 ２六歩(27)\n", [("7g7f", None, "illegal move")]),
        ("a.kif", f"+{'-' * 27}+\n1 ７六歩(77)\n", ["starts from a drawn position"]),
        (
            "a.csa",
            "PI22KA\n-\n-7162GI\n%CHUDAN\n/\nPI\n+\n+7776FU\n%SENNICHITE",
            [("7a6b", None, None), ("7g7f", 0, None)],
        ),
        ("a.csa", "P+59OU53FU\nP-51OU\nP+00KI\nP-00AL\n+\n+0052KI\n%TSUMI", [("G*5b", 1, None)]),
        ("a.csa", "PI\n+\n+7776FU\n-3334KI\n%TORYO", [("7g7f", None, "illegal move")]),
        ("a.csa", "P1 *\n+\n+7776FU", ["not readable as CSA"]),
    ],
    ids=range(14),
)
def test_unusual_and_invalid_records_give_their_moves_or_an_error(name, text, expected):
    assert read_summaries(name, text) == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from([("a.pgn", PGN), ("a.kif", KIF), ("a.csa", CSA)]), st.data())
def test_a_corrupt_record_is_counted_and_never_raises(sample, data):
    name, text = sample
    start, end = (data.draw(st.integers(0, len(text))) for _ in range(2))
    corrupt_text = text[:start] + data.draw(st.text(sorted(set(text)), max_size=3)) + text[end:]
    assert all(isinstance(game, str) or game[0] for game in read_summaries(name, corrupt_text))


@pytest.mark.parametrize("game", [CHESS, SHOGI], ids=["pgn", "csa"])
def test_games_round_trip_through_a_record_file_and_a_dataset(game, tmp_path):
    records = play_games(game, create_match_specs(RandomPlayer(game), RandomPlayer(game), range(8), seed=0))
    records[0].players = ('"]\n1. e4', "x\n+7776FU")
    (tmp_path / f"games{FORMATS[game.name].suffixes[0].upper()}").write_bytes(
        serialize_records(game, records)
    )
    assert ingest_games([str(tmp_path)], game, tmp_path, held_out=0)["games"] == 8
    stored_games = load_games(tmp_path / "train.h5")
    assert [(record.moves.tolist(), record.result) for record in stored_games] == [
        (record.moves.tolist(), record.result) for record in records
    ]
    assert format_moves(game, records[3])[20] in get_legal_move_names(
        game, build_positions(stored_games, [3], [20])[0]
    )


def test_cshogi_parses_the_written_csa():
    cshogi, csa = pytest.importorskip("cshogi"), pytest.importorskip("cshogi.CSA")
    records = play_games(
        SHOGI, create_match_specs(RandomPlayer(SHOGI), RandomPlayer(SHOGI), range(4), seed=0)
    )
    for parsed, record in zip(
        csa.Parser.parse_str(serialize_records(SHOGI, records).decode()), records, strict=True
    ):
        assert list(map(cshogi.move_to_usi, parsed.moves)) == format_moves(SHOGI, record)
        assert parsed.win == record.result % 3


def test_a_missing_optional_dependency_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "chess", None)
    with pytest.raises(AlphakitError, match=r"alphakit\[records\]"):
        read_summaries("a.pgn", PGN)
