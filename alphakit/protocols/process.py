"""An external engine as a child process that reads and writes lines of text."""

import contextlib
import queue
import subprocess
import threading
import time

from alphakit.core.commands import split_command
from alphakit.core.errors import AlphakitError

REPLY_TIMEOUT_SECONDS = 600.0
QUIT_TIMEOUT_SECONDS = 2.0


class EngineProcess:
    def __init__(self, protocol: str, command: str, timeout_seconds: float = REPLY_TIMEOUT_SECONDS) -> None:
        self._description, self._timeout_seconds = f"the {protocol} engine {command!r}", timeout_seconds
        self._last_command, self._deadline = "", 0.0
        try:
            self._process = subprocess.Popen(
                split_command(command),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
                errors="replace",
            )
        except (OSError, AlphakitError) as error:
            raise AlphakitError(f"cannot start {self._description}: {error}") from error
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=self._enqueue_output_lines, daemon=True).start()

    def _enqueue_output_lines(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            for line in output:
                self._lines.put(line.strip())
        self._lines.put(None)

    def create_error(self, message: str) -> AlphakitError:
        return AlphakitError(f"{self._description} {message}")

    def write_command(self, command: str) -> None:
        assert self._process.stdin is not None
        self._last_command, self._deadline = command, time.monotonic() + self._timeout_seconds
        with contextlib.suppress(OSError):  # `read_line` reports an engine that has exited.
            self._process.stdin.write(command + "\n")
            self._process.stdin.flush()

    def read_line(self) -> str:
        """Return the next line; raise AlphakitError if the engine exited or the last command timed out."""
        if (remaining_seconds := self._deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                if (line := self._lines.get(timeout=remaining_seconds)) is None:
                    raise self.create_error(f"exited during {self._last_command!r}")
                return line
        raise self.create_error(f"did not reply to {self._last_command!r} in {self._timeout_seconds:g} s")

    def close(self) -> None:
        """Send `quit`, and kill the process if it is still running after QUIT_TIMEOUT_SECONDS."""
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as stdin:
            stdin.write("quit\n")
        try:
            self._process.wait(timeout=QUIT_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
