"""Read the data of the report from the stages' outputs."""

import csv
import re
from dataclasses import dataclass
from typing import Any

from alphago_zero.later_methods import list_later_methods
from alphago_zero.settings import LoopSettings
from alphakit.arena.player_directory import list_checkpoints, read_player_card
from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json
from alphakit.core.nested import flatten_values
from alphakit.records.dataset import load_games, read_card
from alphakit.training.validation import check_rules
from pipelines.config.game_sections import get_other_games
from pipelines.config.params import Params
from pipelines.config.paths import get_stage_output, get_tournament_file_name
from pipelines.config.stage_settings import TournamentSettings
from pipelines.presets import get_published_values


@dataclass(frozen=True)
class System:
    title: str
    player: str
    stages: tuple[str, ...]
    colour: str
    game: str = "go"


ALPHAGO = System(
    "AlphaGo",
    "ag_search",
    ("ag_rollout", "ag_sl", "ag_rl", "ag_value_data", "ag_value", "ag_search"),
    "#0072b2",
)
ZERO_SYSTEMS = (
    System("AlphaGo Zero", "agz", ("agz",), "#d55e00"),
    System("AlphaZero", "az_go", ("az_go",), "#009e73"),
)
SYSTEMS = (ALPHAGO, *ZERO_SYSTEMS)
OTHER_GAMES = tuple(
    System(f"AlphaZero, {game}", f"az_{game}", (f"az_{game}",), ZERO_SYSTEMS[1].colour, game)
    for game in get_other_games()
)
EVERY_SYSTEM = (*SYSTEMS, *OTHER_GAMES)


def find_system(player: str) -> System | None:
    """Return the system of a final player or a checkpoint, or None for a baseline."""
    stage = re.sub(r"_step\d+$", "", player)
    return next((system for system in EVERY_SYSTEM if stage in system.stages), None)


def describe_self_play_network(loop: LoopSettings, metrics: dict[str, Any]) -> str:
    """Describe the network that played the self-play games of a run, from its gating `metrics`."""
    promotions, challenges = metrics["promotions"], metrics["challenges"]
    gate = f"{loop.gate.threshold:.0%} gate"
    if not challenges:
        return "The latest network"
    if not promotions:
        return f"The untrained network: none of {challenges} challengers passed the {gate}"
    if promotions == 1 and metrics["step"] == loop.training.steps:
        return f"The untrained network: only the final network passed the {gate}"
    return f"The best network, after a {gate} that {promotions} of {challenges} challengers passed"


class Standings:
    """The results of the tournament in one game."""

    def __init__(self, game: str, tournament: dict[str, Any], settings: TournamentSettings) -> None:
        self.settings = settings.get_round_robin(game)
        self.totals = tournament["by_game"][game]
        self.ratings = {
            rating["player"]: rating for rating in tournament["ratings"] if rating["game"] == game
        }
        self.matches = [match for match in tournament["matches"] if match["game"] == game]
        self.games = load_games(get_stage_output("tournament") / get_tournament_file_name(game))


class ReportData:
    def __init__(self, params: Params) -> None:
        self.params = params
        stages = ["ingest", *(stage for system in EVERY_SYSTEM for stage in system.stages), "tournament"]
        self.metrics = {stage: read_json(get_stage_output(stage) / "metrics.json") for stage in stages}
        self.runs = {stage: read_json(get_stage_output(stage) / "run.json") for stage in stages}
        self.tournament = read_json(get_stage_output("tournament") / "results.json")
        if "differences" not in self.tournament:
            raise AlphakitError("the tournament has no head-to-head games; run `dvc repro tournament` again")
        self.standings = {
            game: Standings(game, self.tournament, params.tournament) for game in self.tournament["by_game"]
        }
        for name, standings in self.standings.items():
            rules = standings.games.game.get_config()
            check_rules(rules, params.create_game(name), get_stage_output("tournament"))
        self.sources = [
            entry["source"] for entry in read_card(get_stage_output("ingest") / "train.h5")["sources"]
        ]

    def get_loop_settings(self, system: System) -> LoopSettings:
        return self.params.agz if system.player == "agz" else getattr(self.params.az, system.game)

    def read_curve(self, stage: str) -> dict[str, list[float]]:
        with (get_stage_output(stage) / "curve.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        return {name: [float(row[name]) for row in rows] for name in rows[0]}

    def get_checkpoint_ratings(self, system: System) -> list[dict[str, Any]]:
        """Return the system's rated players in training order, each with its cumulative games and FLOPs."""
        points, prior_cost, ratings = [], {"games": 0, "flops": 0}, self.standings[system.game].ratings
        for stage in system.stages:
            if stage in ratings:
                for directory in (*list_checkpoints(get_stage_output(stage)), get_stage_output(stage)):
                    card, rating = read_player_card(directory), ratings[directory.name]
                    cost = {name: prior_cost[name] + card["cost"][name] for name in prior_cost}
                    points.append({key: rating[key] for key in ("player", "elo", "low", "high")} | cost)
                    points[-1]["searches"] = card["kind"] != "policy"
            prior_cost = {name: prior_cost[name] + self.metrics[stage].get(name, 0) for name in prior_cost}
        return points

    def get_cost(self, system: System) -> dict[str, Any]:
        def sum_metric(name: str, stages: tuple[str, ...] = system.stages) -> Any:
            return sum(self.metrics[stage].get(name, 0) for stage in stages)

        return {
            "expert_games": self.metrics["ingest"]["splits"]["train"] if system is ALPHAGO else 0,
            "games": sum_metric("games"),
            "samples": sum_metric("samples"),
            "flops": sum_metric("flops"),
            "parameters": sum_metric(
                "parameters", tuple(stage for stage in system.stages if stage != "ag_rl")
            ),
            "seconds": round(sum(self.runs[stage]["seconds"] for stage in system.stages), 1),
        }

    def list_scaled_settings(self) -> list[dict[str, Any]]:
        values = flatten_values(self.params.model_dump())
        return [
            {"setting": key, "ours": values[key], "paper": value}
            for key, value in get_published_values().items()
            if values[key] != value
        ]

    def list_gate_failures(self) -> list[str]:
        """Return a sentence for each system whose gate promoted no network."""
        return [
            f"{system.title}: no network passed the gate, so the untrained network played the self-play "
            "games, and the rated player is the latest network, not a gated one."
            for system in (*ZERO_SYSTEMS, *OTHER_GAMES)
            if self.metrics[system.player]["challenges"] and not self.metrics[system.player]["promotions"]
        ]

    def list_later_methods(self) -> list[str]:
        """Return a sentence for each enabled method that is in none of the three papers."""
        notes = [
            f"{ALPHAGO.title}: {stage} was trained with AdamW."
            for stage in ("ag_sl", "ag_rl", "ag_value")
            if getattr(self.params, stage).training.optimizer == "adamw"
        ]
        for system in (*ZERO_SYSTEMS, *OTHER_GAMES):
            loop = self.get_loop_settings(system)
            if system.game == "go" and (first_pass_move := loop.self_play.no_pass_before):
                notes.append(f"{system.title}: no passing before move {first_pass_move} in self-play.")
            if loop.search.first_play == "parent":
                notes.append(f"{system.title}: an unvisited edge takes its parent's value minus a reduction.")
            if loop.window_fraction < 1:
                notes.append(f"{system.title}: the replay window grows with the number of games played.")
            if loop.network.factory:
                notes.append(f"{system.title}: the network of {loop.network.factory}, not the paper's.")
            if loop.training.optimizer == "adamw":
                notes.append(f"{system.title}: trained with AdamW.")
            notes += [f"{system.title}: trained with {method}." for method in list_later_methods(loop)]
        return notes

    def collect_results(self) -> dict[str, Any]:
        """Return the content of results.json."""
        return self.tournament | {
            "costs": {system.player: self.get_cost(system) for system in EVERY_SYSTEM},
            "learning": {system.player: self.get_checkpoint_ratings(system) for system in EVERY_SYSTEM},
            "metrics": self.metrics,
            "runs": self.runs,
            "expert_sources": self.sources,
            "scaled_settings": self.list_scaled_settings(),
            "later_work": self.list_later_methods(),
            "params": self.params.model_dump(exclude={"ablation", "ablation_report"}),
        }
