"""Rate the three systems, their components, their checkpoints and the baselines."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from alphakit.api.player_loader import TrainedPlayer
from alphakit.arena.player import Player
from alphakit.arena.player_directory import list_checkpoints
from alphakit.arena.tournament import measure_differences, play_round_robin
from alphakit.core.files import write_json
from alphakit.core.run import RunContext
from alphakit.games.interface import Game
from alphakit.records.dataset import save_games
from alphakit.search.alpha_beta import AlphaBetaPlayer
from alphakit.search.baselines import RandomPlayer, UctPlayer
from alphakit.training.validation import check_rules
from pipelines.config.paths import get_stage_output, get_tournament_file_name
from pipelines.config.stage_settings import RoundRobinSettings, TournamentSettings

GO_ONLY_STAGES = ("ag_sl", "ag_rl", "ag_search", "agz")
FINISHED_SYSTEMS = ("ag_search", "agz", "az_go")
TOTAL_KEYS = ("games", "distinct_games", "first_player_wins")


def _find_players(game: Game) -> list[TrainedPlayer]:
    """Return each stage's checkpoints and final player, all of which must follow the rules of `game`."""
    players = []
    for stage in (*(GO_ONLY_STAGES if game.name == "go" else ()), f"az@{game.name}"):
        stage_directory = get_stage_output(stage)
        for directory in (*list_checkpoints(stage_directory), stage_directory):
            players.append(player := TrainedPlayer(directory))
            check_rules(player.game.get_config(), game, stage_directory)
    return players


def _rate_players(
    run: RunContext, game: Game, trained: list[TrainedPlayer], settings: RoundRobinSettings
) -> dict[str, Any]:
    players: list[Player] = [
        RandomPlayer(game),
        UctPlayer(game, settings.uct_simulations),
        AlphaBetaPlayer(game, settings.alphabeta_depth),
        *(player.load(simulations=settings.simulations) for player in trained),
    ]
    results, records = play_round_robin(run, players, settings.openings, settings.opening_moves)
    if run.distributed.is_global_zero:
        save_games(
            run.output_directory / get_tournament_file_name(game.name),
            game,
            records,
            content="tournament",
            provenance=run.provenance,
        )
    return results


def _compare_systems(run: RunContext, settings: TournamentSettings) -> list[dict[str, Any]]:
    """Return the Elo differences between the finished Go systems, from games of their own."""
    systems = [
        TrainedPlayer(get_stage_output(stage)).load(simulations=settings.simulations)
        for stage in FINISHED_SYSTEMS
    ]
    run = dataclasses.replace(run, name="head to head")  # The name seeds the openings.
    return measure_differences(
        run, systems, settings.openings, settings.opening_moves, settings.head_to_head_games
    )


def main(run: RunContext, games: Sequence[Game], tournament: TournamentSettings) -> dict[str, Any]:
    """Play a round robin for each of `games`, write results.json, and return the stage's metrics."""
    players = {game.name: _find_players(game) for game in games}  # Validate all inputs before any game.
    by_game = {
        game.name: _rate_players(run, game, players[game.name], tournament.get_round_robin(game.name))
        for game in games
    }
    results = {
        "differences": _compare_systems(run, tournament) if "go" in by_game else [],
        "anchor": by_game[games[0].name]["anchor"],
        **{key: sum(result[key] for result in by_game.values()) for key in TOTAL_KEYS},
        "by_game": {name: {key: result[key] for key in TOTAL_KEYS} for name, result in by_game.items()},
        **{
            key: [row for result in by_game.values() for row in result[key]] for key in ("ratings", "matches")
        },
    }
    if run.distributed.is_global_zero:
        write_json(run.output_directory / "results.json", results)
    return {"games": results["games"]} | {
        "elo" if name == "go" else f"elo_{name}": {row["player"]: row["elo"] for row in result["ratings"]}
        for name, result in by_game.items()
    }
