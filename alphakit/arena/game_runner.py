"""The game loop for gating, policy-gradient games, value data and matches."""

import contextlib
import functools
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alphakit.arena.adjudication import compute_result, select_scoring_rules
from alphakit.arena.player import BatchAgent, GameBatch, Player, PolicyOutput
from alphakit.arena.slots import apply_policy_output, create_slot_table, reset_positions, select_batch
from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.timer import SaveTimer
from alphakit.games.interface import Game
from alphakit.records.record import Ending, GameRecord

LONG_GAME_SECONDS = 120.0  # A game that has run longer is saved in progress, without its search tree.
MIN_GPU_BATCH_SIZE = 64  # With fewer games per thread, the threads mostly wait for the GIL.


class GameSnapshot(NamedTuple):
    """A finished or unfinished game, with its cost and the random state that is needed to resume it."""

    record: GameRecord
    flops: int
    rng_state: int

    @property
    def is_finished(self) -> bool:
        return self.record.ending != Ending.RECORDED

    @property
    def progress_key(self) -> tuple[bool, int]:
        """A sort key under which a later snapshot of the same game is greater."""
        return self.is_finished, len(self.record.moves)


@dataclass(frozen=True)
class GameSpec:
    """The specification of one game. Its moves do not depend on the batch, the thread or the rank."""

    index: int
    seed: int
    players: tuple[Player, ...]
    turns: Sequence[int] | Array = (0,)
    """The index into `players` for each ply. The sequence is repeated cyclically."""
    opening: Sequence[int] = ()
    may_resign: bool = False
    resume_from: GameSnapshot | None = None
    """The snapshot that an interrupted run saved, if any."""


class GameRunner:
    """Steps many games among the same players. When a game ends, its slot starts the next spec.

    Each step asks one player for at most `batch_size` actions, by default `slot_count`.
    """

    def __init__(
        self,
        game: Game,
        players: Sequence[Player],
        specs: Iterator[GameSpec],
        slot_count: int,
        batch_size: int | None = None,
    ) -> None:
        self._game, self._players, self._pending_specs = game, players, specs
        self._scoring_rules = select_scoring_rules(game, players)
        self._game_batch = GameBatch(game, slot_count)
        self._table = create_slot_table(slot_count, game.max_moves)
        self._batch_size = batch_size or slot_count
        self._start_position = np.array([game.start])
        self._finished_slots = np.zeros(slot_count, np.int64)
        self._active_specs: dict[int, GameSpec] = {}
        self._start_times = np.zeros(slot_count)
        self._agents: list[BatchAgent] = []

    def iterate_steps(self) -> Iterator[list[GameSnapshot]]:
        """Step the player who is to move in the most games, and yield the games that each step ends."""
        with contextlib.ExitStack() as stack:
            for player in self._players:
                self._agents.append(
                    stack.enter_context(contextlib.closing(player.create_agent(self._game_batch)))
                )
            self._start_next_games(list(range(len(self._game_batch))))
            waiting_counts, slot_buffer = (
                np.zeros(len(self._players), np.int64),
                np.zeros(self._batch_size, np.int64),
            )
            while self._active_specs:
                player_index, batch_size = select_batch(self._table, waiting_counts, slot_buffer)
                slots = slot_buffer[:batch_size]
                output = self._agents[player_index].select_actions(slots)
                finished_slots = self._apply_policy_output(
                    slots, output, self._players[player_index].resign_below
                )
                # An external engine can fail when the next game starts, so yield the finished games first.
                yield [self._finish_game(slot) for slot in finished_slots]
                self._start_next_games(finished_slots)

    def _start_next_games(self, free_slots: list[int]) -> None:
        specs = dict(zip(free_slots, self._pending_specs, strict=False))
        if not specs:
            return
        self._active_specs |= specs
        games, table, slots = self._game_batch, self._table, np.array(list(specs))
        reset_positions(games.positions, slots, self._start_position)
        games.rngs["state"][slots] = np.array([spec.seed for spec in specs.values()], np.uint64)
        games.flops[slots] = table.ply_counts[slots] = 0
        self._start_times[slots] = time.monotonic()
        for slot, spec in specs.items():
            turns = spec.turns[: self._game.max_moves]
            table.turns[slot, : len(turns)], table.turn_periods[slot] = turns, len(turns)
            table.may_resign[slot] = spec.may_resign
            for agent in self._agents:
                agent.reset_slot(slot)
            for action in spec.resume_from.record.moves.tolist() if spec.resume_from else spec.opening:
                self._apply_policy_output(
                    np.array([slot]), PolicyOutput(np.array([action]), np.zeros(1)), -1.0
                )
            if spec.resume_from:
                _, games.flops[slot], games.rngs["state"][slot] = spec.resume_from

    def _apply_policy_output(self, slots: Array, output: PolicyOutput, resign_below: float) -> list[int]:
        """Apply `output`, notify the agents, and return the slots whose games ended. Overwrites `slots`."""
        actions, values = np.array(output.actions, np.int64), np.asarray(output.values, np.float64)
        if not len(actions) == len(values) == len(slots):
            raise ValueError(
                f"an agent returned {len(actions)} actions and {len(values)} values for {len(slots)} slots"
            )
        finished_count = apply_policy_output(
            self._table,
            self._game_batch.positions,
            slots,
            actions,
            values,
            float(resign_below),
            self._finished_slots,
        )
        # Agents do not observe a game's last move, because an engine failure would then discard the game.
        slots, actions = slots[: len(slots) - finished_count], actions[: len(slots) - finished_count]
        for agent in self._agents:
            agent.observe_actions(slots, actions)
        return self._finished_slots[:finished_count].tolist()

    def _create_snapshot(self, slot: int) -> GameSnapshot:
        spec, ply_count, games = self._active_specs[slot], self._table.ply_counts[slot], self._game_batch
        # A game is named after the players of its last possible pair of plies.
        last_even_ply, period = self._game.max_moves // 2 * 2 - 2, len(spec.turns)
        names = (
            spec.players[spec.turns[last_even_ply % period]].name,
            spec.players[spec.turns[(last_even_ply + 1) % period]].name,
        )
        moves = self._table.moves[slot, :ply_count].copy()
        record = GameRecord(moves, komi=self._game.komi, index=spec.index, players=names)
        return GameSnapshot(record, games.flops.item(slot), games.rngs["state"].item(slot))

    def _finish_game(self, slot: int) -> GameSnapshot:
        snapshot, table = self._create_snapshot(slot), self._table
        record = snapshot.record
        record.ending, record.result = Ending(table.endings.item(slot)), table.results.item(slot)
        if self._scoring_rules is not self._game and record.ending != Ending.RESIGNATION:
            record.result = compute_result(self._scoring_rules, self._game_batch.positions[slot])
        table.turn_periods[slot] = 0
        del self._active_specs[slot]
        return snapshot

    def snapshot_long_games(self) -> list[GameSnapshot]:
        """Return snapshots of the games that have been running for more than LONG_GAME_SECONDS."""
        cutoff_time = time.monotonic() - LONG_GAME_SECONDS
        return [
            self._create_snapshot(slot)
            for slot in self._active_specs
            if self._start_times[slot] < cutoff_time
        ]


def get_game_thread_count() -> int:
    """Return the number of threads that play games. With a GPU, one searches while another waits for it."""
    return max(hardware.get_thread_count(), 2 if hardware.has_dedicated_gpu() else 1)


def run_game_tasks[Result](
    tasks: Sequence[Callable[[], Result]], stop_event: threading.Event
) -> list[Result]:
    """Run `tasks` on the game threads, and return their results in order of completion.

    The first exception cancels the pending tasks, and sets `stop_event` for the running ones.
    """
    with ThreadPoolExecutor(get_game_thread_count()) as pool:
        try:
            return [future.result() for future in as_completed([pool.submit(task) for task in tasks])]
        finally:
            stop_event.set()
            pool.shutdown(cancel_futures=True)


def _compute_thread_count(group: Sequence[GameSpec], max_thread_count: int) -> int:
    """Return the number of threads for `group`, whose games all have the same players."""
    if hardware.get_gpu_count() and all(player.is_inference_bound for player in group[0].players):
        max_thread_count = min(max_thread_count, max(2, len(group) // MIN_GPU_BATCH_SIZE))
    return min(max_thread_count, len(group))


def play_batches(
    game: Game,
    specs: Sequence[GameSpec],
    on_finished: Callable[[list[GameSnapshot]], None],
    on_long_games: Callable[[list[GameSnapshot]], None] = lambda _: None,
    *,
    batches_per_thread: int = 1,
) -> None:
    """Play all `specs` on a thread pool. The callbacks are called from the worker threads.

    Args:
        on_finished: Receives the games that each step finishes.
        on_long_games: Periodically receives snapshots of long-running games.
        batches_per_thread: Each thread has slots for this many batches. With one batch per player, some
            player's batch is always full. Two players that alternate need only 1, since they move in
            lockstep.
    """
    thread_count = get_game_thread_count()
    stop_event = threading.Event()
    groups = [list(group) for _, group in itertools.groupby(specs, lambda spec: spec.players)]
    thread_counts = [
        _compute_thread_count(group, 1 if len(groups) >= 4 * thread_count else thread_count)
        for group in groups
    ]

    def run_task(players: tuple[Player, ...], pending_specs: Iterator[GameSpec], game_count: int) -> None:
        batch_size, timer = min(player.get_max_slot_count() for player in players), SaveTimer()
        if batches_per_thread == 1:
            # If every slot plays the same number of games, the fewest are idle at the end.
            batch_size = math.ceil(game_count / math.ceil(game_count / batch_size))
        slot_count = min(batches_per_thread * batch_size, game_count)
        runner = GameRunner(game, players, pending_specs, slot_count, batch_size)
        for finished in runner.iterate_steps():
            on_finished(finished)
            if stop_event.is_set():
                return
            if timer.is_due():
                timer.restart()
                if unfinished := runner.snapshot_long_games():
                    on_long_games(unfinished)

    tasks = [  # The tasks of a group share one iterator of specs, which balances their load.
        (group[0].players, pending_specs, math.ceil(len(group) / task_count))
        for group, pending_specs, task_count in zip(groups, map(iter, groups), thread_counts, strict=True)
        for _ in range(task_count)
    ]
    run_game_tasks([functools.partial(run_task, *task) for task in tasks], stop_event)


def play_games(
    game: Game, specs: Sequence[GameSpec], on_finished: Callable[[int], None] = lambda _: None
) -> list[GameRecord]:
    """Play `specs`, and return the records sorted by index. `on_finished` receives counts of new records."""
    records: list[GameRecord] = []

    def collect_records(finished: list[GameSnapshot]) -> None:
        records.extend([snapshot.record for snapshot in finished])
        on_finished(len(finished))

    play_batches(game, specs, collect_records)
    return sorted(records, key=lambda record: record.index)
