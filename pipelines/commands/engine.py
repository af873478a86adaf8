"""The `engine` and `play` commands, which run one player in one game. Few imports keep their start fast."""

import sys
from pathlib import Path
from typing import TextIO, cast

from alphago_zero.player import ZeroPlayer
from alphakit.api.player_spec import (
    create_arena_player,
    create_untrained_player,
    is_external_engine,
    is_untrained,
    resolve_common_game,
    resolve_trained_player,
)
from alphakit.arena.player import Player
from alphakit.core.errors import AlphakitError
from alphakit.core.seeds import derive_seed
from alphakit.games.go.game import Go
from alphakit.networks.inference import Evaluator, Precision
from alphakit.protocols.gtp_engine import GtpEngine
from alphakit.protocols.parallel_evaluator import ParallelEvaluator
from alphakit.protocols.uci_engine import UciEngine

LEAF_BATCH_SIZE_PER_THREAD = 8
MAX_LEAF_BATCH_SIZE = 1024
SIMULATIONS_PER_BATCHED_LEAF = 32  # With larger batches, virtual loss weakens a small search too much.


def _create_single_game_player(
    name: str, game_name: str | None, simulations: int | None, precision: Precision, thread_count: int = 1
) -> Player:
    """Return a player that batches the leaves of one search, instead of the positions of many games."""
    if is_external_engine(name):
        raise AlphakitError(f"an external engine already implements {name[:3].upper()}; run it directly")
    trained = resolve_trained_player(name)
    game = resolve_common_game([name], [trained], name=game_name)
    simulation_count = simulations or getattr(trained and trained.settings, "simulations", 1)
    batch_size = min(LEAF_BATCH_SIZE_PER_THREAD, max(1, simulation_count // SIMULATIONS_PER_BATCHED_LEAF))
    batch_size = min(batch_size * thread_count, MAX_LEAF_BATCH_SIZE)
    player = create_arena_player(
        name, trained, game, precision, simulations=simulations, leaf_batch=batch_size
    )
    if thread_count > 1 and isinstance(player, ZeroPlayer):
        player.evaluator = cast(Evaluator, ParallelEvaluator(player.evaluator, thread_count))
    return player


def _open_input() -> TextIO:
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")  # type: ignore[union-attr]
    return sys.stdin


def play_in_terminal(
    name: str,
    game_name: str | None,
    side: str | None,
    seed: int,
    simulations: int | None,
    handicap: int | None,
    record_path: Path | None,
) -> None:
    from pipelines.commands.record_file import RecordFile
    from pipelines.commands.terminal import TerminalGame

    player = _create_single_game_player(name, game_name, simulations, "fast")
    # In a game whose sides have other names, `black` selects the first side, as it does in Go.
    sides = player.game.sides if set(player.game.sides) == set(Go.sides) else Go.sides
    user_side = sides.index(side.capitalize()) if side else 0
    record_file = RecordFile(player.game, record_path) if record_path else None
    terminal = TerminalGame(player, user_side, derive_seed(seed, "play"), sys.stdout, handicap, record_file)
    terminal.play_game(iter(_open_input()))


def serve_engine(
    name: str,
    game_name: str | None,
    seed: int,
    simulations: int | None,
    precision: Precision,
    *,
    ponder: bool,
) -> None:
    def create_threaded_player(thread_count: int) -> Player:
        return _create_single_game_player(name, game_name, simulations, precision, thread_count)

    player, seed = create_threaded_player(1), derive_seed(seed, "engine")
    if isinstance(player.game, Go):
        create_resized_player = (
            (lambda size: create_untrained_player(name, Go(size))) if is_untrained(name) else None
        )
        engine = GtpEngine(player, create_resized_player, seed, simulations, ponder=ponder)
        engine.serve_commands(_open_input(), sys.stdout)
    else:
        UciEngine(player, seed, simulations, sys.stdout, create_threaded_player).serve_commands(_open_input())
