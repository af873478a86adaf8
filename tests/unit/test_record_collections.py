"""Each game in a multi-game file is parsed or counted with its error, independently of the others."""

import random
from compression import zstd

import pytest

from alphakit.core.errors import AlphakitError
from alphakit.games.go.game import Go
from alphakit.records.formats import FORMATS, describe_games, read_records, require_writable, save_records
from alphakit.records.record import Ending
from alphakit.records.sources import Sources

from helpers import CHESS, SHOGI

GAMES = {"sgf": Go(9), "pgn": CHESS, "kif": SHOGI, "csa": SHOGI}
MISMATCH = "move numbers disagree with the moves"
UNREADABLE_SGF = "not readable as SGF"

SGF = "(;GM[1]SZ[9]RE[W+R]\n;B[cc];W[gg]\n;B[cg];W[gc])\n"
SGF_WITHOUT_ROOT_PROPERTIES = "(;PB[Ann]RE[B+R]\n;B[pd];W[dp]C[good]\n(;B[pp])\n(;B[dd]))\n"
TAGS = '[Event "Club"]\n[White "Ann"]\n[Result "{}"]\n'
PGN = TAGS.format("0-1") + "\n1. e4 c5 {sharp,\nbut sound}\n2. Nf3 (2. c3\nd5) d6 0-1\n"
KIF_HEADER = "手合割：平手\n先手：甲\n手数----指手---------消費時間--\n"
KIF = KIF_HEADER + "1 ７六歩(77)\n2 ３四歩(33)\n3 投了\nまで2手で後手の勝ち\n"
CSA_MOVES = "V2.2\nN+ann\nN-bo\nPI\n+\n+2726FU\nT3\n-8384FU\n"

# The (move count, winner) of each valid text.
VALID_TEXTS = {
    "sgf": {
        SGF.encode(): (4, "W"),
        SGF_WITHOUT_ROOT_PROPERTIES.encode(): (3, "B"),
        "(;CA[Shift_JIS]SZ[9]RE[0]\n;B[ee]C[表]\n;W[cc]C[ゾ];B[gg])".encode("shift_jis"): (3, "draw"),
        "(;PB[李]RE[B+1]\n;B[pd]C[黒];W[dd])".encode(): (2, "B"),
        b"(;SZ[9]C[from (;GM[1\\]SZ[9\\];B[aa\\])]\n;B[ee]\n(;RE[W+R];W[cc])(;RE[B+R];W[dd]))": (2, "W"),
    },
    "pgn": {
        PGN.encode(): (4, "B"),
        (TAGS.format("½-½") + "1.d4 f5\n2.g3 ½-½").encode(): (3, "draw"),
        (TAGS.format("½-½") + "1.d4 ½-½").encode("latin-1"): (1, "draw"),
        b'[FEN "7k/8/6K1/8/8/8/8/1R6 w - - 0 1"]\n[Result "1-0"]\n41. Rb8#\n': (1, "W"),
        b"\xef\xbb\xbf1. c4 ; not e4\ne5 (1... Ke3) 2. g3!? $1 1-0\n": (3, "W"),
        (TAGS.format("*") + "1. Nf3 d5 *\n{postponed}\n").encode(): (2, None),
    },
    "kif": {
        KIF.encode(): (2, "W"),
        ("開始日時：2020/01/02\n" + KIF).encode("cp932"): (2, "W"),
        "手合割：角落ち\n開始日時：不明\n*手合割：平手\n1 ３四歩(33)\n".encode(): (1, None),
        (KIF + "\n変化：1手\n1 ２六歩(27)\n2 ８四歩(83)\n").encode(): (2, "W"),
        "\ufeff手合割：飛車落ち\n1 ３四歩(33)\n2 投了\n".encode(): (1, "W"),
        (KIF_HEADER + "1 7六歩(77)\n2 34歩(33)\n3 ２二角不成(88)\n4 投了\n").encode(): (3, "B"),
        "#KIF version=2.0\n1 ２六歩(27)\n2 千日手\n".encode(): (1, "draw"),
    },
    "csa": {
        (CSA_MOVES + "%TORYO\n").encode(): (2, "W"),
        (CSA_MOVES + "%KACHI\n/\n").encode(): (2, "B"),
        (CSA_MOVES + "%KACHI\n'summary:illegal kachi:ann lose:bo win\n").encode(): (2, "W"),
        (CSA_MOVES + "'summary:time up:ann win:bo lose\n").encode(): (2, "B"),
        ("\ufeff" + CSA_MOVES).encode(): (2, None),
        b"PI82HI\n-\n-3334FU\n%SENNICHITE\n": (1, "draw"),
    },
}


def summarize_games(suffix, content):
    """Return (move count, winner) for each game, or (move count, problem) if it has one."""
    content = content.encode() if isinstance(content, str) else content
    return [
        (checked.usable_moves, checked.problem or header["winner"])
        for checked, header in describe_games(GAMES[suffix], [(f"games.{suffix}", content)])
    ]


@pytest.mark.parametrize("suffix", GAMES)
def test_concatenation_blank_lines_and_line_endings_never_change_the_games(suffix):
    for seed in range(150):
        rng = random.Random(seed)
        texts = rng.choices(list(VALID_TEXTS[suffix]), k=rng.randint(1, 5))
        lines = [line for line in b"".join(texts).split(b"\n") if line]
        content = b"".join(line + rng.choice([b"\n", b"\r\n", b"\r"]) * rng.randint(1, 3) for line in lines)
        assert summarize_games(suffix, content) == [VALID_TEXTS[suffix][text] for text in texts], content


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("sgf", SGF),
        ("sgf", SGF_WITHOUT_ROOT_PROPERTIES),
        ("pgn", PGN),
        ("kif", KIF),
        ("csa", CSA_MOVES + "%TORYO\n"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("separator", ["", "\n"])
def test_a_truncated_game_affects_no_other_game_and_is_never_read_as_complete(suffix, text, separator):
    (expected,) = summarize_games(suffix, text)
    for length in range(len(text)):
        first, *truncated, third, fourth = summarize_games(
            suffix, text + text[:length] + separator + text * 2
        )
        assert first == third == fourth == expected, text[:length]
        assert len(truncated) == 1 or (not truncated and length < len(text) / 2), text[:length]
        assert all(game == expected or game[1] not in ("B", "W", "draw") for game in truncated), text[:length]


@pytest.mark.parametrize(
    ("suffix", "content", "expected"),
    [
        (
            "sgf",
            SGF.replace(";W[gg]", "C[表];W[gg]").encode("shift_jis"),
            [(0, "not UTF-8, and no CA property names the charset")],
        ),
        ("sgf", SGF.replace(";W[gg]", "C[unclosed;W[gg]"), [(0, UNREADABLE_SGF)]),
        ("sgf", SGF.replace(";W[gg]", ");W[gg]") + SGF, [(0, UNREADABLE_SGF), (4, "W")]),
        ("sgf", "(;SZ[9](;B[cc])(;W[gg](;B[cg]))))" + SGF, [(0, UNREADABLE_SGF), (4, "W")]),
        ("sgf", SGF + SGF[1:] + SGF, [(4, "W"), (0, UNREADABLE_SGF), (4, "W")]),
        ("sgf", SGF.replace(";W[gg]\n;B[cg];", "W[gg]B[cg]"), [(0, "several moves in one node")]),
        ("sgf", SGF.replace("B[cg]", "b[cg]"), [(2, "lower-case property name")]),
        ("sgf", SGF.replace("RE[W+R]", "RE[W+R]RE[B+R]"), [(4, None)]),
        ("sgf", "(;SZ[9]HA[2];W[ee];B[cc])", [(0, "handicap (HA) without its stones (AB)")]),
        *(
            (suffix, text.encode(encoding), [(0, "UTF-16 or not text; save it as UTF-8")])
            for suffix, text in (("sgf", SGF), ("csa", CSA_MOVES))
            for encoding in ("utf-16", "utf-16-be")
        ),
        ("pgn", '[Variant "Atomic"]\n\n\n1. e4 1-0', [(0, "a variant of chess")]),
        ("pgn", '[SetUp "1"]\n1. e4 1-0', [(0, "SetUp tag without a FEN tag")]),
        ("pgn", "1. e4 e5 3. Nf3 Nc6 1-0", [(2, MISMATCH)]),
        ("pgn", "1. e4 e5 2. Nf9 1-0", [(2, "illegal move")]),
        ("pgn", TAGS.format("1-0") + "1. e4 0-1", [(1, "the Result tag contradicts the moves' result")]),
        ("pgn", TAGS.format("1-0") + "1. e4 e5", [(2, "truncated")]),
        ("pgn", TAGS.format("1-0") + TAGS.format("0-1") + "1. e4 0-1", [(0, "truncated"), (1, "B")]),
        ("pgn", "Round 3 (rapid)\n1. e4 e5\n\n1. d4 d5 2. ♘f3 White wins 1\u20130", [(2, None), (3, "W")]),
        ("pgn", PGN + "Better is d4.\n" + PGN, [(4, "B"), (0, "not readable as PGN"), (4, "B")]),
        ("pgn", "<html>Not found</html>", [(0, "not readable as PGN")]),
        ("kif", KIF_HEADER + "1 ７六歩(77)\n4 ３四歩(33)\n5 投了\n", [(1, MISMATCH)]),
        ("kif", KIF_HEADER + "1 ７六歩(77)\n4 投了\n", [(1, MISMATCH)]),
        ("kif", KIF_HEADER + "1 ７六歩(77)\n2 ３四金(33)\n", [(1, "illegal move")]),
        ("kif", KIF_HEADER + "1 ７六歩(77)\nまで1手で時間切れにより先手の勝ち\n", [(1, "B")]),
        ("kif", KIF.replace("平手", "その他") + KIF, [(0, "unknown handicap"), (2, "W")]),
        ("kif", KIF.encode() + b"\x81\n" + KIF.encode(), [(0, "neither Shift JIS nor UTF-8 text"), (2, "W")]),
        ("csa", CSA_MOVES + "7776FU\n%TORYO\n", [(2, "illegal move")]),
        ("csa", CSA_MOVES + "%MATTA\n+7776FU\n", [(2, "moves after the end of the game")]),
        ("csa", CSA_MOVES + "'summary:time up:bo win:ann lose\n", [(2, "W")]),
        ("csa", "", [(0, "not readable as CSA")]),
    ],
    ids=lambda value: value if value in list(GAMES) else "",
)
def test_a_corrupt_game_is_counted_with_its_error(suffix, content, expected):
    assert summarize_games(suffix, content) == expected


def test_kif_handicaps_agree_with_cshogi():
    kif = pytest.importorskip("cshogi.KIF")
    for name, sfen in kif.Parser.HANDYCAP_SFENS.items():
        if sfen:
            ((_, header),) = describe_games(SHOGI, [("a.kif", f"手合割：{name}\n".encode())])
            assert header["start"] == sfen


@pytest.mark.parametrize("compression", ["", ".gz", ".bz2", ".XZ", ".zst"])
@pytest.mark.parametrize(
    ("suffix", "text"), [("sgf", SGF), ("pgn", PGN), ("csa", CSA_MOVES + "%TORYO")], ids=range(3)
)
def test_saved_records_round_trip_under_every_compression(suffix, text, compression, tmp_path):
    game, path = GAMES[suffix], tmp_path / f"games.{suffix}{compression}"
    (checked,) = read_records(game, [(f"a.{suffix}", text.encode())])
    save_records(path, game, [checked.record] * 2)
    records = [item.record for item in read_records(game, Sources([str(path)], FORMATS[game.name].suffixes))]
    assert [(item.moves.tolist(), item.result) for item in records] == [
        (checked.record.moves.tolist(), -1)
    ] * 2


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.csa.7z", "a.kif.gz", "a.pgn"])
def test_an_unsupported_output_suffix_is_rejected(name, tmp_path):
    with pytest.raises(AlphakitError, match=r"\.csa"):
        require_writable(SHOGI, tmp_path / name)


def test_csa_declares_the_version_that_has_max_moves(tmp_path):
    (checked,) = read_records(SHOGI, [("a.csa", (CSA_MOVES + "%HIKIWAKE").encode())])
    checked.record.ending = Ending.MOVE_CAP
    save_records(tmp_path / "a.csa", SHOGI, [checked.record])
    lines = (tmp_path / "a.csa").read_text().splitlines()
    assert [*lines[:2], lines[-1]] == ["'CSA encoding=UTF-8", "V3.0", "%MAX_MOVES"]


@pytest.mark.parametrize("first_line", ["V2.2\n", "'CSA encoding=UTF-8\n", ""])
@pytest.mark.parametrize(("last_line", "winner"), [("%TORYO", "W"), ("'summary:toryo:ann win:bo lose", "B")])
def test_csa_files_joined_without_a_newline_keep_their_results(first_line, last_line, winner):
    text = first_line + CSA_MOVES.removeprefix("V2.2\n") + last_line
    games = describe_games(SHOGI, [("joined.csa", 2 * text.encode())])
    assert [(checked.usable_moves, header["winner"]) for checked, header in games] == [(2, winner)] * 2


def test_a_truncated_compressed_pgn_gives_its_complete_games_and_is_counted(tmp_path):
    padded_games = "".join(PGN.replace("sharp", random.Random(n).randbytes(2000).hex()) for n in range(200))
    (path := tmp_path / "games.pgn.zst").write_bytes(zstd.compress(padded_games.encode())[:-50])
    sources = Sources([str(path)], [".pgn"])
    assert 150 < sum(checked.usable_moves == 4 for checked in read_records(CHESS, sources)) < 200
    assert sources.skipped == {"rest of a truncated compressed file": 1}
