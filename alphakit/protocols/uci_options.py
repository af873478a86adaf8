"""The options that the UCI and USI engine offers."""

import re
from typing import NamedTuple

from alphakit.core.errors import AlphakitError
from alphakit.games.interface import MAX_LEGAL_ACTIONS
from alphakit.protocols.dialects import Dialect
from alphakit.search.agent import OPEN_ENDED_EDGES
from alphakit.search.tree import Edge


class SpinOption(NamedTuple):
    uci_name: str
    usi_name: str
    default: int
    minimum: int
    maximum: int


THREADS = SpinOption("Threads", "Threads", 1, 1, 1024)
HASH = SpinOption("Hash", "USI_Hash", OPEN_ENDED_EDGES * Edge.dtype.itemsize >> 20, 1, 1 << 20)
MOVE_OVERHEAD = SpinOption("Move Overhead", "Move_Overhead", 0, 0, 60_000)
MULTI_PV = SpinOption("MultiPV", "MultiPV", 1, 1, MAX_LEGAL_ACTIONS)
SPIN_OPTIONS = (THREADS, HASH, MOVE_OVERHEAD, MULTI_PV)


def format_options(dialect: Dialect) -> list[str]:
    """Return the `option` lines of the handshake."""
    return [f"option name {dialect.ponder_option} type check default false"] + [
        f"option name {option.uci_name if dialect.name == 'uci' else option.usi_name} type spin "
        f"default {option.default} min {option.minimum} max {option.maximum}"
        for option in SPIN_OPTIONS
    ]


def parse_option(dialect: Dialect, tokens: list[str]) -> tuple[SpinOption, int] | None:
    """Parse the arguments of `setoption`. Return None for the ponder option, which needs no action."""
    if not (match := re.fullmatch(r"name (.+?)(?: value ?(.*))?", " ".join(tokens))):
        raise AlphakitError("expected setoption name NAME value VALUE")
    name, value = match[1].lower(), match[2] or ""
    if name == dialect.ponder_option.lower():
        return None
    for option in SPIN_OPTIONS:
        if name in (option.uci_name.lower(), option.usi_name.lower()):
            if not (re.fullmatch("[0-9]{1,9}", value) and option.minimum <= int(value) <= option.maximum):
                raise AlphakitError(f"{match[1]} must be from {option.minimum} to {option.maximum}")
            return option, int(value)
    raise AlphakitError(f"unknown option {match[1]!r:.40}")
