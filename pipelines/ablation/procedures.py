"""Run a stage's training procedure for an arm. A saved arm depends only on this module and its imports."""

from pathlib import Path
from typing import Any

from alphago.models import load_policy_model
from alphago.reinforce import train_reinforce_policy
from alphago.supervised import train_supervised_policy
from alphago.value import train_value_network
from alphago_zero.loop import train_by_self_play
from alphago_zero.training import ALPHAGO_ZERO, train_on_games
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.training.metrics import DivergenceError
from alphakit.training.trainer import TrainingResult
from alphazero.training import get_variant
from pipelines.config.paths import find_baseline, get_stage_output, load_expert_splits, load_value_splits


def _call_procedure(
    run: RunContext, game: Game, stage: str, settings: Any, data_directory: Path | None
) -> TrainingResult:
    if not stage.startswith("ag_"):
        variant = ALPHAGO_ZERO if stage == "agz" else get_variant(game)
        if data_directory:
            return train_on_games(game, data_directory, settings, run, variant=variant)
        return train_by_self_play(game, settings, run, variant=variant)
    assert isinstance(game, Go)
    if stage == "ag_sl":
        return train_supervised_policy(game, *load_expert_splits(game), settings, run)
    if stage == "ag_rl":
        baseline = find_baseline(settings.baseline)
        return train_reinforce_policy(game, get_stage_output("ag_sl"), settings, run, baseline=baseline)
    splits = load_value_splits(data_directory or get_stage_output("ag_value_data"), game)
    policy = load_policy_model(get_stage_output("ag_sl"), game) if settings.starts_from_policy else None
    return train_value_network(game, *splits, settings, run, initial_policy=policy)


def run_procedure(
    run: RunContext, game: Game, stage: str, settings: Any, data_directory: Path | None
) -> dict[str, Any]:
    """Train as `stage` does, and return the metrics. `data_directory` replaces its default games."""
    try:
        metrics = _call_procedure(run, game, stage, settings, data_directory).metrics
    except DivergenceError:
        run.report_collapse("the loss became infinite, so the player moves at random", "")
        metrics = {"diverged": True}
    return metrics | {"collapses": run.collapses}
