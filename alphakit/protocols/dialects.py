"""The keywords in which UCI, for chess, differs from USI, for shogi."""

from typing import NamedTuple

from alphakit.core.errors import AlphakitError
from alphakit.games.catalogue import EntryLookup, GameEntry


class Dialect(NamedTuple):
    name: str
    position_keyword: str
    colour_letters: str
    """The prefixes of players 0 and 1 in `wtime`, `btime`, `winc` and `binc`."""
    ponder_option: str
    no_move: str
    """The `bestmove` argument for a position that has no legal move."""
    null_move: str
    """The `bestmove` argument after an error."""
    move_time_arguments: str
    """The arguments of `go` that precede the milliseconds allowed for one move."""


def _reject_game(name: str, _entry: GameEntry) -> Dialect:
    raise AlphakitError(f"{name} has no engine protocol; use `alphakit play` or `alphakit match`")


DIALECTS = EntryLookup(_reject_game)
DIALECTS |= {
    "chess": Dialect("uci", "fen", "wb", "Ponder", "(none)", "0000", "movetime"),
    "shogi": Dialect("usi", "sfen", "bw", "USI_Ponder", "resign", "resign", "btime 0 wtime 0 byoyomi"),
}
