"""The `clean` command, which lists and removes the stages' work directories."""

import contextlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import filelock

from pipelines.ablation.saved_arms import SAVED_ARMS, compute_arm_keys
from pipelines.config.params import load_params
from pipelines.config.stage_names import check_stage_name, get_directory_name, get_stage_names
from pipelines.provenance import Provenance
from pipelines.work_directory import REPLACED_PREFIX
from pipelines.work_root import FINISHED_FILE, WORK, create_run_lock, remove_directory


def _count_megabytes(directory: Path) -> float:
    """Return the megabytes that removing `directory` would free. Files with other hard links count as 0."""
    byte_count = 0
    for path in directory.rglob("*"):
        with contextlib.suppress(FileNotFoundError):  # A running stage may have removed it.
            byte_count += path.stat().st_size * (path.is_file() and path.stat().st_nlink == 1)
    return round(byte_count / 1e6, 1)


def _clean_run(
    directory: Path, current_keys: Collection[str], *, remove: bool, everything: bool
) -> dict[str, Any]:
    """Classify one work directory, remove it if the options select it, and return its output row."""
    key = directory.name.partition("-")[0]
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(create_run_lock(directory.parent.name, key).acquire(timeout=0))
        except filelock.Timeout:
            state = "running"
        else:
            state = "replaced" if key == REPLACED_PREFIX else "abandoned"
            if key in current_keys:
                state = "finished" if (directory / FINISHED_FILE).exists() else "resumable"
        is_removed = state != "running" and (everything or (remove and state == "abandoned"))
        megabytes = _count_megabytes(directory)
        if is_removed:
            remove_directory(directory)
    return {"folder": directory.as_posix(), "state": state, "megabytes": megabytes, "removed": is_removed}


def clean_work_directories(
    stage_names: Sequence[str], *, remove: bool, everything: bool
) -> list[dict[str, Any]]:
    """List the work directories of `stage_names`, or of all stages if it is empty.

    Args:
        stage_names: The stages whose directories are listed.
        remove: Whether to remove abandoned runs, which the current settings, inputs and code cannot resume.
        everything: Whether to remove every run that is not in progress.
    """
    params, rows = load_params(), []
    for stage in stage_names:
        check_stage_name(stage, params)
    stages = {get_directory_name(stage): stage for stage in stage_names or get_stage_names(params)}
    dropped_studies = (
        [] if stage_names else sorted({path.name for path in WORK.glob("ablation_*/")} - stages.keys())
    )
    for name in [*stages, *dropped_studies]:
        if directories := sorted((WORK / name).glob("*/")):
            keys = [Provenance(stages[name], params).key] if name in stages else []
            rows += [_clean_run(path, keys, remove=remove, everything=everything) for path in directories]
    if not stage_names and (directories := sorted((WORK / SAVED_ARMS).glob("*/"))):
        keys = [key for study in params.ablation for key in compute_arm_keys(params, study).values()]
        rows += [_clean_run(path, keys, remove=remove, everything=everything) for path in directories]
    return rows
