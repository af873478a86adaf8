"""Parsing the SGF dialects of editors and servers."""

import codecs
import math

import pytest
from hypothesis import given, settings, strategies

from alphakit.games.go.game import Go
from alphakit.records.go_records import check_game, format_sgf
from alphakit.records.sgf import read_game, split_games

from helpers import play_random_games

GAME = Go(9)
BASE_SGF = "(;GM[1]FF[4]SZ[9]KM[6.5]RE[W+2.5]PB[Ann];B[cc];W[gg];B[];W[ee])"


def read_games(content):
    return [
        read_game(text) for text in split_games(content.encode() if isinstance(content, str) else content)
    ]


def format_vertices(record):
    return " ".join(map(GAME.format_vertex, record.moves))


@pytest.mark.parametrize(
    "content",
    [
        BASE_SGF,
        codecs.BOM_UTF8 + BASE_SGF.encode(),
        BASE_SGF.replace(";", "\r\n;"),
        "From: a friend (who plays Go)\n\n" + BASE_SGF + "\n-- \nsent by mail",
        BASE_SGF.replace("B[]", "B[tt]"),
        BASE_SGF.replace(";B[]", ""),
        BASE_SGF.replace("6.5", "6,5"),
        BASE_SGF.replace("SZ[9]", "SZ[9:9]"),
        BASE_SGF.replace("W+2.5", "White wins by 2.5"),
        BASE_SGF.replace("SZ", "SiZe").replace("KM", "KoMi"),
        BASE_SGF.replace(";W[gg];B[];W[ee]", "(;W[gg];B[](;W[ee])(;W[aa]))(;W[bb])"),
        BASE_SGF.replace("Ann", "a :-) and a \\] (;B[aa\\]"),
        BASE_SGF.replace("Ann", "Ren\xe9").encode("latin-1"),
        BASE_SGF.replace("PB[Ann]", "CA[no such charset]"),
        BASE_SGF.replace("PB[Ann]", "CA[Shift_JIS]PB[能]").encode("shift_jis"),
        BASE_SGF.replace("KM[6.5]", "AP[foxwq]KM[325]"),
    ],
)
def test_equivalent_sgf_spellings_parse_to_the_same_game(content):
    (parsed,) = read_games(content)
    checked = check_game(parsed)
    assert (format_vertices(checked.record), checked.problem) == ("C7 G3 pass E5", None)
    assert (checked.record.komi, checked.record.result) == (6.5, -1)


@pytest.mark.parametrize(
    ("result", "winner"),
    [("B+R", "B"), ("0", "draw"), ("Jigo", "draw"), ("Void", None), ("?", None), ("", None)],
)
def test_draws_and_unknown_results_are_never_wins(result, winner):
    assert read_games(BASE_SGF.replace("W+2.5", result))[0].winner == winner


@pytest.mark.parametrize("handicap", ["AB[cc][gg]", "AB[cc];AB[gg]", "AB[cc:cd][gg];AE[cd]"])
def test_handicap_stones_are_setup_and_white_moves_first(handicap):
    record = check_game(read_games(f"(;SZ[9]HA[2]{handicap};W[ee];B[dd])")[0]).record
    assert sorted(map(GAME.format_vertex, record.setup)) == ["C7", "G3"]
    assert (record.first_player, format_vertices(record)) == (1, "E5 D6")


@pytest.mark.parametrize(
    ("last_nodes", "problem"),
    [
        (";B[ee]", "illegal move"),
        (";B[zz]", "point off the board"),
        (";AB[aa];B[ab]", "setup after the first move"),
    ],
)
def test_a_game_with_an_invalid_node_keeps_its_moves_but_not_its_result(last_nodes, problem):
    checked = check_game(read_games(BASE_SGF[:-1] + last_nodes + ")")[0])
    assert (checked.usable_moves, checked.problem) == (4, problem)
    assert math.isnan(checked.record.result)


def test_an_invalid_game_in_a_collection_does_not_affect_the_others():
    invalid_games = ["(;GM[2]SZ[8];B[aa])", "(;SZ[9:13];B[aa])", "(;SZ[9])", "(;SZ[9]AB[aa]AW[ab][ba];B[ee])"]
    problems = [
        check_game(parsed).problem
        for parsed in read_games("".join([BASE_SGF, *invalid_games, BASE_SGF, BASE_SGF[:-9]]))
    ]
    assert problems == [
        None,
        "not a game of Go",
        "unsupported board",
        "no moves",
        "setup stones without liberties",
        None,
        "not readable as SGF",
    ]


def test_games_round_trip_through_sgf():
    for record in play_random_games(9, 12):
        parsed_record = check_game(read_games(format_sgf(GAME, record))[0]).record
        assert (format_vertices(parsed_record), parsed_record.result, parsed_record.komi) == (
            format_vertices(record),
            record.result,
            7.5,
        )


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    strategies.integers(0, len(BASE_SGF)), strategies.integers(0, 6), strategies.text("();[]\\:ABWEatz19 \0é")
)
def test_a_corrupt_record_gives_moves_or_an_error(offset, deleted_count, inserted_text):
    for parsed in read_games(BASE_SGF[:offset] + inserted_text + BASE_SGF[offset + deleted_count :]):
        checked = check_game(parsed)
        assert checked.problem if checked.record is None else checked.usable_moves > 0
