"""Train AlphaZero on one game."""

from typing import Any

from alphakit.core.run import RunContext
from alphakit.games.interface import Game
from alphazero.settings import AlphaZeroSettings
from alphazero.training import train_by_self_play


def main(run: RunContext, game: Game, az: AlphaZeroSettings) -> dict[str, Any]:
    return train_by_self_play(game, az, run).metrics
