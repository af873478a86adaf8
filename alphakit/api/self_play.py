"""`train_by_self_play` for either Zero paper."""

import os
from typing import Any

import alphago_zero.loop
import alphazero.training
from alphago_zero.settings import ZeroSettings
from alphakit.api.arguments import require_path
from alphakit.api.boards import Board, resolve_game
from alphakit.core.errors import AlphakitError
from alphakit.core.run import RunContext
from alphakit.games.interface import Game
from alphakit.training.trainer import TrainingResult
from alphazero.settings import AlphaZeroSettings


def train_by_self_play(
    game: str | Board | Game,
    settings: ZeroSettings | AlphaZeroSettings,
    run: RunContext | str | os.PathLike[str],
    **options: Any,
) -> TrainingResult:
    """Train a network from random weights, and save a player that `load_player` can load.

    Args:
        game: a game's name, its rules, or a board whose rules and komi are used.
        settings: from `load_settings`. Those of `agz` train AlphaGo Zero, and those of `az@...` AlphaZero.
        run: a new output directory, or the result of `create_run`.
        options: the keyword arguments of `alphago_zero.loop.train_by_self_play`.
    """
    rules = game if isinstance(game, Game) else resolve_game(game)
    output = run if isinstance(run, RunContext) else require_path("run", run)
    if isinstance(settings, AlphaZeroSettings):
        return alphazero.training.train_by_self_play(rules, settings, output, **options)
    if isinstance(settings, ZeroSettings):
        return alphago_zero.loop.train_by_self_play(rules, settings, output, **options)
    raise AlphakitError(
        f"settings should come from load_settings for agz or az@GAME, not be a {type(settings).__name__}"
    )
