"""The `evaluate` command, which scores a player's networks on recorded games."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphakit.api.player_spec import resolve_trained_player
from alphakit.core.errors import AlphakitError
from alphakit.core.progress import Progress, log
from alphakit.games.interface import Game
from alphakit.networks.inference import Precision
from alphakit.networks.scoring import Scorer, has_comparable_result, select_non_pass_positions
from alphakit.records.dataset import GamesWriter, load_games
from alphakit.records.ingest import UsableGames
from alphakit.records.verification import load_verified


def _merge_sources(sources: Sequence[str], game: Game, path: Path) -> None:
    """Write the games of the datasets and record files in `sources` to one dataset at `path`."""
    datasets = [source for source in sources if source.endswith(".h5")]
    with GamesWriter(path, game) as writer:
        for source in datasets:
            games = load_verified(Path(source))
            if games.game.title != game.title:
                raise AlphakitError(
                    f"{source} holds {games.game.title} games, not this player's {game.title} ones"
                )
            for record in games:
                writer.add_games([record])
        if record_sources := [source for source in sources if source not in datasets]:
            for record, _ in UsableGames(record_sources, game):
                writer.add_games([record])


def evaluate_player(
    name: str, sources: Sequence[str], max_positions: int | None, symmetry_count: int, precision: Precision
) -> dict[str, Any]:
    """Return the move accuracy and value error of the player `name` on the games in `sources`."""
    if (trained := resolve_trained_player(name)) is None:
        raise AlphakitError(f"{name} has no network to evaluate")
    if symmetry_count > len(trained.game.symmetries):
        raise AlphakitError(f"{trained.game.name} has no symmetries to average over")
    scores: dict[str, Any] = {"positions": 0, "accuracy": None, "value_mse": None}
    with tempfile.TemporaryDirectory() as directory:
        _merge_sources(sources, trained.game, Path(directory, "games.h5"))
        games = load_games(Path(directory, "games.h5"))
        rows, plies = select_non_pass_positions(games, max_positions)
        if not len(rows):
            raise AlphakitError("these records hold no moves")
        with Progress("evaluating", len(rows) * len(trained.encodings), "positions") as progress:
            for role, encoding in trained.encodings.items():
                scorer = Scorer(trained.create_evaluator(role, precision), encoding, symmetry_count)
                scores |= scorer(games, rows, plies, progress)
        if "value_spread" in scores:
            scores["value_positions"] = int(has_comparable_result(games, rows).sum())
            if other_komi_count := int((games.columns["komi"][rows] != trained.game.komi).sum()):
                log(
                    f"value_mse leaves out {other_komi_count:,} of {len(rows):,} positions, because their "
                    f"komi is not the {trained.game.komi:g} that the network was trained for"
                )
    return scores
