"""Evaluate a claim: its contrast, its verdict and its caveats."""

import collections
import itertools
import math
import statistics
from typing import Any

from pipelines.config.study_settings import Claim
from pipelines.estimation.study_result import StudyResult
from pipelines.estimation.verdicts import NOT_TESTABLE, select_verdict
from pipelines.report.claims.guide import ReportedClaim


def _compute_contrast_weights(claim: Claim, study: StudyResult) -> dict[str, float] | None:
    """Return each arm's weight in the difference that `claim` tests.

    Return None if an arm is missing, or if `per_tenfold_time` is set and a pair lacks two distinct times.
    """
    groups, weights = claim.get_arm_groups(), collections.defaultdict[str, float](float)
    if not set(itertools.chain(*groups)) <= study.arms.keys():
        return None
    for scale, pair in zip((1.0, -1.0), itertools.batched(groups, 2, strict=True), strict=False):
        if claim.per_tenfold_time:
            seconds = [[study.get_arm_metadata(arm, "seconds") for arm in group] for group in pair]
            if not all(itertools.chain(*seconds)):
                return None
            first_time, second_time = (statistics.fmean(map(math.log10, group)) for group in seconds)
            if first_time == second_time:
                return None
            scale /= first_time - second_time
        for group, direction in zip(pair, (1, -1), strict=True):
            for arm in group:
                weights[arm] += scale * direction / len(group)
    return weights


def _describe_failed_preconditions(claim: Claim, study: StudyResult) -> list[str]:
    return [
        f"This precondition failed: {condition['text']} "
        + (
            "It could not be measured."
            if condition["value"] is None
            else f"The value was {condition['value']:,.4g}."
        )
        for condition in study.content.get("preconditions", ())
        if claim.id in condition["claims"] and not condition["holds"]
    ]


def _describe_run_caveats(claim: Claim, study: StudyResult, arms: list[str]) -> list[str]:
    """Return the caveats that follow from how the claim's arms ran."""
    trials = [trial for arm in arms for trial in study.arms[arm]]
    caveats = []
    if collapse_count := sum(bool(trial.get("collapses")) for trial in trials):
        caveats.append(f"Training collapsed for {collapse_count} of the {len(trials)} players.")
    if study.count_seeds(arms) == 2:
        caveats.append("The variance between training runs is estimated from only two seeds.")
    names = {trial["name"] for trial in trials}
    matches = [match for match in study.content["matches"] if {match["a"], match["b"]} <= names]
    is_one_sided = any(
        all(match[key] + match["draws"] == 0 for match in matches) for key in ("wins", "losses")
    )
    if claim.measure == "elo" and len(arms) == 2 and matches and is_one_sided:
        caveats.append("One side won every game, so only the bound nearer to zero is informative.")
    return caveats


def evaluate_claim(
    claim: ReportedClaim, study: StudyResult | None, study_caveat: str | None = None
) -> dict[str, Any] | None:
    """Return the claim's entry in results.json, or None if its study, an arm or the measure is missing."""
    if study is None or (weights := _compute_contrast_weights(claim, study)) is None:
        return None
    if (estimate := study.estimate_contrast(claim.measure, weights)) is None:
        return None
    arms, margin = list(weights), study.get_margin(claim.measure)
    failures = _describe_failed_preconditions(claim, study)
    caveats = [*failures, *_describe_run_caveats(claim, study, arms), claim.caveat, study_caveat]
    return (
        claim.model_dump(exclude={"caveat"})
        | dict(zip(("ours", "low", "high"), estimate, strict=True))
        | {
            "verdict": NOT_TESTABLE if failures else select_verdict(estimate, claim.above, margin),
            "margin": margin,
            "seeds": study.count_seeds(arms),
            "distinct_games": study.count_min_distinct_games(arms) if claim.measure == "elo" else None,
            "caveats": list(filter(None, caveats)),
        }
    )
