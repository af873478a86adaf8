"""The timer for periodic checkpoints."""

import time

from alphakit.core import hardware


class SaveTimer:
    """Reports whether the save interval has elapsed since the last call of `restart`."""

    def __init__(self) -> None:
        self._interval_seconds = hardware.get_save_interval_seconds()
        self.restart()

    def restart(self) -> None:
        self._deadline = time.monotonic() + self._interval_seconds

    def is_due(self) -> bool:
        return time.monotonic() >= self._deadline
