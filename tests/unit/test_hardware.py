"""GPU detection and container limits, against mocked devices and control groups."""

import importlib.metadata
import math
import os
import sys
import types

import pytest

from alphakit.core import hardware

ARCHITECTURES = ["sm_75", "sm_80", "sm_90a", "sm_100", "compute_120"]


def find_gpus(monkeypatch, capabilities, error=None):
    def initialize_cuda():
        if error:
            raise RuntimeError(error)

    cuda = types.SimpleNamespace(
        device_count=lambda: len(capabilities),
        init=initialize_cuda,
        get_arch_list=lambda: ARCHITECTURES,
        get_device_capability=capabilities.__getitem__,
        get_device_name=lambda index: f"card {index}",
    )
    torch = types.SimpleNamespace(cuda=cuda, __version__="2.16")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", torch)
        patch.setattr(hardware, "_has_gpu_driver", lambda: True)
        patch.setattr(importlib.metadata, "version", lambda _: "2.16")
        return hardware.find_usable_gpus.__wrapped__()


def test_an_unsupported_gpu_is_skipped_and_the_reason_is_logged(monkeypatch, capsys):
    assert find_gpus(monkeypatch, [(6, 1), (8, 6), (7, 0), (9, 0), (11, 0), (13, 0)]) == (1, 3, 5)
    assert "not using GPU 0 (card 0): its compute capability is 6.1" in capsys.readouterr().err


def test_an_old_driver_selects_the_cpu_and_logs_the_reason(monkeypatch, capsys):
    assert find_gpus(monkeypatch, [(8, 6)], "The NVIDIA driver is too old") == ()
    assert "using the CPU, because torch 2.16 cannot initialize CUDA: The NVIDIA" in capsys.readouterr().err


def test_ranks_are_assigned_only_to_usable_gpus(monkeypatch):
    monkeypatch.setattr(hardware, "find_usable_gpus", lambda: (1, 3))
    assert [hardware.get_device(rank) for rank in range(3)] == ["cuda:1", "cuda:3", "cuda:1"]


@pytest.mark.parametrize(
    ("groups", "files", "expected_cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/pod/job", {"pod/cpu.max": "300000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/docker/a", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_the_thread_count_respects_a_cpu_quota(groups, files, expected_cores, tmp_path, monkeypatch):
    for name, content in (files | {"groups": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(hardware, "PROCESS_CGROUPS", tmp_path / "groups")
    monkeypatch.setattr(hardware, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(hardware, "_get_quota_core_count", hardware._get_quota_core_count.__wrapped__)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.delenv("ALPHAKIT_THREADS", raising=False)
    assert hardware.get_thread_count() == min(expected_cores, 64)
    assert hardware.get_thread_count(2, affinity_process_count=1) == max(1, min(expected_cores / 2, 64) // 1)
