"""Train the value network."""

from typing import Any

from alphago.models import load_policy_model
from alphago.settings import ValueSettings
from alphago.value import train_value_network
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings
from pipelines.config.paths import get_stage_output, load_value_splits


def main(run: RunContext, go: GoSettings, ag_value: ValueSettings) -> dict[str, Any]:
    game = Go(go.size, go.komi)
    splits = load_value_splits(get_stage_output("ag_value_data"), game)
    policy = load_policy_model(get_stage_output("ag_sl"), game) if ag_value.starts_from_policy else None
    return train_value_network(game, *splits, ag_value, run, initial_policy=policy).metrics
