"""Checks that a procedure's inputs were made for the game that it trains on. Nothing here imports torch."""

from collections.abc import Collection, Mapping
from typing import Any

from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game
from alphakit.records.record import GameColumns

SCORING_RULES = ("komi",)
"""Rules that change results but not moves, so that a policy does not depend on them."""


def check_rules(rules: Mapping[str, Any], game: Game, source: object, ignored: Collection[str] = ()) -> None:
    """Raise unless `rules`, the game config of `source`, equal those of `game` apart from `ignored`."""
    for key, expected in game.get_config().items():
        if key not in ignored and (actual := rules.get(key)) != expected:
            label = "the game" if key == "name" else f"{game.name}.{key}"
            raise AlphakitError(
                f"{source} was made for {label} {actual}, but {label} is {expected} here; "
                "make it again with these rules"
            )


def check_games(games: GameColumns, game: Game, source: object, ignored: Collection[str] = ()) -> None:
    """Raise unless `games` has positions, and follows the rules of `game` apart from `ignored`."""
    check_rules(games.game.get_config(), game, source, ignored)
    if not games.position_count:
        raise AlphakitError(f"{source} holds no positions")
