"""The key under which a stage's run is saved."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from pipelines.config.params import Params
from pipelines.provenance import Provenance

from helpers import ROOT, SMOKE


def test_the_report_accepts_the_manuals_study_whose_budget_sets_only_some_keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs/ablations.md").read_text(encoding="utf-8")
    sections = YAML(typ="safe").load(re.search(r"```yaml\n(ablation:.*?)```", manual, re.DOTALL)[1])
    assert "games" in sections["ablation"]["weight_decay"]["budget"]["self_play"]
    params = Params.parse(SMOKE.model_dump() | sections, "the manual")
    assert Provenance("ablation_report", params).budget == {}


def test_a_dependency_that_the_user_added_to_dvc_yaml_changes_the_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipeline = (ROOT / "dvc.yaml").read_text(encoding="utf-8")
    Path("dvc.yaml").write_text(
        pipeline.replace("- artifacts/code/agz\n", "- artifacts/code/agz\n      - a.json\n")
    )
    keys = []
    for content in ("1", "2", "1"):
        Path("a.json").write_text(content)
        keys.append(Provenance("agz", SMOKE).key)
    assert keys[0] == keys[2] != keys[1]
