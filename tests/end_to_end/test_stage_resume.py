"""Stages that are killed, run out of disk space, run concurrently, or are given a larger budget."""

import re
import resource
import runpy
import shutil
import signal
import time

import psutil
import pytest

from helpers import ROOT, read_artifact_json, run_alphakit_json, run_tool, set_params, start_tool

soak = runpy.run_path(str(ROOT / "scripts/soak.py"))


def get_output_hashes(workspace, stage):
    hashes = {
        name: digest
        for name, digest in soak["compute_fingerprints"](workspace).items()
        if f"/{stage}/" in name
    }
    assert hashes
    return hashes


def start_stage_until_file(workspace, stage, pattern, **environment):
    """Start `stage`, and return its process once a new file in its work directory matches `pattern`."""

    def get_modification_times():
        return {path.stat().st_mtime_ns for path in (workspace / ".work" / stage).glob(f"*/{pattern}")}

    previous_times = get_modification_times()
    process = start_tool(workspace, "alphakit", "stage", stage, ALPHAKIT_SAVE_SECONDS="1", **environment)
    while get_modification_times() <= previous_times:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    return process


def wait_for_exit(process, workspace):
    status, message = process.wait(60), process.stderr.read()
    assert soak["wait_until_idle"](workspace)
    assert "Traceback" not in message
    return status, message


@pytest.mark.parametrize(
    ("stage", "trigger_patterns"),
    [
        ("agz", ["scratch/latest.pt", "out/self_play/00003.h5"]),
        ("ag_rl", ["scratch/pool/1.safetensors"]),
        ("tournament", ["scratch/journal/[!.]*.h5"]),
    ],
)
def test_a_killed_stage_resumes_to_the_outputs_of_an_uninterrupted_run(
    stage, trigger_patterns, workspace, workspace_without_saved_runs
):
    directory = workspace_without_saved_runs
    shutil.rmtree(directory / "artifacts" / stage)
    for pattern, signal_number in zip(trigger_patterns, (signal.SIGTERM, signal.SIGKILL), strict=False):
        process = start_stage_until_file(directory, stage, pattern)
        process.send_signal(signal_number)
        status, message = wait_for_exit(process, directory)
        assert status != 0
        assert (f"{stage} was stopped by SIGTERM" in message) == (signal_number == signal.SIGTERM)
        assert not (directory / "artifacts" / stage).exists()
    assert [entry["state"] for entry in run_alphakit_json(directory, "clean")] == ["resumable"]
    assert ("resuming from step" in run_tool(directory, "alphakit", "stage", stage).stderr) == (
        stage != "tournament"
    )
    assert get_output_hashes(directory, stage) == get_output_hashes(workspace, stage)


@pytest.mark.parametrize(
    ("stage", "smaller_budget"),
    [
        ("ag_value_data", {"ag_value_data.games": 300}),
        ("agz", {"agz.self_play.games": 64, "agz.training.steps": 80}),
    ],
)
def test_a_larger_budget_continues_the_run_and_gives_the_outputs_of_a_new_run(
    stage, smaller_budget, workspace, workspace_without_saved_runs
):
    directory = workspace_without_saved_runs
    set_params(directory, smaller_budget)
    run_tool(directory, "alphakit", "stage", stage)
    shutil.copy(workspace / "params.yaml", directory)
    assert (
        "extending the saved run, which had a smaller budget"
        in run_tool(directory, "alphakit", "stage", stage).stderr
    )
    continued_hashes, expected_hashes = (
        {name: digest for name, digest in get_output_hashes(root, stage).items() if "curve" not in name}
        for root in (directory, workspace)
    )
    assert continued_hashes == expected_hashes


def test_a_concurrent_run_is_rejected_and_changed_settings_start_a_new_run(workspace_without_saved_runs):
    directory = workspace_without_saved_runs
    set_params(directory, {"ag_sl.training.steps": 10**6})
    process = start_stage_until_file(directory, "ag_sl", "scratch/latest.pt")
    assert "ag_sl is already running" in run_tool(directory, "alphakit", "stage", "ag_sl", status=1).stderr
    assert [
        (entry["state"], entry["removed"]) for entry in run_alphakit_json(directory, "clean", "--all")
    ] == [("running", False)]
    process.send_signal(signal.SIGINT)
    assert wait_for_exit(process, directory)[0] == 130
    set_params(directory, {"ag_sl.training.learning_rate": 1e30})
    message = run_tool(directory, "alphakit", "stage", "ag_sl", status=1).stderr
    assert message.count("\n") == 1
    assert "the loss is no longer finite" in message
    assert {
        (entry["state"], entry["removed"]) for entry in run_alphakit_json(directory, "clean", "--remove")
    } == {("abandoned", True), ("resumable", False)}
    assert len(list(directory.glob(".work/ag_sl/*"))) == 1


def test_changed_inputs_mark_saved_runs_as_abandoned(workspace_copy):
    assert {entry["state"] for entry in run_alphakit_json(workspace_copy, "clean")} == {"finished"}
    shutil.copy(
        workspace_copy / "artifacts/ag_value_data/test.h5",
        workspace_copy / "artifacts/ag_value_data/train.h5",
    )
    abandoned_stages = [
        entry["folder"].split("/")[1]
        for entry in run_alphakit_json(workspace_copy, "clean")
        if entry["state"] == "abandoned"
    ]
    assert abandoned_stages == ["ag_value", "report"]


def test_a_failed_write_prints_one_error_line_and_preserves_the_previous_output(
    workspace, workspace_without_saved_runs
):
    directory = workspace_without_saved_runs

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    process = start_tool(directory, "alphakit", "stage", "ag_value_data", preexec_fn=limit_file_size)
    status, message = wait_for_exit(process, directory)
    assert status == 1
    assert re.fullmatch(r"alphakit: .*File too large.*", message.splitlines()[-1])
    assert get_output_hashes(directory, "ag_value_data") == get_output_hashes(workspace, "ag_value_data")


def test_a_killed_rank_fails_the_stage_and_one_rank_can_resume_it(workspace_without_saved_runs):
    directory = workspace_without_saved_runs
    process = start_stage_until_file(directory, "agz", "out/self_play/00001.h5", ALPHAKIT_DEVICES="2")
    next(rank for rank in psutil.Process(process.pid).children() if rank.environ()["RANK"] == "1").kill()
    status, message = wait_for_exit(process, directory)
    assert status == 1
    assert re.findall("alphakit: .*", message) == [
        "alphakit: agz did not finish: rank 1 was killed by signal 9"
    ]
    process = start_stage_until_file(directory, "agz", "scratch/latest.pt", ALPHAKIT_DEVICES="2")
    process.terminate()
    status, message = wait_for_exit(process, directory)
    assert (status, message.count("alphakit: ")) == (1, 1)
    assert "agz was stopped by SIGTERM" in message
    metrics = run_alphakit_json(directory, "stage", "agz")
    assert read_artifact_json(directory, "agz/run.json")["games_per_rank"] == [metrics["games"]]
