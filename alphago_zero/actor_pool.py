"""The self-play games in progress on all ranks, which continue from one iteration to the next.

The slots play in segments. A segment is a number of batches that depends only on earlier games, so a seed
gives the same games on any number of threads and ranks. Between segments the slots discard their search
trees and may receive a new network, and the ranks exchange their games.
"""

import dataclasses
import functools
import io
import itertools
import json
import math
import threading

import numpy as np

from alphago_zero.actor import ActorResult, GameInProgress, compute_game_seed, may_resign, run_actor
from alphago_zero.player import ZeroPlayer
from alphago_zero.settings import SelfPlaySettings
from alphakit.arena.game_runner import MIN_GPU_BATCH_SIZE, run_game_tasks
from alphakit.core import hardware
from alphakit.core.distributed import DistributedContext
from alphakit.games.interface import Game
from alphakit.records.record import GameColumns, GameRecord

MIN_SEGMENT_MOVES = 8  # The searches in progress are lost at the end of a segment.
MAX_SEGMENT_MOVES = 64  # Progress can be saved only between segments.


def count_actors(player: ZeroPlayer, slot_count: int) -> int:
    """Return the number of actors among which a rank divides its `slot_count` slots."""
    actor_count, thread_count = (
        math.ceil(slot_count / player.get_max_slot_count()),
        hardware.get_thread_count(),
    )
    if hardware.get_gpu_count() and player.is_inference_bound:  # One actor searches while another waits.
        return max(actor_count, min(2, slot_count // MIN_GPU_BATCH_SIZE))
    return min(slot_count, math.ceil(actor_count / thread_count) * thread_count)


class ActorPool:
    """Every rank holds the same state and calls the same methods. Slot i plays on rank i % world size."""

    def __init__(
        self, game: Game, settings: SelfPlaySettings, seed: int, distributed: DistributedContext
    ) -> None:
        self._game, self._settings, self._seed, self._distributed = game, settings, seed, distributed
        self._games = [
            GameInProgress(
                GameRecord(np.zeros(0, np.int16), komi=game.komi, index=slot),
                int(compute_game_seed(np.uint64(seed), slot)),
            )
            for slot in range(settings.slot_count)
        ]
        self.finished: list[GameRecord] = []
        """The finished games that have not been taken, in the order in which they ended."""
        self.flops = 0
        """The FLOPs of inference since the last call of `take_games`."""
        self._game_length, self._batches_per_move = game.max_moves / 2, 0.0

    def get_rank(self, record: GameRecord) -> int:
        return record.index % len(self._games) % self._distributed.world_size

    def is_played_out(self, record: GameRecord) -> bool:
        """Return whether resignation was disabled in this game."""
        return not may_resign(record.index, len(self._games), self._settings.resignation.played_out)

    def _run_local_actors(self, player: ZeroPlayer, batch_count: int) -> list[ActorResult]:
        games = self._games[self._distributed.rank :: self._distributed.world_size]
        actor_count, stop_event = count_actors(player, len(games)), threading.Event()
        run_slots = functools.partial(run_actor, player, self._seed, len(self._games))
        tasks = [
            functools.partial(run_slots, games[index::actor_count], batch_count, stop_event)
            for index in range(actor_count)
        ]
        return run_game_tasks(tasks, stop_event)

    def play_segment(self, player: ZeroPlayer, game_count: int) -> None:
        """Play for about as long as it takes to have `game_count` finished games, within the limits."""
        slot_count = len(self._games)
        move_count = (game_count - len(self.finished)) * self._game_length / slot_count
        batches_per_move = self._batches_per_move or player.simulations / player.search.leaf_batch + 1
        batch_count = max(
            math.ceil(min(max(move_count, MIN_SEGMENT_MOVES), MAX_SEGMENT_MOVES) * batches_per_move),
            player.simulations + 2,  # Every slot completes a move.
        )
        local_results = self._run_local_actors(player, batch_count)
        results = list(itertools.chain(*self._distributed.all_gather_object(local_results)))
        for game in itertools.chain(*(result.games for result in results)):
            self._games[game.record.index % slot_count] = game
        finished = sorted(
            itertools.chain(*(result.finished for result in results)),
            key=lambda entry: (entry[0], entry[1].index),
        )
        self.finished += [dataclasses.replace(record, players=(player.name,) * 2) for _, record in finished]
        self.flops += player.evaluator.flops * sum(result.evaluation_count for result in results)
        self._batches_per_move = batch_count * slot_count / sum(result.move_count for result in results)
        if finished:
            self._game_length = sum(len(record.moves) for _, record in finished) / len(finished)

    def take_games(self, game_count: int) -> tuple[list[GameRecord], int]:
        """Remove and return the first `game_count` finished games, with the FLOPs since the last call."""
        records, flops = self.finished[:game_count], self.flops
        self.finished, self.flops = self.finished[game_count:], 0
        return records, flops

    def serialize_state(self) -> bytes:
        records = [record for record, _ in self._games] + self.finished
        scalars = [self.flops, self._game_length, self._batches_per_move, [state for _, state in self._games]]
        columns = GameColumns.from_records(self._game, records).columns
        np.savez(buffer := io.BytesIO(), allow_pickle=False, scalars=json.dumps(scalars), **columns)
        return buffer.getvalue()

    def restore_state(self, content: bytes) -> None:
        columns = dict(np.load(io.BytesIO(content)))
        scalars = json.loads(str(columns.pop("scalars")))
        self.flops, self._game_length, self._batches_per_move, rng_states = scalars
        records = list(GameColumns(self._game, columns))
        self._games = list(map(GameInProgress, records, rng_states, strict=False))
        self.finished = records[len(rng_states) :]
