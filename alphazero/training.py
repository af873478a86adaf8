"""AlphaZero's training: AlphaGo Zero's procedures, with the planes and policy head of each game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphago_zero import loop, training
from alphakit.core.run import RunContext
from alphakit.games.interface import Game
from alphakit.records.record import GameColumns
from alphakit.training.trainer import TrainingResult
from alphazero.heads import POLICY_HEADS
from alphazero.planes import PLANES
from alphazero.settings import AlphaZeroSettings


def get_variant(game: Game) -> training.ZeroVariant:
    return training.ZeroVariant(
        "alphazero", game.name, AlphaZeroSettings, PLANES[game.name], POLICY_HEADS[game.name]
    )


def train_by_self_play(
    game: Game, settings: AlphaZeroSettings, run: RunContext | str | Path, **options: Any
) -> TrainingResult:
    """Train AlphaZero from random weights. See `alphago_zero.loop.train_by_self_play` for the arguments."""
    return loop.train_by_self_play(game, settings, run, variant=get_variant(game), **options)


def train_on_games(
    game: Game,
    data: str | Path | Sequence[GameColumns],
    settings: AlphaZeroSettings,
    run: RunContext | str | Path,
    **options: Any,
) -> TrainingResult:
    """Train AlphaZero on recorded games. See `alphago_zero.training.train_on_games` for the arguments."""
    return training.train_on_games(game, data, settings, run, variant=get_variant(game), **options)
