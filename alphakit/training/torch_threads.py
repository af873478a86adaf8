"""Run kernels on the OpenMP threads that torch computes with.

Those threads spin between torch's operators, so a second pool would compete with them for the same cores.
"""

import ctypes
import functools
from collections.abc import Callable, Iterator

import torch

_Worker = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_run_parallel_region = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


def can_use_all_threads() -> bool:
    """Return whether `map_spans` is as parallel as torch, which needs the interface of GNU OpenMP."""
    return _run_parallel_region is not None or torch.get_num_threads() == 1


def map_spans[Result](function: Callable[[slice], Result], count: int) -> list[Result]:
    """Split `range(count)` into one span for each thread, and return the result of `function` for each span.

    `function` must release the GIL to run in parallel.
    """
    thread_count = torch.get_num_threads()
    if thread_count == 1 or _run_parallel_region is None:
        return [function(slice(0, count))]
    bounds = [count * index // thread_count for index in range(thread_count + 1)]
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def run_span(index: int) -> Iterator[None]:
        try:
            yield
            results[index] = function(slice(bounds[index], bounds[index + 1]))
        except BaseException as error:  # ctypes would print it and continue.
            errors.append(error)

    # Each thread resumes a generator inside its `try`. A function would lose a Ctrl-C at its entry.
    tasks = [run_span(index) for index in range(thread_count)]
    for task in tasks:
        next(task)
    _run_parallel_region(_Worker(functools.partial(next, map(next, tasks))), None, thread_count, 0)
    for task in tasks:  # OpenMP may have started fewer threads.
        next(task, None)
    if errors:
        raise errors[0]
    return [results[index] for index in range(thread_count)]
