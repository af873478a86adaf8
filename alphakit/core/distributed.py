"""The process group of a stage. With one process, torch.distributed is never imported."""

import contextlib
import datetime
import json
import os
import re
import socket
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from alphakit.core import hardware
from alphakit.core.errors import AlphakitError

# A rank may wait at a barrier until all games finish, which can exceed NCCL's default timeout.
BARRIER_TIMEOUT = datetime.timedelta(days=7)
CONNECTION_TIMEOUT = datetime.timedelta(seconds=30)
FIRST_SLURM_PORT, SLURM_PORT_COUNT = 15000, 10000  # The job ID selects a port, so jobs can share a node.


class RankConnectionError(AlphakitError):
    """Another rank has exited or cannot be reached."""


class RankPlacement(NamedTuple):
    """The node and the hardware of one rank."""

    node_rank: int
    cores: list[int]
    """The rank's CPU affinity. It is empty on a platform that has none."""
    gpu_count: int


def read_slurm_environment() -> dict[str, str]:
    """Return torchrun's environment variables, except LOCAL_WORLD_SIZE, derived from those of srun."""
    environment = os.environ
    node_list = environment.get("SLURM_STEP_NODELIST") or environment["SLURM_NODELIST"]
    first_node = re.sub(r"\[(\d+)[^]]*]", r"\1", node_list).partition(",")[0]  # a[07-09],b gives a07.
    job_port = FIRST_SLURM_PORT + int(environment.get("SLURM_JOB_ID", 0)) % SLURM_PORT_COUNT
    return {
        "MASTER_ADDR": environment.get("MASTER_ADDR") or first_node,
        "MASTER_PORT": environment.get("MASTER_PORT") or str(job_port),
        "WORLD_SIZE": environment.get("SLURM_STEP_NUM_TASKS") or environment["SLURM_NTASKS"],
        "RANK": environment["SLURM_PROCID"],
        "LOCAL_RANK": environment["SLURM_LOCALID"],
        "GROUP_RANK": environment["SLURM_NODEID"],
    }


def _exchange_placements(store: Any, rank: int, world_size: int) -> list[RankPlacement]:
    """Return the placement of every rank, through the rendezvous key-value store `store`."""
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    placement = RankPlacement(int(os.environ["GROUP_RANK"]), cores, hardware.get_gpu_count())
    store.set(f"placement/{rank}", json.dumps(placement))
    values = store.multi_get([f"placement/{index}" for index in range(world_size)])
    return [RankPlacement(*json.loads(value)) for value in values]


def apply_placements(placements: list[RankPlacement], rank: int) -> str:
    """Set LOCAL_WORLD_SIZE and ALPHAKIT_THREADS for `rank`, and return the backend, which all ranks share."""
    rank_counts = Counter(placement.node_rank for placement in placements)
    if len(set(rank_counts.values())) > 1:
        raise AlphakitError(
            f"every node must run the same number of ranks, not {', '.join(map(str, rank_counts.values()))}: "
            "use srun's --ntasks-per-node, or the same --nproc-per-node for each torchrun"
        )
    if len({placement.gpu_count > 0 for placement in placements}) > 1:
        cpu_ranks = [str(index) for index, placement in enumerate(placements) if not placement.gpu_count]
        raise AlphakitError(f"some ranks have a usable GPU, but these have none: {', '.join(cpu_ranks)}")
    node_rank, cores, _ = placements[rank]
    local_placements = [placement for placement in placements if placement.node_rank == node_rank]
    sharing_count = sum(not set(cores).isdisjoint(placement.cores) for placement in local_placements)
    os.environ["LOCAL_WORLD_SIZE"] = str(len(local_placements))
    os.environ["ALPHAKIT_THREADS"] = str(hardware.get_thread_count(affinity_process_count=sharing_count))
    # NCCL does not support two ranks on one GPU.
    has_dedicated_gpus = all(placement.gpu_count >= len(local_placements) for placement in placements)
    return "nccl" if has_dedicated_gpus else "gloo"


@contextlib.contextmanager
def _explain_failure(operation: str, advice: str) -> Iterator[None]:
    """Convert torch's error during `operation` to an AlphakitError that includes its message."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        raise AlphakitError(
            f"{_describe_rank()} cannot {operation}: {_format_cause(error)}; {advice}"
        ) from error


def _describe_rank() -> str:
    return f"rank {os.environ['RANK']} on {socket.gethostname()}"


def _format_cause(error: Exception) -> str:
    """Return the message of `error` on one line, without C++ source locations and gloo's generic advice."""
    message = " ".join(str(error).split()).partition(" This is typically caused")[0]
    return re.sub(r"\[[^]]*\.(cc|cpp|h):\d+] ?", "", message).rstrip(".")


def _initialize_process_groups() -> Any:
    """Create the default group, which averages gradients, and return a gloo group for Python objects."""
    import torch
    from torch import distributed

    with _explain_failure(
        f"join the other ranks at {os.environ.get('MASTER_ADDR')}:{os.environ.get('MASTER_PORT')}",
        "check MASTER_ADDR and MASTER_PORT, or torchrun's --master-addr and --master-port",
    ):
        store, rank, world_size = next(distributed.rendezvous("env://"))
        placements = _exchange_placements(store, rank, world_size)
    backend = apply_placements(placements, rank)
    variables = "GLOO_SOCKET_IFNAME" + (" and NCCL_SOCKET_IFNAME" if backend == "nccl" else "")
    with _explain_failure(
        "connect to the other ranks", f"set {variables} to the network interface that connects the nodes"
    ):
        # If a connection fails, the accepting rank gets no error before its group's timeout, so test with a
        # short one. The ranks are synchronized here.
        test_store = distributed.PrefixStore("connection_test", store)
        test_group: Any = distributed.ProcessGroupGloo(test_store, rank, world_size, CONNECTION_TIMEOUT)
        test_group.barrier().wait()
        # Without `device_id`, NCCL takes GPU LOCAL_RANK, even if that is not the current device.
        device = torch.device(hardware.get_device()) if backend == "nccl" else None
        distributed.init_process_group(
            backend, store=store, rank=rank, world_size=world_size, device_id=device
        )
        return distributed.new_group(backend="gloo", timeout=BARRIER_TIMEOUT)


@dataclass(frozen=True)
class DistributedContext:
    rank: int = 0
    world_size: int = 1
    group: Any = None

    @classmethod
    @contextlib.contextmanager
    def join_process_group(cls) -> Iterator[DistributedContext]:
        """Join the other ranks that torchrun, srun or alphakit started, if there are any."""
        if "RANK" not in os.environ and "SLURM_PROCID" in os.environ:
            os.environ.update(read_slurm_environment())
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            yield cls()
            return
        import torch
        from torch import distributed

        if hardware.get_gpu_count():
            torch.cuda.set_device(hardware.get_device())
        group = _initialize_process_groups()
        try:
            context = cls(distributed.get_rank(), distributed.get_world_size(), group)
            yield context
            context.barrier()
        except RuntimeError as error:
            if not isinstance(error, distributed.DistError) and "gloo" not in str(error):
                raise
            raise RankConnectionError(
                f"{_describe_rank()} lost contact with another rank: {_format_cause(error)}"
            ) from error
        distributed.destroy_process_group()

    @property
    def is_global_zero(self) -> bool:
        """Whether this is rank 0, which writes the results."""
        return self.rank == 0

    def all_gather_object[Item](self, item: Item) -> list[Item]:
        """Block until every rank has called this method, and return their items in rank order."""
        items = [item] * self.world_size
        if self.world_size > 1:
            from torch import distributed

            distributed.all_gather_object(items, item, group=self.group)
        return items

    def barrier(self) -> None:
        self.all_gather_object(None)

    def call_and_broadcast[Item](self, function: Callable[[], Item]) -> Item:
        """Call `function` on rank 0 only, and return its result on every rank."""
        return cast(Item, self.all_gather_object(function() if self.is_global_zero else None)[0])
