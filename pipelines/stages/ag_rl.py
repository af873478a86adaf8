"""Improve the policy network by playing against its earlier versions."""

from typing import Any

from alphago.reinforce import train_reinforce_policy
from alphago.settings import ReinforceSettings
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings
from pipelines.config.paths import find_baseline, get_stage_output


def main(run: RunContext, go: GoSettings, ag_rl: ReinforceSettings) -> dict[str, Any]:
    game, baseline = Go(go.size, go.komi), find_baseline(ag_rl.baseline)
    return train_reinforce_policy(game, get_stage_output("ag_sl"), ag_rl, run, baseline=baseline).metrics
