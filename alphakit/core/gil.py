"""Measure the fraction of the time for which other threads hold the global interpreter lock (GIL)."""

import random
import sys
import time

MEAN_PROBE_INTERVAL_SECONDS = 0.002


def measure_gil_fraction(seconds: float) -> float | None:
    """Sleep for `seconds` in short random intervals, and return the fraction that end with the GIL taken.

    A sleep is one voluntary context switch. If the GIL is taken when the thread wakes, waiting for it is a
    second one. The result is None unless the operating system counts each thread's switches, as Linux does.
    """
    if sys.platform != "linux":
        time.sleep(seconds)
        return None
    import resource

    deadline, switch_counts = time.perf_counter() + seconds, []
    while time.perf_counter() < deadline:
        count_before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
        time.sleep(MEAN_PROBE_INTERVAL_SECONDS * (0.5 + random.random()))
        switch_counts.append(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - count_before)
    return sum(count > 1 for count in switch_counts) / len(switch_counts) if any(switch_counts) else None
