"""Play the games that the value network learns from."""

from typing import Any

from alphago.models import load_policy_model
from alphago.raw_policy import RawPolicyPlayer
from alphago.settings import ValueDataSettings
from alphago.value_data import write_value_data
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings
from alphakit.networks.inference import Evaluator
from pipelines.config.paths import get_stage_output


def main(run: RunContext, go: GoSettings, ag_value_data: ValueDataSettings) -> dict[str, Any]:
    game = Go(go.size, go.komi)
    models = {stage: load_policy_model(get_stage_output(stage), game) for stage in ("ag_sl", "ag_rl")}
    supervised, reinforced = (
        RawPolicyPlayer(f"{stage} {model.weights_hash}", game, Evaluator(model))
        for stage, model in models.items()
    )
    return write_value_data(run, supervised, reinforced, ag_value_data) | run.get_cost()
