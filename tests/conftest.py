"""Fixtures that several test modules share."""

import itertools
import lzma
import os
import shutil

import filelock
import pytest

from alphago.patterns.policies import PatternPolicies
from alphakit.core import hardware
from alphakit.games.go.game import Go
from alphakit.records.go_records import check_game
from alphakit.records.record import GameColumns
from alphakit.records.sgf import read_game, split_games

from helpers import ROOT, clone_workspace, run_tool


@pytest.fixture(scope="session")
def sample_games():
    """The first 600 games of the bundled sample."""
    texts = split_games(lzma.decompress((ROOT / "data/katago-9x9.sgf.xz").read_bytes()))
    return GameColumns.from_records(
        Go(9), [check_game(read_game(text)).record for text in itertools.islice(texts, 600)]
    )


@pytest.fixture(scope="session")
def patterns():
    """The pattern policies of the bundled AlphaGo player."""
    return PatternPolicies.load(ROOT / "data/players/alphago-9x9/patterns.safetensors")


@pytest.fixture(scope="session")
def unmodified_workspace(tmp_path_factory):
    """The `smoke` pipeline, run to its report by the installed wheel. All xdist workers share it."""
    root = tmp_path_factory.getbasetemp()
    parent = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "a space"
    parent.mkdir(exist_ok=True)
    with filelock.FileLock(parent / "lock"):
        if not (directory := parent / "smoke").exists():
            run_tool(parent, "alphakit", "init", directory, "--preset", "smoke")
        if not (directory / "artifacts/report").exists():
            run_tool(directory, "dvc", "repro", "report")
    return directory


@pytest.fixture(scope="session")
def workspace(unmodified_workspace, tmp_path_factory):
    return clone_workspace(unmodified_workspace, tmp_path_factory.mktemp("a space") / "smoke")


@pytest.fixture
def workspace_copy(workspace, tmp_path):
    return shutil.copytree(workspace, tmp_path / "copy", symlinks=True)


@pytest.fixture
def workspace_without_saved_runs(workspace_copy):
    """A copy of the workspace without saved runs, so that a stage runs again."""
    shutil.rmtree(workspace_copy / ".work")
    return workspace_copy


@pytest.fixture
def low_collapse_threshold(monkeypatch):
    """After a few training steps, a working value head can still vary less than the usual threshold."""
    monkeypatch.setattr("alphakit.networks.scoring.MIN_VALUE_STD", 1e-4)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not hardware.get_gpu_count():
        pytest.skip("no GPU")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Assign all tests that use a workspace fixture to one xdist worker, and order the tests.

    One worker starts with the pipeline. The other starts the studies only after the integration tests, when
    the pipeline's outputs and compiled kernels exist.
    """

    def get_priority(item):
        if "workspace" in item.fixturenames:
            return 0
        if "study_workspace" in item.fixturenames:
            return 2
        return 1 if item.path.parent.name == "integration" else 3

    items.sort(key=get_priority)
    for item in items:
        for name in {"workspace", "study_workspace"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))
