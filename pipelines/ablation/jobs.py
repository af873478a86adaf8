"""Distribute a study's jobs over ranks, and cache their results so that a resumed study skips them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from alphakit.core.distributed import DistributedContext
from alphakit.core.files import read_json, write_json


def distribute_jobs(
    distributed: DistributedContext,
    jobs: Mapping[Path, Callable[[DistributedContext], Any]],
    *,
    use_all_ranks: bool = False,
) -> None:
    """Run each job whose result file does not exist, and write its result as JSON.

    Args:
        distributed: The ranks that run the jobs. Every rank must make this call.
        jobs: The function for each result path. It receives the context of the ranks that run it.
        use_all_ranks: Whether all ranks run each job together. Otherwise each job runs on one rank.
    """
    pending_paths = distributed.call_and_broadcast(lambda: [path for path in jobs if not path.exists()])
    for path in pending_paths if use_all_ranks else pending_paths[distributed.rank :: distributed.world_size]:
        result = jobs[path](distributed if use_all_ranks else DistributedContext())
        if distributed.is_global_zero or not use_all_ranks:
            write_json(path, result)
    distributed.barrier()


def run_cached_job(distributed: DistributedContext, path: Path, job: Callable[[], Any]) -> Any:
    """Run `job` on rank 0 unless `path` caches its result, and return the result on every rank."""
    distribute_jobs(distributed, {path: lambda _: job()})
    return read_json(path)
