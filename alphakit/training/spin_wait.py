"""Stop torch's OpenMP threads from spin-waiting while other programs compete for the cores.

Between parallel regions, the threads of GNU OpenMP spin for milliseconds before they sleep. That is fastest
on an idle machine. Beside a busy process, a spinning thread uses up the time slice that its descheduled
partner needs, and training slows down several times over. A fixed low GOMP_SPINCOUNT would slow down the
idle case instead, and it cannot be changed once torch is loaded.

The runtime does shorten its spin by itself whenever it has more threads than cores (see GOMP_SPINCOUNT in its
manual). So while Linux reports contention, we keep a second, idle pool of OpenMP threads alive. The number of
working threads stays the same, and so does every result.
"""

import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import torch

POLL_INTERVAL_SECONDS = 0.25
MAX_WAIT_FRACTION = 0.1  # Of the elapsed time, summed over the threads that were ready but had no core.
PARALLEL_ELEMENT_COUNT = 1 << 20  # torch runs an operation on a smaller tensor in one thread.


def _read_run_queue_seconds() -> dict[Path, float]:
    """Return how long each thread of this process has waited for a core. It is empty outside Linux."""
    seconds = {}
    for path in Path("/proc/self/task").glob("*/schedstat"):
        with contextlib.suppress(OSError):  # The thread has exited.
            seconds[path] = int(path.read_text().split()[1]) / 1e9
    return seconds


def _poll_contention(stop_event: threading.Event) -> Iterator[bool]:
    """Yield whether the cores were contended during each polling interval, until `stop_event` is set."""
    start_time, previous_seconds = time.monotonic(), _read_run_queue_seconds()
    while not stop_event.wait(POLL_INTERVAL_SECONDS):
        now, seconds = time.monotonic(), _read_run_queue_seconds()
        waited_seconds = sum(total - previous_seconds.get(path, 0) for path, total in seconds.items())
        yield waited_seconds > MAX_WAIT_FRACTION * (now - start_time)
        start_time, previous_seconds = now, seconds


def _hold_idle_pool(contention: Iterator[bool]) -> None:
    """Create an OpenMP pool, which exits with this thread, and return when the contention ends."""
    torch.ones(PARALLEL_ELEMENT_COUNT)
    while next(contention, False):
        pass


def _monitor_contention(stop_event: threading.Event) -> None:
    contention = _poll_contention(stop_event)
    for is_contended in contention:
        if is_contended:
            (thread := threading.Thread(target=_hold_idle_pool, args=(contention,), daemon=True)).start()
            thread.join()


@contextlib.contextmanager
def limit_spin_wait_under_contention() -> Iterator[None]:
    """Monitor the cores during the block, if torch uses more than one thread."""
    if torch.get_num_threads() == 1:
        yield
        return
    stop_event = threading.Event()
    (thread := threading.Thread(target=_monitor_contention, args=(stop_event,), daemon=True)).start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()
