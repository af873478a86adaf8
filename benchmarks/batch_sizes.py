"""Count the evaluations that one of 8 ranks makes in full batches on the `gpu` preset, with no GPU."""

import dataclasses
import os
from unittest import mock

from alphago_zero.actor_pool import ActorPool
from alphago_zero.player import UniformNetwork, ZeroPlayer
from alphakit.arena.game_runner import play_games
from alphakit.arena.match import create_match_specs
from alphakit.core.distributed import DistributedContext
from alphakit.games.catalogue import get_default_config, load_game
from alphakit.networks.inference_batch import InferenceBatch
from pipelines.presets import load_preset

from timing import Row, Rows

RANK_COUNT = 8
GPU_BATCH_SIZE = 256
FULL_FRACTION = 0.9


class CountingNetwork(UniformNetwork):
    def __init__(self) -> None:
        self.batch_sizes: list[int] = []

    def create_batch(self, batch_size: int, max_legal_actions: int) -> InferenceBatch:
        batch = super().create_batch(batch_size, max_legal_actions)
        return dataclasses.replace(batch, evaluate=self.batch_sizes.append)


def benchmark_batch_sizes(_repeat_count: int) -> Rows:
    """Play the self-play games between two gating matches, or two iterations, and then the match."""
    preset = load_preset("gpu")
    stages = {"agz": ("go", preset.agz)} | {f"az@{name}": (name, loop) for name, loop in preset.az}
    for stage, (game_name, loop) in stages.items():
        game = load_game(get_default_config(game_name) | getattr(preset, game_name).model_dump())
        network, self_play = CountingNetwork(), loop.self_play
        rank_settings = self_play.copy_with_overrides(parallel_games=self_play.slot_count // RANK_COUNT)
        player = ZeroPlayer("self-play", game, network, loop.search, rank_settings)
        pool = ActorPool(game, rank_settings, 0, DistributedContext())
        iteration_count = max(1, self_play.iterations * loop.gate.every // loop.training.steps)
        game_count = self_play.games_per_iteration // RANK_COUNT
        with mock.patch.dict(os.environ, ALPHAKIT_PARALLEL_GAMES=str(GPU_BATCH_SIZE), ALPHAKIT_THREADS="1"):
            for _ in range(iteration_count if loop.gate.enabled else 2):
                while len(pool.finished) < game_count:
                    pool.play_segment(player, game_count)
                pool.take_games(game_count)
            if loop.gate.enabled:
                players = (ZeroPlayer(name, game, network, loop.search) for name in ("best", "challenger"))
                play_games(game, create_match_specs(*players, range(loop.gate.games // RANK_COUNT), 0))
        full_sizes = [size for size in network.batch_sizes if size >= FULL_FRACTION * GPU_BATCH_SIZE]
        yield Row(f"Evaluations in full batches, of all, {stage}", sum(full_sizes), sum(network.batch_sizes))
