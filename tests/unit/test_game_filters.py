"""Filtering Go games by rank, date and handicap."""

import datetime

import pytest

from alphakit.core.errors import AlphakitError
from alphakit.records.filters import GameFilter, parse_rank
from alphakit.records.sgf import read_game

EMPTY_FILTER = GameFilter(min_rank=None, earliest=None, latest=None, max_handicap=None)


def test_ranks_in_each_server_notation_parse_in_ascending_order():
    ascending_ranks = [
        ["15k"],
        ["2 kyu", "2级"],
        ["1k?"],
        ["1d", "初段"],
        ["7d*", "7 Dan", "7段"],
        ["1p"],
        ["9p", "P9段", "9 dan pro"],
    ]
    parsed_ranks = [set(map(parse_rank, names)) for names in ascending_ranks]
    assert [len(ranks) for ranks in parsed_ranks] == [1] * 7
    assert [min(ranks) for ranks in parsed_ranks] == sorted(set.union(*parsed_ranks))
    assert parse_rank("?") is parse_rank("Meijin") is None


@pytest.mark.parametrize(
    ("overrides", "header", "expected_reason"),
    [
        ({}, "", None),
        ({"min_rank": "3d"}, "BR[3d]WR[1p]", None),
        ({"min_rank": "3d"}, "BR[2d]WR[1p]", "rank too low"),
        ({"min_rank": "3d"}, "WR[1p]", "rank unknown"),
        ({"earliest": 2015}, "DT[2015-01-01]", None),
        ({"earliest": datetime.date(2015, 10, 5)}, "DT[2015/10/4]", "outside the dates"),
        ({"earliest": "2015-10"}, "DT[2015]", "date unknown"),
        ({"earliest": "2015-10"}, "DT[Published in 2016]", None),
        ({"latest": "2015-10"}, "DT[2015-10-30,31]", None),
        ({"latest": "2015-10"}, "DT[20151101]", "outside the dates"),
        ({"latest": 2015}, "", "date unknown"),
        ({"max_handicap": 2}, "HA[2]AB[dd][pp]", None),
        ({"max_handicap": 0}, "AB[dd][pp]", "handicap too large"),
    ],
)
def test_a_filter_accepts_a_game_or_returns_the_rejection_reason(overrides, header, expected_reason):
    assert (
        EMPTY_FILTER.copy_with_overrides(**overrides).get_rejection_reason(
            read_game(f"(;{header};W[aa])".encode())
        )
        == expected_reason
    )


@pytest.mark.parametrize(
    "overrides", [{"min_rank": "strong"}, {"earliest": "01/02/2015"}, {"latest": "2015-13"}]
)
def test_an_invalid_filter_is_rejected(overrides):
    with pytest.raises(AlphakitError, match="should be a"):
        EMPTY_FILTER.copy_with_overrides(**overrides)
