"""Training metrics: curve.csv for the run's output, TensorBoard events, and the progress display."""

import collections
import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any, Self

import lightning
import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_csv
from alphakit.core.progress import Progress
from alphakit.core.run import RunContext
from alphakit.training.data import Batch
from alphakit.training.settings import TrainingSettings

TRAINING_FLOPS_MULTIPLIER = 3  # A forward and a backward pass cost about 3 forward passes.
EVENT_INTERVAL_SECONDS = 2
SYNCHRONIZE_INTERVAL_STEPS = 50


class DivergenceError(AlphakitError):
    """The loss or the weights are infinite or NaN."""

    @classmethod
    def from_quantity(cls, quantity: str, run: RunContext) -> Self:
        return cls(f"{quantity} is no longer finite; lower training.learning_rate for {run.name}")


class MetricsLogger(lightning.Callback):
    """Counts steps, examples and FLOPs, and averages each loss term between the rows of curve.csv.

    Loss terms stay on the device until they are needed, since reading one waits for the GPU.

    Args:
        flops_per_position: the cost of one forward pass.
        progress: a display that the caller advances; by default this callback shows the steps.
    """

    def __init__(
        self,
        settings: TrainingSettings,
        run: RunContext,
        flops_per_position: int,
        progress: Progress | None = None,
    ) -> None:
        self._run, self._flops_per_position = run, flops_per_position
        self._shard_count = run.distributed.world_size * settings.passes
        self._shows_steps = progress is None
        self._progress = progress or Progress(run.name, settings.steps, "steps")
        self.step = self.example_count = 0
        self._rows: list[dict[str, Any]] = []
        self._pending_terms: list[tuple[str, Tensor, int]] = []
        self._local_sums: dict[str, float] = collections.defaultdict(float)
        self._global_sums: dict[str, float] = {}
        self._writer: SummaryWriter | None = None
        self._next_event_time = 0.0

    @contextlib.contextmanager
    def open_outputs(self) -> Iterator[None]:
        """Show progress and write events. TensorBoard drops an earlier attempt's events after this step."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._progress).skip(self.step * self._shows_steps)
            if self._run.tensorboard_directory and self._run.distributed.is_global_zero:
                self._writer = SummaryWriter(
                    str(self._run.tensorboard_directory),
                    purge_step=self.step + 1,
                    flush_secs=EVENT_INTERVAL_SECONDS,
                )
                stack.callback(self._writer.close)
            yield

    def _write_events(self, step: int, prefix: str, values: dict[str, Any]) -> None:
        if self._writer:
            for name, value in values.items():
                self._writer.add_scalar(f"{prefix}/{name}", float(value), step)

    def _write_curve(self) -> None:
        if self._rows and self._run.distributed.is_global_zero:
            write_csv(self._run.output_directory / "curve.csv", self._rows)

    def on_train_batch_end(
        self, _trainer: Any, _module: Any, outputs: Any, batch: Batch, _index: int
    ) -> None:
        terms = outputs["terms"]
        self._pending_terms += [(name, term, batch.divisor) for name, term in terms.items()]
        if self._writer and time.monotonic() >= self._next_event_time:
            self._next_event_time = time.monotonic() + EVENT_INTERVAL_SECONDS
            scale = self._shard_count / batch.divisor
            self._write_events(batch.step + 1, "batch", {name: scale * x.item() for name, x in terms.items()})
        if batch.ends_step:
            self.step = batch.step + 1
            self.example_count += batch.example_count
            self._run.flops += TRAINING_FLOPS_MULTIPLIER * self._flops_per_position * batch.example_count
            if self._shows_steps:
                self._progress.advance()
            if self.step % SYNCHRONIZE_INTERVAL_STEPS == 0:
                self.synchronize()

    def synchronize(self) -> None:
        """Sum the pending loss terms in float64 over all ranks. All raise together if a sum is not finite."""
        if self._pending_terms:
            names, terms, divisors = zip(*self._pending_terms, strict=True)
            for name, value, divisor in zip(names, torch.stack(terms).tolist(), divisors, strict=True):
                self._local_sums[name] += value / divisor
            self._pending_terms = []
        sums_by_rank = self._run.distributed.all_gather_object(self._local_sums)
        self._global_sums = {
            name: sum(rank_sums.get(name, 0.0) for rank_sums in sums_by_rank) for name in sums_by_rank[0]
        }
        if not all(map(math.isfinite, self._global_sums.values())):
            raise DivergenceError.from_quantity("the loss", self._run)

    def log_metrics(self, **metrics: Any) -> None:
        """Add a row to curve.csv, with each loss term's mean since the previous row. Call on all ranks."""
        self.synchronize()
        step_count = self.step - (self._rows[-1]["step"] if self._rows else 0)
        values = {name: total / step_count for name, total in self._global_sums.items()} | metrics
        self._local_sums.clear()
        self._global_sums = {}
        self._rows.append({"step": self.step} | self._run.get_cost() | values)
        self._write_events(self.step, "curve", self._run.get_cost() | values)
        self._write_curve()
        labels = [f"{name} {value:.3f}" for name, value in values.items() if isinstance(value, float)]
        self._progress.advance(0, ", ".join(labels[:4]))

    def state_dict(self) -> dict[str, Any]:
        """Return the counters, the rows of curve.csv, and the loss sums as of the last `synchronize`."""
        return {
            "step": self.step,
            "example_count": self.example_count,
            "rows": self._rows,
            "loss_sums": self._global_sums,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.step, self.example_count, self._rows = state["step"], state["example_count"], state["rows"]
        if self._run.distributed.is_global_zero:
            self._local_sums.update(state["loss_sums"])
        self._write_curve()
