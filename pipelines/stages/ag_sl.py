"""Train the SL policy network on expert moves."""

from typing import Any

from alphago.settings import SupervisedSettings
from alphago.supervised import train_supervised_policy
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings
from pipelines.config.paths import load_expert_splits


def main(run: RunContext, go: GoSettings, ag_sl: SupervisedSettings) -> dict[str, Any]:
    game = Go(go.size, go.komi)
    return train_supervised_policy(game, *load_expert_splits(game), ag_sl, run).metrics
