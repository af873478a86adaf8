"""The sections of params.yaml, and the function that reads it."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, field_validator, model_validator

from alphago.settings import (
    AssemblySettings,
    PatternSettings,
    ReinforceSettings,
    SupervisedSettings,
    ValueDataSettings,
    ValueSettings,
)
from alphago_zero.settings import ZeroSettings
from alphakit.api.presets import add_game_defaults
from alphakit.core.errors import AlphakitError
from alphakit.core.nested import read_yaml
from alphakit.core.settings import CountOrZero, Settings
from alphakit.games.catalogue import get_entry, load_game
from alphakit.games.settings import GoSettings
from alphazero.settings import AlphaZeroSettings
from pipelines.config.game_sections import add_game_sections, check_game_names
from pipelines.config.stage_settings import ExpertSettings, ReportSettings, TournamentSettings
from pipelines.config.study_settings import AblationReportSettings, Name, Study

if TYPE_CHECKING:
    from alphakit.games.interface import Game

PARAMS_FILE = Path("params.yaml")


@add_game_sections(lambda _name: AlphaZeroSettings)
class AlphaZeroGames(Settings):
    """AlphaZero trains a separate network for each game."""

    go: AlphaZeroSettings


@add_game_sections(lambda name: get_entry(name).load_settings_class())
class _SeedAndRules(Settings):
    seed: CountOrZero
    """This seed determines the random numbers of every stage."""
    go: GoSettings


class Params(_SeedAndRules):
    expert: ExpertSettings
    ag_rollout: PatternSettings
    ag_sl: SupervisedSettings
    ag_rl: ReinforceSettings
    ag_value_data: ValueDataSettings
    ag_value: ValueSettings
    ag_search: AssemblySettings
    agz: ZeroSettings
    az: AlphaZeroGames
    tournament: TournamentSettings
    report: ReportSettings
    ablation: dict[Name, Study] = Field(default_factory=dict)
    """Each study is a stage. See docs/ablations.md."""
    ablation_report: AblationReportSettings = Field(default_factory=AblationReportSettings)

    def create_game(self, name: str) -> Game:
        """Return the game `name` with the rules in its section."""
        return load_game({"name": name} | getattr(self, name).model_dump())

    def apply_study_rules(self, study: Study) -> Self:
        """Return these settings with the board of `study`, if it has its own."""
        return self.model_copy(update={"go": study.go or self.go})

    @model_validator(mode="before")
    @classmethod
    def _add_game_defaults(cls, values: Any) -> Any:
        return add_game_defaults(values) if isinstance(values, dict) else values

    @model_validator(mode="after")
    def _check_claim_arms(self) -> Self:
        for claim in self.ablation_report.claims:
            arms = self.ablation[claim.study].arms if claim.study in self.ablation else {}
            if unknown_arms := [arm for arm in itertools.chain(*claim.get_arm_groups()) if arm not in arms]:
                raise ValueError(
                    f"the claim {claim.id} names {unknown_arms[0]}, which is no arm of {claim.study}"
                )
        return self

    @model_validator(mode="after")
    def _check_value_tower(self) -> Self:
        if self.ag_value.starts_from_policy:
            self.ag_value.check_policy_filters(self.ag_sl.filters)
        return self

    @field_validator("ablation")
    @classmethod
    def _check_study_names(cls, studies: dict[str, Study]) -> dict[str, Study]:
        """Reject a study whose output directory would be that of the stage `ablation_report`."""
        if "report" in studies:
            raise ValueError("a study may not be called report")
        return studies


# `code` is a variable of dvc.yaml, and DVC defines `item` and `key` in a `foreach`.
check_game_names(*Params.__annotations__, "code", "item", "key")


def write_backup(path: Path) -> Path:
    """Copy `path` to the first unused `NAME.backup-N.yaml` in its directory, and return the copy's path."""
    candidates = (path.with_stem(f"{path.stem}.backup-{number}") for number in itertools.count(1))
    return path.copy(next(candidate for candidate in candidates if not candidate.exists()))


def load_params(path: Path = PARAMS_FILE) -> Params:
    """Read and validate all sections, so that an error in a late stage's settings is reported early."""
    if not path.is_file():
        raise AlphakitError(
            f"there is no {path} here; run this in a workspace (`alphakit init DIR` creates one)"
        )
    return Params.parse(read_yaml(path), path)
