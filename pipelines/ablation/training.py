"""Give each trained arm of a study its networks: train those that no study has trained, and copy them."""

import contextlib
import functools
import shutil
from pathlib import Path
from typing import Any

from alphakit.core.distributed import DistributedContext
from alphakit.core.files import PARTIAL_SUFFIX, read_json, write_json
from alphakit.core.progress import log
from alphakit.core.run import RunContext
from pipelines.ablation.design import resolve_arm_settings
from pipelines.ablation.jobs import distribute_jobs
from pipelines.ablation.saved_arms import (
    SAVED_ARMS,
    compute_arm_key,
    describe_trained_arms,
    get_training_seed,
)
from pipelines.ablation.trials import get_arm_directory
from pipelines.config.params import Params
from pipelines.config.stage_names import get_directory_name, get_stage_game
from pipelines.work_root import FINISHED_FILE, get_work_root, lock_run


def _train_arm(run: RunContext, params: Params, study_name: str, arm_name: str) -> None:
    """Train in the directories of `run`, or resume there. Then delete its games and its resume state."""
    from pipelines.ablation.procedures import run_procedure  # Imported here because it imports torch.

    study = params.ablation[study_name]
    stage, data = str(study.get_arm_stage(arm_name)), study.arms[arm_name].data
    game = params.apply_study_rules(study).create_game(get_stage_game(stage))
    for directory in (run.output_directory, run.scratch_directory):
        directory.mkdir(parents=True, exist_ok=True)
    settings = resolve_arm_settings(params, study_name, arm_name)
    metrics = run_procedure(run, game, stage, settings, Path(data) if data else None)
    run.distributed.barrier()
    if run.distributed.is_global_zero:
        write_json(run.output_directory.with_name(FINISHED_FILE), metrics)
        for directory in (run.output_directory / "self_play", run.scratch_directory):
            shutil.rmtree(directory, ignore_errors=True)


def _provide_arm(
    study_run: RunContext,
    params: Params,
    study_name: str,
    arm_name: str,
    description: dict[str, Any],
    seed_number: int,
    distributed: DistributedContext,
) -> Any:
    """Copy one seed of an arm into the study's output, after training it if needed. Return its metrics."""
    study, seed = params.ablation[study_name], get_training_seed(params, seed_number)
    key, target = compute_arm_key(description, seed), get_arm_directory(study_run, arm_name, seed_number)
    directory, label = get_work_root() / SAVED_ARMS / key, f"{arm_name}, seed {seed_number} of {study.seeds}"
    run = RunContext(
        get_directory_name(str(study.get_arm_stage(arm_name))),
        seed,
        directory / "out",
        directory / "scratch",
        distributed,
        study_run.tensorboard_directory and study_run.tensorboard_directory / target.name,
        study_run.provenance | description,
        collapses=[],
    )
    with lock_run(SAVED_ARMS, key) if distributed.is_global_zero else contextlib.nullcontext():
        if distributed.call_and_broadcast((directory / FINISHED_FILE).exists):
            log(f"{study_run.name}: reusing {label}")
        else:
            log(f"{study_run.name}: training {label}")
            _train_arm(run, params, study_name, arm_name)
        if not distributed.is_global_zero:
            return None
        ignored_files = shutil.ignore_patterns("self_play", f"*{PARTIAL_SUFFIX}")
        shutil.copytree(run.output_directory, target, ignore=ignored_files, dirs_exist_ok=True)
        return read_json(directory / FINISHED_FILE)


def train_arms(run: RunContext, params: Params, study_name: str) -> None:
    """Fill the directory of every trained arm and seed.

    Each training run uses one rank. If there are fewer runs than ranks, each run uses all ranks.
    """
    descriptions = run.distributed.call_and_broadcast(lambda: describe_trained_arms(params, study_name))
    jobs = {
        get_arm_directory(run, arm_name, seed_number) / "metrics.json": functools.partial(
            _provide_arm, run, params, study_name, arm_name, description, seed_number
        )
        for arm_name, description in descriptions.items()
        for seed_number in range(1, params.ablation[study_name].seeds + 1)
    }
    distribute_jobs(run.distributed, jobs, use_all_ranks=len(jobs) < run.distributed.world_size)
