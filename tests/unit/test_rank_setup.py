"""How a rank derives its indices in the process group, and how it reports a failure to join."""

import os
import socket
import types

import pytest

from alphakit.core import hardware
from alphakit.core.distributed import (
    DistributedContext,
    RankPlacement,
    apply_placements,
    read_slurm_environment,
)
from alphakit.core.errors import AlphakitError
from pipelines import launcher


@pytest.fixture(autouse=True)
def restore_environment():
    original = dict(os.environ)
    for name in original:
        if name.startswith(("SLURM_", "MASTER_", "ALPHAKIT_THREADS")):
            del os.environ[name]
    yield
    os.environ.clear()
    os.environ.update(original)


@pytest.mark.parametrize(
    ("node_list", "expected_address"),
    [("gpu7", "gpu7"), ("gpu[07-09,12],cpu[1-2]", "gpu07"), ("a,b[1-2]", "a"), ("r[2-3]n[10,11]", "r2n10")],
)
def test_srun_needs_no_ntasks_per_node_and_the_step_overrides_the_job(node_list, expected_address):
    os.environ.update(SLURM_JOB_ID="120034", SLURM_NODELIST="other[1-9]", SLURM_NTASKS="72")
    os.environ.update(SLURM_STEP_NODELIST=node_list, SLURM_STEP_NUM_TASKS="8")
    os.environ.update(SLURM_PROCID="6", SLURM_LOCALID="2", SLURM_NODEID="1")
    assert read_slurm_environment() == {
        "MASTER_ADDR": expected_address,
        "MASTER_PORT": "15034",
        "WORLD_SIZE": "8",
        "RANK": "6",
        "LOCAL_RANK": "2",
        "GROUP_RANK": "1",
    }


@pytest.mark.parametrize(
    ("affinities", "expected_thread_count"),
    [
        ([range(32)] * 4, 8),
        ([range(start, start + 8) for start in (0, 8, 16, 24)], 8),
        ([range(start, start + 16) for start in (0, 0, 16, 16)], 8),
        ([range(0)] * 4, 8),
    ],
    ids=["unbound", "bound to cores", "bound to sockets", "no affinity"],
)
def test_cores_are_divided_among_ranks_once(affinities, expected_thread_count, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: len(affinities[0]) or 32)
    monkeypatch.setattr(hardware, "_get_quota_core_count", lambda: float("inf"))
    apply_placements([RankPlacement(node, list(cores), 0) for node in (0, 1) for cores in affinities], 5)
    assert (hardware.get_thread_count(), hardware.get_local_world_size()) == (expected_thread_count, 4)


@pytest.mark.parametrize(
    ("gpu_counts", "expected_backend"), [((2, 2), "nccl"), ((2, 1), "gloo"), ((0, 0), "gloo")]
)
def test_all_ranks_select_the_same_backend(gpu_counts, expected_backend):
    placements = [RankPlacement(node, [0], count) for node, count in enumerate(gpu_counts) for _ in range(2)]
    assert {apply_placements(placements, rank) for rank in range(4)} == {expected_backend}


@pytest.mark.parametrize(
    ("node_ranks", "gpu_counts", "message"),
    [((0, 0, 0, 1), (0, 0, 0, 0), "same number of ranks, not 3, 1"), ((0, 1), (1, 0), "these have none: 1")],
)
def test_unequal_nodes_are_an_error(node_ranks, gpu_counts, message):
    with pytest.raises(AlphakitError, match=message):
        apply_placements(
            [RankPlacement(node, [0], count) for node, count in zip(node_ranks, gpu_counts, strict=True)], 0
        )


def test_a_port_in_use_is_named_in_the_error():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=port, RANK="0", WORLD_SIZE="2")
        with (
            pytest.raises(AlphakitError, match=f"127.0.0.1:{port}: .*address already in use.*MASTER_PORT"),
            DistributedContext.join_process_group(),
        ):
            pass


def test_nccl_is_bound_to_the_usable_gpu_and_a_wrong_interface_is_named_in_the_error(monkeypatch):
    import torch
    from torch import distributed

    from alphakit.core import distributed as alphakit_distributed

    calls = []
    monkeypatch.setattr(hardware, "find_usable_gpus", lambda: (1, 3))
    monkeypatch.setattr(distributed, "rendezvous", lambda _: iter([(distributed.HashStore(), 0, 1)]))
    monkeypatch.setattr(
        distributed,
        "init_process_group",
        lambda *args, **options: calls.append((*args, options["device_id"])),
    )
    monkeypatch.setattr(distributed, "new_group", lambda **_: None)
    os.environ.update(RANK="0", GROUP_RANK="0", LOCAL_RANK="1")
    os.environ["GLOO_SOCKET_IFNAME"] = socket.if_indextoname(1)  # The loopback interface.
    alphakit_distributed._initialize_process_groups()
    assert calls == [("nccl", torch.device("cuda:3"))]
    os.environ["GLOO_SOCKET_IFNAME"] = "missing0"
    with pytest.raises(AlphakitError, match=r"missing0; set GLOO_SOCKET_IFNAME and NCCL_SOCKET_IFNAME"):
        alphakit_distributed._initialize_process_groups()


@pytest.mark.parametrize(
    ("statuses", "expected"), [((75, -9), "rank 1 was killed by signal 9"), ((143, 75), "timed out")]
)
def test_the_launcher_reports_a_connection_error_unless_a_rank_failed_by_itself(statuses, expected):
    failures = [types.SimpleNamespace(exitcode=status, message="timed out") for status in statuses]
    assert launcher._describe_first_failure(dict(enumerate(failures))) == expected
