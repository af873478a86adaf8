"""The saved runs of a stage, finished or not: `.work/<stage>/<key>-<budget>/`.

The key is a hash of the stage's settings, inputs and code, so an attempt finds only a run that it can use.
The budget is excluded from the key, so that a larger budget can continue the run of a smaller one.
A finished run stays until `alphakit clean` removes it.
"""

import contextlib
import itertools
import os
import shutil
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from alphakit.core.errors import AlphakitError
from alphakit.core.files import PARTIAL_SUFFIX, read_json, write_json
from alphakit.core.progress import log
from pipelines.config.stage_names import get_directory_name
from pipelines.file_hashes import hash_file, iterate_files
from pipelines.provenance import Provenance
from pipelines.work_root import FINISHED_FILE, LOCK_TIMEOUT_SECONDS, WORK, get_work_root, remove_directory

REPLACED_PREFIX = "replaced"
"""The name prefix of a replaced output that contains files that no saved run has."""
LINKED_SUFFIXES = (".h5", ".safetensors")
HEARTBEAT_INTERVAL_SECONDS = 5.0


@contextlib.contextmanager
def lock_stage(stage: str) -> Iterator[None]:
    """Lock the stage's output against a second process. The lock is released when this process exits."""
    WORK.mkdir(exist_ok=True)
    try:
        lock = filelock.FileLock(WORK / f"{get_directory_name(stage)}.lock").acquire(LOCK_TIMEOUT_SECONDS)
    except filelock.Timeout:
        raise AlphakitError(f"{stage} is already running in this workspace") from None
    with lock:
        yield


def _link_or_copy(source: str, target: str) -> None:
    """Hard-link a large binary file. Copy any other, so that editing it leaves the saved run intact."""
    if source.endswith(LINKED_SUFFIXES):
        with contextlib.suppress(OSError):
            os.link(source, target)
            return
    shutil.copy2(source, target)


def _hash_files(directory: Path) -> dict[str, str]:
    return {path.relative_to(directory).as_posix(): hash_file(path) for path in iterate_files(directory)}


def _read_manifest(run_directory: Path) -> dict[str, str] | None:
    """Return the hashes that a run's output files had when it finished, or None if it is unfinished."""
    path = run_directory / FINISHED_FILE
    return read_json(path).get("files") if path.exists() else None


def _is_modified(run_directory: Path) -> bool:
    """Return whether a finished run's output has changed, as by an edit to its hard link in artifacts/."""
    manifest = _read_manifest(run_directory)
    return manifest is not None and manifest != _hash_files(run_directory / "out")


class WorkDirectory:
    """The directory of one run. Rank 0 creates an instance while it holds `lock_stage` and `lock_run`."""

    def __init__(self, stage: str, provenance: Provenance, *, resumes: bool) -> None:
        key, budget, name = provenance.key, list(provenance.budget.values()), get_directory_name(stage)
        root = get_work_root()
        self._stage, self._keeps_scratch = stage, resumes and bool(budget)
        self.path = root / name / "-".join([key, *map(str, budget)])
        self.output_directory, self.scratch_directory = self.path / "out", self.path / "scratch"
        experiment = "" if root == WORK else os.environ.get("DVC_EXP_NAME", "experiment")
        self.tensorboard_directory = root / "tensorboard" / experiment / name
        if _is_modified(self.path):
            log(f"{stage}: the finished run was modified, and is kept in {self._move_to_replaced(self.path)}")
        self.is_finished = _read_manifest(self.path) is not None
        if self.is_finished:
            log(f"{stage}: reusing the finished run in {self.path}")
            return
        if not resumes and self.path.exists():
            remove_directory(self.path)
        if self.path.exists():
            log(f"{stage}: resuming")
        elif not (resumes and self._continue_smaller_budget(key, budget)):
            shutil.rmtree(self.tensorboard_directory, ignore_errors=True)
        for directory in (self.output_directory, self.scratch_directory):
            directory.mkdir(parents=True, exist_ok=True)
        for partial_file in self.path.rglob(f"*{PARTIAL_SUFFIX}"):
            partial_file.unlink()
        seconds_file = self.path / "seconds.json"
        self._start_time = time.monotonic() - (read_json(seconds_file) if seconds_file.exists() else 0)

    def _move_to_replaced(self, directory: Path) -> Path:
        """Move `directory` to a new path among the stage's runs, and return that path."""
        paths = (self.path.with_name(f"{REPLACED_PREFIX}-{number}") for number in itertools.count(1))
        return Path(shutil.move(directory, next(path for path in paths if not path.exists())))

    def _continue_smaller_budget(self, key: str, budget: list[int]) -> bool:
        """Start from the largest run with `key` that fits in `budget`. Return whether there is one."""
        runs = {tuple(map(int, path.name.split("-")[1:])): path for path in self.path.parent.glob(f"{key}-*")}
        candidates = (
            runs[other]
            for other in sorted(runs, reverse=True)
            if all(count <= limit for count, limit in zip(other, budget, strict=True))
        )
        if not (source := next((path for path in candidates if not _is_modified(path)), None)):
            return False
        log(f"{self._stage}: extending the saved run, which had a smaller budget")
        if _read_manifest(source) is not None:
            copy = self.path.with_name(f"copying-{key}")
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(source / "out", copy / "out", copy_function=_link_or_copy)
            shutil.copytree(source / "scratch", copy / "scratch")
            shutil.copy2(source / "seconds.json", copy)
            source = copy
        source.rename(self.path)
        return True

    def get_elapsed_seconds(self) -> float:
        """Return the time that all attempts have spent on this run."""
        return round(time.monotonic() - self._start_time, 1)

    @contextlib.contextmanager
    def record_time(self) -> Iterator[None]:
        stop_event = threading.Event()

        def write_heartbeats() -> None:
            while not stop_event.wait(HEARTBEAT_INTERVAL_SECONDS):
                with contextlib.suppress(OSError):  # The stage itself will report a full disk.
                    write_json(self.path / "seconds.json", self.get_elapsed_seconds())

        thread = threading.Thread(target=write_heartbeats, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()
        write_json(self.path / "seconds.json", self.get_elapsed_seconds())

    def mark_finished(self) -> None:
        write_json(self.path / FINISHED_FILE, {"files": _hash_files(self.output_directory)})
        if not self._keeps_scratch:
            shutil.rmtree(self.scratch_directory, ignore_errors=True)

    def publish(self, target: Path) -> None:
        """Fill `target` with the finished output. Its previous files are kept in `.work`."""
        manifest, previous_files = _read_manifest(self.path), _hash_files(target)
        assert manifest is not None
        runs = {path: _read_manifest(path) or {} for path in self.path.parent.glob("*/")}
        extra_files = previous_files.items() - manifest.items()
        has_other_run = any(extra_files & files.items() for files in runs.values())
        if manifest.items() <= previous_files.items() and not has_other_run:
            os.utime(target)  # The launching process checks this time.
            return
        staged = self.path / "staged"
        shutil.rmtree(staged, ignore_errors=True)
        shutil.copytree(self.output_directory, staged, copy_function=_link_or_copy)
        target.parent.mkdir(exist_ok=True)
        if target.exists():
            copies = (run for run in runs if runs[run] == previous_files and not _is_modified(run))
            copy, replaced = next(copies, None), self._move_to_replaced(target)
            log(f"{self._stage}: the previous output is kept in {copy / 'out' if copy else replaced}")
            if copy:
                remove_directory(replaced)
        shutil.move(staged, target)
