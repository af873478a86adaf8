"""Run one stage: validate the settings, start the ranks, resume a saved run, and publish its output."""

import contextlib
import importlib
import inspect
import os
from pathlib import Path
from typing import Any, NamedTuple

from alphakit.core import hardware, shutdown
from alphakit.core.distributed import DistributedContext
from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json, write_json
from alphakit.core.run import RunContext
from alphakit.games.catalogue import get_trainable_games
from pipelines import code_hashes, launcher
from pipelines.config.params import Params, load_params
from pipelines.config.paths import ARTIFACTS, STUDIES, STUDY_FILE
from pipelines.config.stage_names import check_stage_name, get_directory_name, get_stage_names
from pipelines.provenance import Provenance
from pipelines.work_directory import WorkDirectory, lock_stage
from pipelines.work_root import lock_run

SINGLE_PROCESS_STAGES = ("ingest", "ag_rollout", "report", "ablation_report")
NON_RESUMABLE_STAGES = ("ag_rollout", "report", "ablation_report")
STUDY_METRICS = ARTIFACTS / "study_metrics"


class RunConfig(NamedTuple):
    """The values that rank 0 broadcasts to the other ranks."""

    output_directory: Path
    scratch_directory: Path
    tensorboard_directory: Path
    provenance: dict[str, Any]


def _select_arguments(main: Any, params: Params, item: str) -> dict[str, Any]:
    """Return the arguments of a stage's `main`, which are the sections of `params` with the same names.

    `item` is the part of the stage's name after `@`. `az@go` receives Go as `game` and `az.go` as `az`.
    """
    sections, names = dict(params) | {"params": params, "item": item}, inspect.signature(main).parameters
    if "game" in names:
        sections |= {"game": params.create_game(item), "az": getattr(params.az, item)}
    if "games" in names:
        sections["games"] = list(map(params.create_game, get_trainable_games()))
    return {name: sections[name] for name in names if name != "run"}


def _run_stage_main(
    stage: str, params: Params, ranks: DistributedContext, config: RunConfig
) -> tuple[RunContext, dict[str, Any]]:
    module, _, item = stage.partition("@")
    output, scratch, tensorboard, provenance = config
    if not scratch.is_dir():
        raise AlphakitError(f"rank {ranks.rank} cannot access {scratch}: every node must share the workspace")
    main = importlib.import_module(f"pipelines.stages.{module}").main
    run = RunContext(get_directory_name(stage), params.seed, output, scratch, ranks, tensorboard, provenance)
    metrics = main(run, **_select_arguments(main, params, item))
    ranks.barrier()
    return run, metrics


def _publish_study(study: str, content: dict[str, Any]) -> dict[str, Any]:
    """Write the study's copy for the report, and its metrics: each arm's measures, as in the report."""
    from pipelines.estimation.study_result import StudyResult  # Only studies need scipy here.

    result, metrics = StudyResult(content), dict[str, dict[str, float]]()
    for arm, trials in result.arms.items():
        estimates = {name: result.estimate_arm(name, arm) for name in ("elo", *trials[0].get("blocks", ()))}
        metrics[arm] = {name: round(estimate.value, 4) for name, estimate in estimates.items() if estimate}
    write_json(STUDIES / f"{study}.json", content)
    write_json(STUDY_METRICS / f"{study}.json", metrics)
    return metrics


def _check_dependencies_unchanged(stage: str, provenance: Provenance, output_directory: Path) -> None:
    """Raise if the settings or inputs changed during the run, because DVC records their final state."""
    params = load_params()
    if stage not in get_stage_names(params) or not provenance.has_same_dependencies(
        Provenance(stage, params)
    ):
        raise AlphakitError(
            f"the settings or inputs of {stage} changed while it ran, so DVC must not record it; "
            f"the finished run is in {output_directory}, and is reused if you undo the change"
        )


def _run_on_rank_zero(stage: str, params: Params, ranks: DistributedContext, target: Path) -> dict[str, Any]:
    with lock_stage(stage), lock_run(stage, (provenance := Provenance(stage, params)).key):
        if "DVC_STAGE" in os.environ:
            code_hashes.correct_recorded_hash(stage, provenance.code_hash, params)
        work = WorkDirectory(stage, provenance, resumes=stage not in NON_RESUMABLE_STAGES)
        directories = (work.output_directory, work.scratch_directory, work.tensorboard_directory)
        if config := ranks.call_and_broadcast(
            lambda: None if work.is_finished else RunConfig(*directories, provenance.create_card())
        ):
            with work.record_time():
                run, metrics = _run_stage_main(stage, params, ranks, config)
            if metrics:
                write_json(work.output_directory / "metrics.json", metrics)
            cost = {"seconds": work.get_elapsed_seconds(), "hardware": hardware.describe_hardware()}
            cost |= {"ranks": ranks.world_size, "games_per_rank": run.games_per_rank}
            write_json(work.output_directory / "run.json", cost)
            work.mark_finished()
        if "DVC_STAGE" in os.environ:
            _check_dependencies_unchanged(stage, provenance, work.output_directory)
        work.publish(target)
        if stage.startswith("ablation@"):
            return _publish_study(stage.partition("@")[2], read_json(target / STUDY_FILE))
    return read_json(target / "metrics.json") if (target / "metrics.json").exists() else {}


def _get_publication_time(target: Path) -> int | None:
    with contextlib.suppress(FileNotFoundError):
        return target.stat().st_mtime_ns + target.stat().st_ctime_ns
    return None


def run_stage(stage: str, options: list[str], *, as_rank: bool = False) -> dict[str, Any] | None:
    """Return the stage's metrics on rank 0, and None elsewhere. `options` are passed to each rank."""
    parent_pid, params = launcher.get_parent_pid(), load_params()
    if "DVC_STAGE" in os.environ:
        code_hashes.check_pipeline_file()
    if stage == code_hashes.CODE_STAGE:
        code_hashes.write_code_hashes(params)
        return {}
    check_stage_name(stage, params)
    target = ARTIFACTS / get_directory_name(stage)
    is_rank, is_distributed = (
        as_rank or "TORCHELASTIC_RUN_ID" in os.environ,
        stage not in SINGLE_PROCESS_STAGES,
    )
    if is_distributed and not is_rank and launcher.needs_ranks():
        previous_time = _get_publication_time(target)
        launcher.run_ranks(stage, options, parent_pid)
        if _get_publication_time(target) in (None, previous_time):
            raise AlphakitError(
                f"the launcher ended without finishing {stage}; rank 0 must share this workspace"
            )
        return None
    if is_rank and not is_distributed and os.environ.get("RANK", "0") != "0":
        return None
    shutdown.exit_on_signals(stage, quiet=as_rank)
    if is_rank or "DVC_STAGE" in os.environ:
        shutdown.exit_with_parent(parent_pid)
    with (
        launcher.join_ranks()
        if is_rank and is_distributed
        else contextlib.nullcontext(DistributedContext()) as ranks
    ):
        if ranks.is_global_zero:
            return _run_on_rank_zero(stage, params, ranks, target)
        if config := ranks.all_gather_object(None)[0]:
            _run_stage_main(stage, params, ranks, config)
    return None
