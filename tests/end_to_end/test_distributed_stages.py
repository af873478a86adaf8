"""Stages on two ranks, launched by alphakit, by two torchrun nodes and by a fake srun."""

import os
import shutil
import socket
import sys

import numpy as np
import pytest

from alphakit.networks.model import Model
from alphakit.records.dataset import load_games

from helpers import SMOKE, read_artifact_json, run_alphakit_json, run_tool, set_params, start_tool

LOOPBACK_ENVIRONMENT = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
FAKE_SRUN = """#!/bin/sh
export SLURM_NTASKS=2 SLURM_NNODES=2 SLURM_LOCALID=0 SLURM_NODELIST=127.0.0.1
SLURM_PROCID=1 SLURM_NODEID=1 "$@" &
SLURM_PROCID=0 SLURM_NODEID=0 "$@" && wait $!
"""


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_two_torchrun_nodes_play_the_games_of_one_rank_exactly_once(workspace, workspace_copy):
    set_params(workspace_copy, {"agz.self_play.games": 64})
    torchrun_options = (
        f"--nnodes=2 --nproc-per-node=1 --master-addr=127.0.0.1 --master-port={find_free_port()}"
    )
    environment = LOOPBACK_ENVIRONMENT | {"ALPHAKIT_THREADS": "1"}
    second_node = start_tool(
        workspace_copy,
        "torchrun",
        *torchrun_options.split(),
        "--node-rank=1",
        "--no-python",
        "alphakit",
        "stage",
        "agz",
        **environment,
    )
    run_tool(
        workspace_copy,
        "dvc",
        "repro",
        "agz",
        ALPHAKIT_LAUNCHER=f"torchrun {torchrun_options} --node-rank=0",
        **environment,
    )
    assert second_node.wait(60) == 0
    metrics = read_artifact_json(workspace_copy, "agz/metrics.json")
    games_per_rank = read_artifact_json(workspace_copy, "agz/run.json")["games_per_rank"]
    assert sum(games_per_rank) == metrics["games"] < 3 * min(games_per_rank)
    assert metrics["samples"] == SMOKE.agz.training.steps * SMOKE.agz.training.batch_size
    one_rank_games, two_rank_games = (
        load_games(directory / "artifacts/agz/self_play/00000.h5")
        for directory in (workspace, workspace_copy)
    )
    assert two_rank_games.columns["index"].tolist() == list(range(32))
    assert one_rank_games.columns["moves"].tolist() == two_rank_games.columns["moves"].tolist()


def test_ranks_launched_by_srun_play_the_games_of_one_rank(workspace, workspace_without_saved_runs):
    directory = workspace_without_saved_runs
    (directory / "srun").write_text(FAKE_SRUN)
    (directory / "srun").chmod(0o755)
    run_alphakit_json(
        directory,
        "stage",
        "ag_value_data",
        ALPHAKIT_LAUNCHER="./srun",
        MASTER_PORT=str(find_free_port()),
        **LOOPBACK_ENVIRONMENT,
    )
    assert min(read_artifact_json(directory, "ag_value_data/run.json")["games_per_rank"]) >= 500
    for name in ("train.h5", "metrics.json"):
        assert (directory / "artifacts/ag_value_data" / name).read_bytes() == (
            workspace / "artifacts/ag_value_data" / name
        ).read_bytes()


def test_a_launcher_that_starts_no_rank_is_an_error(workspace_copy):
    assert (
        "without finishing agz"
        in run_tool(workspace_copy, "alphakit", "stage", "agz", status=1, ALPHAKIT_LAUNCHER="true").stderr
    )


def test_without_batch_norm_one_and_two_ranks_give_the_same_weights(workspace_copy):
    set_params(workspace_copy, {"ag_sl.training.steps": 50})
    weights = []
    for device_count in "12":
        run_tool(workspace_copy, "alphakit", "clean", "--all", "ag_sl")
        run_tool(
            workspace_copy,
            "alphakit",
            "stage",
            "ag_sl",
            ALPHAKIT_DEVICES=device_count,
            ALPHAKIT_TRAINING_PRECISION="float32",
        )
        assert read_artifact_json(workspace_copy, "ag_sl/run.json")["ranks"] == int(device_count)
        weights.append(Model.load(workspace_copy / "artifacts/ag_sl/policy.safetensors").weights)
    assert max(np.abs(weights[0][name] - weights[1][name]).max() for name in weights[0]) < 1e-5


@pytest.mark.skipif(not os.environ.get("ALPHAKIT_TEST_EVERY_RANK"), reason="slow: `make soak` runs it")
@pytest.mark.parametrize(
    "stage", ["ag_rl", "ag_value", "ag_search", "az@go", "az@chess", "az@shogi", "tournament"]
)
def test_every_other_stage_runs_on_two_ranks(stage, workspace, workspace_without_saved_runs):
    directory = workspace_without_saved_runs
    shutil.rmtree(directory / "artifacts" / (directory_name := stage.replace("@", "_")))
    metrics = run_alphakit_json(directory, "stage", stage, ALPHAKIT_DEVICES="2")
    assert read_artifact_json(directory, f"{directory_name}/run.json")["ranks"] == 2
    assert all(read_artifact_json(directory, f"{directory_name}/run.json")["games_per_rank"]) == (
        stage != "ag_value"
    )
    assert stage not in ("ag_search", "tournament") or metrics == read_artifact_json(
        workspace, f"{directory_name}/metrics.json"
    )
