"""The arguments and the state of one UCI or USI `go` command."""

import itertools
import threading
import time
from dataclasses import dataclass, field

from alphakit.protocols.clock import Clock
from alphakit.protocols.search_controller import UNLIMITED_SIMULATIONS

LIMIT_KEYWORDS = (
    "wtime",
    "btime",
    "winc",
    "binc",
    "byoyomi",
    "movestogo",
    "nodes",
    "depth",
    "movetime",
    "mate",
)
KEYWORDS = (*LIMIT_KEYWORDS, "infinite", "ponder", "searchmoves")
MAX_LIMIT = 10**12


@dataclass
class SearchRequest:
    is_infinite: bool
    is_ponder: bool
    limits: dict[str, int] = field(default_factory=dict)
    search_moves: list[str] = field(default_factory=list)
    """The moves after `searchmoves`. If there are none, every legal move is searched."""
    error: str | None = None
    """The reason why the command is invalid."""
    start_time: float = field(default_factory=time.monotonic)
    stop_event: threading.Event = field(default_factory=threading.Event)
    release_event: threading.Event = field(default_factory=threading.Event)
    """Set by `stop` or `ponderhit`. An infinite or ponder search sends no `bestmove` before that."""

    def create_clock(self, colour_letter: str, overhead_seconds: float) -> Clock | None:
        """Return the clock of the side with `colour_letter`, or None if the command has no time control."""
        time_keyword = f"{colour_letter}time"
        if not self.limits.keys() & {time_keyword, "byoyomi"}:
            return None
        remaining, increment, period = (
            self.limits.get(keyword, 0) / 1000 for keyword in (time_keyword, f"{colour_letter}inc", "byoyomi")
        )
        remaining_moves = self.limits.get("movestogo", 0)
        return Clock(remaining, period, int(period > 0), remaining_moves, increment, overhead_seconds)


def parse_search_request(tokens: list[str]) -> SearchRequest:
    """Parse the arguments of `go`. Invalid ones set `error`, because every `go` must get a `bestmove`."""
    request = SearchRequest("infinite" in tokens, "ponder" in tokens)
    try:
        limits = {
            token: int(tokens[index + 1]) for index, token in enumerate(tokens) if token in LIMIT_KEYWORDS
        }
    except IndexError, ValueError:
        request.error = f"in go, an integer must follow each of: {' '.join(LIMIT_KEYWORDS)}"
        return request
    request.limits = {keyword: max(0, min(limit, MAX_LIMIT)) for keyword, limit in limits.items()}
    if limits.get("nodes", 0) >= UNLIMITED_SIMULATIONS:
        request.error = f"nodes must be less than {UNLIMITED_SIMULATIONS}"
    if "searchmoves" in tokens:
        following_tokens = tokens[tokens.index("searchmoves") + 1 :]
        request.search_moves = list(
            itertools.takewhile(lambda token: token not in KEYWORDS, following_tokens)
        )
    return request
