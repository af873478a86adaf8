"""Keep Go games by their players' ranks, their date and their handicap."""

import datetime
import re
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from alphakit.core.settings import CountOrZero, Settings

if TYPE_CHECKING:
    from alphakit.records.sgf import SgfGame

_RANK = re.compile(r"(p?)\s*(\d{1,2})\s*-?\s*(k|级|級|급|p|d|段|단)(?:an)?[\s(]*(p?)")
_NUMERALS = str.maketrans("初一二三四五六七八九", "1123456789")
_DATE = re.compile(r"(?<!\d)(\d{4})(?:[-/.年]?(0[1-9]|1[0-2]|(?<=\D)[1-9])(?:[-/.月]?(\d\d?))?)?(?!\d)")
PROFESSIONAL = 20  # Any professional counts as above any amateur.


def parse_rank(text: str) -> int | None:
    """Return a number that grows with strength, or None for what is not a rank."""
    if not (found := _RANK.match(text.lower().translate(_NUMERALS))):
        return None
    if found[3] in "k级級급":
        return 1 - int(found[2])
    return int(found[2]) + PROFESSIONAL * ("p" in found.group(1, 3, 4))


def parse_date(text: str) -> tuple[int, ...]:
    """Return the year, and the month and day as far as they follow it."""
    return tuple(int(part) for part in found.groups() if part) if (found := _DATE.search(text)) else ()


def _check_rank(text: str) -> str:
    if parse_rank(text) is None:
        raise ValueError(f"{text!r} should be a rank such as 5k, 3d or 1p")
    return text


def _check_date(value: Any) -> str:
    if not isinstance(value, str | int | datetime.date) or not re.fullmatch(
        r"\d{4}(-(0[1-9]|1[0-2])(-[0-3]\d)?)?", str(value)
    ):
        raise ValueError(f"{value!r} should be a date such as 2015, 2015-10 or 2015-10-05")
    return str(value)


Date = Annotated[str, BeforeValidator(_check_date)]


class GameFilter(Settings):
    min_rank: Annotated[str, AfterValidator(_check_rank)] | None
    """Both players must have this rank or more, such as 3d. null keeps all."""
    earliest: Date | None
    """The first year, month or day to keep."""
    latest: Date | None
    """The last one."""
    max_handicap: CountOrZero | None
    """Most handicap stones."""

    def get_rejection_reason(self, game: SgfGame) -> str | None:
        """Return why a game is left out. It is if it does not state what a filter asks about."""
        stones = 0 if any(game.setup.values()) else len(game.setup)  # Some records lack HA.
        if self.max_handicap is not None and max(game.handicap, stones) > self.max_handicap:
            return "handicap too large"
        if self.min_rank:
            orders = [order for order in map(parse_rank, game.ranks) if order is not None]
            if len(orders) < 2 or min(orders) < (parse_rank(self.min_rank) or 0):
                return "rank unknown" if len(orders) < 2 else "rank too low"
        for text, sign in ((self.earliest, 1), (self.latest, -1)):
            if text:
                played, limit = parse_date(game.date), parse_date(text)
                if len(played) < len(limit) and played == limit[: len(played)]:
                    return "date unknown"
                if sign * ((played[: len(limit)] > limit) - (played[: len(limit)] < limit)) < 0:
                    return "outside the dates"
        return None
