"""The settings of the optimizer and its schedule."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from alphakit.core.settings import Count, CountOrZero, NonNegative, Positive, Settings, UnitInterval


class TrainingSettings(Settings):
    """These settings configure the optimizer and its stepwise learning rate schedule."""

    steps: Count
    """Training runs for this many weight updates."""
    learning_rate: Positive
    """This is the learning rate before the first drop."""
    warmup_steps: CountOrZero
    """The learning rate rises linearly over this many initial steps."""
    drop_at: list[UnitInterval]
    """The learning rate drops at these fractions of the steps."""
    drop_factor: Annotated[float, Field(gt=0, le=1)]
    """Each drop multiplies the learning rate by this factor."""
    momentum: Annotated[float, Field(ge=0, lt=1)]
    """This is the momentum of SGD, or beta1 of AdamW."""
    weight_decay: NonNegative
    """With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2."""
    passes: Count
    """Each device splits its batch into this many micro-batches to save memory."""
    optimizer: Literal["sgd", "adamw"] = "sgd"
    """The papers use sgd. The alternative, adamw, decouples the weight decay."""

    def is_interval_end(self, step: int, interval_count: int) -> bool:
        """Return whether update `step` (from 1) ends one of `interval_count` equal parts of the run."""
        return step > 0 and step * interval_count // self.steps > (step - 1) * interval_count // self.steps

    def get_lr_milestones(self, step: int) -> list[int]:
        """Return the steps below `step` at which the learning rate drops, in ascending order."""
        return sorted(
            milestone for fraction in self.drop_at if (milestone := round(fraction * self.steps)) < step
        )

    @property
    def first_milestone(self) -> int:
        """The step of the first learning rate drop. Up to it, a run with more steps is identical."""
        return min(self.get_lr_milestones(self.steps), default=self.steps)

    def compute_lr_factor(self, step: int) -> float:
        """Return the learning rate at `step`, as a multiple of `learning_rate`."""
        milestone_count = len(self.get_lr_milestones(step + 1))
        return min(1.0, (step + 1) / (self.warmup_steps + 1)) * self.drop_factor**milestone_count


class BatchTrainingSettings(TrainingSettings):
    batch_size: Count
    """Each update uses this many positions, summed over all devices."""

    @model_validator(mode="after")
    def _validate_micro_batch_size(self) -> Self:
        if self.batch_size < 2 * self.passes:
            raise ValueError("batch_size must be at least twice passes")
        return self
