"""The trained arms in `.work/trained_arms`, which all studies share. This module does not import torch.

The key of a run is a hash of its stage, settings, rules, inputs, code and seed. It does not depend on the
study, so a study with more seeds, or another study with the same control, finds the finished runs.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from alphakit.core.nested import flatten_values
from alphakit.core.seeds import derive_seed
from pipelines.ablation.design import (
    get_arm_inputs,
    get_initial_weights_inputs,
    get_section_key,
    resolve_arm_settings,
)
from pipelines.config.params import Params
from pipelines.config.stage_names import get_stage_game
from pipelines.file_hashes import compute_code_hash, hash_input
from pipelines.source_files import SourceFinder

SAVED_ARMS = "trained_arms"
TRAINING_MODULE = "pipelines.ablation.procedures"


def get_training_seed(params: Params, seed_number: int) -> int:
    """Return the random seed that every arm of every study uses for its seed `seed_number`."""
    return derive_seed(params.seed, "trained arm", seed_number)


def describe_trained_arms(params: Params, study_name: str) -> dict[str, dict[str, Any]]:
    """Return each trained arm's provenance: its `settings`, and the hashes of its `inputs` and `code`."""
    study, finder, descriptions = params.ablation[study_name], SourceFinder(), {}
    for arm_name in filter(study.is_trained_arm, study.arms):
        stage = str(study.get_arm_stage(arm_name))
        game_name, prefix = get_stage_game(stage), f"{get_section_key(stage)}."
        rules = getattr(params.apply_study_rules(study), game_name).model_dump()
        settings = flatten_values(resolve_arm_settings(params, study_name, arm_name).model_dump(), prefix)
        factory_module = (settings.get(f"{prefix}network.factory") or "").partition(":")[0]
        descriptions[arm_name] = {
            "settings": flatten_values(rules, f"{game_name}.") | settings,
            "inputs": {
                path.name if path.is_absolute() else path.as_posix(): hash_input(path, include_timings=False)
                for path in map(
                    Path,
                    get_arm_inputs(study, arm_name)
                    + get_initial_weights_inputs(params, study_name, arm_name),
                )
            },
            "code": compute_code_hash(finder.find_files([TRAINING_MODULE, factory_module])),
        }
    return descriptions


def compute_arm_key(description: dict[str, Any], training_seed: int) -> str:
    return hashlib.sha256(json.dumps([description, training_seed]).encode()).hexdigest()[:16]


def compute_arm_keys(params: Params, study_name: str) -> dict[tuple[str, int], str]:
    """Return the key of each training run of a study, by its arm's name and its seed's number."""
    return {
        (arm_name, seed_number): compute_arm_key(description, get_training_seed(params, seed_number))
        for arm_name, description in describe_trained_arms(params, study_name).items()
        for seed_number in range(1, params.ablation[study_name].seeds + 1)
    }
