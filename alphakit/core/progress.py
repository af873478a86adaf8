"""Progress on standard error: a bar on a terminal, plain lines elsewhere."""

import datetime
import os
import sys
import threading
import time
from typing import Self

from rich import progress
from rich.console import Console

LOG_INTERVAL_SECONDS = 15.0


def log(message: str) -> None:
    """Write `message` to standard error, on rank 0 only."""
    if os.environ.get("RANK", "0") == "0":
        print(message, file=sys.stderr, flush=True)


class Progress:
    """A thread-safe progress counter that displays its rate and the estimated remaining time."""

    def __init__(self, title: str, total: int | None, unit: str) -> None:
        self._title, self._total, self.unit = title, total, unit
        self._completed_count, self._skipped_count, self._note = 0, 0, ""
        self._start_time = self._last_log_time = time.monotonic()
        self._lock = threading.Lock()
        self._bar = progress.Progress(
            progress.TextColumn(title, markup=False),
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
        )
        self._task = self._bar.add_task("", total=total)
        self._is_terminal = sys.stderr.isatty() and os.environ.get("RANK", "0") == "0"

    def __enter__(self) -> Self:
        if self._is_terminal:
            self._bar.start()
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if self._is_terminal:
            self._bar.stop()
        if exception_type is None:
            seconds = time.monotonic() - self._start_time
            log(f"{self._title}: {self._completed_count:,} {self.unit} in {seconds:.1f} s")

    def skip(self, count: int) -> None:
        """Add `count` units that a previous attempt completed. They are excluded from the rate."""
        self._skipped_count += count
        self.advance(count)

    def advance(self, count: int = 1, note: str | None = None) -> None:
        with self._lock:
            self._completed_count += count
            self._note = self._note if note is None else note
            if self._is_terminal:
                self._bar.update(
                    self._task, completed=self._completed_count, description=self._format_status()
                )
            elif time.monotonic() - self._last_log_time > LOG_INTERVAL_SECONDS:
                self._last_log_time = time.monotonic()
                log(f"{self._title}: {self._format_status()}")

    def _format_status(self) -> str:
        rate = (self._completed_count - self._skipped_count) / max(time.monotonic() - self._start_time, 1e-9)
        parts = [
            f"{self._completed_count:,}{f'/{self._total:,}' if self._total else ''} {self.unit}",
            f"{rate:,.1f}/s",
        ]
        if self._total and rate:
            remaining_seconds = round(max(self._total - self._completed_count, 0) / rate)
            parts.append(f"{datetime.timedelta(seconds=remaining_seconds)} left")
        return ", ".join([*parts, self._note] if self._note else parts)
