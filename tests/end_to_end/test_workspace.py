"""Workspaces and checkouts under DVC, with `ingest` on a few games as the stage."""

import json
import lzma
import os
import shutil
import signal
import socket
import time

import pytest

from alphakit.core.resources import PACKAGES
from pipelines.config.params import read_yaml

from helpers import ROOT, run_tool, set_params, start_tool

NO_GIT_IDENTITY = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
INGEST_SOURCE = "pipelines/stages/ingest.py"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A new workspace, created without a git identity. It keeps one study, since DVC parses each."""
    directory = tmp_path_factory.mktemp("template")
    run_tool(directory, "alphakit", "init", ".", "--preset", "smoke", **NO_GIT_IDENTITY)
    games = lzma.decompress((directory / "data/katago-9x9.sgf.xz").read_bytes()).split(b"(;")[:40]
    (directory / "data/katago-9x9.sgf.xz").write_bytes(lzma.compress(b"(;".join(games)))
    study = {"title": "Custom", "depends_on": {"paths": ["artifacts/code/ablation"], "settings": "agz"}}
    set_params(directory, {"ablation": {"custom": study | {"train": "agz", "arms": {"a": {"set": {}}}}}})
    return directory


@pytest.fixture
def directory(template, tmp_path):
    return shutil.copytree(template, tmp_path / "workspace")


def get_stale_stages(directory, *stages):
    return set(json.loads(run_tool(directory, "dvc", "status", "--json", "--with-deps", *stages).stdout))


def read_hashes(directory):
    return {path.name: path.read_text() for path in (directory / "artifacts/code").iterdir()}


def append_text(path, text):
    path.write_text(path.read_text() + text)


def test_dvc_reuses_the_run_of_alphakit_stage(directory):
    run_tool(directory, "alphakit", "stage", "ingest")
    inode = (directory / "artifacts/ingest/train.h5").stat().st_ino
    assert "reusing the finished run" in run_tool(directory, "dvc", "repro", "ingest").stderr
    assert [path.stat().st_ino for path in directory.glob(".work/ingest/*/out/train.h5")] == [inode]
    assert not get_stale_stages(directory, "ingest")


def test_dvc_records_no_run_whose_settings_changed_while_it_ran(directory):
    process = start_tool(directory, "dvc", "repro", "ingest")
    while process.poll() is None and not (directory / ".work/ingest").exists():
        time.sleep(0.002)
    os.killpg(process.pid, signal.SIGSTOP)
    set_params(directory, {"expert.held_out": 0.3})
    os.killpg(process.pid, signal.SIGCONT)
    assert "the settings or inputs of ingest changed while it ran" in process.communicate()[1]
    assert "ingest" not in read_yaml(directory / "dvc.lock")["stages"]
    assert len(list(directory.glob(".work/ingest/*/finished.json"))) == 1


def test_an_experiment_runs_in_a_new_workspace_without_a_git_identity_or_analytics(directory, tmp_path):
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment = NO_GIT_IDENTITY | {
            "HOME": str(tmp_path),
            "XDG_CACHE_HOME": cache,
            "DVC_NO_ANALYTICS": "",
        }
        environment["DVC_ANALYTICS_ENDPOINT"] = f"http://127.0.0.1:{server.getsockname()[1]}"
        arguments = ("exp", "run", "--verbose", "--temp", "-S", "expert.held_out=0.2", "ingest")
        output = run_tool(directory, "dvc", *arguments, **environment).stdout
    assert "Analytics is disabled" in output
    assert "analytics = false" in run_tool(directory, "git", "show", "HEAD:.dvc/config").stdout
    assert len(list(directory.glob(".work/ingest/*/finished.json"))) == 1


def test_a_checkout_runs_and_tracks_its_own_code(directory):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, directory / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "dvc.yaml", directory)
    append_text(directory / INGEST_SOURCE, "\nmain = lambda run: {'edited': 1}\n")
    run_tool(directory, "git", "add", ".")
    run_tool(directory, "dvc", "exp", "run", "--temp", "--name", "edited", "ingest")
    run_tool(directory, "dvc", "exp", "apply", "edited", status=None)  # It fails for stages that never ran.
    assert json.loads((directory / "artifacts/ingest/metrics.json").read_text()) == {"edited": 1}
    assert not get_stale_stages(directory, "ingest")
    hashes = read_hashes(directory)
    append_text(directory / "alphago/reinforce.py", "# An edit.\n")
    assert get_stale_stages(directory, "ingest") == {"code"}
    assert "'ingest' didn't change" in run_tool(directory, "dvc", "repro", "ingest").stdout
    changed_names = {name for name, _ in read_hashes(directory).items() - hashes.items()}
    assert changed_names == {"ag_rl", "ablation", "ablation_custom"}


def test_dvc_tracks_the_users_network_even_in_a_copy_without_links(directory, tmp_path):
    (directory / "my_network.py").write_text("import my_blocks\n")
    (directory / "my_blocks.py").write_text("")
    set_params(directory, {"ablation.custom.arms.a.set": {"network": {"factory": "my_network:build"}}})
    run_tool(directory, "dvc", "repro", "code")
    assert not get_stale_stages(directory, "code")
    hashes, copied_directory = read_hashes(directory), shutil.copytree(directory, tmp_path / "copy")
    for workspace in (directory, copied_directory):
        append_text(workspace / "my_blocks.py", "WIDTH = 2\n")
        run_tool(workspace, "dvc", "repro", "code")
        assert {name for name, _ in read_hashes(workspace).items() - hashes.items()} == {"ablation_custom"}


def test_an_upgrade_keeps_the_users_files_and_their_dvc_yaml(directory):
    expected_pipeline, params = ((directory / name).read_text() for name in ("dvc.yaml", "params.yaml"))
    (directory / "dvc.yaml").write_text(old_pipeline := "vars: [{code: /elsewhere}]\n")
    (directory / ".gitignore").write_text("/user_file")
    (directory / "artifacts/user_file").write_text("user content")
    result = run_tool(directory, "alphakit", "stage", "ingest", status=1, DVC_STAGE="ingest")
    assert "run `alphakit init . --upgrade`" in result.stderr
    run_tool(directory, "alphakit", "init", ".", "--upgrade")
    expected = {"dvc.yaml": expected_pipeline, "dvc.backup-1.yaml": old_pipeline, "params.yaml": params}
    assert {name: (directory / name).read_text() for name in expected} == expected
    assert (directory / "artifacts/user_file").read_text() == "user content"
    assert (directory / ".gitignore").read_text().startswith("/user_file\n/.work/\n")


def test_the_command_works_beside_the_users_own_pipelines_package(directory):
    (directory / "pipelines").mkdir()
    for name in ("__init__.py", "cli.py"):
        (directory / "pipelines" / name).write_text("raise SystemExit('the wrong package')")
    run_tool(directory, "alphakit", "check", PYTHONPATH=str(directory))
    assert run_tool(directory, "python", "-m", "alphakit", "--version").stdout.startswith("alphakit 0.")
