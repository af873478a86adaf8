"""The directory `.work`, which holds saved runs, and the locks of those runs."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from alphakit.core.progress import log
from pipelines.config.stage_names import get_directory_name

WORK = Path(".work")
FINISHED_FILE = "finished.json"
LOCK_TIMEOUT_SECONDS = 3.0  # The processes of a killed attempt exit within this time.


def get_work_root() -> Path:
    """Return `.work`. A temporary or queued experiment uses that of its workspace, which DVC keeps."""
    workspace = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    return workspace / WORK if Path.cwd().is_relative_to(workspace / ".dvc" / "tmp") else WORK


def create_run_lock(stage: str, key: str) -> filelock.BaseFileLock:
    """Return the lock of the saved runs with `key`, which parallel experiments may share."""
    directory = get_work_root() / "locks"
    directory.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(directory / f"{get_directory_name(stage)}-{key}.lock")


@contextlib.contextmanager
def lock_run(stage: str, key: str) -> Iterator[None]:
    lock = create_run_lock(stage, key)
    try:
        acquired_lock = lock.acquire(LOCK_TIMEOUT_SECONDS)
    except filelock.Timeout:
        log(f"{stage}: waiting for another process that runs it with the same settings")
        acquired_lock = lock.acquire()
    with acquired_lock:
        yield


def remove_directory(path: Path) -> None:
    """Rename `path` first, so that a kill cannot leave a partial run to be resumed."""
    trash_path = path.with_name(f"discarded-{path.name}")
    shutil.rmtree(trash_path, ignore_errors=True)
    shutil.rmtree(path.rename(trash_path))
