"""A parsed chess or shogi game in text notation, and its conversion to a legal game record."""

import importlib
import math
from dataclasses import dataclass, field
from types import ModuleType

import numpy as np

from alphakit.core.errors import AlphakitError
from alphakit.games.interface import play
from alphakit.games.pieces.game import PieceGame
from alphakit.records.problems import ILLEGAL_MOVE
from alphakit.records.record import CheckedGame, GameRecord

MAX_MOVES = 3000


@dataclass
class NotatedGame:
    start: str = "startpos"
    """`startpos`, or the initial position as FEN or SFEN."""
    moves: list[str] = field(default_factory=list)
    """The moves in UCI or USI notation."""
    result: float = math.nan
    """The result for player 0, or NaN if it is unknown."""
    problem: str | None = None
    """The reason why the game, or its remainder after `moves`, is unusable."""
    players: tuple[str, str] = ("", "")
    """The names of players 0 and 1. Like comments, they hold undecodable bytes as surrogate escapes."""
    comments: list[tuple[int, str]] = field(default_factory=list)
    """The main line's comments in order, as the number of preceding moves and a fragment of text."""
    first_move_number: int = 1


class MissingExtraError(AlphakitError):
    """A package of the optional `records` extra is not installed."""


def import_optional_module(module: str, purpose: str) -> ModuleType:
    """Import a module of the `records` extra, which is optional because python-chess is under the GPL."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise MissingExtraError(
            f"{purpose} needs the package {package}: pip install 'alphakit[records]'"
        ) from None


def check_notated(game: PieceGame, notated: NotatedGame) -> CheckedGame:
    """Return the legal prefix of a game. A truncated game has no result.

    Moves after a draw that `game` declares automatically are accepted, because human players must claim it.
    """
    try:
        setup, first_player = game.read_position(notated.start)
    except AlphakitError:
        return CheckedGame(None, 0, "impossible starting position")
    position, actions = game.create_position(setup, first_player), []
    problem = f"over {MAX_MOVES} moves" if len(notated.moves) > MAX_MOVES else notated.problem
    for name in notated.moves[:MAX_MOVES]:
        try:
            actions.append(game.parse_move(position, name))
        except AlphakitError:
            problem = ILLEGAL_MOVE
            break
        play(position, actions[-1])
    if not actions:
        return CheckedGame(None, 0, problem or "no moves")
    result = math.nan if problem else notated.result
    return CheckedGame(
        GameRecord(np.array(actions, np.int16), setup, first_player, result=result), len(actions), problem
    )
