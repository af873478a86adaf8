"""The automatic resignation threshold (Silver et al. 2017, Methods: Self-play)."""

import collections
from collections.abc import Iterable

import numpy as np

from alphago_zero.settings import ResignationSettings
from alphakit.core.arrays import Array
from alphakit.records.record import GameRecord

DISABLED_THRESHOLD = -1.0
THRESHOLDS = np.linspace(-0.99, -0.5, 50)
MIN_RESIGNATIONS = 20


class ResignationCalibrator:
    """Estimates each threshold's false positive rate from games in which resignation was disabled."""

    def __init__(self, settings: ResignationSettings) -> None:
        self._settings = settings
        self.calibration_samples: collections.deque[Array] = collections.deque(maxlen=4 * settings.min_games)

    def add_games(self, records: Iterable[GameRecord]) -> None:
        """Add a calibration sample for each of `records`, which were played without resignation."""
        for record in records:
            is_below = record.values[:, None] < THRESHOLDS  # [moves, thresholds]
            resigning_player = (record.first_player + is_below.argmax(0)) % 2
            did_not_lose = record.result * (1 - 2 * resigning_player) >= 0
            self.calibration_samples.append(np.array([is_below.any(0), is_below.any(0) & did_not_lose]))

    def compute_threshold(self) -> float:
        """Return the highest v_resign whose false positive rate is below the limit, or NEVER."""
        if not self._settings.enabled or len(self.calibration_samples) < self._settings.min_games:
            return DISABLED_THRESHOLD
        resignation_counts, false_positive_counts = np.sum(self.calibration_samples, axis=0)
        is_acceptable = (resignation_counts >= MIN_RESIGNATIONS) & (
            false_positive_counts < self._settings.false_positives * resignation_counts
        )
        return round(float(THRESHOLDS[is_acceptable].max()), 2) if is_acceptable.any() else DISABLED_THRESHOLD
