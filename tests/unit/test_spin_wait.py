"""An idle OpenMP pool exists exactly while the cores are contended."""

import sys
import time

import psutil
import pytest
import torch

from alphakit.training import spin_wait


def get_thread_ids():
    return {thread.id for thread in psutil.Process().threads()}


def wait_for_new_threads(expected_count, earlier_ids):
    deadline = time.monotonic() + 20
    while len(get_thread_ids() - earlier_ids) != expected_count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="only GNU OpenMP has a pool for each thread")
def test_the_idle_pool_follows_the_contention(monkeypatch, request):
    wait_rate, previous_thread_count = [0], torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(previous_thread_count))
    torch.set_num_threads(2)
    monkeypatch.setattr(spin_wait, "_read_run_queue_seconds", lambda: {0: wait_rate[0] * time.monotonic()})
    monkeypatch.setattr(spin_wait, "POLL_INTERVAL_SECONDS", 0.01)
    earlier_ids = get_thread_ids()
    with spin_wait.limit_spin_wait_under_contention():
        wait_for_new_threads(1, earlier_ids)
        wait_rate[0] = 1
        wait_for_new_threads(3, earlier_ids)  # Also the thread that holds the pool, and the pool's worker.
        wait_rate[0] = 0
        wait_for_new_threads(1, earlier_ids)
    wait_for_new_threads(0, earlier_ids)
