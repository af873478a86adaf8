"""Kill a `smoke` pipeline at random times, and check that its outputs equal those of an uninterrupted run."""

import argparse
import hashlib
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

COMPARED_PATTERNS = (
    "*.safetensors",
    "*.h5",
    "*.csv",
    "player.json",
    "metrics.json",
    "tournament/results.json",
)


def compute_fingerprints(workspace: Path) -> dict[str, str]:
    """Return the SHA-256 of the weights, games, curves and ratings, by relative path."""
    paths = (path for pattern in COMPARED_PATTERNS for path in (workspace / "artifacts").rglob(pattern))
    return {str(path.relative_to(workspace)): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def wait_until_idle(workspace: Path, timeout: float = 30) -> bool:
    """Return whether all processes in `workspace` exit in time. torchrun gives each rank its own group."""
    deadline, directory = time.monotonic() + timeout, str(workspace.resolve())
    while time.monotonic() < deadline:
        if all(process.info["cwd"] != directory for process in psutil.process_iter(["cwd"])):
            return True
        time.sleep(0.1)
    return False


def run_pipeline(
    workspace: Path, timeout: float | None, kill_signal: signal.Signals, *, whole_group: bool
) -> bool:
    """Run `dvc repro report`, and return whether it finished within `timeout` seconds.

    After the timeout, send `kill_signal` to DVC, or to its process group if `whole_group` is true.
    """
    with (workspace / "soak.log").open("a") as log:
        process = subprocess.Popen(
            ["dvc", "repro", "report"],
            cwd=workspace,
            env=os.environ | {"ALPHAKIT_SAVE_SECONDS": "1"},
            stdout=log,
            stderr=log,
            process_group=0,
        )
    try:
        if process.wait(timeout):
            sys.exit(f"the pipeline failed: see {workspace / 'soak.log'}")
        return True
    except subprocess.TimeoutExpired:
        (os.killpg if whole_group else os.kill)(process.pid, kill_signal)
        process.wait()
        if not wait_until_idle(workspace):
            sys.exit(f"a process is still running after {kill_signal.name}")
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the parent directory of the two workspaces")
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--latest", type=float, default=12, help="the maximum seconds before each kill")
    options = parser.parse_args()
    uninterrupted = options.directory / "uninterrupted"
    killed = options.directory / "killed"
    rng = random.Random(options.seed)
    for workspace in (uninterrupted, killed):
        subprocess.run(["alphakit", "init", workspace, "--preset", "smoke"], check=True)
    run_pipeline(uninterrupted, None, signal.SIGKILL, whole_group=False)
    for kill_count in range(options.kills):
        timeout = rng.uniform(0.25, 1) * options.latest
        kill_signal = rng.choice([signal.SIGKILL, signal.SIGTERM])
        if run_pipeline(killed, timeout, kill_signal, whole_group=rng.random() < 0.7):
            sys.exit(f"the pipeline finished after {kill_count} kills: lower --latest")
        print(
            f"{kill_signal.name} after {timeout:.1f} s, "
            f"with {len(list(killed.glob('artifacts/*')))} stages done",
            flush=True,
        )
    run_pipeline(killed, None, signal.SIGKILL, whole_group=False)
    expected, actual = compute_fingerprints(uninterrupted), compute_fingerprints(killed)
    if different_paths := sorted({name for name, _ in expected.items() ^ actual.items()}):
        sys.exit(f"these files differ: {', '.join(different_paths)}")
    print(f"all {len(expected)} files are the same after {options.kills} kills")


if __name__ == "__main__":
    main()
