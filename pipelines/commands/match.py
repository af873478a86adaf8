"""The `match` command."""

import contextlib
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from alphakit.api.player_spec import create_arena_player, resolve_common_game, resolve_trained_player
from alphakit.arena.adjudication import select_scoring_rules
from alphakit.arena.game_runner import GameSnapshot, GameSpec, play_batches
from alphakit.arena.match import count_results, create_match_specs, summarize_match
from alphakit.core.errors import AlphakitError
from alphakit.core.progress import Progress, log
from alphakit.core.seeds import derive_seed
from alphakit.core.shutdown import exit_now
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.networks.inference import Precision
from alphakit.records.formats import save_records
from alphakit.records.record import Ending, GameRecord
from pipelines.commands.record_file import validate_record_path

POLL_INTERVAL_SECONDS = 0.05

StopReason = Exception | signal.Signals | None


@contextlib.contextmanager
def _queue_signals() -> Iterator[queue.SimpleQueue[StopReason]]:
    """Yield a queue that receives each terminating signal, instead of its default handler."""
    stop_reasons: queue.SimpleQueue[StopReason] = queue.SimpleQueue()
    previous_handlers = {
        number: signal.signal(number, lambda received, _: stop_reasons.put(signal.Signals(received)))
        for number in signal.Signals
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield stop_reasons
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _play_until_stopped(
    game: Game, game_specs: Sequence[GameSpec], stop_reasons: queue.SimpleQueue[StopReason]
) -> tuple[list[GameRecord], StopReason]:
    """Return the finished games in order of index, and the error or signal that stopped the others.

    The games run in a background thread, so a signal does not wait for a search or an engine.
    """
    records: list[GameRecord] = []
    stop_reason: StopReason = None

    def collect_games(snapshots: list[GameSnapshot]) -> None:
        records.extend([snapshot.record for snapshot in snapshots])
        progress.advance(len(snapshots))

    def run_games() -> None:
        try:
            play_batches(game, game_specs, collect_games)
        except Exception as error:
            stop_reasons.put(error)
        else:
            stop_reasons.put(None)

    # After SIGHUP, the closing line of the progress bar cannot be written.
    with contextlib.suppress(OSError), Progress("match", len(game_specs), "games") as progress:
        threading.Thread(target=run_games).start()
        while stop_reasons.empty():  # A blocked `get` would miss a signal that another thread receives.
            time.sleep(POLL_INTERVAL_SECONDS)
        if stop_reason := stop_reasons.get():
            raise InterruptedError  # Suppressed above. The caller's message replaces the closing line.
    return sorted(records, key=lambda record: record.index), stop_reason


def _format_partial_result(game: Game, records: Sequence[GameRecord], game_count: int) -> str:
    text = f"{len(records)} of {game_count} games finished"
    if records:
        text += " (for A, wins: {wins}, draws: {draws}, losses: {losses})".format(
            **count_results(game, records)
        )
    return text


def play_match(
    names: tuple[str, str],
    games: int,
    seed: int,
    *,
    simulations: int | None,
    opening_moves: int,
    handicap: int | None,
    rules: dict[str, Any],
    precision: Precision,
    record: Path | None,
    on_stop: Callable[[dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Play `games` games between the players `names`, and return the result.

    Args:
        rules: Keywords for `resolve_common_game`.
        on_stop: Receives the counts of the finished games if a signal or an error stops the match.
    """
    trained_players = [resolve_trained_player(name) for name in names]
    game = resolve_common_game(names, trained_players, **rules)
    if record:
        validate_record_path(game, record)
    player_a, player_b = (
        create_arena_player(name, trained_player, game, precision, simulations=simulations)
        for name, trained_player in zip(names, trained_players, strict=True)
    )
    indices, start_actions = range(games), []
    if handicap is not None:  # A is White in games with an odd index, and passes between the stones.
        if not isinstance(game, Go):
            raise AlphakitError(f"--handicap is for Go, not {game.name}")
        indices = range(1, 2 * games, 2)
        start_actions = [
            move for stone in game.get_handicap_setup(handicap).tolist() for move in (game.pass_action, stone)
        ][1:]
    game_specs = create_match_specs(
        player_a,
        player_b,
        indices,
        derive_seed(seed, "match"),
        start=start_actions,
        opening_moves=opening_moves,
        may_resign=True,
    )
    with _queue_signals() as stop_reasons:
        records, stop_reason = _play_until_stopped(game, game_specs, stop_reasons)
        status = _format_partial_result(game, records, games)
        if record and records:
            try:
                save_records(record, select_scoring_rules(game, (player_a, player_b)), records)
                status += f", and are saved in {record}"
            except OSError as error:
                status += f", but could not be saved in {record}"
                stop_reason = stop_reason or error
    if stop_reason and on_stop:
        counts = count_results(game, records) if records else dict.fromkeys(("wins", "draws", "losses"), 0)
        with contextlib.suppress(OSError):
            on_stop({"a": player_a.name, "b": player_b.name, "stopped": True, "games": len(records)} | counts)
    if isinstance(stop_reason, signal.Signals):
        exit_now(f"the match was stopped by {stop_reason.name}; {status}", 128 + stop_reason)
    if isinstance(stop_reason, AlphakitError | OSError):
        raise AlphakitError(f"{stop_reason}; {status}") from stop_reason
    if stop_reason:
        log(status)
        raise stop_reason
    endings = {
        ending.name.lower(): sum(game_record.ending == ending for game_record in records)
        for ending in list(Ending)[1:]
    }
    return {"a": player_a.name, "b": player_b.name} | summarize_match(game, records) | {"endings": endings}
