"""Runs Lightning's Trainer on a run's ranks, resumes it from a checkpoint, and exports the network."""

import logging
import os
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import lightning
import torch
from lightning.pytorch.callbacks import Checkpoint, ProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins.environments import LightningEnvironment, TorchElasticEnvironment
from lightning.pytorch.strategies import SingleDeviceStrategy

from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext
from alphakit.core.seeds import create_rng, derive_seed
from alphakit.core.settings import Settings
from alphakit.games.interface import Game
from alphakit.networks.export import CALIBRATION_POSITIONS, export_model
from alphakit.networks.model import Model
from alphakit.training import cuda_graphs
from alphakit.training.callbacks import StepCallback
from alphakit.training.checkpoint import Checkpointer, check_config
from alphakit.training.data import BatchSource
from alphakit.training.metrics import DivergenceError, MetricsLogger
from alphakit.training.module import TrainingModule, create_optimizer
from alphakit.training.spin_wait import limit_spin_wait_under_contention
from alphakit.training.strategy import DeferredDDPStrategy

PROBE_POSITIONS = 4
BUDGET_FIELDS: dict[str, Any] = {"training": {"steps"}, "self_play": {"games"}, "test_games": True}
"""The settings that may be raised when a run resumes."""


class TrainingResult(NamedTuple):
    """The trained model and the metrics that a training procedure returns."""

    model: Model
    metrics: dict[str, Any]


def seed_weights(run: RunContext) -> None:
    """Seed torch from `run`. Call it before building a network to make the initial weights reproducible."""
    torch.manual_seed(derive_seed(run.seed, run.name, "weights"))


def set_torch_threads(thread_count: int) -> None:
    """Set the size of torch's intra-op thread pool. Nothing else in the project does."""
    torch.set_num_threads(thread_count)


def get_training_precision() -> Any:
    """Return Lightning's `precision`: bfloat16 if the hardware supports it natively."""
    requested = os.environ.get("ALPHAKIT_TRAINING_PRECISION", "").strip() or "fast"
    if requested not in ("fast", "float32"):
        raise AlphakitError(f"ALPHAKIT_TRAINING_PRECISION must be fast or float32, not {requested!r}")
    if hardware.get_gpu_count():
        with torch.cuda.device(hardware.get_device()):  # GPU 0 may be an unusable one.
            has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = bool(hardware.get_cpu_features() & {"avx512bf16", "amx-bf16"})
    return "bf16-mixed" if has_bfloat16 and requested == "fast" else "32-true"


def get_callable_name(function: Any) -> str:
    """Return the name of a function, of the function in a `functools.partial`, or of an object's class."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def describe_training(game: Game, settings: Settings, **inputs: Any) -> dict[str, Any]:
    """Return the `config` for `TrainingSession.fit`. `inputs` identify the data and models that are read."""
    return {"game": game.get_config()} | settings.model_dump(exclude=BUDGET_FIELDS) | inputs


def _create_trainer(
    module: TrainingModule,
    run: RunContext,
    callbacks: list[lightning.Callback],
    *,
    has_user_callbacks: bool,
    find_unused_parameters: bool,
) -> lightning.Trainer:
    is_distributed = run.distributed.world_size > 1
    devices = [torch.device(hardware.get_device(rank)) for rank in range(hardware.get_local_world_size())]
    options: dict[str, Any] = {"barebones": True}
    if has_user_callbacks:  # A barebones Trainer ignores `log`, and refuses several of Lightning's callbacks.
        options = {
            "logger": TensorBoardLogger(
                run.tensorboard_directory or run.scratch_directory, "callbacks", "", default_hp_metric=False
            ),
            "default_root_dir": run.scratch_directory,
            "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
            "enable_progress_bar": any(isinstance(callback, ProgressBar) for callback in callbacks),
            "enable_model_summary": False,
        }
    return lightning.Trainer(
        accelerator=devices[0].type,
        devices=1,  # The strategy specifies the devices.
        num_nodes=run.distributed.world_size // len(devices) if is_distributed else 1,
        strategy=DeferredDDPStrategy(parallel_devices=devices, find_unused_parameters=find_unused_parameters)
        if is_distributed
        else SingleDeviceStrategy(hardware.get_device()),
        plugins=[TorchElasticEnvironment() if is_distributed else LightningEnvironment()],
        precision=get_training_precision(),
        max_steps=module.settings.steps,
        accumulate_grad_batches=module.settings.passes,
        use_distributed_sampler=False,
        callbacks=callbacks,
        **options,
    )


def _set_global_step(trainer: lightning.Trainer, step: int) -> None:
    """Make `trainer.global_step` and the logger's step continue from `step`. Lightning has no setter."""
    loop = trainer.fit_loop.epoch_loop
    loop.automatic_optimization.optim_progress.optimizer.step.total.completed = step
    loop._batches_that_stepped = step


def _has_finite_outputs(module: TrainingModule, planes: Array) -> bool:
    """Return whether the outputs for `planes` are finite, since finite weights can still overflow."""
    modes = {layer: layer.training for layer in module.modules()}
    with torch.no_grad():
        outputs = module.eval()(torch.from_numpy(planes[:PROBE_POSITIONS]).to(module.device))
    for layer, mode in modes.items():
        layer.training = mode
    return all(x.isfinite().all() for x in outputs.values())


class TrainingSession:
    """Trains a module on a batch source. Every rank creates it and calls the same methods.

    Args:
        initial_model: the export of the untrained network, if `batches` has no examples to calibrate on yet.
        progress: see `MetricsLogger`.
        later_methods: the methods from later work, which each exported model's card names.
    """

    def __init__(
        self,
        module: TrainingModule,
        batches: BatchSource,
        run: RunContext,
        initial_model: Model | None = None,
        progress: Progress | None = None,
        later_methods: Sequence[str] = (),
    ) -> None:
        set_torch_threads(hardware.get_thread_count())
        hardware.disable_malloc_trimming()
        self.module, self.batches, self.run = module, batches, run
        self._later_methods = list(later_methods)
        is_default = module.optimizer_factory is create_optimizer
        self._optimizer_name = (
            module.settings.optimizer if is_default else get_callable_name(module.optimizer_factory)
        )
        self._exported_step, self._exported_model = 0, initial_model or self._export_at_step(0)
        self.logger = MetricsLogger(module.settings, run, self._exported_model.card["flops"], progress)

    def sample_planes(self, purpose: str) -> Array:
        """Return the input planes of training positions, sampled with a seed named `purpose`."""
        examples, rng = self.batches.examples, create_rng(self.run.seed, purpose)
        return examples.encode(examples.sample_examples(rng, CALIBRATION_POSITIONS))[0]

    def _export_at_step(self, step: int) -> Model:
        run = self.run
        card = {
            "stage": run.name,
            "step": step,
            "provenance": run.provenance,
            "optimizer": self._optimizer_name,
            "later_methods": self._later_methods,
        }

        def export_if_finite() -> Model | None:
            planes, network = self.sample_planes("calibration"), self.module.network
            return export_model(network, planes, **card) if _has_finite_outputs(self.module, planes) else None

        if (model := run.distributed.call_and_broadcast(export_if_finite)) is None:
            raise DivergenceError.from_quantity("the network's output", run)
        return model

    def _check_finite(self) -> None:
        self.logger.synchronize()
        if not torch.stack([x.isfinite().all() for x in self.module.network.parameters()]).all():
            raise DivergenceError.from_quantity("a weight", self.run)

    def export_model(self) -> Model:
        """Export the current network, at most once per step. Every rank gets the same model."""
        step = self.logger.step
        if step != self._exported_step:
            self._check_finite()
            self._exported_step, self._exported_model = step, self._export_at_step(step)
        return self._exported_model

    def get_cost_metrics(self, model: Model) -> dict[str, Any]:
        """Return the cost of the run so far, and the size of `model`."""
        return self.run.get_cost() | {
            "samples": self.logger.example_count,
            "parameters": model.card["parameters"],
        }

    def fit(
        self,
        config: dict[str, Any],
        step_callbacks: Sequence[StepCallback],
        user_callbacks: Sequence[lightning.Callback] = (),
        *,
        find_unused_parameters: bool = False,
    ) -> None:
        """Train to the end of the schedule, starting from the run's checkpoint if it has one.

        Args:
            config: the values that must be unchanged for the run to resume, from `describe_training`.
            step_callbacks: the procedure's own callbacks, which run in order after each checkpoint.
            user_callbacks: any Lightning callbacks. They run before each checkpoint, which holds their state.
            find_unused_parameters: whether the loss may leave out parameters, which DDP must then look for.
        """
        run, steps = self.run, self.module.settings.steps
        check_config(run, config | {"name": run.name, "seed": run.seed, "optimizer": self._optimizer_name})
        checkpointer = Checkpointer(
            self.module,
            [self.logger, *user_callbacks, *step_callbacks],
            run,
            self.batches.plays_after,
            self._check_finite,
        )
        self.batches.first_step = first_step = checkpointer.restore_checkpoint()
        with self.logger.open_outputs(), limit_spin_wait_under_contention(), warnings.catch_warnings():
            if first_step == steps:  # With no step left to take, Lightning would call no hook.
                for callback in step_callbacks:
                    callback.on_step_boundary(steps)
                return
            warnings.filterwarnings("ignore", module="lightning")
            for name in ("lightning", "lightning.pytorch"):
                logging.getLogger(name).setLevel(logging.WARNING)
            trainer = _create_trainer(
                self.module,
                run,
                [self.logger, *user_callbacks, checkpointer, *step_callbacks],
                has_user_callbacks=bool(user_callbacks),
                find_unused_parameters=find_unused_parameters,
            )
            _set_global_step(trainer, first_step)
            # A user's callback may change the network or the loss at any step, which a graph would ignore.
            self.module.may_capture = cuda_graphs.is_enabled() and not user_callbacks
            try:
                trainer.fit(self.module, self.batches)
            except SystemExit:  # On SIGTERM, Lightning exits with status 0, which DVC would treat as success.
                pass
            finally:
                self.module.release_captured_step()
            if trainer.interrupted or self.logger.step < steps:
                raise AlphakitError(f"training was stopped at step {self.logger.step:,} of {steps:,}")
