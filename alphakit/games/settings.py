"""The settings of each game's rules."""

from typing import Annotated

from pydantic import Field

from alphakit.core.settings import Settings


class GoSettings(Settings):
    """The board, for every Go stage."""

    size: Annotated[int, Field(ge=5, le=19)]
    """Lines on the board."""
    komi: Annotated[float, Field(ge=-361, le=361, multiple_of=0.5)]
    """Points added to White's area."""


class ChessSettings(Settings):
    """The rules of chess."""

    max_moves: Annotated[int, Field(ge=20, le=512)]
    """A game is drawn after this many plies."""


class ShogiSettings(ChessSettings):
    """The rules of shogi."""

    declaration: bool
    """An entering king wins as soon as it could declare under the 27-point rule."""
