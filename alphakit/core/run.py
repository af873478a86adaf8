"""The context of one run: its seed, its directories, its ranks, and its cost so far."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from alphakit.core.distributed import DistributedContext
from alphakit.core.errors import AlphakitError

SCRATCH_NAME = ".resume"


@dataclass
class RunContext:
    name: str
    seed: int
    output_directory: Path
    """Becomes the stage's output when the stage finishes."""
    scratch_directory: Path
    """Shared by all ranks. Like `output_directory`, it persists between attempts with equal settings."""
    distributed: DistributedContext = field(default_factory=DistributedContext)
    tensorboard_directory: Path | None = None
    """The directory for TensorBoard event files."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """The stage's inputs, which are recorded in the metadata of its datasets and models."""
    games_per_rank: list[int] = field(init=False)
    flops: int = 0
    """The cumulative floating-point operations of training and inference on all ranks."""
    collapses: list[str] | None = None
    """If this is a list, a training collapse is appended to it instead of raising an error."""

    def __post_init__(self) -> None:
        self.games_per_rank = [0] * self.distributed.world_size

    def get_cost(self) -> dict[str, float]:
        """Return the deterministic costs, which are the game count and the FLOPs."""
        return {"games": sum(self.games_per_rank), "flops": float(self.flops)}

    def report_collapse(self, summary: str, details: str) -> None:
        """Record `summary` in `collapses`, or raise AlphakitError with `details` if that is None."""
        if self.collapses is None:
            raise AlphakitError(summary + details)
        if summary not in self.collapses:
            self.collapses.append(summary)

    def state_dict(self) -> dict[str, Any]:
        return {"games_per_rank": self.games_per_rank, "flops": str(self.flops), "collapses": self.collapses}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the counters from `state`, which may have been saved with a different world size."""
        world_size, self.flops = self.distributed.world_size, int(state["flops"])
        self.collapses = state["collapses"]
        self.games_per_rank = [sum(state["games_per_rank"][rank::world_size]) for rank in range(world_size)]


def create_run(
    directory: str | Path, *, seed: int = 0, name: str = "run", resume: bool = False
) -> RunContext:
    """Return a single-process run that writes to `directory`, for training from Python.

    Args:
        directory: must be new or empty, unless `resume` is true.
        seed: with `name`, fixes every random number.
        name: prefixes progress messages and the names of checkpoint players.
        resume: continue the run in `directory`, which was interrupted or had a smaller budget.
    """
    directory = Path(directory)
    scratch_directory = directory / SCRATCH_NAME
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        if not scratch_directory.is_dir():
            raise AlphakitError(
                f"{directory} already exists and holds no resumable run; name a new directory"
            )
        if not resume:
            raise AlphakitError(
                f"{directory} holds an earlier run; name a new directory, "
                "or continue it with create_run(directory, resume=True)"
            )
    return RunContext(
        name, seed, directory, scratch_directory, tensorboard_directory=directory / "tensorboard"
    )


def resolve_run(run: RunContext | str | Path) -> RunContext:
    """Return `run` itself or, given a directory, a new run there with seed 0."""
    return run if isinstance(run, RunContext) else create_run(run)
