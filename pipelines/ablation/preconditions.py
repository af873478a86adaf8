"""Evaluate a study's preconditions. The study's file stores the results, so a report cannot add one later."""

from typing import Any

from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json
from pipelines.config.paths import get_stage_output
from pipelines.config.study_settings import Precondition
from pipelines.estimation.study_result import StudyResult


def read_stage_metric(precondition: Precondition) -> float:
    path = get_stage_output(str(precondition.stage)) / "metrics.json"
    if not isinstance(value := read_json(path).get(precondition.measure), int | float):
        raise AlphakitError(f"a precondition needs the number {precondition.measure}, which is not in {path}")
    return value


def _measure_arms(precondition: Precondition, result: StudyResult) -> float | None:
    """Return the measure of one arm. For two, return the difference of a measure, or the ratio of a count."""
    measure, arms = precondition.measure, precondition.arms
    if estimate := result.estimate_contrast(measure, dict(zip(arms, (1, -1), strict=False))):
        return estimate.value
    counts = [result.get_arm_metadata(arm, measure) for arm in arms]
    if not all(isinstance(count, int | float) for count in counts) or 0 in counts[1:]:
        return None
    return float(counts[0] / counts[1] if counts[1:] else counts[0])


def evaluate_precondition(precondition: Precondition, result: StudyResult) -> dict[str, Any]:
    """Return the declaration with its `value`, and whether it `holds`. Without a value, it does not hold."""
    value = read_stage_metric(precondition) if precondition.stage else _measure_arms(precondition, result)
    holds = (
        value is not None
        and (precondition.at_least is None or value >= precondition.at_least)
        and (precondition.at_most is None or value <= precondition.at_most)
    )
    return precondition.model_dump(exclude_defaults=True) | {"value": value, "holds": holds}
