"""scripts/gpu_check.py and `alphakit bench training`."""

import argparse
import contextlib
import importlib.util
import json
import sys

import pytest

from alphakit.core import hardware
from alphakit.core.errors import AlphakitError
from pipelines.commands import bench_training
from pipelines.config.stage_names import get_stage_names

from helpers import ROOT, SMOKE

spec = importlib.util.spec_from_file_location("gpu_check", ROOT / "scripts/gpu_check.py")
spec.loader.exec_module(gpu_check := importlib.util.module_from_spec(spec))
Part = gpu_check.Part


def create_parts(directory, stack, peer_python=None):
    options = argparse.Namespace(peer_python=peer_python, seconds=0.01, timeout=60)
    return gpu_check.create_parts(options, directory, stack)


def run_parts(parts, directory):
    gpu_check.run_parts(parts, gpu_check.Report(directory / "check.json", list(parts), {}), 2)
    return json.loads((directory / "check.json").read_text())


def test_every_stage_is_a_part_that_follows_its_inputs(tmp_path):
    parts = create_parts(tmp_path, contextlib.ExitStack())
    stages = [name.partition("/")[2] for name in gpu_check.select_parts(parts, ["stages", "studies"])]
    assert stages == get_stage_names(SMOKE)
    assert list(gpu_check.select_parts(parts, ["stages/ag_rl"])) == [
        "stages/ingest",
        "stages/ag_sl",
        "stages/ag_rl",
    ]
    assert parts["studies/ablation@rl_policy"].dependencies == ("stages/ag_search",)
    assert "stages/az@shogi" in parts["stages/tournament"].dependencies
    assert len(parts["studies/ablation_report"].dependencies) == len(SMOKE.ablation)
    with pytest.raises(SystemExit, match="needs --peer-python"):
        gpu_check.select_parts(parts, ["peer"])


def test_a_failure_or_timeout_loses_no_other_result(tmp_path):
    def run_python(code, timeout):
        return lambda: gpu_check.run_command([sys.executable, "-S", "-c", code], tmp_path, timeout)

    def read_statuses():
        saved_parts = json.loads((tmp_path / "check.json").read_text())["parts"]
        statuses = [part["status"] for part in saved_parts.values()]
        return {"steps_per_second": 3, "bare_steps_per_second": 4, "statuses": statuses}

    parts = {
        "timing": Part(read_statuses, is_timing=True),
        "dependent": Part(dict, ("failure",)),
        "failure": Part(run_python("raise SystemExit('no device')", 60)),
        "timeout": Part(run_python("import time; time.sleep(60)", 0.1)),
        "success": Part(dict),
    }
    report = run_parts(parts, tmp_path)
    assert report["parts"]["timing"]["result"]["statuses"] == [
        "running",
        "skipped",
        "failed",
        "failed",
        "passed",
    ]
    assert "no device" in report["parts"]["failure"]["error"]
    assert "timed out after 0.1 s" in report["parts"]["timeout"]["error"]
    assert (report["status"], report["ratios"]) == ("failed", {"timing to bare": 0.75})


@pytest.mark.skipif(sys.platform == "win32", reason="the mock peer is a shell script")
def test_self_play_is_compared_with_the_peers_best_batch_size(tmp_path, monkeypatch):
    script = '#!/bin/sh\n[ "$2" = chess ] && echo no pgx >&2 && exit 3\nwhile read _; do echo "$6"; done\n'
    (python := tmp_path / "python").write_text(script)
    python.chmod(0o755)
    monkeypatch.setattr(hardware, "get_gpu_count", lambda: 1)
    with contextlib.ExitStack() as stack:
        parts = gpu_check.select_parts(create_parts(tmp_path, stack, python), ["peer/go9", "peer/chess"])
        parts["selfplay/go9"] = Part(lambda: {"simulations_per_second": 16384}, is_timing=True)
        report = run_parts(parts, tmp_path)
    assert report["ratios"] == {"selfplay/go9 to peer": 2}
    assert "no pgx" in report["parts"]["peer/chess"]["error"]


@pytest.mark.parametrize("stage", ["ag_sl", "ag_rl", "ag_value", "agz", "az@chess"])
def test_bench_training_times_each_stage(stage, monkeypatch):
    monkeypatch.setattr(bench_training, "SAMPLE_GAME_COUNT", 8)
    monkeypatch.setattr(bench_training, "RANDOM_GAME_COUNT", 2)
    rates = bench_training.time_training(stage, SMOKE, 0)
    assert rates["steps_per_second"] > 0
    assert rates["bare_steps_per_second"] > 0
    assert bool(rates["cuda_graphs"]) == bool(hardware.get_gpu_count())


def test_bench_training_rejects_a_stage_that_trains_no_network():
    with pytest.raises(AlphakitError, match="--stage must be one of ag_sl, "):
        bench_training.time_training("ingest", SMOKE, 0)
