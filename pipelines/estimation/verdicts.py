"""The verdicts, and the rule that selects one from an interval."""

from pipelines.estimation.intervals import Estimate

VERDICTS = REPRODUCED, CONTRADICTED, NO_EFFECT, INCONCLUSIVE, NOT_TESTABLE = (
    "reproduced",
    "contradicted",
    "no effect",
    "inconclusive",
    "not testable at this scale",
)


def select_verdict(estimate: Estimate, threshold: float, margin: float | None = None) -> str:
    """Compare the interval of `estimate` with `threshold`. `margin` applies only to a threshold of 0."""
    if not threshold and estimate.is_within(margin):
        return NO_EFFECT
    if estimate.low > threshold:
        return REPRODUCED
    return CONTRADICTED if estimate.high < threshold else INCONCLUSIVE
