"""The `bench training` command, which times a stage's training steps beside a bare torch loop."""

import contextlib
import dataclasses
import itertools
import lzma
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from alphago.networks import PolicyNetwork, ValueNetwork
from alphago.reinforce import LearnerMoves, compute_policy_gradient_losses
from alphago.supervised import ExpertMoves, compute_policy_losses
from alphago.value import OutcomeExamples, compute_value_losses
from alphago_zero.training import ALPHAGO_ZERO, create_module, create_replay_buffer
from alphakit.api.presets import get_settings_classes
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.core import hardware
from alphakit.core.errors import AlphakitError
from alphakit.core.resources import get_resource_path
from alphakit.core.run import RunContext
from alphakit.core.seeds import create_rng
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.networks.model import Model
from alphakit.records.go_records import check_game
from alphakit.records.record import GameColumns, GameRecord
from alphakit.records.sgf import read_game, split_games
from alphakit.search.baselines import RandomPlayer
from alphakit.training import cuda_graphs
from alphakit.training.callbacks import StepCallback
from alphakit.training.data import BatchSource, create_random_batches
from alphakit.training.metrics import SYNCHRONIZE_INTERVAL_STEPS
from alphakit.training.module import TrainingModule
from alphakit.training.trainer import TrainingSession, get_training_precision
from alphazero.training import get_variant
from pipelines.config.params import Params
from pipelines.config.stage_names import get_stage_game

VISITED_ACTION_COUNT = 16
SAMPLE_GAME_COUNT, RANDOM_GAME_COUNT, RANDOM_GAME_PLIES = 512, 64, 210
GAME_SET_COUNT = 8
CPU_WARM_UP_STEPS, GPU_WARM_UP_STEPS = 3, GAME_SET_COUNT + 1  # A GPU captures a graph for each new shape.
ENDLESS_SCHEDULE = {"steps": 10**8, "learning_rate": 1e-6}  # The low rate cannot diverge on made-up targets.


def _add_synthetic_search_data(game: Game, record: GameRecord) -> GameRecord:
    """Add placeholder values, visit counts and an `example_ply` to `record`, as generated games have."""
    move_count, width = len(record.moves), min(VISITED_ACTION_COUNT, game.max_legal_actions)
    record.example_ply = move_count // 2
    record.values, record.visit_widths = np.zeros(move_count), np.full(move_count, width)
    record.visit_actions, record.visit_counts = (
        np.tile(np.arange(width), move_count),
        np.ones(width * move_count),
    )
    return record


def create_random_games(game: Game, count: int, max_plies: int) -> list[GameRecord]:
    players = (RandomPlayer(game, may_pass=False),)
    records = play_games(game, [GameSpec(seed, seed, players) for seed in range(count)])
    return [
        _add_synthetic_search_data(game, dataclasses.replace(record, moves=record.moves[:max_plies]))
        for record in records
    ]


def _create_records(game: Game) -> list[GameRecord]:
    """Return games of the shipped sample for 9x9 Go, and otherwise random games."""
    if not (isinstance(game, Go) and game.size == 9):
        return create_random_games(game, RANDOM_GAME_COUNT, RANDOM_GAME_PLIES)
    texts = split_games(lzma.decompress((get_resource_path("data") / "katago-9x9.sgf.xz").read_bytes()))
    records = (check_game(read_game(text)).record for text in itertools.islice(texts, SAMPLE_GAME_COUNT))
    return [_add_synthetic_search_data(game, record) for record in records if record]


class _Workload(NamedTuple):
    module: TrainingModule
    batches: BatchSource
    before_step: Callable[[int], None] = lambda _: None


def _create_zero_workload(stage: str, params: Params, run: RunContext) -> _Workload:
    game = params.create_game(get_stage_game(stage))
    settings = params.agz if stage == "agz" else getattr(params.az, game.name)
    settings = settings.copy_with_overrides(
        training=settings.training.copy_with_overrides(**ENDLESS_SCHEDULE)
    )
    variant = ALPHAGO_ZERO if stage == "agz" else get_variant(game)
    buffer = create_replay_buffer(game, settings, variant.encoding)
    shard = GameColumns.from_records(game, _create_records(game))
    for _ in range(-(-settings.window_games // settings.self_play.games_per_iteration)):
        buffer.add_games(shard)
    return _Workload(
        create_module(game, settings, run, variant), create_random_batches(buffer, settings.training, run)
    )


def _create_alphago_workload(stage: str, params: Params, run: RunContext) -> _Workload:
    game = Go(params.go.size, params.go.komi)
    records, settings = _create_records(game), getattr(params, stage)
    games, training = (
        GameColumns.from_records(game, records),
        settings.training.copy_with_overrides(**ENDLESS_SCHEDULE),
    )
    if stage == "ag_value":
        value_network = ValueNetwork(game.size, settings.layers, settings.filters, settings.hidden)
        module = TrainingModule(value_network, compute_value_losses, training)
        return _Workload(module, create_random_batches(OutcomeExamples(games, settings), training, run))
    network = PolicyNetwork(game.size, params.ag_sl.planes, params.ag_sl.layers, params.ag_sl.filters)
    if stage == "ag_sl":
        module = TrainingModule(network, compute_policy_losses, training)
        return _Workload(module, create_random_batches(ExpertMoves(games, game.pass_action), training, run))
    game_sets = [  # Several sets, so that the batch size varies as it does in the stage.
        GameColumns.from_records(game, [records[index] for index in indices])
        for indices in create_rng().integers(len(records), size=(GAME_SET_COUNT, settings.games_per_step))
    ]
    moves = LearnerMoves(game, None)

    def select_games(step: int) -> None:
        moves.games = game_sets[step % GAME_SET_COUNT]

    batches = BatchSource(moves, moves.select_examples, training, run, lambda _: True, pads_rows=True)
    return _Workload(TrainingModule(network, compute_policy_gradient_losses, training), batches, select_games)


class _StepTimer:
    """Measures the rate of the steps that follow a warm-up, including the work queued on the device."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._device = seconds, torch.device(hardware.get_device())
        self._warm_up_steps = GPU_WARM_UP_STEPS if self._device.type == "cuda" else CPU_WARM_UP_STEPS
        self._start_time = 0.0

    def _read_clock(self) -> float:
        cuda_graphs.synchronize_device(self._device)
        return time.perf_counter()

    def poll_rate(self, step: int) -> float | None:
        """Call this after each step. It returns the steps per second once the time is over."""
        if step == self._warm_up_steps:
            self._start_time = self._read_clock()
        if step <= self._warm_up_steps or time.perf_counter() - self._start_time < self._seconds:
            return None
        return (step - self._warm_up_steps) / (self._read_clock() - self._start_time)


class _TimingFinishedError(Exception):
    pass


class _TimingCallback(StepCallback):
    def __init__(self, workload: _Workload, seconds: float) -> None:
        self._workload, self._timer = workload, _StepTimer(seconds)
        self.rate, self.graph_count = 0.0, 0

    def on_step_boundary(self, step: int) -> None:
        if rate := self._timer.poll_rate(step):
            captured_step = self._workload.module.captured_step
            self.rate, self.graph_count = rate, captured_step.graph_count if captured_step else 0
            raise _TimingFinishedError
        self._workload.before_step(step)


def _measure_bare_rate(workload: _Workload, seconds: float, *, capture: bool) -> float:
    """Return the steps per second of a torch loop that repeats one batch, which is already on the device.

    With `capture`, all passes and the optimizer's update are one CUDA graph.
    """
    device = torch.device(hardware.get_device())
    module = workload.module.to(device).train()
    batch = module.transfer_batch_to_device(
        workload.batches.build_batch(module.settings.steps - 1, 0), device, 0
    )
    optimizer = module.optimizer_factory(module.network, module.settings)
    uses_bfloat16 = get_training_precision() == "bf16-mixed"

    def run_step() -> None:
        optimizer.zero_grad()
        for _ in range(module.settings.passes):
            with torch.autocast(device.type, torch.bfloat16, uses_bfloat16, cache_enabled=False):
                outputs = {name: x.float() for name, x in module.network(batch.planes).items()}
                terms = module.loss_function(outputs, *batch.targets)
                loss = torch.stack(list(terms.values())).sum() / batch.divisor
            loss.backward()
        optimizer.step()

    take_step = run_step
    if capture:
        with cuda_graphs.allow_capture(optimizer):
            take_step, _ = cuda_graphs.GraphRecorder(device).record_graph(run_step)
    timer = _StepTimer(seconds)
    for step in itertools.count(1):
        take_step()
        if step % SYNCHRONIZE_INTERVAL_STEPS == 0:  # Otherwise the queued steps could take minutes.
            cuda_graphs.synchronize_device(device)
        if rate := timer.poll_rate(step):
            return rate
    raise AssertionError


def time_training(stage: str, params: Params, seconds: float) -> dict[str, Any]:
    """Time the steps of `stage` on one device, with batch building but without games, exports or scoring."""
    if stage not in (stages := get_settings_classes()):
        raise AlphakitError(f"--stage must be one of {', '.join(stages)}, not {stage!r}")
    create_workload = _create_alphago_workload if stage.startswith("ag_") else _create_zero_workload
    with tempfile.TemporaryDirectory() as directory:
        run = RunContext(stage, 0, Path(directory, "out"), Path(directory))
        workload = create_workload(stage, params, run)
        callback = _TimingCallback(workload, seconds)
        with contextlib.suppress(_TimingFinishedError):
            TrainingSession(workload.module, workload.batches, run, Model({}, {"flops": 0})).fit(
                {}, [callback]
            )
    return {
        "steps_per_second": callback.rate,
        "bare_steps_per_second": _measure_bare_rate(workload, seconds, capture=callback.graph_count > 0),
        "batch": workload.batches.build_batch(workload.module.settings.steps - 1, 0).example_count,
        "device": hardware.get_device(),
        "precision": get_training_precision(),
        "cuda_graphs": callback.graph_count,
    }
