"""Distribute games over the ranks of a stage by game index, and gather their records."""

import dataclasses
import shutil
from collections.abc import Sequence

from alphakit.arena.game_runner import GameSnapshot, GameSpec, play_batches
from alphakit.arena.journal import JOURNAL_DIRECTORY, Journal
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext
from alphakit.games.interface import Game
from alphakit.records.record import GameRecord


def play_games_distributed(
    run: RunContext,
    game: Game,
    specs: Sequence[GameSpec],
    progress: Progress | None = None,
    *,
    save_all: bool = False,
    batches_per_thread: int = 1,
) -> list[GameRecord]:
    """Return the same records on every rank, sorted by index, and add their cost to `run`.

    Finished games in the run's journal are not played again. If `save_all` is true, every game is written to
    the journal even if no periodic save is due, so that a later run with a larger budget can reuse it.
    `batches_per_thread` is passed to `play_batches`.
    """
    distributed = run.distributed
    journal = Journal(run.scratch_directory, game, specs, distributed.rank)
    saved_snapshots = {index: snapshot for index, (snapshot, _) in journal.read_games().items()}
    distributed.barrier()  # No rank adds to the journal until all have read it.
    remaining_specs = [
        spec
        for spec in specs
        if spec.index not in saved_snapshots or not saved_snapshots[spec.index].is_finished
    ]
    local_specs = [
        dataclasses.replace(spec, resume_from=saved_snapshots[spec.index])
        if spec.index in saved_snapshots
        else spec
        for spec in remaining_specs[distributed.rank :: distributed.world_size]
    ]
    if progress:
        progress.skip(len(specs) - len(remaining_specs))

    def record_finished_games(snapshots: list[GameSnapshot]) -> None:
        journal.add_games(snapshots)
        if progress:
            progress.advance(len(snapshots) * distributed.world_size)

    play_batches(
        game,
        local_specs,
        record_finished_games,
        journal.save_unfinished,
        batches_per_thread=batches_per_thread,
    )
    if distributed.world_size > 1 or save_all:
        journal.flush_games()
    distributed.barrier()
    snapshots_by_index = journal.read_games() | {
        snapshot.record.index: (snapshot, distributed.rank) for snapshot in journal.unsaved
    }
    distributed.barrier()
    for snapshot, rank in snapshots_by_index.values():
        run.games_per_rank[rank % distributed.world_size] += 1
        run.flops += snapshot.flops
    return [snapshots_by_index[index][0].record for index in sorted(snapshots_by_index)]


def clear_journal(run: RunContext) -> None:
    """Delete the journal. Call it on rank 0, after a checkpoint has made the journal's games redundant."""
    shutil.rmtree(run.scratch_directory / JOURNAL_DIRECTORY, ignore_errors=True)
