"""The settings of a study and of a claim. docs/ablations.md describes each key."""

import itertools
import math
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from alphakit.api.presets import get_settings_classes
from alphakit.core.settings import Count, Positive, Settings, UnitInterval
from alphakit.games.catalogue import get_trainable_games
from alphakit.games.settings import GoSettings
from pipelines.config.game_sections import NAME_PATTERN

FORMAT, VERSION = "alphakit study", 1
MOVES_ON_19X19 = (15, 75, 135, 195, 255)
"""The move numbers at which `error_by_move` is measured. On other boards they are scaled by the area."""
ARM_COUNTS = ("flops", "self_play_games", "samples", "step", "parameters", "simulations", "seconds")
"""The keys of a trial's metadata that a precondition may use."""

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Text = Annotated[str, Field(min_length=1)]
Measure = Literal["elo", "prediction", "fit", "error_by_move", "time"]
ClaimMeasure = Literal["elo", "accuracy", "value_mse", "test_mse", "overfit", "error"]
ArmGroup = Name | Annotated[list[Name], Field(min_length=1)]
"""One arm, or several whose mean is taken."""
ArmPair = Annotated[list[ArmGroup], Field(min_length=2, max_length=2)]
Origin = Literal["paper", "textbook", "alphakit", "user"]
if TYPE_CHECKING:
    Stage = str
    GameName = str
else:
    Stage = Literal[*get_settings_classes()]
    GameName = Literal[*get_trainable_games()]


class Arm(Settings):
    """One condition of a study: a stage that is trained with other settings, or an existing player."""

    train: Stage | None = None
    data: Text | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    scale: dict[str, Any] = Field(default_factory=dict)
    player: Text | None = None
    checkpoint: UnitInterval | None = None
    networks: dict[Literal["policy", "value"], Text] = Field(default_factory=dict)
    part: Literal["value_network", "rollout_policy", "uniform_rollouts"] | None = None
    play: dict[str, Any] = Field(default_factory=dict)
    effort: Positive = 1.0
    against: list[Name] = Field(default_factory=list)
    share: Positive = 1.0
    above: float = 0.0


class Dependencies(Settings):
    """The DVC dependencies of a study, in addition to its own settings and the code."""

    paths: Annotated[list[Text], Field(min_length=1, max_length=2)]
    settings: Text


class Precondition(Settings):
    """A condition without which some claims cannot be tested. The study evaluates it when it runs."""

    text: Text
    claims: Annotated[list[Text], Field(min_length=1)]
    measure: Text
    arms: Annotated[list[Name], Field(max_length=2)] = Field(default_factory=list)
    stage: Name | None = None
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _check_operands(self) -> Self:
        if bool(self.arms) == bool(self.stage):
            raise ValueError("a precondition needs either `arms` or `stage`")
        if self.arms and self.measure not in (names := (*get_args(ClaimMeasure), "train_mse", *ARM_COUNTS)):
            raise ValueError(f"a precondition's measure is one of {', '.join(names)}, not {self.measure}")
        if self.measure == "elo" and len(self.arms) == 1:
            raise ValueError("a precondition on elo needs two arms")
        if self.at_least is None and self.at_most is None:
            raise ValueError("a precondition needs `at_least` or `at_most`")
        return self


class Study(Settings):
    title: Text
    depends_on: Dependencies
    measures: Annotated[list[Measure], Field(min_length=1)] = Field(default=["elo"])
    game: GameName = "go"
    go: GoSettings | None = None
    player: Text | None = None
    train: Stage | None = None
    budget: dict[str, Any] = Field(default_factory=dict)
    seeds: Annotated[int, Field(ge=2, le=100)] = 2
    simulations: Count = 200
    equal_time_to: Name | None = None
    games: Annotated[int, Field(ge=2, le=100_000)] = 100
    rounds: Annotated[int, Field(ge=1, le=10)] = 1
    ladder: bool = False
    margins: dict[ClaimMeasure, Positive] = Field(default_factory=dict)
    preconditions: list[Precondition] = Field(default_factory=list)
    opening_moves: Annotated[int, Field(ge=0, le=10)] = 2
    positions: Annotated[int, Field(ge=100, le=10_000_000)] = 20_000
    rollouts: Count = 100
    arms: Annotated[dict[Name, Arm], Field(min_length=1, max_length=100)]

    def get_arm_stage(self, name: str) -> Stage | None:
        """Return the stage that the arm `name` trains, or None if it uses an existing player."""
        arm = self.arms[name]
        return arm.train or (None if arm.player else self.train)

    def get_arm_player(self, name: str) -> str:
        """Return the arm's player: the name of a trained arm, or a player in command-line syntax."""
        return name if self.get_arm_stage(name) else str(self.arms[name].player or self.player)

    def is_trained_arm(self, name: str) -> bool:
        return name in self.arms and self.get_arm_stage(name) is not None

    def get_required_trainings(self, name: str) -> list[str]:
        """Return the trained arms that the arm `name` uses. If there are any, it has one trial per seed."""
        return list(
            filter(self.is_trained_arm, (self.get_arm_player(name), *self.arms[name].networks.values()))
        )

    def get_arm_pairs(self) -> list[tuple[str, str]]:
        """Return the pairs of arms that play a match: those in `against`, or all pairs if there are none."""
        listed_pairs = [(name, other) for name, arm in self.arms.items() for other in arm.against]
        return [
            pair
            for pair in itertools.combinations(self.arms, 2)
            if not listed_pairs or pair in listed_pairs or pair[::-1] in listed_pairs
        ]

    def compute_game_fraction(self, pair: tuple[str, str]) -> float:
        """Return the factor on `games` in the match of the arms `pair`."""
        return math.prod(self.arms[name].share for name in pair)

    def get_threshold(self, first: str, second: str) -> float:
        """Return the value of Elo(first) - Elo(second) that a sequential match must exclude to stop."""
        if second in self.arms[first].against:
            return self.arms[first].above
        return -self.arms[second].above if first in self.arms[second].against else 0.0

    @model_validator(mode="after")
    def _check_arms(self) -> Self:
        if self.player and self.train:
            raise ValueError("a study may set `player` or `train`, but not both")
        if self.equal_time_to not in (None, *self.arms):
            raise ValueError(f"equal_time_to names no arm: {self.equal_time_to}")
        if self.rounds > 1 and (self.ladder or any(map(self.is_trained_arm, self.arms))):
            raise ValueError("`rounds` is for matches between existing players, without `train` or `ladder`")
        if self.ladder and (self.equal_time_to or "time" in self.measures):
            raise ValueError("`ladder` fixes the search, so it excludes `equal_time_to` and the measure time")
        for precondition in self.preconditions:
            if invalid := [name for name in precondition.arms if name not in self.arms]:
                raise ValueError(f"a precondition names {invalid[0]}, which is no arm")
        for name, arm in self.arms.items():
            stage = self.get_arm_stage(name)
            if self.ladder and (arm.play or arm.against or arm.effort != 1 or arm.share != 1):
                raise ValueError(
                    f"the arm {name} plays the ladder, which excludes `play`, `effort`, `share`, `against`"
                )
            if bool(stage) == bool(arm.player or (self.player and not arm.train)):
                raise ValueError(f"the arm {name} needs either a player or a stage to train")
            if not stage and (arm.set or arm.scale or arm.data):
                raise ValueError(f"the arm {name} trains nothing, so it cannot have `set`, `scale` or `data`")
            if arm.data and stage in ("ag_sl", "ag_rl"):
                raise ValueError(f"the arm {name}: `data` cannot be set for {stage}")
            if invalid := [other for other in arm.against if other == name or other not in self.arms]:
                raise ValueError(f"the arm {name} is against {invalid[0]}, which is no other arm")
        return self


class Claim(Settings):
    """The claim that measure(lead[0]) - measure(lead[1]) exceeds `above`.

    If `over` is set, the same difference for that pair of arms is subtracted first.
    """

    id: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$")]
    claim: Text
    source: Text = "params.yaml"
    study: Name
    measure: ClaimMeasure = "elo"
    lead: ArmPair
    over: ArmPair | None = None
    per_tenfold_time: bool = False
    above: float = 0.0
    paper: float | None = None
    caveat: Text | None = None

    def get_arm_groups(self) -> list[list[str]]:
        """Return the two sides of `lead`, followed by those of `over`, each as a list of arms."""
        return [[side] if isinstance(side, str) else side for side in (*self.lead, *(self.over or ()))]


class AblationReportSettings(Settings):
    """The ablation report compares each claim with the result of its study."""

    claims: list[Claim] = Field(default_factory=list)
    """The report tests these claims in addition to those of the papers."""
