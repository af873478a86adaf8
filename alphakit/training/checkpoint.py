"""Saving and resuming training. A checkpoint holds tensors and plain values, so reading it runs no code."""

import io
import json
import pickle
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import lightning
import torch

from alphakit.arena.distributed import clear_journal
from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json, write_atomically, write_json
from alphakit.core.progress import log
from alphakit.core.run import RunContext
from alphakit.core.timer import SaveTimer
from alphakit.networks.calibration import UncalibratedModel
from alphakit.networks.model import Model
from alphakit.training.data import Batch
from alphakit.training.module import TrainingModule

LATEST_CHECKPOINT = "latest.pt"
PRE_DECAY_CHECKPOINT = "pre_decay.pt"  # The last step that a run with a larger budget shares with this one.
CONFIG_FILE = "training.json"
STEP_OUTPUTS = ("checkpoints/*_step*", "self_play/*.h5")
"""The outputs that accumulate during a run. On resume, those newer than the checkpoint are deleted."""
MAX_POLL_INTERVAL_STEPS = 1000


def _serialize_checkpoint(checkpoint: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()  # Writing to a file, torch reports a full disk with an error that does not say so.
    torch.save(checkpoint, buffer)
    buffer.seek(0)
    if unsafe_globals := torch.serialization.get_unsafe_globals_in_checkpoint(buffer):
        raise AlphakitError(
            "the state_dict of an optimizer or callback may hold only tensors and plain values, "
            f"or training could not resume; found {', '.join(sorted(unsafe_globals))}"
        )
    return buffer.getvalue()


def _load_checkpoint(path: Path) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except RuntimeError, EOFError, pickle.UnpicklingError:
        raise AlphakitError(f"{path} is damaged; delete {path.parents[1]} to start again") from None


def serialize_model(model: Model) -> dict[str, Any]:
    """Return an exported model as tensors and plain values, for a callback's `state_dict`."""
    state = {
        "weights": {name: torch.tensor(array) for name, array in model.weights.items()},
        "card": model.card,
    }
    if isinstance(model, UncalibratedModel):
        return state | {"calibration_planes": torch.tensor(model.calibration_planes)}
    return state


def deserialize_model(state: dict[str, Any]) -> Model:
    """Invert `serialize_model`."""
    weights = {name: tensor.numpy() for name, tensor in state["weights"].items()}
    if "calibration_planes" in state:
        return UncalibratedModel(weights, state["card"], state["calibration_planes"].numpy())
    return Model(weights, state["card"])


def check_config(run: RunContext, config: dict[str, Any]) -> None:
    """Record `config` for a new run, and refuse to resume a run that was started with another."""
    path, config = run.scratch_directory / CONFIG_FILE, json.loads(json.dumps(config))

    def find_changed_keys() -> list[str]:
        if not path.exists():
            write_json(path, config)
        saved_config = read_json(path)
        return [key for key in saved_config | config if saved_config.get(key) != config.get(key)]

    if changed_keys := run.distributed.call_and_broadcast(find_changed_keys):
        raise AlphakitError(
            f"cannot resume {run.output_directory}: it was started with different {', '.join(changed_keys)}; "
            "train in a new directory"
        )


class Checkpointer(lightning.Callback):
    """Saves after an update and before the `StepCallback`s: periodically, before games, and at the end.

    Saving before games lets the journal be cleared, and makes its later games match the saved weights.

    Args:
        callbacks: the callbacks whose `state_dict` is saved.
        check_finite: raises if training has diverged. It is called on all ranks before each save.
    """

    def __init__(
        self,
        module: TrainingModule,
        callbacks: Sequence[lightning.Callback],
        run: RunContext,
        plays_after: Callable[[int], bool],
        check_finite: Callable[[], None],
    ) -> None:
        self._module, self._callbacks, self._run = module, callbacks, run
        self._plays_after, self._check_finite = plays_after, check_finite
        self._settings = module.settings
        self._required_steps = (self._settings.first_milestone, self._settings.steps)
        self._timer = SaveTimer()
        self._last_poll_step, self._last_poll_time, self._next_poll_step = 0, time.monotonic(), 0

    def _list_outputs(self) -> list[str]:
        directory = self._run.output_directory
        return [
            str(path.relative_to(directory)) for pattern in STEP_OUTPUTS for path in directory.glob(pattern)
        ]

    def _find_checkpoint(self) -> dict[str, Any] | None:
        """Return the latest checkpoint whose learning rates so far are those of the current schedule."""
        for name in (LATEST_CHECKPOINT, PRE_DECAY_CHECKPOINT):
            if checkpoint := _load_checkpoint(self._run.scratch_directory / name):
                if checkpoint["step"] > self._settings.steps:
                    raise AlphakitError(
                        f"cannot resume {self._run.output_directory}: it has trained for "
                        f"{checkpoint['step']:,} steps, and training.steps is {self._settings.steps:,}"
                    )
                if checkpoint["lr_milestones"] == self._settings.get_lr_milestones(checkpoint["step"]):
                    return checkpoint
        return None

    def restore_checkpoint(self) -> int:
        """Restore the module, the callbacks and the run, if there is a checkpoint. Return its step, or 0."""
        run, checkpoint = self._run, self._find_checkpoint()
        if run.distributed.is_global_zero:
            for name in set(self._list_outputs()) - set(checkpoint["outputs"] if checkpoint else ()):
                path = run.output_directory / name
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        run.distributed.barrier()
        if checkpoint is None:
            return 0
        step: int = checkpoint["step"]
        self._module.network.load_state_dict(checkpoint["network"])
        self._module.resume_optimizer(step, checkpoint["optimizer"])
        run.load_state_dict(checkpoint["run"])
        for callback in self._callbacks:
            if state := checkpoint["callbacks"].get(callback.state_key):
                callback.load_state_dict(state)
        self._last_poll_step = step
        log(f"{run.name}: resuming from step {step:,}")
        return step

    def _save_checkpoint(self, step: int, optimizer: torch.optim.Optimizer) -> None:
        run = self._run
        self._check_finite()
        callback_states = {
            callback.state_key: state for callback in self._callbacks if (state := callback.state_dict())
        }
        if run.distributed.is_global_zero:
            checkpoint = {
                "step": step,
                "lr_milestones": self._settings.get_lr_milestones(step),
                "network": self._module.network.state_dict(),
                "optimizer": optimizer.state_dict(),
                "callbacks": callback_states,
                "run": run.state_dict(),
                "outputs": self._list_outputs(),
            }
            content = _serialize_checkpoint(checkpoint)
            for name in [PRE_DECAY_CHECKPOINT] * (step == self._settings.first_milestone) + [
                LATEST_CHECKPOINT
            ]:
                with write_atomically(run.scratch_directory / name) as temporary_path:
                    temporary_path.write_bytes(content)
            clear_journal(run)
        run.distributed.barrier()
        self._timer.restart()

    def _poll_timer(self, step: int) -> bool:
        """Rank 0 broadcasts whether a checkpoint is due, about once a second, so all ranks agree."""
        if step < self._next_poll_step:
            return False
        now = time.monotonic()
        step_count = min(step - self._last_poll_step, MAX_POLL_INTERVAL_STEPS)
        steps_per_second = int(step_count / max(now - self._last_poll_time, 0.25))
        is_due, stride = self._run.distributed.call_and_broadcast(
            lambda: (self._timer.is_due(), steps_per_second)
        )
        self._last_poll_step, self._last_poll_time, self._next_poll_step = step, now, step + stride
        return is_due

    def on_train_batch_end(
        self, trainer: lightning.Trainer, _module: Any, _outputs: Any, batch: Batch, _index: int
    ) -> None:
        step = batch.step + 1
        if batch.ends_step and (
            self._poll_timer(step)
            or self._plays_after(step)
            or step in self._required_steps
            or trainer.should_stop
        ):
            self._save_checkpoint(step, trainer.optimizers[0])
