"""Train the rollout policy and the tree policy."""

from typing import Any

from alphago.patterns.training import score_patterns, train_patterns
from alphago.settings import PatternSettings
from alphakit.arena.player_directory import get_model_path
from alphakit.core.run import RunContext
from alphakit.core.seeds import derive_seed
from pipelines.config.paths import load_expert_games


def main(run: RunContext, ag_rollout: PatternSettings) -> dict[str, Any]:
    train, test = load_expert_games("train"), load_expert_games("test")
    policies = train_patterns(train, ag_rollout, derive_seed(run.seed, run.name))
    policies.provenance = run.provenance
    policies.save(get_model_path(run.output_directory, "patterns"))
    return score_patterns(policies, test) | {"patterns": len(policies.vocabulary)}
