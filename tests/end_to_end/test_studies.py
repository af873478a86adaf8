"""The `smoke` studies and custom studies, run through DVC and `alphakit stage`."""

import json
import re
import shutil
import statistics
import time

import pytest

from pipelines import presets

from helpers import (
    CUSTOM_STUDY,
    SMOKE,
    clone_workspace,
    read_artifact_json,
    run_alphakit_json,
    run_tool,
    set_params,
    start_tool,
)

RUN_STAGES = """
import sys
from pipelines.runner import run_stage
for stage in sys.argv[1:]:
    run_stage(stage, [])
"""
"""One process for all studies saves minutes of imports. A custom study below runs through `dvc repro`."""


def read_trials(workspace, study):
    return {
        trial["name"]: trial for trial in read_artifact_json(workspace, f"studies/{study}.json")["entrants"]
    }


@pytest.fixture(scope="session")
def study_workspace(unmodified_workspace, tmp_path_factory):
    directory = clone_workspace(unmodified_workspace, tmp_path_factory.mktemp("studies") / "smoke")
    run_tool(directory, "python", "-P", "-c", RUN_STAGES, *(f"ablation@{name}" for name in SMOKE.ablation))
    run_tool(directory, "dvc", "commit", "--force", "ablation")
    run_tool(directory, "dvc", "repro", "--single-item", "ablation_report")
    return directory


def test_every_claim_gets_a_verdict(study_workspace):
    results = read_artifact_json(study_workspace, "ablation_report/results.json")
    report = study_workspace / "artifacts/ablation_report"
    assert results["missing_studies"] == results["untested"] == []
    assert len({claim["id"] for claim in results["claims"]}) == len(results["claims"]) > 50
    assert all(
        claim["low"] <= claim["ours"] <= claim["high"] and {"claim", "paper"} <= claim.keys()
        for claim in results["claims"]
    )
    links = re.findall(r"\]\((.*?)\)", (report / "report.md").read_text())
    assert len(links) > 30
    assert all((report / link).is_file() for link in links)


def test_arms_differ_as_they_are_declared(study_workspace):
    policy_trials = read_trials(study_workspace, "policy_networks")
    alphago_trial = read_trials(study_workspace, "mixing")["half"]
    assert policy_trials["narrow-1"]["parameters"] < policy_trials["base-1"]["parameters"]
    assert policy_trials["base-1"]["weights"] != policy_trials["base-2"]["weights"]
    assert policy_trials["wide_search-2"]["weights"] == [
        *policy_trials["wide-2"]["weights"],
        alphago_trial["weights"][1],
    ]
    game_trials = read_trials(study_workspace, "three_games")
    assert (game_trials["chess_untrained-1"]["step"], game_trials["chess-1"]["step"]) == (0, 6)
    assert read_trials(study_workspace, "raw_network")["raw"]["simulations"] == 1
    stability_trials = read_trials(study_workspace, "stability")
    assert stability_trials["base-1"]["later_work"] == [
        *stability_trials["unvisited_loss-1"]["later_work"],
        *stability_trials["no_pass_ban-1"]["later_work"],
    ]
    stages = ("ag_sl", "ag_rl", "ag_value_data", "ag_value")
    assert alphago_trial["flops"] == sum(
        read_artifact_json(study_workspace, f"{stage}/metrics.json")["flops"] for stage in stages
    )


def test_dvc_shows_the_metrics_of_each_study(study_workspace):
    files = json.loads(run_tool(study_workspace, "dvc", "metrics", "show", "--json").stdout)[""]["data"]
    metrics = {name: files[f"artifacts/study_metrics/{name}.json"]["data"] for name in SMOKE.ablation}
    assert metrics["mixing"]["half"] == {"elo": 0}
    assert any(arm["elo"] for arm in metrics["thinking_time"].values())
    accuracies = read_trials(study_workspace, "symmetries")["one"]["blocks"]["accuracy"]
    assert metrics["symmetries"]["one"]["accuracy"] == pytest.approx(statistics.mean(accuracies), abs=1e-4)


def test_changed_settings_make_only_the_dependent_studies_stale(study_workspace, tmp_path):
    directory = shutil.copytree(study_workspace, tmp_path / "copy")
    set_params(directory, {"ablation.mixing.games": 4, "az.go.window_games": 70})
    stale_stages = json.loads(run_tool(directory, "dvc", "status", "--json").stdout).keys()
    studies = {f"ablation@{name}" for name in ("mixing", "three_games")}
    assert stale_stages == studies | {"code", "az@go", "report", "ablation_report"}


def test_one_study_has_its_own_page_and_a_price(study_workspace, tmp_path):
    run_tool(study_workspace, "alphakit", "study-report", "stability", "--output", tmp_path / "page")
    claims = json.loads((tmp_path / "page/results.json").read_text())["claims"]
    assert {(claim["study"], claim["origin"], claim["seeds"]) for claim in claims} == {
        ("stability", "alphakit", 2)
    }
    (plan,) = run_alphakit_json(study_workspace, "plan", "--study", "symmetries_9x9")
    assert (plan["training_runs"], plan["reused_runs"]) == (0, 4)
    assert plan["seconds"] > 0 < plan["detectable_elo"]


def test_the_work_directory_of_a_removed_study_is_abandoned(tmp_path):
    (tmp_path / "params.yaml").write_text(presets.render_preset("smoke"))
    (work_directory := tmp_path / ".work/ablation_dropped/0123-8").mkdir(parents=True)
    assert [entry["state"] for entry in run_alphakit_json(tmp_path, "clean", "--remove")] == ["abandoned"]
    assert not work_directory.exists()


def test_a_custom_study_runs_on_bundled_players_and_reports_missing_engines(tmp_path):
    run_tool(tmp_path, "alphakit", "init", ".", "--preset", "smoke")
    arms = {
        "bundled": {"player": "alphazero-chess", "effort": 8},
        "installed": {"player": "uci:alphakit engine random --game chess"},
        "missing": {"player": "uci:no-such-engine"},
    }
    claim = {
        "id": "custom",
        "claim": "The bundled player wins.",
        "study": "custom",
        "lead": ["bundled", "installed"],
    }
    study = {key: CUSTOM_STUDY[key] for key in ("title", "depends_on", "simulations")} | {
        "games": 20,
        "arms": arms,
    }
    set_params(tmp_path, {"ablation": {"custom": study}, "ablation_report.claims": [claim]})
    run_tool(tmp_path, "dvc", "repro", "ablation_report")
    claims = read_artifact_json(tmp_path, "ablation_report/results.json")["claims"]
    assert [result["verdict"] for result in claims] == ["reproduced"]
    assert "left out: missing." in (tmp_path / "artifacts/ablation_report/report.md").read_text()


def test_a_study_tolerates_divergence_and_resumes_to_the_result_of_two_ranks(tmp_path):
    diverging_arm = {
        "scale": {"training": {"learning_rate": 1e5}},
        "set": {"training": {"weight_decay": 1e9}},
    }
    study = CUSTOM_STUDY | {"arms": CUSTOM_STUDY["arms"] | {"diverges": diverging_arm}}
    for name in ("uninterrupted", "killed"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "params.yaml").write_text(presets.render_preset("smoke"))
        set_params(tmp_path / name, {"ablation": {"custom": study}})
    command, environment = ("alphakit", "stage", "ablation@custom"), {"ALPHAKIT_THREADS": "1"}
    run_tool(tmp_path / "uninterrupted", *command, ALPHAKIT_DEVICES="2", **environment)
    with start_tool(tmp_path / "killed", *command, **environment) as process:
        while process.poll() is None and not list(tmp_path.glob("killed/.work/*/*/out/arms/*/metrics.json")):
            time.sleep(0.02)
        process.kill()
    assert "training base, seed 1" not in run_tool(tmp_path / "killed", *command, **environment).stderr
    assert read_artifact_json(tmp_path / "killed", "studies/custom.json") == read_artifact_json(
        tmp_path / "uninterrupted", "studies/custom.json"
    )
    trials = read_trials(tmp_path / "uninterrupted", "custom")
    assert trials["diverges-1"]["collapses"][-1] == "the loss became infinite, so the player moves at random"
    assert trials["diverges-1"]["games"] == trials["base-1"]["games"] == 8
    set_params(tmp_path / "killed", {"ablation.custom.games": 16})
    assert "training" not in run_tool(tmp_path / "killed", *command, **environment).stderr
    assert read_trials(tmp_path / "killed", "custom")["base-1"]["games"] == 16
    set_params(tmp_path / "killed", {"ablation.custom.seeds": 3})
    messages = run_tool(tmp_path / "killed", *command, **environment).stderr
    assert re.findall(r"training \w+, seed (\d)", messages) == ["3"] * 3
    assert read_trials(tmp_path / "killed", "custom")["wide-2"]["weights"] == trials["wide-2"]["weights"]
    saved_arms = [
        row for row in run_alphakit_json(tmp_path / "killed", "clean") if "trained_arms" in row["folder"]
    ]
    assert [row["state"] for row in saved_arms] == ["finished"] * 9
