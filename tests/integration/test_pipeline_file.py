"""dvc.yaml and params.yaml against the code, so that `dvc status` is accurate."""

import importlib
import inspect
import subprocess

import grimp
import pytest

from alphakit.core.nested import read_yaml
from alphakit.core.resources import PACKAGES
from alphakit.games import catalogue
from pipelines import presets
from pipelines.code_hashes import find_stage_files
from pipelines.config.params import Params
from pipelines.config.pipeline_file import render_pipeline_file
from pipelines.config.stage_names import get_stage_names

from helpers import ROOT, SMOKE

DECLARED = {name: stage.get("do", stage) for name, stage in read_yaml(ROOT / "dvc.yaml")["stages"].items()}
CODE_STAGE = DECLARED.pop("code")
STAGE_BY_GROUP = {name.partition("@")[0]: name for name in get_stage_names(SMOKE)}


@pytest.fixture(scope="module")
def import_graph():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None, exclude_type_checking_imports=True)
    for name in catalogue.GAMES:
        for module in catalogue.get_entry(name).get_module_names():
            graph.add_import(importer=catalogue.__name__, imported=module)
    return graph


def test_the_committed_pipeline_lists_every_game():
    """If this fails after a game was added, run `alphakit init . --upgrade`."""
    assert (ROOT / "dvc.yaml").read_text(encoding="utf-8") == render_pipeline_file()


def test_every_stage_is_declared():
    assert list(DECLARED) == list(STAGE_BY_GROUP)


@pytest.mark.parametrize("name", DECLARED)
def test_a_stage_depends_on_the_source_that_it_imports_and_no_other(name, import_graph):
    expected, pending = set(), {f"pipelines.stages.{name}"}
    while pending:
        expected |= pending
        parents = {module.rpartition(".")[0] for module in pending} - {""}
        pending = parents.union(*map(import_graph.find_upstream_modules, pending)) - expected
    files = find_stage_files(STAGE_BY_GROUP[name], SMOKE)
    assert {module for module, path in files.items() if path.suffix == ".py"} == expected
    others = [path for path in DECLARED[name]["deps"] if not path.startswith(("artifacts/", "data/", "${"))]
    assert others == []
    suffix = {"az": "_${item}", "ablation": "_${key}"}.get(name, "")
    hash_files = [path for path in DECLARED[name]["deps"] if path.startswith("artifacts/code")]
    assert hash_files == [f"artifacts/code/{name}{suffix}"]


def test_the_code_stage_depends_on_every_package():
    assert CODE_STAGE["deps"] == [*(f"${{code}}/{package}" for package in PACKAGES), ".user_code"]


def test_a_stage_depends_on_the_package_data_that_it_reads():
    def find_data_names(stage):
        return {path.name for path in find_stage_files(stage, SMOKE).values() if path.suffix != ".py"}

    assert {"index.html", "report.md", "paper.yaml"} <= find_data_names("report")
    assert "papers.yaml" in find_data_names("ablation_report") - find_data_names("report")
    assert find_data_names("agz") == set()
    assert "ladder.json" in find_data_names("ablation@stability")
    assert "papers.yaml" not in find_data_names("ablation@stability")


@pytest.mark.parametrize("name", [name for name in DECLARED if name != "ablation"])  # A study names its own.
def test_a_stage_declares_the_settings_that_it_receives(name):
    sections = set(inspect.signature(importlib.import_module(f"pipelines.stages.{name}").main).parameters)
    sections = (
        set(Params.model_fields) - {"ablation", "ablation_report"}
        if "params" in sections
        else sections - {"run"}
    )
    if "games" in sections:
        sections = sections - {"games"} | set(catalogue.get_trainable_games())
    sections |= set() if name in ("ingest", "ablation_report") else {"seed"}
    assert {key.split(".")[0].replace("${item}", "game") for key in DECLARED[name]["params"]} == sections


def test_the_committed_params_are_the_quick_preset():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    committed = subprocess.check_output(["git", "show", ":params.yaml"], cwd=ROOT, text=True)
    assert committed == presets.render_preset("quick")
