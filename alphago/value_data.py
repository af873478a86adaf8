"""Games with one training position each (Silver et al. 2016, Methods: Value network: regression)."""

import contextlib

import numpy as np

from alphago.settings import ValueDataSettings
from alphakit.arena.distributed import clear_journal, play_games_distributed
from alphakit.arena.game_runner import GameSpec, get_game_thread_count
from alphakit.arena.player import Player
from alphakit.core.files import read_json, write_json
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext
from alphakit.core.seeds import derive_seed
from alphakit.records.dataset import GamesWriter
from alphakit.records.record import GameRecord
from alphakit.search.baselines import RandomPlayer

MIN_GAMES_PER_ROUND = 8192  # For each rank.
BATCHES_PER_ROUND = 12  # For each thread. The shrinking batches at the end hold less than one batch of games.
TEST_GAME_INTERVAL = 20


def play_value_games(
    run: RunContext,
    players: tuple[Player, Player],
    indices: range,
    last_random_move: int,
    progress: Progress | None = None,
) -> list[GameRecord]:
    """Play games of U - 1 moves by p_sigma, one random move, and the rest by p_rho.

    The example is the position just after the random move. A game that ends earlier is discarded.
    """
    game, seed = players[0].game, derive_seed(run.seed, run.name)
    phase_players = (players[0], RandomPlayer(game, may_pass=False), players[1])
    max_random_move = min(last_random_move, game.max_moves - 2)
    random_moves = [1 + derive_seed(seed, "random move", index) % max_random_move for index in indices]
    plies = np.arange(1, game.max_moves + 1)
    turns = np.sign(plies - plies[:, None]) + 1  # Row U - 1 holds the player index of each ply.
    specs = [
        GameSpec(index, derive_seed(seed, index), phase_players, turns[random_move - 1])
        for index, random_move in zip(indices, random_moves, strict=True)
    ]
    records = play_games_distributed(run, game, specs, progress, batches_per_thread=len(phase_players))
    for record, random_move in zip(records, random_moves, strict=True):
        record.example_ply = random_move
    return [record for record in records if len(record.moves) > record.example_ply]


def write_value_data(
    run: RunContext, supervised: Player, reinforced: Player, settings: ValueDataSettings
) -> dict[str, float]:
    """Play games on all ranks, and write train.h5 and test.h5 on rank 0. Each round saves its state."""
    state_path = run.scratch_directory / "state.json"
    started_count = example_count = first_player_wins = 0
    with contextlib.ExitStack() as stack:
        progress = stack.enter_context(Progress(run.name, settings.games, "games"))
        writers = [
            stack.enter_context(
                GamesWriter(
                    run.output_directory / f"{split}.h5",
                    supervised.game,
                    run.scratch_directory / split,
                    content="value",
                    split=split,
                    provenance=run.provenance,
                )
            )
            for split in (("train", "test") if run.distributed.is_global_zero else ())
        ]
        if state := run.distributed.call_and_broadcast(lambda: state_path.exists() and read_json(state_path)):
            started_count, example_count, first_player_wins = state["counts"]
            run.load_state_dict(state["run"])
            progress.skip(example_count)
            for writer, writer_state in zip(writers, state["writers"], strict=False):
                writer.load_state_dict(writer_state)
        games_per_batch = supervised.get_max_slot_count() * get_game_thread_count()
        games_per_round = sum(
            run.distributed.all_gather_object(max(MIN_GAMES_PER_ROUND, BATCHES_PER_ROUND * games_per_batch))
        )
        while example_count < settings.games:
            indices = range(
                started_count,
                started_count := started_count + min(settings.games - example_count, games_per_round),
            )
            records = play_value_games(
                run, (supervised, reinforced), indices, settings.last_random_move, progress
            )
            progress.advance(len(records) - len(indices))
            first_player_wins += sum(record.result > 0 for record in records)
            if run.distributed.is_global_zero:
                for example_index, record in enumerate(records, example_count):
                    writers[example_index % TEST_GAME_INTERVAL == 0].add_games([record])
                counts = [started_count, example_count + len(records), first_player_wins]
                write_json(
                    state_path,
                    {
                        "counts": counts,
                        "run": run.state_dict(),
                        "writers": [writer.state_dict() for writer in writers],
                    },
                )
                clear_journal(run)
            example_count += len(records)
            run.distributed.barrier()
    return {"examples": settings.games, "first_player_wins": first_player_wins / settings.games}
