"""Callbacks that run between optimizer steps."""

from collections.abc import Callable
from typing import Any

import lightning

from alphakit.training.data import Batch


class StepCallback(lightning.Callback):
    """A callback for the boundaries between steps, at which games, exports and evaluations run.

    Lightning fetches a batch before `on_train_batch_start`, so that hook is too late to play its games.
    A checkpoint is saved before these callbacks run, so a resumed run starts by repeating its boundary.
    """

    def on_step_boundary(self, step: int) -> None:
        """Run on every rank when `step` updates are complete; `step` is 0 at the start of a new run."""
        raise NotImplementedError

    def on_train_start(self, trainer: lightning.Trainer, _module: lightning.LightningModule) -> None:
        self.on_step_boundary(trainer.global_step)

    def on_train_batch_end(
        self, _trainer: Any, _module: Any, _outputs: Any, batch: Batch, _index: int
    ) -> None:
        if batch.ends_step:
            self.on_step_boundary(batch.step + 1)


class PeriodicCallback(StepCallback):
    """Calls `action()` at each boundary for which `is_due(step)` is true."""

    def __init__(self, is_due: Callable[[int], bool], action: Callable[[], object]) -> None:
        self._is_due, self._action = is_due, action

    def on_step_boundary(self, step: int) -> None:
        if self._is_due(step):
            self._action()
