"""Assemble the AlphaGo player, and play it against its policy network without search."""

from typing import Any

from alphago.models import load_policy_model, load_value_model
from alphago.patterns.policies import PatternPolicies
from alphago.player import AlphaGoPlayer
from alphago.raw_policy import RawPolicyPlayer
from alphago.settings import AssemblySettings
from alphakit.arena.match import play_evaluation_match
from alphakit.arena.player_directory import PlayerWriter, get_model_path
from alphakit.core.files import read_json
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings
from alphakit.networks.inference import Evaluator
from pipelines.config.paths import get_stage_output

NETWORK_STAGES = ("ag_sl", "ag_rl", "ag_value_data", "ag_value")


def main(run: RunContext, go: GoSettings, ag_search: AssemblySettings) -> dict[str, Any]:
    game = Go(go.size, go.komi)
    policy = load_policy_model(get_stage_output("ag_sl"), game)  # The search is stronger with SL priors.
    value = load_value_model(get_stage_output("ag_value"), game)
    # Patterns are local, so they fit any board size.
    patterns = PatternPolicies.load(get_model_path(get_stage_output("ag_rollout"), "patterns"))
    stage_metrics = [read_json(get_stage_output(stage) / "metrics.json") for stage in NETWORK_STAGES]
    cost = {name: sum(metrics[name] for metrics in stage_metrics) for name in run.get_cost()}
    writer = PlayerWriter(run, "alphago", game, ag_search.search, parts_cost=cost)
    writer.save_final(patterns=patterns, policy=policy, value=value)
    player = AlphaGoPlayer(
        run.name, game, patterns.create_tables(), Evaluator(policy), Evaluator(value), ag_search.search
    )
    raw_policy = RawPolicyPlayer("ag_sl", game, player.policy)
    return {"against_ag_sl": play_evaluation_match(run, player, raw_policy, ag_search.test_games)}
