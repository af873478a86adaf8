"""Benchmarks of each stage's training steps against a minimal loop, and of the paper's replay buffer."""

import resource
import tempfile
from pathlib import Path

import numpy as np

from alphago_zero.planes import GO_PLANES
from alphago_zero.replay_buffer import ReplayBuffer
from alphakit.games.go.game import Go
from alphakit.records.dataset import load_games, save_games
from pipelines.commands.bench_training import create_random_games, time_training
from pipelines.presets import load_preset

from timing import SECONDS, Row, Rows, measure_rate

WARM_UP_STEPS = 3


def benchmark_training(repeat_count: int) -> Rows:
    for preset, stages in (
        ("quick", ("ag_sl", "ag_rl", "ag_value", "agz", "az@chess")),
        ("laptop", ("ag_sl", "ag_rl", "ag_value", "agz")),  # Its chess network equals that of `quick`.
        ("go19", ("ag_sl",)),
    ):
        for stage in stages * repeat_count:
            rates = time_training(stage, load_preset(preset), SECONDS)
            yield Row(
                f"Training steps, {preset} {stage}, against a bare loop",
                rates["steps_per_second"],
                rates["bare_steps_per_second"],
            )


def _read_private_megabytes() -> float:
    """Return resident memory without memory-mapped files, whose pages the kernel can evict."""
    _, resident, shared, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - shared) * resource.getpagesize() / 1e6


def benchmark_replay_buffer(repeat_count: int) -> Rows:
    """Sample a replay buffer of the paper's size: 20 files of 25,000 games of 250 moves, or 13 GB."""
    game, settings = Go(19), load_preset("paper").agz
    records, games_per_file = create_random_games(game, 100, 250), settings.self_play.games_per_iteration
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{index}.h5") for index in range(settings.window_games // games_per_file)]
        for path in paths:
            save_games(path, game, records * (games_per_file // len(records)))
        rng, initial_megabytes = np.random.default_rng(0), _read_private_megabytes()
        buffer = ReplayBuffer(settings.window_games, GO_PLANES, 8)
        for path in paths:
            buffer.add_games(load_games(path, random_access=True))

        def sample_batch() -> int:
            return len(buffer.encode(buffer.sample_examples(rng, settings.training.batch_size))[0])

        for _ in range(WARM_UP_STEPS):
            sample_batch()
        for _ in range(repeat_count):
            required_rate = settings.training.steps * settings.training.batch_size / (3 * 86_400)
            yield Row(
                "Positions from the 500,000-game window, against the paper's 3-day pace",
                measure_rate(sample_batch),
                required_rate,
            )
            file_megabytes = sum(path.stat().st_size for path in paths) / 1e6
            yield Row(
                "Megabytes of memory for that window, against its files",
                _read_private_megabytes() - initial_megabytes,
                file_megabytes,
            )
