"""Convert a time per move into a simulation count, so that equal-time games do not depend on a clock."""

import contextlib
import itertools
import math
import time

import numpy as np

from alphakit.arena.match import sample_opening
from alphakit.arena.player import GameBatch, Player
from alphakit.core import hardware
from alphakit.search.agent import SearchPlayer

POSITION_COUNT = 32
MIN_SECONDS, MAX_BATCH_COUNT = 0.3, 4
CALIBRATION_STEPS = 2


def _time_search_batch(player: Player, batch_index: int, slot_count: int) -> float:
    """Return the seconds that `player` takes to select a move in `slot_count` random positions.

    Without a GPU this is the thread's CPU time, which other processes barely affect.
    """
    game, clock = player.game, time.perf_counter if hardware.get_gpu_count() else time.thread_time
    games, max_ply = GameBatch(game, slot_count), 0.75 * math.prod(game.board_shape)
    with contextlib.closing(player.create_agent(games)) as agent:
        for slot in range(slot_count):
            seed = batch_index * POSITION_COUNT + slot
            games.reset_slot(slot, seed)
            for action in sample_opening(game, int((slot + 0.5) * max_ply / slot_count), seed):
                games.apply_actions(np.array([slot]), np.array([action]))
            agent.reset_slot(slot)
        start_time = clock()
        agent.select_actions(np.arange(slot_count))
        return clock() - start_time


def measure_move_seconds(player: Player) -> float:
    """Return one thread's mean seconds per move, on positions from the opening to the late game."""
    slot_count, total_seconds = min(POSITION_COUNT, player.get_max_slot_count()), 0.0
    _time_search_batch(player, 0, 1)  # This warm-up call loads the compiled kernels.
    for batch_count in itertools.count(1):
        total_seconds += _time_search_batch(player, batch_count, slot_count)
        if total_seconds > MIN_SECONDS or batch_count == MAX_BATCH_COUNT:
            break
    return total_seconds / (batch_count * slot_count)


def fit_simulations_to_time(player: SearchPlayer, seconds: float) -> None:
    """Set `player.simulations` so that one move takes about `seconds`."""
    for _ in range(CALIBRATION_STEPS):
        player.simulations = max(1, round(player.simulations * seconds / measure_move_seconds(player)))
