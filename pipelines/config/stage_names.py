"""The names of the stages that read params.yaml and write to artifacts/."""

from alphakit.core.errors import AlphakitError
from alphakit.games.catalogue import get_trainable_games
from pipelines.config.params import Params

STAGES = (
    *("ingest", "ag_rollout", "ag_sl", "ag_rl", "ag_value_data", "ag_value", "ag_search"),
    *("agz", *(f"az@{name}" for name in get_trainable_games()), "tournament", "report"),
)


def get_stage_names(params: Params) -> list[str]:
    return [*STAGES, *(f"ablation@{study}" for study in params.ablation), "ablation_report"]


def get_directory_name(stage: str) -> str:
    return stage.replace("@", "_")


def get_stage_game(stage: str) -> str:
    """Return the name of the game that a training stage learns."""
    return stage.partition("@")[2] or "go"


def check_stage_name(stage: str, params: Params) -> None:
    if stage not in (names := get_stage_names(params)):
        raise AlphakitError(f"unknown stage {stage!r}; the stages are: {', '.join(names)}")
