"""Resolve the settings and inputs of a study's arms, and validate them before training starts."""

import functools
from pathlib import PurePosixPath
from typing import Any

from alphago.settings import SAMPLING_SETTINGS
from alphakit.core.errors import AlphakitError
from alphakit.core.nested import merge_values
from alphakit.core.settings import Settings
from pipelines.config.params import Params
from pipelines.config.paths import FIRST_PASS_VALUE
from pipelines.config.pipeline_file import get_stage_declaration
from pipelines.config.stage_names import get_stage_game
from pipelines.config.study_settings import Study
from pipelines.ladders import LADDER_KOMI

DEFAULT_DATA = {
    "ag_sl": "artifacts/ingest",
    "ag_rl": "artifacts/ag_sl",
    "ag_value": "artifacts/ag_value_data",
}
ROLES = {"ag_sl": "policy", "ag_rl": "policy", "ag_value": "value"}
EXPERT_GAMES = "artifacts/ingest"


def get_section_key(stage: str) -> str:
    """Return the params.yaml key of `stage`, such as `az.go` for `az@go`."""
    return stage.replace("@", ".")


def _scale_values(values: dict[str, Any], factors: dict[str, Any], key_path: str) -> dict[str, Any]:
    """Return `values` with each number multiplied by its entry in the nested mapping `factors`.

    Integers are rounded, and a positive integer stays at least 1. Errors name `key_path`.
    """
    scaled_values: dict[str, Any] = {}
    for key, factor in factors.items():
        value = values.get(key)
        if isinstance(factor, dict) and isinstance(value, dict):
            scaled_values[key] = _scale_values(value, factor, key_path)
        elif value is None or not {type(value), type(factor)} <= {int, float} or not 0 < factor < 1e6:
            raise AlphakitError(
                f"{key_path}: scale multiplies numbers by positive factors below 1e6, so it cannot "
                f"multiply {key} = {value!r} by {factor!r}"
            )
        else:
            scaled_values[key] = (
                value * factor if isinstance(value, float) else max(round(value * factor), min(value, 1))
            )
    return values | scaled_values


def resolve_arm_settings(params: Params, study_name: str, arm_name: str) -> Any:
    """Return the stage's settings, overridden by the study's `budget`, then the arm's `set` and `scale`."""
    study, key_path = params.ablation[study_name], f"ablation.{study_name}.arms.{arm_name}"
    base_settings: Settings = functools.reduce(
        getattr, get_section_key(str(study.get_arm_stage(arm_name))).split("."), params
    )
    values = merge_values(merge_values(base_settings.model_dump(), study.budget), study.arms[arm_name].set)
    return base_settings.parse(_scale_values(values, study.arms[arm_name].scale, key_path), key_path)


def _check_arm_options(params: Params, study_name: str, arm_name: str) -> None:
    """Raise if an arm's `networks`, `part`, `play` or `checkpoint` does not apply to a trained arm."""
    study, key_path = params.ablation[study_name], f"ablation.{study_name}.arms.{arm_name}"
    arm, source = study.arms[arm_name], study.get_arm_player(arm_name)
    for role, network_arm in arm.networks.items():
        if study.is_trained_arm(network_arm) and ROLES.get(str(study.get_arm_stage(network_arm))) != role:
            raise AlphakitError(f"{key_path}: the arm {network_arm} trains no {role} network for AlphaGo")
    if not study.is_trained_arm(source):
        return
    settings = resolve_arm_settings(params, study_name, source)
    trained_role = ROLES.get(str(study.get_arm_stage(source)))
    if arm.part or arm.networks or (trained_role == "value" and arm.play):
        raise AlphakitError(
            f"{key_path}: part, networks and play need a complete player, which {source} does not train"
        )
    if arm.checkpoint is not None and not getattr(settings, "checkpoints", 0):
        raise AlphakitError(f"{key_path}: the arm {source} keeps no checkpoints")
    base_settings = SAMPLING_SETTINGS if trained_role else settings.search
    base_settings.parse(base_settings.model_dump() | arm.play, f"{key_path}.play")


def _collect_upstream_paths(path: str) -> set[PurePosixPath]:
    """Return `path` and, if it is a stage's output, the output directories of all upstream stages."""
    parts = PurePosixPath(path).parts
    stage = get_stage_declaration(parts[1]) if len(parts) == 2 and parts[0] == "artifacts" else {}
    inputs = {
        "/".join(dependency.split("/")[:2])
        for dependency in stage.get("deps", [])
        if dependency.startswith("artifacts/")
    }
    return {PurePosixPath(path)}.union(*map(_collect_upstream_paths, inputs))


def get_arm_inputs(study: Study, arm_name: str) -> list[str]:
    """Return the directories that the training of an arm reads."""
    stage = study.get_arm_stage(arm_name) or ""
    sources = [study.arms[arm_name].data or DEFAULT_DATA.get(stage, "")]
    return [*filter(None, sources), *[FIRST_PASS_VALUE.parent.as_posix()] * (stage == "ag_rl")]


def get_initial_weights_inputs(params: Params, study_name: str, arm_name: str) -> list[str]:
    """Return the directories that an arm reads only if its settings take initial weights from them."""
    is_value_arm = params.ablation[study_name].get_arm_stage(arm_name) == "ag_value"
    reads_policy = is_value_arm and resolve_arm_settings(params, study_name, arm_name).starts_from_policy
    return ["artifacts/ag_sl"] if reads_policy else []


def get_study_inputs(study: Study) -> list[str]:
    """Return the directories and player names that `study` reads, without the arms that it trains."""
    sources = [EXPERT_GAMES] if {"prediction", "error_by_move"} & set(study.measures) else []
    sources += [f"artifacts/{condition.stage}" for condition in study.preconditions if condition.stage]
    for name, arm in study.arms.items():
        sources += [study.get_arm_player(name).partition(",")[0], *arm.networks.values()]
        sources += get_arm_inputs(study, name)
    return sorted({source for source in sources if source and not study.is_trained_arm(source)})


def _check_ladder(params: Params, study_name: str) -> None:
    """Raise unless the study's board has a ladder, and all of its arms train for Go."""
    study, key = params.ablation[study_name], f"ablation.{study_name}.ladder"
    rules = params.apply_study_rules(study).go
    if LADDER_KOMI.get(rules.size) != rules.komi:
        boards = " and ".join(f"{size}x{size} with komi {komi:g}" for size, komi in LADDER_KOMI.items())
        raise AlphakitError(
            f"{key}: there are ladders for {boards}, but not for {rules.size}x{rules.size} with komi "
            f"{rules.komi:g}; set it to false to play the arms against each other"
        )
    stages = (study.get_arm_stage(name) or "" for name in study.arms)
    if {study.game, *(get_stage_game(stage) for stage in stages)} != {"go"}:
        raise AlphakitError(f"{key}: there are ladders only for Go")


def check_study(params: Params, study_name: str) -> None:
    """Raise if an arm has invalid settings, or if `depends_on` omits one of the study's inputs."""
    study, key = params.ablation[study_name], f"ablation.{study_name}.depends_on"
    if study.ladder:
        _check_ladder(params, study_name)
    for arm_name in study.arms:
        _check_arm_options(params, study_name, arm_name)
        stage = study.get_arm_stage(arm_name)
        if stage and not f"{get_section_key(stage)}.".startswith(f"{study.depends_on.settings}."):
            raise AlphakitError(
                f"{key}.settings must cover {get_section_key(stage)}, which {arm_name} trains"
            )
    tracked_paths = set().union(*map(_collect_upstream_paths, study.depends_on.paths))
    inputs = get_study_inputs(study)
    inputs += [path for arm in study.arms for path in get_initial_weights_inputs(params, study_name, arm)]
    for path in map(PurePosixPath, inputs):
        if path.parts[:1] == ("artifacts",) and not any(map(path.is_relative_to, tracked_paths)):
            raise AlphakitError(f"{key}.paths must hold {path}, or the output of a stage that depends on it")
