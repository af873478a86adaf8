"""Train and rate each seed of each arm, in a process of its own."""

import contextlib
import multiprocessing
import shutil
import tempfile
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import lightning

from alphakit.api.self_play import train_by_self_play
from alphakit.arena.player_directory import list_checkpoints
from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_json
from alphakit.core.run import create_run
from benchmarks.learning.arms import Arm
from benchmarks.learning.candidates import CPU_SECONDS_FILE, rate_directory
from benchmarks.learning.results import Result
from pipelines.ladders.ladder import Ladder

WARM_UP_OVERRIDES = {
    "self_play.games": 4,
    "self_play.games_per_iteration": 2,
    "gate.games": 2,
    "training.steps": 2,
    "checkpoints": 0,
}


class Job(NamedTuple):
    name: str
    arm: Arm
    seed: int
    output_directory: Path
    game_count: int
    rates_checkpoints: bool

    def create_result(self, **fields: Any) -> Result:
        return Result(self.name, self.seed, self.arm.size, self.arm.model_dump(), **fields)

    def create_failure(self, error: Exception) -> Result:
        return self.create_result(error=f"{type(error).__name__}: {error}")


class CpuTimer(lightning.Callback):
    """Records the CPU seconds from its creation to the end of each step."""

    def __init__(self) -> None:
        self._start_time, self.seconds_by_step = time.process_time(), {0: 0.0}

    def get_seconds(self) -> float:
        return round(time.process_time() - self._start_time, 2)

    def on_train_batch_end(self, trainer: lightning.Trainer, *_: Any) -> None:
        self.seconds_by_step[trainer.global_step] = self.get_seconds()


def train_arm(arm: Arm, seed: int, directory: Path) -> list[str]:
    """Train a player in `directory`, with its CPU_SECONDS_FILE, and return the detected collapses."""
    game = Ladder(arm.size).game
    # An untimed run loads or compiles the kernels. It is too short to pass the checks for a collapse.
    with tempfile.TemporaryDirectory() as warm_up_directory, contextlib.suppress(AlphakitError):
        train_by_self_play(game, arm.load_settings(WARM_UP_OVERRIDES), warm_up_directory)
    run, timer = create_run(directory, seed=seed), CpuTimer()
    run.collapses = []
    train_by_self_play(game, arm.load_settings(), run, callbacks=[timer])
    cpu_seconds = {
        path.relative_to(directory).as_posix(): timer.seconds_by_step[int(path.name.rpartition("step")[2])]
        for path in list_checkpoints(directory)
    }
    write_json(directory / CPU_SECONDS_FILE, cpu_seconds | {".": timer.get_seconds()})
    return run.collapses


def run_job(job: Job) -> Result:
    directory = job.output_directory / job.name / f"seed{job.seed}"
    if directory.exists():  # Resuming an interrupted run would omit part of its CPU time.
        shutil.rmtree(directory)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_suffix(".log").open("w", buffering=1) as log, contextlib.redirect_stderr(log):
        try:
            collapses = train_arm(job.arm, job.seed, directory)
            points = rate_directory(directory, job.game_count, job.seed, checkpoints=job.rates_checkpoints)
        except Exception as error:  # It is not raised to the parent, which cannot unpickle every exception.
            traceback.print_exc()
            return job.create_failure(error)
    return job.create_result(points=points, collapses=collapses)


def run_jobs(jobs: Sequence[Job], process_count: int) -> Iterator[Result]:
    """Yield the result of each job when it ends. An exception or a crash gives a result with an `error`."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])  # The server imports torch once for all jobs.

    def run_in_new_process(job: Job) -> Result:
        try:
            with ProcessPoolExecutor(1, context) as executor:
                return executor.submit(run_job, job).result()
        except Exception as error:
            return job.create_failure(error)

    threads = ThreadPoolExecutor(process_count)
    try:
        for future in as_completed([threads.submit(run_in_new_process, job) for job in jobs]):
            yield future.result()
    finally:
        threads.shutdown(cancel_futures=True)
