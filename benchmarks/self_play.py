"""Self-play against pgx + mctx and against the bare network, and the search with no network."""

import contextlib
import functools
import itertools
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pyspiel

from alphago_zero.player import UniformNetwork
from alphago_zero.settings import NetworkSettings
from alphakit.core import hardware
from alphakit.games.catalogue import get_default_config, load_game
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.networks.execution_context import CONTEXT_COUNT
from alphakit.networks.inference import Evaluator
from alphakit.networks.packed_planes import get_packed_width
from alphakit.networks.torch_backend import MAX_BATCH_SIZE
from pipelines.commands.bench import create_untrained_evaluator, time_self_play

from timing import BENCHMARK_DIRECTORY, SECONDS, Row, Rows, measure_rate

SIMULATIONS = 32


class Shape(NamedTuple):
    """A game, by its name in pgx, and a tower. The peer runs at the fastest of `peer_batch_sizes`."""

    game_name: str
    blocks: int
    filters: int
    peer_batch_sizes: tuple[int, ...] = (64,)


CPU_SHAPES = [
    Shape("go_9x9", 2, 16),
    Shape("go_9x9", 4, 32),
    Shape("go_9x9", 6, 64),
    Shape("go_19x19", 6, 64, (16,)),
    Shape("chess", 4, 32),
    Shape("shogi", 4, 32),
]
GPU_SHAPES = [
    Shape("go_9x9", 6, 128, (1024, 4096, 16384)),
    Shape("go_19x19", 20, 256, (256, 1024)),
    Shape("chess", 6, 128, (512, 2048)),
]


def _create_game(name: str) -> Game:
    return Go(int(name.rpartition("x")[2])) if name.startswith("go") else load_game(get_default_config(name))


def _measure_peer_rate(process: subprocess.Popen[str]) -> float:
    print(SECONDS, file=process.stdin, flush=True)
    if not (line := process.stdout.readline()):
        sys.exit(f"pgx_peer.py exited with status {process.wait()}")
    return float(line)


@contextlib.contextmanager
def _start_peer(python: Path, shape: Shape) -> Iterator[Callable[[], float]]:
    """Yield a function that measures the simulations per second of pgx_peer.py, at its best batch size."""
    if not python.exists():
        sys.exit(f"{python} does not exist: run `make bench`, or pass --peer-python")
    environment = (
        {"JAX_PLATFORMS": "cuda,cpu", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}  # It fails without CUDA.
        if hardware.get_gpu_count()
        else {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"}
    )
    command = [python, BENCHMARK_DIRECTORY / "pgx_peer.py", shape.game_name, shape.blocks, shape.filters]
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(
                subprocess.Popen(
                    list(map(str, (*command, SIMULATIONS, batch_size))),
                    env=os.environ | environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for batch_size in shape.peer_batch_sizes
        ]
        if len(processes) > 1:
            for process in processes:  # All must have compiled before any is compared.
                _measure_peer_rate(process)
            processes = [max(processes, key=_measure_peer_rate)]
        yield functools.partial(_measure_peer_rate, processes[0])


def _measure_large_batch_rate(game: Game, evaluator: Evaluator) -> float:
    """Return a GPU's evaluations per second with its largest batch on every stream."""
    batches = [
        evaluator.create_batch(MAX_BATCH_SIZE, game.max_legal_actions, get_packed_width(game))
        for _ in range(CONTEXT_COUNT)
    ]

    def evaluate_batch(index: int) -> int:
        batches[index % CONTEXT_COUNT].evaluate(MAX_BATCH_SIZE)
        return MAX_BATCH_SIZE

    for index in range(CONTEXT_COUNT):  # Each context captures its graph.
        evaluate_batch(index)
    workloads = [functools.partial(evaluate_batch, index) for index in range(CONTEXT_COUNT)]
    with ThreadPoolExecutor(CONTEXT_COUNT) as pool:
        return sum(pool.map(measure_rate, workloads))


def _compare_self_play(shape: Shape, measure_peer_rate: Callable[[], float], repeat_count: int) -> Rows:
    game, label = _create_game(shape.game_name), f"{shape.game_name} {shape.blocks}x{shape.filters}"
    settings = NetworkSettings(blocks=shape.blocks, filters=shape.filters, hidden=256)
    evaluator = create_untrained_evaluator(game, settings, "fast")
    thread_count = hardware.get_thread_count() if hardware.get_gpu_count() else 1
    for _ in range(repeat_count):
        peer_rate = measure_peer_rate()
        rates = time_self_play(game, evaluator, SIMULATIONS, thread_count, SECONDS)
        bare_rate = rates["bare_evaluations_per_second"]
        if hardware.get_gpu_count():
            bare_rate = max(bare_rate, _measure_large_batch_rate(game, evaluator))
        title = f"Self-play simulations, {label}, {evaluator.backend}, against pgx + mctx"
        yield Row(title, rates["simulations_per_second"], peer_rate)
        yield Row(f"The same in network evaluations, {label}", rates["evaluations_per_second"], peer_rate)
        yield Row(
            f"Evaluations against the bare network, {label}", rates["evaluations_per_second"], bare_rate
        )
    if not hardware.get_gpu_count():
        evaluator = create_untrained_evaluator(game, settings, "float32")
        rate = time_self_play(game, evaluator, SIMULATIONS, 1, SECONDS)["simulations_per_second"]
        yield Row(f"Simulations in float32, {label}, against pgx + mctx, timed once", rate, peer_rate)


def benchmark_self_play(repeat_count: int, peer_python: Path) -> Rows:
    for shape in GPU_SHAPES if hardware.get_gpu_count() else CPU_SHAPES:
        with _start_peer(peer_python, shape) as measure_peer_rate:
            yield from _compare_self_play(shape, measure_peer_rate, repeat_count)


def _measure_openspiel_search_rate(size: int) -> float:
    """Return the rate of OpenSpiel's C++ search with one random rollout, its only C++ evaluator."""
    game = pyspiel.load_game("go", {"board_size": size})
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2.0, 200, 1000, False, 0, False)
    return measure_rate(lambda: bot.mcts_search(game.new_initial_state()).explore_count)


def _measure_openspiel_python_search_rate(size: int) -> float:
    from open_spiel.python.algorithms import mcts

    class UniformEvaluator(mcts.Evaluator):
        def evaluate(self, state: pyspiel.State) -> list[float]:
            return [0.0, 0.0]

        def prior(self, state: pyspiel.State) -> list[tuple[int, float]]:
            actions = state.legal_actions()
            return list(zip(actions, itertools.repeat(1 / len(actions))))

    game = pyspiel.load_game("go", {"board_size": size})
    bot = mcts.MCTSBot(game, 2.0, SIMULATIONS, UniformEvaluator(), solve=False)
    return measure_rate(lambda: bot.mcts_search(game.new_initial_state()).explore_count)


def benchmark_search(repeat_count: int, peer_python: Path) -> Rows:
    for size in (9, 19):
        game = Go(size)
        with _start_peer(peer_python, Shape(f"go_{size}x{size}", 0, 0)) as measure_peer_rate:
            for _ in range(repeat_count):
                best_peer_rate = max(
                    measure_peer_rate(),
                    _measure_openspiel_search_rate(size),
                    _measure_openspiel_python_search_rate(size),
                )
                rates = time_self_play(game, UniformNetwork(), SIMULATIONS, 1, SECONDS)
                yield Row(
                    f"Search with no network, {size}x{size}, against the best of mctx and OpenSpiel",
                    rates["simulations_per_second"],
                    best_peer_rate,
                )
