"""Print the error of AlphaGo's value network and of its rollouts on held-out value data, by move number."""

import argparse
import itertools
from pathlib import Path

import numpy as np

from alphago.models import load_value_model
from alphago.patterns.estimates import compute_rollout_values
from alphago.patterns.policies import PatternPolicies
from alphago.planes import VALUE_PLANES
from alphakit.arena.player_directory import get_model_path
from alphakit.networks.inference import Evaluator
from alphakit.records.dataset import load_games
from alphakit.records.replay import build_positions

ROLLOUT_COUNT = 50
MOVE_BOUNDS = (0, 30, 50, 70, 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", type=Path, help="the output of ag_search")
    parser.add_argument("games", type=Path, help="test.h5 of ag_value_data")
    arguments = parser.parse_args()
    games = load_games(arguments.games)
    evaluator = Evaluator(load_value_model(arguments.player, games.game))
    tables = PatternPolicies.load(get_model_path(arguments.player, "patterns")).create_tables()
    all_plies = games.columns["example_ply"]
    print(
        "| Moves | Positions | Value network | Rollouts | Difference |\n| --- | ---: | ---: | ---: | ---: |"
    )
    for low, high in itertools.pairwise(MOVE_BOUNDS):
        rows = np.flatnonzero((low < all_plies) & (all_plies <= high))
        plies = all_plies[rows]
        positions, outcomes = build_positions(games, rows, plies), games.get_outcomes(rows, plies)
        values = evaluator(VALUE_PLANES(games.game, positions, rows % 8))["value"].ravel()
        network_errors = (outcomes - values) ** 2
        rollout_errors = (outcomes - compute_rollout_values(positions, tables, ROLLOUT_COUNT, 1)) ** 2
        differences = network_errors - rollout_errors
        print(
            f"| {plies.min()} to {plies.max()} | {len(rows):,} | {network_errors.mean():.3f} "
            f"| {rollout_errors.mean():.3f} "
            f"| {differences.mean():+.3f} ± {1.96 * differences.std() / len(rows) ** 0.5:.3f} |"
        )


if __name__ == "__main__":
    main()
