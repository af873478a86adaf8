"""Self-play, which fills the replay buffer (Silver et al. 2017, Methods: Self-play)."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch

from alphago_zero.actor_pool import ActorPool
from alphago_zero.collapse_detection import RECENT_GAMES, CollapseDetector
from alphago_zero.gating import Gate
from alphago_zero.player import UniformNetwork, ZeroPlayer
from alphago_zero.replay_buffer import ReplayBuffer
from alphago_zero.resignation import ResignationCalibrator
from alphago_zero.settings import LoopSettings
from alphakit.arena.journal import JOURNAL_DIRECTORY
from alphakit.core.files import write_atomically
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext
from alphakit.core.seeds import derive_seed
from alphakit.core.timer import SaveTimer
from alphakit.games.interface import Game
from alphakit.records.dataset import load_games, save_games
from alphakit.records.record import GameColumns, GameRecord
from alphakit.training.callbacks import StepCallback


class SelfPlay(StepCallback):
    """Plays with the gate's selected network until an iteration's games have finished, before its steps."""

    def __init__(
        self,
        game: Game,
        settings: LoopSettings,
        run: RunContext,
        gate: Gate,
        resignation: ResignationCalibrator,
        buffer: ReplayBuffer,
        progress: Progress,
    ) -> None:
        self._game, self._settings, self._run = game, settings, run
        self._gate, self._resignation, self._buffer, self._progress = gate, resignation, buffer, progress
        self.collapse_detector = CollapseDetector(game, run, settings.self_play.no_pass_before)
        seed = derive_seed(run.seed, run.name, "self-play")
        self._pool = ActorPool(game, settings.self_play, seed, run.distributed)
        self._iteration = self.position_count = 0
        self.iteration_metrics: dict[str, Any] = {}
        """Statistics of the latest iteration's games."""

    def _get_shard_path(self, iteration: int) -> Path:
        return self._run.output_directory / "self_play" / f"{iteration:05}.h5"

    def _add_shard(self, iteration: int) -> GameColumns:
        """Add the saved games of `iteration` to the replay buffer, apply its schedules, and return them."""
        settings = self._settings
        game_count = (iteration + 1) * settings.self_play.games_per_iteration
        self._buffer.capacity = settings.compute_window_games(game_count)
        self._buffer.one_hot_from = settings.get_first_one_hot_ply(game_count)
        self._buffer.add_games(games := load_games(self._get_shard_path(iteration), random_access=True))
        return games

    def _play_games(self, player: ZeroPlayer, game_count: int) -> list[GameRecord]:
        """Return the next `game_count` games to finish. Progress is saved until the next checkpoint."""
        run, pool, timer, reported_count = self._run, self._pool, SaveTimer(), 0
        name = f"self-play-{self._iteration}-{player.evaluator.model.weights_hash}.npz"
        path = run.scratch_directory / JOURNAL_DIRECTORY / name
        if content := run.distributed.call_and_broadcast(lambda: path.exists() and path.read_bytes()):
            pool.restore_state(content)
        while len(pool.finished) < game_count:
            pool.play_segment(player, game_count)
            self._progress.advance(min(len(pool.finished), game_count) - reported_count)
            reported_count = min(len(pool.finished), game_count)
            if run.distributed.is_global_zero and timer.is_due():
                with write_atomically(path) as temporary_path:
                    temporary_path.write_bytes(pool.serialize_state())
                timer.restart()
        self._progress.advance(game_count - reported_count)
        records, flops = pool.take_games(game_count)
        run.flops += flops
        for record in records:
            run.games_per_rank[pool.get_rank(record)] += 1
        return records

    def _play_iteration(self) -> None:
        settings, run = self._settings.self_play, self._run
        first_index = self._iteration * settings.games_per_iteration
        network = UniformNetwork() if first_index < settings.uniform_games else self._gate.selected
        player = self._gate.create_player(network, settings)
        games_in_order = self._play_games(
            player, min(settings.games_per_iteration, settings.games - first_index)
        )
        self._resignation.add_games(filter(self._pool.is_played_out, games_in_order))
        records = [
            dataclasses.replace(record, index=index)
            for index, record in enumerate(games_in_order, first_index)
        ]
        game_metrics = self.collapse_detector.check_iteration(records)
        self.iteration_metrics = game_metrics | {"resign_below": player.resign_below}
        path = self._get_shard_path(self._iteration)
        run.distributed.call_and_broadcast(
            lambda: save_games(
                path, self._game, records, content="self-play", stage=run.name, provenance=run.provenance
            )
        )
        self.position_count += self._add_shard(self._iteration).position_count
        self._iteration += 1

    def on_step_boundary(self, step: int) -> None:
        training, iteration_count = self._settings.training, self._settings.self_play.iterations
        if step == 0 or (step < training.steps and training.is_interval_end(step, iteration_count)):
            self._play_iteration()

    def state_dict(self) -> dict[str, Any]:
        """Return the counters, the calibration samples, and the games that are not yet in a shard."""
        return {
            "iteration": self._iteration,
            "iteration_metrics": self.iteration_metrics,
            "position_count": self.position_count,
            "calibration_samples": torch.tensor(np.array(self._resignation.calibration_samples)),
            "pool": torch.frombuffer(bytearray(self._pool.serialize_state()), dtype=torch.uint8),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._iteration, self.position_count = state["iteration"], state["position_count"]
        self.iteration_metrics = state["iteration_metrics"]
        self._resignation.calibration_samples.extend(state["calibration_samples"].numpy())
        self._pool.restore_state(state["pool"].numpy().tobytes())
        settings = self._settings.self_play
        required_game_count = max(self._settings.window_games, RECENT_GAMES)
        shard_count = math.ceil(required_game_count / settings.games_per_iteration) + 1
        for iteration in range(max(self._iteration - shard_count, 0), self._iteration):
            games = self._add_shard(iteration)
            self.collapse_detector.recent_games.extend(
                games[row] for row in range(len(games))[-RECENT_GAMES:]
            )
        self._progress.skip(min(self._iteration * settings.games_per_iteration, settings.games))
