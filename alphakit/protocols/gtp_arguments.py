"""Parse the arguments of GTP commands. Error messages start with the words that the protocol prescribes."""

import contextlib
import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sgfmill import sgf_grammar

from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.records.go_records import check_game
from alphakit.records.sgf import read_game, split_games

COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
SYNTAX_ERROR = "syntax error"


def parse_number(text: str, number_type: Callable[[str], Any] = int, minimum: float = 0) -> Any:
    with contextlib.suppress(ValueError, OverflowError):
        number = number_type(text)
        if math.isfinite(number) and number >= minimum:
            return number
    raise AlphakitError(SYNTAX_ERROR)


def parse_colour(text: str) -> int:
    if text.lower() not in COLOURS:
        raise AlphakitError(SYNTAX_ERROR)
    return COLOURS[text.lower()]


class SgfPosition(NamedTuple):
    size: int
    komi: float | None
    setup: Array
    first_player: int
    moves: list[tuple[int, int]]
    """The colour and the action of each move."""


def _read_setup_player(text: bytes, handicap: int) -> int:
    """Return the player to move in a game without moves: the PL property, or else White after a handicap."""
    nodes = sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(text))
    value = next((node["PL"][0] for node in nodes if "PL" in node), b"")
    return COLOURS.get(value.decode(errors="replace").lower(), int(handicap > 0))


def load_sgf_position(path: Path, move_number: int | None) -> SgfPosition:
    """Return the position before move `move_number` of the first game in `path`, or its final position."""
    try:
        if not path.is_file():
            raise AlphakitError(f"{path.absolute()} is not a file")
        text = next(iter(split_games(path.read_bytes(), path.name)), b"")
    except (AlphakitError, OSError) as error:
        raise AlphakitError(f"cannot load file: {error}") from None
    game = read_game(text)
    is_truncated = move_number is not None and move_number <= len(game.moves)
    if game.size is None or (game.problem and not is_truncated):
        raise AlphakitError(f"cannot load file: {game.problem}")
    first_player = game.players[0] if game.moves else _read_setup_player(text, game.handicap)
    end = move_number and move_number - 1
    actions, colours, area = game.moves[:end], game.players[:end], game.size**2
    # `check_game` validates the setup stones only in a game with a move, so a pass is appended.
    padded = dataclasses.replace(game, moves=[*actions, area], players=[*colours, first_player], problem=None)
    if (problem := check_game(padded).problem) not in (None, "no moves"):
        raise AlphakitError(f"cannot load file: {problem}")
    setup = np.array([action + player * area for action, player in game.setup.items()], np.int16)
    return SgfPosition(game.size, game.komi, setup, first_player, list(zip(colours, actions, strict=True)))
