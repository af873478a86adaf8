"""Read a study's file, and estimate weighted sums of its arms' measures.

Arms are paired by seed: a contrast is computed for each seed, and `intervals.py` combines the results. The
measurement noise comes from the Elo fit's covariance, or from the variance between blocks of games.
"""

import functools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from alphakit.arena.elo import Z_95, Rating, Score, fit_difference, fit_rating_against, fit_with_covariance
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json, validate_format_header
from pipelines.config.game_sections import NAME_PATTERN
from pipelines.config.study_settings import FORMAT, VERSION
from pipelines.estimation.intervals import Estimate, estimate_mean_over_seeds, get_sequential_quantile


class _Measure(NamedTuple):
    names: list[str]
    """The names of the trials that have this measure, in the order of `values` and `covariance`."""
    values: Array
    covariance: Array
    degrees_of_freedom: float
    groups: Array
    """Each trial's connected component in the graph of matches. Ratings are comparable only within one."""
    fit_difference: Callable[[int, int], Rating] | None = None
    """Returns the profile-likelihood interval of the difference between two trials, given by index."""


class StudyResult:
    """The content of a study's file. `arms` maps each arm to its trials, one for each seed."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content, self.name, self.declared = content, content["study"], content["declared"]
        self.arms: dict[str, list[dict[str, Any]]] = {}
        for trial in content["entrants"]:
            self.arms.setdefault(trial["arm"], []).append(trial)
        self._get_measure = functools.cache(self._read_measure)

    @classmethod
    def load(cls, path: Path) -> StudyResult:
        validate_format_header(content := read_json(path), FORMAT, VERSION, path)
        if not re.fullmatch(NAME_PATTERN, str(content.get("study"))):  # The name becomes part of file names.
            raise AlphakitError(f"{path}: {content.get('study')!r:.60} is not a valid name of a study")
        return cls(content)

    def _fit_ratings(self) -> _Measure | None:
        """Fit Elo ratings, weighting each match by its fraction of distinct games."""
        names = [trial["name"] for trial in self.content["entrants"] if trial.get("games")]
        points = np.zeros((len(names), len(names)))
        for match in self.content["matches"]:
            first, second, draws = names.index(match["a"]), names.index(match["b"]), match["draws"]
            weight = match["distinct_games"] / (match["wins"] + draws + match["losses"])
            points[first, second], points[second, first] = (
                (match[key] + draws / 2) * weight for key in ("wins", "losses")
            )
        if not names:
            return None
        groups = connected_components(points + points.T)[1]
        anchors = np.unique(groups, return_index=True)[1].tolist()
        ratings, covariance = fit_with_covariance(points, anchors)
        z = get_sequential_quantile(self.declared.get("rounds", 1))
        fit_pair = functools.cache(functools.partial(fit_difference, points, z=z))
        return _Measure(names, ratings, (z / Z_95) ** 2 * covariance, math.inf, groups, fit_pair)

    def _fit_ladder_ratings(self) -> _Measure:
        """Rate each trial by its own games against the ladder, so the ratings are independent."""
        scores = {trial["name"]: trial["ladder"] for trial in self.content["entrants"] if "ladder" in trial}
        ratings = [fit_rating_against([Score(**score) for score in matches]) for matches in scores.values()]
        variances = [((rating.high - rating.low) / (2 * Z_95)) ** 2 for rating in ratings]
        values, groups = np.array([rating.elo for rating in ratings]), np.zeros(len(ratings), int)
        return _Measure(list(scores), values, np.diag(variances), math.inf, groups)

    def _read_measure(self, measure: str) -> _Measure | None:
        if measure == "elo":
            return self._fit_ladder_ratings() if self.declared.get("ladder") else self._fit_ratings()
        blocks_by_trial = {
            trial["name"]: trial["blocks"][measure]
            for trial in self.content["entrants"]
            if measure in trial.get("blocks", ())
        }
        if not blocks_by_trial:
            return None
        blocks = np.array(list(blocks_by_trial.values()))
        covariance, block_count = np.atleast_2d(np.cov(blocks)), blocks.shape[1]
        return _Measure(
            list(blocks_by_trial),
            blocks.mean(1),
            covariance / block_count,
            block_count - 1,
            np.zeros(0),
        )

    def _get_trial_indices(self, measure: str) -> dict[str, list[int]]:
        """Return the indices of each arm's trials in `measure`, for arms that have it for every seed."""
        names = data.names if (data := self._get_measure(measure)) else []
        return {
            arm: [names.index(trial["name"]) for trial in trials]
            for arm, trials in self.arms.items()
            if all(trial["name"] in names for trial in trials)
        }

    def find_arms_with(self, measure: str) -> list[str]:
        return list(self._get_trial_indices(measure))

    def get_connected_arms(self, arm: str) -> list[str]:
        """Return the arms on the same rating scale as `arm`. The first is the scale's reference."""
        ratings, indices_by_arm = self._get_measure("elo"), self._get_trial_indices("elo")
        assert ratings
        return [
            other_arm
            for other_arm in indices_by_arm
            if ratings.groups[indices_by_arm[other_arm][0]] == ratings.groups[indices_by_arm[arm][0]]
        ]

    def estimate_contrast(self, measure: str, weights: Mapping[str, float]) -> Estimate | None:
        """Return the weighted sum of the arms' means over seeds.

        Return None if an arm in `weights` lacks `measure`, or if the sum compares separate rating scales.
        """
        data, indices_by_arm = self._get_measure(measure), self._get_trial_indices(measure)
        if data is None or not weights.keys() <= indices_by_arm.keys():
            return None
        seed_count = self.count_seeds(weights)
        trial_weights = np.zeros((seed_count, len(data.names)))
        for arm, weight in weights.items():  # An arm that needs no training has one trial for all seeds.
            trial_weights[np.arange(seed_count), indices_by_arm[arm]] += weight
        if len(data.groups) and not np.allclose(np.bincount(data.groups, trial_weights.sum(0)), 0):
            return None
        if data.fit_difference and seed_count == 1 and sorted(weights.values()) == [-1, 1]:
            return Estimate(*data.fit_difference(int(trial_weights.argmax()), int(trial_weights.argmin())))
        return estimate_mean_over_seeds(
            trial_weights @ data.values,
            trial_weights @ data.covariance @ trial_weights.T,
            data.degrees_of_freedom,
        )

    def count_seeds(self, arms: Iterable[str]) -> int:
        """Return the number of seeds of the trained arms among `arms`, or 1 if none is trained."""
        return max(len(self.arms[arm]) for arm in arms)

    def estimate_arm(self, measure: str, arm: str, reference_arm: str | None = None) -> Estimate | None:
        """Return one arm's measure. Elo is relative to `reference_arm`, by default its scale's first arm."""
        if measure != "elo" or arm not in self._get_trial_indices(measure):
            return self.estimate_contrast(measure, {arm: 1})
        reference_arm = (
            reference_arm
            if reference_arm in self.get_connected_arms(arm)
            else self.get_connected_arms(arm)[0]
        )
        return (
            Estimate(0, 0, 0)
            if arm == reference_arm
            else self.estimate_contrast(measure, {arm: 1, str(reference_arm): -1})
        )

    def get_margin(self, measure: str) -> float | None:
        """Return the size below which the study declared a difference in `measure` to be no effect."""
        return dict(self.declared.get("margins", {})).get(measure)

    def get_arm_metadata(self, arm: str, key: str) -> Any:
        """Return the metadata or player setting `key` of the arm's first seed, or None if it has neither."""
        trial = self.arms[arm][0]
        return trial.get(key, trial.get("settings", {}).get(key))

    def count_min_distinct_games(self, arms: list[str]) -> int:
        """Return the smallest number of distinct games that any trial of `arms` played."""
        return min(trial.get("distinct_games", 0) for arm in arms for trial in self.arms[arm])
