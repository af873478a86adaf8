"""What to analyze, and what to tell the reader, if a record's komi differs from the players'."""

import dataclasses

from alphakit import Game

MAX_KOMI_DIFFERENCE = 2.0  # One point of area. It covers 5.5, 6.5 and 7 for a player trained at 7.5.


def substitute_nearby_komi(game: Game) -> Game:
    """Return `game` with the komi of its rules, if the record's is within `MAX_KOMI_DIFFERENCE` of it.

    No two komis are equivalent under area scoring, since a seki lets the margin be odd or even.
    """
    if abs(game.record.komi - game.rules.komi) > MAX_KOMI_DIFFERENCE:
        return game
    return Game(game.rules, dataclasses.replace(game.record, komi=game.rules.komi))


def describe_komi(searched_game: Game, record_komi: float) -> str | None:
    """Return a note on which values hold, or None if `record_komi` is the players' komi."""
    player_komi = searched_game.rules.komi
    if record_komi == player_komi:
        return None
    text = f"This game has komi {record_komi:g}, but the networks were trained for komi {player_komi:g}. "
    if searched_game.record.komi == record_komi:
        return text + (
            "Their values do not hold for this game and are not shown. "
            "Priors, visits and preferred moves are shown, although they also depend on that training."
        )
    return text + (
        f"Every value is for the same moves at komi {player_komi:g}, not for the game as it was scored. "
        "In a close game the two can have different winners."
    )
