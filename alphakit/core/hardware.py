"""Hardware detection and its environment overrides. These values never invalidate a stage."""

import contextlib
import ctypes
import functools
import importlib.metadata
import math
import os
import platform
import re
import warnings
from pathlib import Path

from alphakit.core.errors import AlphakitError

PROCESS_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def _read_positive_integer(variable: str) -> int | None:
    """Return the value of the environment variable `variable`, or None if it is unset or empty."""
    text = os.environ.get(variable, "").strip()
    if text and not (text.isdecimal() and int(text) > 0):
        raise AlphakitError(f"{variable} must be an integer of 1 or more, not {text!r}")
    return int(text) if text else None


def _supports_capability(architectures: list[str], capability: tuple[int, int]) -> bool:
    """Return whether a torch build for `architectures`, such as sm_80 or compute_90, runs on a GPU.

    Machine code (sm) runs on later minor versions of its major version, and PTX (compute) on all later ones.
    """
    for kind, major, minor in re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(architectures)):
        if (int(major), int(minor)) <= capability and (kind == "compute" or int(major) == capability[0]):
            return True
    return False


def _has_gpu_driver() -> bool:
    return any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/dxg"))


@functools.cache
def find_usable_gpus() -> tuple[int, ...]:
    """Return the indices of the CUDA devices that the installed torch can use, and log why others cannot.

    torch is not imported on a machine with no GPU driver.
    """
    if not _has_gpu_driver() or importlib.metadata.version("torch").endswith("+cpu"):
        return ()
    import torch

    from alphakit.core.progress import log

    if not torch.cuda.device_count():
        return ()
    try:
        with warnings.catch_warnings(action="ignore"):  # torch would repeat the reasons given below.
            torch.cuda.init()
    except RuntimeError as error:
        log(f"using the CPU, because torch {torch.__version__} cannot initialize CUDA: {error}")
        return ()
    indices, architectures = [], torch.cuda.get_arch_list()
    for index in range(torch.cuda.device_count()):
        major, minor = torch.cuda.get_device_capability(index)
        if _supports_capability(architectures, (major, minor)):
            indices.append(index)
        else:
            log(
                f"not using GPU {index} ({torch.cuda.get_device_name(index)}): its compute capability is "
                f"{major}.{minor}, and torch {torch.__version__} is built for {', '.join(architectures)}"
            )
    if not indices:
        log("using the CPU")
    return tuple(indices)


def get_gpu_count() -> int:
    """Return the number of usable CUDA devices."""
    return len(find_usable_gpus())


def get_device_count() -> int:
    """Return the number of ranks to start on each node: by default one per GPU, or 1 without a GPU."""
    return _read_positive_integer("ALPHAKIT_DEVICES") or get_gpu_count() or 1


def get_node_count() -> int:
    return _read_positive_integer("ALPHAKIT_NODES") or 1


def get_world_size() -> int:
    """Return the total number of ranks of a stage."""
    return get_device_count() * get_node_count()


def get_local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", 0))


def get_local_world_size() -> int:
    """Return the number of ranks that are running on this node."""
    return _read_positive_integer("LOCAL_WORLD_SIZE") or 1


def get_device(rank: int | None = None) -> str:
    """Return the torch device name for the local rank `rank`. GPUs are assigned round-robin."""
    indices = find_usable_gpus()
    return (
        f"cuda:{indices[(get_local_rank() if rank is None else rank) % len(indices)]}" if indices else "cpu"
    )


def has_dedicated_gpu() -> bool:
    return get_gpu_count() >= get_local_world_size()


def _read_cgroup_files(controller: str, name: str) -> list[list[str]]:
    """Return the words of the file `name` in this process's Linux control group and in each ancestor.

    `controller` is the version 1 hierarchy, such as cpu, or the empty string for version 2.
    """
    contents = []
    for line in PROCESS_CGROUPS.read_text().splitlines() if PROCESS_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            for ancestor in (Path(group), *Path(group).parents):
                with contextlib.suppress(OSError):
                    path = Path(CGROUP_ROOT, controller, *ancestor.parts[1:], name)
                    contents.append(path.read_text().split())
    return contents


@functools.cache
def _get_quota_core_count() -> float:
    """Return the CPU quota of a container, in whole cores, or infinity if it has none."""
    cgroup_v1_values = (_read_cgroup_files("cpu", name) for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
    limits = _read_cgroup_files("", "cpu.max") + [
        quota + period for quota, period in zip(*cgroup_v1_values, strict=False)
    ]
    counts = [max(1, round(int(quota) / int(period))) for quota, period in limits if quota.isdecimal()]
    return min(counts, default=math.inf)


@functools.cache
def get_memory_bytes() -> int:
    """Return the machine's memory, or a container's limit if that is lower."""
    import psutil

    limits = _read_cgroup_files("", "memory.max") + _read_cgroup_files("memory", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(int(limit) for (limit,) in limits if limit.isdecimal())])


def get_thread_count(process_count: int | None = None, *, affinity_process_count: int | None = None) -> int:
    """Return the thread count of this process: by default its fraction of the available cores.

    Args:
        process_count: The processes that share a container's CPU quota; by default the ranks on this node.
        affinity_process_count: The processes that share the cores in this process's CPU affinity; by default
            `process_count`. It is lower if the launcher binds ranks to cores.
    """
    process_count = process_count or get_local_world_size()
    affinity_core_count = (os.process_cpu_count() or 1) / (affinity_process_count or process_count)
    core_count = int(min(affinity_core_count, _get_quota_core_count() / process_count))
    return _read_positive_integer("ALPHAKIT_THREADS") or max(1, core_count)


def get_parallel_game_count() -> int:
    """Return the number of games that one thread steps together, which is its inference batch size."""
    return _read_positive_integer("ALPHAKIT_PARALLEL_GAMES") or (256 if get_gpu_count() else 32)


def get_save_interval_seconds() -> int:
    """Return the interval between checkpoints, which bounds the work lost if the process is killed."""
    return _read_positive_integer("ALPHAKIT_SAVE_SECONDS") or 60


@functools.cache
def get_cpu_features() -> frozenset[str]:
    from llvmlite import binding

    return frozenset(name for name, is_supported in binding.get_host_cpu_features().items() if is_supported)


def disable_malloc_trimming() -> None:
    """Stop glibc from releasing freed tensor memory, which would cause page faults at every step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 512 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def describe_hardware() -> dict[str, str | int]:
    from llvmlite import binding

    return {
        "cpu": f"{platform.machine()} {binding.get_host_cpu_name()}",
        "threads": get_thread_count(),
        "gpus": get_gpu_count(),
    }
