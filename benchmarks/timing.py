"""Timing functions and result types for all benchmarks."""

import contextlib
import io
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

BENCHMARK_DIRECTORY = Path(__file__).parent
ALPHAKIT = [str(Path(sys.executable).with_name("alphakit"))]
SECONDS = 2.0
MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Row(NamedTuple):
    """One repetition of one comparison. The table shows the ratio `ours / other`."""

    title: str
    ours: float
    other: float


Rows = Iterator[Row]


class Cost(NamedTuple):
    """A command's wall-clock seconds, CPU seconds and peak resident memory."""

    seconds: float
    cpu: float
    megabytes: float


def measure_rate(workload: Callable[[], float]) -> float:
    """Return the items per second of `workload`, which returns its item count, after one warm-up call."""
    workload()
    item_count, start_time = 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - start_time) < SECONDS:
        item_count += workload()
    return item_count / elapsed


def measure_command(command: list[str], working_directory: Path | None = None, stdin: bytes = b"") -> Cost:
    """Run `command` and return its cost.

    It is started by a minimal Python process, because a child inherits its parent's peak memory.
    """
    process = subprocess.run(
        [sys.executable, "-S", "-c", MEASUREMENT_SCRIPT, *command],
        cwd=working_directory,
        input=stdin,
        capture_output=True,
    )
    if process.returncode:
        sys.exit(process.stderr.decode())
    return Cost(*map(float, process.stdout.split()))


@contextlib.contextmanager
def restrict_cores(core_count: int) -> Iterator[None]:
    """Restrict this process to `core_count` cores and discard its stderr, within the context."""
    original_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(original_cores)[-core_count:])
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        os.sched_setaffinity(0, original_cores)
