"""Start a stage's ranks with torchrun or ALPHAKIT_LAUNCHER, and terminate all of them if one fails."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from alphakit.core import hardware
from alphakit.core.commands import split_command
from alphakit.core.distributed import DistributedContext, RankConnectionError
from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_json
from alphakit.core.shutdown import RESUME_HINT, SIGNALS, exit_now

POLL_INTERVAL_SECONDS = 0.2
SHUTDOWN_TIMEOUT_SECONDS = 20.0
PARENT_PID_VARIABLE = "ALPHAKIT_PARENT_PID"
"""Set for local ranks, whose parent may die before they have started and can read its PID."""
CONNECTION_LOST_STATUS = 75
SECONDARY_STATUSES = (CONNECTION_LOST_STATUS, -signal.SIGTERM, 128 + signal.SIGTERM)
"""The statuses of ranks that ended because another rank had failed."""


def get_parent_pid() -> int:
    return int(os.environ.get(PARENT_PID_VARIABLE) or os.getppid())


def _get_custom_launcher() -> list[str]:
    command = os.environ.get("ALPHAKIT_LAUNCHER", "").strip()
    try:
        return split_command(command) if command else []
    except AlphakitError as error:
        raise AlphakitError(f"ALPHAKIT_LAUNCHER: {error}") from None


def needs_ranks() -> bool:
    """Return whether the environment variables configure ranks in other processes."""
    if _get_custom_launcher():
        return True
    if hardware.get_node_count() > 1:
        raise AlphakitError(
            "ALPHAKIT_NODES is above 1, so ALPHAKIT_LAUNCHER must start the ranks on each node"
        )
    return hardware.get_device_count() > 1


@contextlib.contextmanager
def join_ranks() -> Iterator[DistributedContext]:
    """Join the process group. A local rank that loses a peer exits silently; its parent reports the error."""
    try:
        with DistributedContext.join_process_group() as ranks:
            yield ranks
    except RankConnectionError as error:
        if PARENT_PID_VARIABLE in os.environ:
            # torchrun reads this file, and passes its message to the parent.
            write_json(Path(os.environ["TORCHELASTIC_ERROR_FILE"]), {"message": str(error)})
            exit_now("", CONNECTION_LOST_STATUS)
        raise


class _StopRequest(BaseException):
    """This process received the signal whose number is the argument."""


def _raise_stop_request(signal_number: int, _frame: object) -> NoReturn:
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise _StopRequest(signal_number)


def _describe_exit(process_name: str, status: int) -> str:
    return process_name + (
        f" was killed by signal {-status}" if status < 0 else f" ended with status {status}"
    )


def _describe_first_failure(failures: dict[int, Any]) -> str:
    """Describe the failure that caused the others. `failures` holds torchrun's ProcessFailure by rank."""

    def get_priority(rank: int) -> tuple[bool, bool, int]:
        status = failures[rank].exitcode
        return status in SECONDARY_STATUSES, status != CONNECTION_LOST_STATUS, status

    failure = failures[rank := min(failures, key=get_priority)]
    if failure.exitcode == CONNECTION_LOST_STATUS:
        return str(failure.message)
    return _describe_exit(f"rank {rank}", failure.exitcode)


def _run_torchrun(command: list[str]) -> str | None:
    """Run `command` on each local device. Return a description of the first failure, if there is one."""
    from torch.distributed import run as torchrun
    from torch.distributed.elastic.multiprocessing import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    os.environ[PARENT_PID_VARIABLE] = str(os.getpid())
    if sys.platform == "linux":
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    logging.disable(logging.CRITICAL)  # torchrun logs each failure and signal that `run_ranks` reports.
    with tempfile.TemporaryDirectory(prefix="alphakit-torchrun-") as log_directory:
        options = [
            f"--nproc-per-node={hardware.get_device_count()}",
            "--nnodes=1",
            "--max-restarts=0",
            "--no-python",
        ]
        options += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
        try:
            torchrun.run(torchrun.parse_args([*options, f"--log-dir={log_directory}", *command]))
        except SignalException as error:
            raise _StopRequest(error.sigval) from None
        except ChildFailedError as error:
            return _describe_first_failure(error.failures)
    return None


def _run_custom_launcher(command: list[str]) -> str | None:
    """Run `command`. Return a description of its failure, if it fails."""
    try:
        process = subprocess.Popen(command, env=os.environ | {"PET_NO_PYTHON": "1"})  # torchrun --no-python
    except OSError as error:
        raise AlphakitError(f"cannot start the launcher: {error}") from None
    try:
        return _describe_exit("the launcher", status) if (status := process.wait()) else None
    finally:
        process.terminate()
        try:
            process.wait(SHUTDOWN_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()


def run_ranks(stage: str, options: list[str], parent_pid: int) -> None:
    """Return once all ranks have finished `stage`. Otherwise stop all of them and raise AlphakitError."""

    def has_dvc_exited() -> bool:
        return "DVC_STAGE" in os.environ and os.getppid() != parent_pid

    def terminate_when_dvc_exits() -> None:
        while not has_dvc_exited():
            time.sleep(POLL_INTERVAL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Each rank sets its thread counts from ALPHAKIT_THREADS.
    command = [sys.executable, "-P", "-m", "alphakit", "stage", stage, "--as-rank", *options]
    try:
        for number in SIGNALS:
            signal.signal(number, _raise_stop_request)
        threading.Thread(target=terminate_when_dvc_exits, daemon=True).start()
        prefix = _get_custom_launcher()
        failure = _run_custom_launcher([*prefix, *command]) if prefix else _run_torchrun(command)
    except _StopRequest as request:
        cause = (
            ", since DVC has exited" if has_dvc_exited() else f" by {signal.Signals(request.args[0]).name}"
        )
        raise AlphakitError(f"{stage} was stopped{cause}; {RESUME_HINT}") from None
    if failure:
        raise AlphakitError(f"{stage} did not finish: {failure}")
