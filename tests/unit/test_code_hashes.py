"""The user's files that a stage's code hash covers."""

from pathlib import Path

import pytest

from alphakit.core.nested import merge_values
from pipelines.code_hashes import find_stage_files
from pipelines.config.params import Params
from pipelines.config.stage_names import get_stage_names
from pipelines.provenance import Provenance
from pipelines.source_files import SourceFinder

from helpers import SMOKE

USER_FILES = {
    "nets/__init__.py": "raise SystemExit('must not run')",
    "nets/tower.py": "import numpy, os\nfrom . import blocks\ndef build():\n    from layers.gate import Gate",
    "nets/blocks.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import unused",
    "layers/gate.py": "a syntax error",
    "unused.py": "",
}
FACTORY = {"network": {"factory": "nets.tower:build"}}


@pytest.fixture(autouse=True)
def change_to_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in USER_FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def create_params(**study):
    required_keys = {
        "title": "Custom",
        "depends_on": {"paths": ["artifacts/code/ablation"], "settings": "agz"},
    }
    return Params.parse(SMOKE.model_dump() | {"ablation": {"custom": required_keys | study}}, "params.yaml")


def find_added_names(params):
    return find_stage_files("ablation@custom", params).keys() - find_stage_files("ablation", params).keys()


@pytest.mark.parametrize("study", [{"budget": FACTORY, "arms": {"a": {}}}, {"arms": {"a": {"set": FACTORY}}}])
def test_a_study_covers_its_factory_and_the_local_modules_that_it_imports(study):
    names = find_added_names(create_params(train="agz", **study))
    assert names == {"nets", "nets.tower", "nets.blocks", "layers.gate"}


def test_a_factory_is_a_dependency_of_the_stages_that_train_with_it_and_no_other():
    params = Params.parse(merge_values(SMOKE.model_dump(), {"az": {"go": FACTORY}}), "params.yaml")
    finder = SourceFinder()
    stages = {
        stage for stage in get_stage_names(params) if "nets.tower" in find_stage_files(stage, params, finder)
    }
    assert stages == {"az@go", "ablation@three_games"}


def test_a_study_covers_the_players_that_dvc_does_not_track():
    arms = {"a": {"player": "alphazero-chess,c_init=1"}, "b": {"player": "nets"}, "c": {"player": "random"}}
    assert {"alphazero-chess/network.safetensors", "nets/tower.py"} <= find_added_names(
        create_params(arms=arms)
    )


def test_the_key_of_a_study_covers_an_output_that_dvc_tracks_only_through_a_later_stage():
    depends_on = {"paths": ["artifacts/ag_search"], "settings": "go"}
    params = create_params(arms={"a": {"player": "artifacts/ag_rl"}}, depends_on=depends_on)
    previous_key = Provenance("ablation@custom", params).key
    Path("artifacts/ag_rl").mkdir(parents=True)
    Path("artifacts/ag_rl/policy.safetensors").touch()
    assert Provenance("ablation@custom", params).key != previous_key


def test_installing_an_engine_changes_the_key_of_its_study():
    params = create_params(arms={"a": {"player": "gtp:engine -model 'my model.gz'"}})
    key_without_model = Provenance("ablation@custom", params).key
    Path("my model.gz").touch()
    assert Provenance("ablation@custom", params).key != key_without_model
