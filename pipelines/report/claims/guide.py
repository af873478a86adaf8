"""The schema of papers.yaml, which holds each built-in study's description, plots and claims."""

from pathlib import Path

from pydantic import Field

from alphakit.core.errors import AlphakitError
from alphakit.core.settings import Settings
from pipelines.config.params import Params, read_yaml
from pipelines.config.study_settings import Claim, Origin
from pipelines.estimation.study_result import StudyResult


class Plot(Settings):
    """One figure. `zero` is the arm that ratings are relative to, and `paper` has the published values."""

    caption: str
    y: str = "elo"
    x: str | None = None
    """A measure, metadata key or player setting, or `move`. If it is None, each arm gets one row."""
    log: bool = False
    series: dict[str, list[str]] = Field(default_factory=dict)
    """The arms of each series, by its label. If it is empty, one series holds all arms."""
    zero: str | None = None
    paper: dict[str, float | list[float]] = Field(default_factory=dict)


class ReportedClaim(Claim):
    """A claim with its origin. A claim in params.yaml cannot set one, so it is never shown as a paper's."""

    origin: Origin = "user"


class StudySection(Settings):
    """One study's section of the report. `part` is its group, and `about` is its description."""

    part: str = "Your own studies"
    about: str = ""
    names: dict[str, str] = Field(default_factory=dict)
    """The display names of the arms whose keys are not readable."""
    caveat: str | None = None
    """The caveat of every claim in the study."""
    is_headline: bool = False
    """Whether the summary includes the study's matches."""
    plots: list[Plot] = Field(default_factory=list)
    claims: list[ReportedClaim] = Field(default_factory=list)

    def get_arm_name(self, arm: str) -> str:
        return self.names.get(arm, arm.replace("_", " "))

    def quote_arms(self, arms: list[str]) -> str:
        """Return the display names of `arms` as a list for use in a sentence."""
        *others, last = (f'"{self.get_arm_name(arm)}"' for arm in arms)
        return f"{', '.join(others)} and {last}" if others else last

    def find_reference_arms(self, study: StudyResult) -> dict[str, str]:
        """Map each rated arm to the arm that is 0 in the section's figures and table."""
        scales = {arm: study.get_connected_arms(arm) for arm in study.find_arms_with("elo")}
        return {
            arm: next((plot.zero for plot in self.plots if plot.zero in scale), None) or scale[0]
            for arm, scale in scales.items()
        }


def load_study_sections() -> dict[str, StudySection]:
    """Return the sections of papers.yaml by study name."""
    raw_sections = read_yaml(path := Path(__file__).with_name("papers.yaml"))
    for study, section in raw_sections.items():
        defaults = {"study": study, "origin": section.pop("origin", "paper")}
        section["claims"] = [defaults | claim for claim in section.get("claims", [])]
    return {study: StudySection.parse(section, path) for study, section in raw_sections.items()}


def check_precondition_claims(params: Params) -> None:
    """Raise if a precondition names a claim that its study does not have, since it would have no effect."""
    built_in_claims = (claim for section in load_study_sections().values() for claim in section.claims)
    known_claims = {(claim.study, claim.id) for claim in (*built_in_claims, *params.ablation_report.claims)}
    for name, study in params.ablation.items():
        for claim_id in (claim_id for condition in study.preconditions for claim_id in condition.claims):
            if (name, claim_id) not in known_claims:
                raise AlphakitError(f"ablation.{name}.preconditions: the study has no claim {claim_id}")
