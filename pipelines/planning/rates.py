"""Short benchmarks of untrained players and networks on this machine."""

import functools
import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.arena.match import iterate_staggered_steps
from alphakit.arena.player import Player
from alphakit.core import hardware
from alphakit.games.interface import Game
from alphakit.networks.blocks import Network
from alphakit.networks.encoding import Encoding
from alphakit.networks.export import export_model
from alphakit.networks.inference import Evaluator
from alphakit.records.record import GameColumns
from alphakit.records.replay import build_positions
from alphakit.search.baselines import RandomPlayer
from alphakit.training.cpu_convolution import use_winograd_convolutions
from alphakit.training.trainer import get_training_precision

MIN_BENCHMARK_SECONDS = 0.15
MAX_TIMED_SIMULATIONS = 32  # The time of a longer search is extrapolated linearly.


def measure_seconds(function: Callable[[], object]) -> float:
    """Return the mean wall-clock time of a call to `function`."""
    function()  # The first call loads compiled code and fills caches.
    start_time = time.perf_counter()
    for call_count in itertools.count(1):
        function()
        if (elapsed := time.perf_counter() - start_time) > MIN_BENCHMARK_SECONDS:
            return elapsed / call_count
    raise AssertionError


def get_max_batch_size(flops: int) -> int:
    """Return the number of positions that one timed call may process, at `flops` per position."""
    return max(2, int((1e13 if hardware.get_gpu_count() else 2e10) / max(flops, 1)))


@functools.cache
def play_sample_games(game: Game) -> GameColumns:
    players = (RandomPlayer(game),)
    return GameColumns.from_records(
        game, play_games(game, [GameSpec(seed, seed, players) for seed in range(8)])
    )


class NetworkBenchmark:
    """An untrained network whose inference and training can be timed."""

    def __init__(self, game: Game, network: Network, encoding: Encoding) -> None:
        self._game, self._network, self._encoding = game, network, encoding
        model = export_model(network, self._encode_sample_positions(4)).calibrated
        model.card["int8"]["passed"] = True  # Four positions are too few for calibration.
        self.evaluator, self.model_bytes = Evaluator(model), 4 * model.card["parameters"]

    def _encode_sample_positions(self, count: int) -> np.ndarray:
        games = play_sample_games(self._game)
        indices = np.linspace(0, games.position_count - 1, count, dtype=int)
        return self._encoding(
            self._game, build_positions(games, *games.locate_positions(indices)), np.zeros(count, int)
        )

    def measure_step_seconds(self, batch_size: int) -> float:
        """Return the time of one optimizer step on `batch_size` positions, divided among the ranks."""
        rank_batch_size = max(2, batch_size // hardware.get_world_size())
        timed_batch_size = min(rank_batch_size, get_max_batch_size(3 * self.evaluator.flops))
        device = torch.device(hardware.get_device()).type
        network = self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimizer = torch.optim.SGD(network.parameters(), 0.0, momentum=0.9, fused=True)

        def run_step() -> None:
            planes = torch.from_numpy(self._encode_sample_positions(timed_batch_size)).to(device)
            uses_bfloat16 = get_training_precision() == "bf16-mixed"
            with (
                torch.autocast(device, torch.bfloat16, uses_bfloat16),
                use_winograd_convolutions(planes.device),
            ):
                outputs = network(planes)
            loss = torch.stack([x.float().logsumexp(1).mean() for x in outputs.values()]).sum()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            loss.item()

        return measure_seconds(run_step) * rank_batch_size / timed_batch_size


def measure_move_seconds(
    create_player: Callable[[int], Player], simulations: int = 1, games: int = 1 << 30
) -> float:
    """Return the time per move of one thread that plays up to `games` games in a batch.

    With a GPU, all of a rank's threads play during the timing, since they share the device.

    Args:
        create_player: Returns the player for a given number of simulations per move.
    """
    max_evaluations = get_max_batch_size(sum(network.flops for network in create_player(1).networks))
    timed_simulations = min(simulations, MAX_TIMED_SIMULATIONS, max_evaluations)
    player = create_player(timed_simulations)
    slot_count = max(1, min(games, player.get_max_slot_count(), max_evaluations // timed_simulations))
    rows, columns = player.game.board_shape
    thread_count = hardware.get_thread_count(hardware.get_device_count()) if hardware.get_gpu_count() else 1
    runners = [
        iterate_staggered_steps(player, seed, slot_count, rows * columns) for seed in range(thread_count)
    ]
    with ThreadPoolExecutor(thread_count) as pool:
        seconds = measure_seconds(lambda: list((pool.map if thread_count > 1 else map)(next, runners)))
    return seconds / slot_count * simulations / timed_simulations
