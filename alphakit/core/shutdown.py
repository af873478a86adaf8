"""Terminate a stage's processes immediately on a signal or when their parent exits.

A stage writes its files atomically, so no cleanup is needed. A separate thread waits for signals, because the
main thread may be blocked in a kernel or at a barrier, and because Lightning's SIGTERM handler would exit
with status 0.
"""

import contextlib
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NoReturn

SIGNALS = (signal.SIGINT, signal.SIGTERM)
POLL_INTERVAL_SECONDS = 0.5
SHOW_CURSOR = "\r\x1b[K\x1b[?25h"  # A progress bar may have hidden it.
RESUME_HINT = "run the same command again to resume"


def exit_now(message: str, status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        if message:
            os.write(
                sys.stderr.fileno(), f"{SHOW_CURSOR * sys.stderr.isatty()}alphakit: {message}\n".encode()
            )
    os._exit(status)


def exit_with_parent(parent_pid: int) -> None:
    """Start a thread that terminates this process when the process `parent_pid` exits."""

    def poll_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(POLL_INTERVAL_SECONDS)
        exit_now("", 1)

    threading.Thread(target=poll_parent, daemon=True).start()


def exit_on_signals(stage: str, *, quiet: bool) -> None:
    """Exit on SIGINT or SIGTERM with status 128 + the signal number, and a message unless `quiet`."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    for signal_number in SIGNALS:
        signal.signal(signal_number, lambda *_: None)

    def wait_for_signal() -> None:
        while (signal_number := reader.recv(1)[0]) not in SIGNALS:
            pass
        exit_now(
            "" if quiet else f"{stage} was stopped by {signal.Signals(signal_number).name}; {RESUME_HINT}",
            128 + signal_number,
        )

    threading.Thread(target=wait_for_signal, daemon=True).start()


def _initialize_worker() -> None:
    """Reset the inherited signal handling, so that a worker does not write to its parent's wakeup socket."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    exit_with_parent(os.getppid())


def create_worker_pool(worker_count: int) -> ProcessPoolExecutor:
    """Return a pool of direct child processes. A fork server's workers would outlive a killed parent."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    return ProcessPoolExecutor(worker_count, context, initializer=_initialize_worker)
