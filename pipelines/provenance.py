"""The provenance of a stage: its settings, and hashes of its code and of its inputs in dvc.yaml."""

import hashlib
import json
import re
import shutil
from fractions import Fraction
from pathlib import Path
from typing import Any

from alphakit.api.player_spec import is_external_engine
from alphakit.core.nested import flatten_values, read_yaml
from alphakit.networks.model import load_weights
from alphakit.records.dataset import read_card
from pipelines.ablation.design import get_study_inputs
from pipelines.code_hashes import CODE_STAGE, HASH_DIRECTORY, find_stage_files
from pipelines.config.params import Params
from pipelines.config.paths import ARTIFACTS
from pipelines.config.pipeline_file import get_stage_declaration
from pipelines.config.study_settings import Study
from pipelines.file_hashes import compute_code_hash, hash_input

BUDGET_KEY_SUFFIXES = (
    "training.steps",
    "self_play.games",
    "ag_value_data.games",
    "test_games",
    "openings",
    "head_to_head_games",
)
"""The suffixes of the dotted keys that may be raised without restarting the stage."""


def _split_budget(settings: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """Return the fixed settings and the budget.

    Self-play can continue only with the same steps per iteration, and after whole iterations.
    """
    budget = {
        key: value
        for key, value in settings.items()
        if key.endswith(BUDGET_KEY_SUFFIXES) and not key.startswith("ablation.")
    }
    fixed = {key: value for key, value in settings.items() if key not in budget}
    for loop in [key.removesuffix("self_play.games") for key in budget if key.endswith("self_play.games")]:
        games, steps = budget[f"{loop}self_play.games"], budget[f"{loop}training.steps"]
        has_whole_iterations = games % settings[f"{loop}self_play.games_per_iteration"] == 0
        fixed["pace"] = str(Fraction(steps, games)) if has_whole_iterations else [steps, games]
    return fixed, budget


def _split_study_budget(settings: dict[str, Any], study: str) -> tuple[dict[str, Any], dict[str, int]]:
    """Return the fixed settings and the budget of a study, which is its `games` alone."""
    games_key = f"ablation.{study}.games"
    fixed = {key: value for key, value in settings.items() if key != games_key}
    return fixed, {games_key: settings[games_key]}


def _hash_study_inputs(study: Study) -> list[str]:
    """Hash what a study reads beyond its `depends_on`: earlier stages' outputs, and its engines' files."""
    commands = " ".join(
        player[4:] for player in map(study.get_arm_player, study.arms) if is_external_engine(player)
    )
    tokens = [token.strip("'\"") for token in re.findall(r"\".*?\"|'.*?'|[^\s,]+", commands)]
    engine_files = filter(
        Path.is_file, (Path(shutil.which(token) or token) for token in dict.fromkeys(tokens))
    )
    artifacts = (path for path in map(Path, get_study_inputs(study)) if path.is_relative_to(ARTIFACTS))
    return [hash_input(path, include_timings=False) for path in (*artifacts, *engine_files)]


def _read_sources(inputs: list[Path]) -> list[dict[str, str]]:
    """Return the source collections of games that `inputs` were derived from, without duplicates."""
    sources = []
    for path in (path for path in inputs if path.is_file() and path.suffix in (".h5", ".safetensors")):
        card = read_card(path) if path.suffix == ".h5" else load_weights(path)[1]
        sources += card.get("sources") or (card.get("provenance") or {}).get("sources", [])
    return list({source["sha256"]: source for source in sources}.values())


def _read_added_dependencies(stage_name: str) -> list[str]:
    """Return the literal paths that the user added to the stage's `deps` in the workspace's dvc.yaml."""
    path = Path("dvc.yaml")
    stages = read_yaml(path).get("stages", {}) if path.is_file() else {}
    if CODE_STAGE not in stages:  # An earlier release's dvc.yaml lists source files.
        return []
    stage, shipped_paths = stages.get(stage_name, {}), get_stage_declaration(stage_name)["deps"]
    paths = stage.get("do", stage).get("deps", [])
    return [path for path in paths if path not in shipped_paths and "${" not in path]


class Provenance:
    """`key` excludes `budget`, so that raising it leaves the key and the cards of earlier work valid."""

    def __init__(self, stage: str, params: Params) -> None:
        name, _, item = stage.partition("@")
        declaration = get_stage_declaration(name)
        variables = {"item": item, "expert.path": params.expert.path}
        study_hashes = []
        if name == "ablation":
            depends_on = params.ablation[item].depends_on
            variables = {"key": item, "item.depends_on.settings": depends_on.settings}
            variables |= {f"item.depends_on.paths[{index}]": depends_on.paths[index] for index in (0, -1)}
            study_hashes = _hash_study_inputs(params.ablation[item])

        def interpolate(texts: list[str]) -> list[str]:
            return [re.sub(r"\$\{(.*?)\}", lambda match: variables[match[1]], text) for text in texts]

        sections = tuple(f"{key}." for key in interpolate(declaration["params"]))
        values = flatten_values(params.model_dump())
        values = {key: value for key, value in values.items() if f"{key}.".startswith(sections)}
        settings, self.budget = (
            _split_study_budget(values, item) if name == "ablation" else _split_budget(values)
        )
        dependencies = map(Path, interpolate([*declaration["deps"], *_read_added_dependencies(name)]))
        self._inputs = [path for path in dependencies if not path.is_relative_to(HASH_DIRECTORY)]
        self.code_hash = compute_code_hash(find_stage_files(stage, params))
        self._metadata = {
            "settings": settings,
            "inputs": {
                path.as_posix(): hash_input(path, include_timings=name == "report") for path in self._inputs
            },
            "code": self.code_hash,
        }
        self.key = hashlib.sha256(json.dumps([self._metadata, study_hashes]).encode()).hexdigest()[:16]

    def has_same_dependencies(self, other: Provenance) -> bool:
        """Return whether the settings and inputs are equal. The code may differ."""
        names = ("settings", "inputs")
        return self.budget == other.budget and all(
            self._metadata[name] == other._metadata[name] for name in names
        )

    def create_card(self) -> dict[str, Any]:
        """Return the provenance for stored files. They are shared, so absolute paths become file names."""
        text = json.dumps(self._metadata | {"sources": _read_sources(self._inputs)})
        for path in self._inputs:
            if path.is_absolute():
                text = text.replace(json.dumps(path.as_posix())[:-1], json.dumps(path.name)[:-1])
        return dict(json.loads(text))
