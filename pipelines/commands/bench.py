"""The `bench selfplay` command, which times the self-play code of the agz and az stages."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from alphago_zero.actor import GameInProgress, run_actor
from alphago_zero.actor_pool import MAX_SEGMENT_MOVES
from alphago_zero.loop import export_untrained_model
from alphago_zero.network import DualNetwork
from alphago_zero.player import UniformNetwork, ZeroAgent, ZeroPlayer
from alphago_zero.settings import NetworkSettings
from alphakit.arena.match import sample_staggered_openings
from alphakit.arena.player import GameBatch
from alphakit.core.arrays import Array
from alphakit.core.gil import measure_gil_fraction
from alphakit.core.seeds import derive_seed
from alphakit.games.interface import NO_SETUP, Game
from alphakit.networks.inference import Evaluator, Precision
from alphakit.networks.inference_batch import InferenceBatch, create_constant_batch
from alphakit.records.record import GameRecord
from alphakit.training.trainer import set_torch_threads
from alphazero.heads import POLICY_HEADS
from alphazero.planes import PLANES
from pipelines.presets import load_preset


def create_untrained_evaluator(
    game: Game, network_settings: NetworkSettings, precision: Precision
) -> Evaluator:
    torch.manual_seed(0)
    set_torch_threads(1)
    network = DualNetwork(game, PLANES[game.name], network_settings, POLICY_HEADS[game.name])
    return Evaluator(export_untrained_model(game, network, PLANES[game.name]), precision)


class ConstantEvaluator(UniformNetwork):
    """Gives constant outputs, but has the search write its planes, as for a network."""

    def __init__(self, game: Game) -> None:
        self._planes_shape = PLANES[game.name].allocate_planes(game, 0).shape[1:]

    def create_batch(self, batch_size: int, max_legal_actions: int) -> InferenceBatch:
        return create_constant_batch(self._planes_shape, batch_size, max_legal_actions)


def _create_player(game: Game, evaluator: Evaluator | UniformNetwork, simulations: int) -> ZeroPlayer:
    """Return a self-play player with the `quick` preset's search settings."""
    preset = load_preset("quick")
    settings = preset.agz if game.name == "go" else getattr(preset.az, game.name)
    search = settings.search.copy_with_overrides(simulations=simulations)
    return ZeroPlayer("bench", game, evaluator, search, settings.self_play)


def _create_staggered_games(game: Game, slot_count: int) -> list[GameInProgress]:
    """Return games whose plies are spread evenly over half of the move limit, as in the steady state."""
    openings = sample_staggered_openings(game, slot_count, game.max_moves // 2)
    return [
        GameInProgress(GameRecord(np.array(moves, np.int16), index=slot), slot)
        for slot, moves in enumerate(openings)
    ]


def _run_on_threads[Result](
    task: Callable[[int, threading.Event], Result], thread_count: int, seconds: float
) -> tuple[list[Result], float, float | None]:
    """Run `task(thread_index, stop_event)` on each thread, and set the event after `seconds`.

    Return the tasks' results, the elapsed seconds, and the fraction of the time in which they held the GIL.
    """
    stop_event, start_time = threading.Event(), time.perf_counter()
    with ThreadPoolExecutor(thread_count) as pool:
        futures = [pool.submit(task, index, stop_event) for index in range(thread_count)]
        try:
            gil_fraction = measure_gil_fraction(seconds)
        finally:
            stop_event.set()
        return [future.result() for future in futures], time.perf_counter() - start_time, gil_fraction


def _measure_bare_rate(
    player: ZeroPlayer, games: list[GameInProgress], thread_count: int, seconds: float
) -> float:
    """Return the evaluations per second of threads that repeat one full batch, with no search."""
    game_batch = GameBatch(player.game, len(games))
    for slot, (record, _) in enumerate(games):
        game_batch.positions[slot] = player.game.create_position(NO_SETUP, 0, record.moves)
    agents = [ZeroAgent(player, game_batch) for _ in range(thread_count)]
    for agent in agents:
        for slot in range(len(games)):
            agent.reset_slot(slot)
        agent.run_simulations(np.arange(len(games)), 1)  # This leaves real positions in the batch.

    def repeat_batch(thread_index: int, stop_event: threading.Event) -> int:
        evaluation_count = 0
        while not evaluation_count or not stop_event.is_set():
            agents[thread_index].inference_batch.evaluate(len(games))
            evaluation_count += len(games)
        return evaluation_count

    evaluation_counts, elapsed, _ = _run_on_threads(repeat_batch, thread_count, seconds)
    return sum(evaluation_counts) / elapsed


def time_self_play(
    game: Game, evaluator: Evaluator | UniformNetwork, simulations: int, thread_count: int, seconds: float
) -> dict[str, Any]:
    """Run one actor on each thread for `seconds`, then the network alone, and return their rates."""
    player = _create_player(game, evaluator, simulations)
    slot_count = player.get_max_slot_count()
    initial_games = _create_staggered_games(game, slot_count)

    def run_segments(thread_index: int, stop_event: threading.Event) -> Array:
        games = [GameInProgress(record, derive_seed(thread_index, seed)) for record, seed in initial_games]
        counts = np.zeros(2, np.int64)
        limits = simulations + 1, threading.Event()  # One move is searched, however short the time is.
        while not counts[0] or not stop_event.is_set():
            result = run_actor(player, thread_index, slot_count, games, *limits)
            games, counts = result.games, np.add(counts, (result.simulation_count, result.evaluation_count))
            limits = MAX_SEGMENT_MOVES * simulations, stop_event
        return counts

    _run_on_threads(run_segments, thread_count, 0)  # Compiles the kernels, and allocates the batches.
    counts, elapsed, gil_fraction = _run_on_threads(run_segments, thread_count, seconds)
    simulation_count, evaluation_count = sum(counts, np.zeros(2)).tolist()
    has_network = isinstance(evaluator, Evaluator)
    return {
        "simulations_per_second": round(simulation_count / elapsed),
        "evaluations_per_second": round(evaluation_count / elapsed),
        "bare_evaluations_per_second": round(
            _measure_bare_rate(player, initial_games, thread_count, seconds / 2)
        )
        if has_network
        else None,
        "gil_fraction": gil_fraction and round(gil_fraction, 4),
        "backend": evaluator.backend if isinstance(evaluator, Evaluator) else "none",
        "batch": slot_count,
        "seconds": round(elapsed, 1),
    }
