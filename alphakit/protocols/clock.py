"""One side's game clock: main time, followed by overtime periods with a required number of moves."""

from dataclasses import dataclass

SAFETY_MARGIN_SECONDS = 0.05  # Covers the last batch of the search and the transmission of the reply.
MAX_EXTENSION_FACTOR = 2  # A search that `needs_more_time` may use this multiple of its main-time budget.


@dataclass
class Clock:
    remaining_seconds: float
    period_seconds: float = 0.0
    period_moves: int = 0
    remaining_moves: int = 0
    """The moves that the current period still requires; 0 during main time."""
    increment_seconds: float = 0.0
    """The time that is added after each move."""
    overhead_seconds: float = 0.0
    """The time that each move takes outside the engine, in addition to SAFETY_MARGIN_SECONDS."""

    def get_seconds_until_forfeit(self) -> float:
        """Return the time after which the current move would lose the game on time."""
        return self.remaining_seconds + (0.0 if self.remaining_moves else self.period_seconds)

    def compute_time_budget(self, time_fraction: float) -> tuple[float, float]:
        """Return the target and the maximum duration of the current move, in seconds.

        `time_fraction` is the fraction of the remaining main time that is allocated to this move.
        """
        if self.remaining_moves:
            target, limit = (
                0.6 * self.remaining_seconds / self.remaining_moves,
                0.9 * self.remaining_seconds / self.remaining_moves,
            )
        else:
            overtime_per_move = self.period_seconds / self.period_moves if self.period_moves else 0.0
            increment = min(0.8 * self.increment_seconds, self.remaining_seconds / 2)
            main_time = time_fraction * self.remaining_seconds
            target = main_time + increment + 0.6 * overtime_per_move
            limit = MAX_EXTENSION_FACTOR * main_time + increment + 0.9 * overtime_per_move
        margin = SAFETY_MARGIN_SECONDS + self.overhead_seconds
        return target - margin, limit - margin

    def deduct_time(self, seconds: float) -> None:
        """Record one move that took `seconds`, for controllers that never report the remaining time."""
        self.remaining_seconds -= seconds
        if self.remaining_moves == 0 and self.remaining_seconds < 0 and self.period_moves:
            self.remaining_seconds += self.period_seconds
            self.remaining_moves = self.period_moves
        if self.remaining_moves == 1:
            self.remaining_seconds, self.remaining_moves = self.period_seconds, self.period_moves
        elif self.remaining_moves:
            self.remaining_moves -= 1
