"""Check this machine before a long job, and write the results to one JSON file.

It runs the GPU tests and every stage of the `smoke` preset in parallel, which also compiles the kernels.
Then it times pgx + mctx, self-play and training, one at a time. Without a GPU it uses small sizes. It does
not need DVC.
"""

import argparse
import concurrent.futures
import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(ROOT := Path(__file__).resolve().parents[1]))

from alphakit.api.presets import get_settings_classes
from alphakit.core import hardware
from alphakit.core.files import write_json
from pipelines.commands.workspace import STARTING_DATA
from pipelines.config.pipeline_file import get_stage_declaration
from pipelines.config.stage_names import get_directory_name, get_stage_names
from pipelines.presets import load_preset, render_preset

ALPHAKIT = (sys.executable, "-P", "-m", "alphakit")
DEFAULT_PEER_PYTHON = ROOT / "benchmarks/.peers/bin/python"
SIMULATIONS = 32
MAX_PARALLEL_PARTS, MAX_THREADS_PER_PART = 12, 4
MAX_ERROR_CHARACTERS = 6000


class Shape(NamedTuple):
    """A game and a network for timing self-play. The peer is timed at each of `peer_batch_sizes`."""

    game: str
    size: int
    blocks: int
    filters: int
    peer_batch_sizes: tuple[int, ...]


GPU_SHAPES = {
    "go9": Shape("go", 9, 6, 128, (2048, 8192)),
    "go19": Shape("go", 19, 20, 256, (256, 1024)),
    "chess": Shape("chess", 8, 6, 128, (512, 2048)),
}
CPU_SHAPES = {
    "go9": Shape("go", 9, 2, 16, (32,)),
    "go19": Shape("go", 19, 1, 8, (8,)),
    "chess": Shape("chess", 8, 1, 8, (8,)),
}


class Part(NamedTuple):
    run: Callable[[], Any]
    dependencies: tuple[str, ...] = ()
    is_timing: bool = False
    """Whether the part needs an otherwise idle machine."""
    prepare: Callable[[], None] | None = None
    """Work for a timing that may run beside other parts."""


class PartError(Exception):
    pass


class Report:
    """The results so far. Every change rewrites the file, so an interrupted check keeps them."""

    def __init__(self, path: Path, names: Sequence[str], machine: dict[str, Any]) -> None:
        self._path, self._machine = path, machine
        self._start_time, self._lock = time.monotonic(), threading.Lock()
        self.parts: dict[str, dict[str, Any]] = {name: {"status": "pending"} for name in names}
        self._write_file()

    def get_status(self) -> str:
        statuses = {part["status"] for part in self.parts.values()}
        return "failed" if "failed" in statuses else "passed" if statuses == {"passed"} else "unfinished"

    def _compute_ratios(self) -> dict[str, float]:
        """Return each rate divided by its bare rate, and each self-play rate divided by the peer's."""
        results = {name: part["result"] for name, part in self.parts.items() if "result" in part}
        ratios = {}
        for name, result in results.items():
            for key in ("evaluations_per_second", "steps_per_second"):
                if bare_rate := result.get(f"bare_{key}"):
                    ratios[f"{name} to bare"] = result[key] / bare_rate
            if name.startswith("selfplay/") and (peer := results.get(name.replace("selfplay", "peer"))):
                ratios[f"{name} to peer"] = result["simulations_per_second"] / peer["simulations_per_second"]
        return {name: round(ratio, 3) for name, ratio in ratios.items()}

    def _write_file(self) -> None:
        summary = {"status": self.get_status(), "seconds": round(time.monotonic() - self._start_time, 1)}
        write_json(
            self._path,
            summary | {"machine": self._machine, "ratios": self._compute_ratios(), "parts": self.parts},
        )

    def record_part(self, name: str, **entry: Any) -> None:
        with self._lock:
            self.parts[name] = entry
            self._write_file()
            if entry["status"] not in ("pending", "running"):
                print(
                    f"{time.monotonic() - self._start_time:5.0f} s  {entry['status']:7}  {name}", flush=True
                )
            if entry["status"] == "failed":
                print(entry["error"][-MAX_ERROR_CHARACTERS // 4 :], flush=True)

    def print_summary(self) -> None:
        for name, ratio in self._compute_ratios().items():
            print(f"{name:32}{ratio:6.2f}")
        print(f"{self.get_status()}; the results are in {self._path}")


def run_command(
    command: Sequence[Any], directory: Path, timeout: float, **environment: str
) -> tuple[str, str]:
    """Return the standard output and the standard error of `command`, which must succeed."""
    search_path = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
    try:
        process = subprocess.run(
            list(map(str, command)),
            cwd=directory,
            env=os.environ | environment | {"PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        output = os.fsdecode((error.stdout or b"") + (error.stderr or b""))
        raise PartError(f"{output}\ntimed out after {timeout:g} s") from None
    stdout, stderr = os.fsdecode(process.stdout), os.fsdecode(process.stderr)
    if process.returncode:
        raise PartError(f"{stdout}{stderr}\nexit status {process.returncode}")
    return stdout, stderr


class Peer:
    """One pgx + mctx process for each batch size. They compile early, and idle until they are timed."""

    def __init__(self, shape: Shape, options: argparse.Namespace, stack: contextlib.ExitStack) -> None:
        self._shape, self._options, self._stack = shape, options, stack
        self._processes: dict[int, tuple[subprocess.Popen[str], Any]] = {}

    def _measure_rate(self, batch_size: int, seconds: float) -> float:
        process, log_file = self._processes[batch_size]
        assert process.stdin and process.stdout
        (timer := threading.Timer(self._options.timeout, process.kill)).start()
        try:
            os.write(process.stdin.fileno(), f"{seconds}\n".encode())
            return float(process.stdout.readline())
        except BrokenPipeError, ValueError:
            process.kill()
            log_file.seek(0)
            raise PartError(f"{os.fsdecode(log_file.read())}\nexit status {process.wait()}") from None
        finally:
            timer.cancel()

    def start_processes(self) -> None:
        python, (game, size, blocks, filters, batch_sizes) = self._options.peer_python, self._shape
        environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}  # By default each takes 75% of the GPU.
        if hardware.get_gpu_count():
            environment["JAX_PLATFORMS"] = "cuda,cpu"  # With this, a jax that lacks CUDA fails.
        for batch_size in batch_sizes:
            arguments = (
                f"go_{size}x{size}" if game == "go" else game,
                blocks,
                filters,
                SIMULATIONS,
                batch_size,
            )
            log_file = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            process = subprocess.Popen(
                list(map(str, (python, ROOT / "benchmarks/pgx_peer.py", *arguments))),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log_file,
                env=os.environ | environment,
                text=True,
            )
            self._stack.enter_context(process)
            self._stack.callback(process.kill)
            self._processes[batch_size] = process, log_file
        for batch_size in batch_sizes:
            self._measure_rate(batch_size, 0.01)

    def measure_rates(self) -> dict[str, Any]:
        rates = {size: round(self._measure_rate(size, self._options.seconds)) for size in self._processes}
        for process, _ in self._processes.values():
            process.kill()
        return {"simulations_per_second": max(rates.values()), "by_batch": rates}


def create_workspace(directory: Path) -> None:
    for name in STARTING_DATA:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, directory / name)
    (directory / "params.yaml").write_text(render_preset("smoke"), encoding="utf-8")


def iterate_stage_parts(run_stage: Callable[[str], Any]) -> Iterator[tuple[str, Part]]:
    """Yield a part for each stage, which depends on the stages whose outputs it reads in dvc.yaml."""
    stages = get_stage_names(params := load_preset("smoke"))
    names = {stage: f"{'studies' if stage.startswith('ablation') else 'stages'}/{stage}" for stage in stages}
    for stage in stages:
        kind, _, item = stage.partition("@")
        paths = (
            params.ablation[item].depends_on.paths
            if kind == "ablation"
            else get_stage_declaration(kind)["deps"]
        )
        inputs = {path.split("/")[1] for path in paths if path.startswith("artifacts/")}
        dependencies = [names[other] for other in stages if get_directory_name(other) in inputs]
        if stage == "ablation_report":
            dependencies += [names[other] for other in stages if other.startswith("ablation@")]
        yield names[stage], Part(functools.partial(run_stage, stage), tuple(dependencies))


def create_parts(
    options: argparse.Namespace, workspace: Path, stack: contextlib.ExitStack
) -> dict[str, Part]:
    has_gpu, thread_count = (
        hardware.get_gpu_count() > 0,
        hardware.get_thread_count(hardware.get_device_count()),
    )
    shared_cores = {"ALPHAKIT_THREADS": str(max(1, min(MAX_THREADS_PER_PART, thread_count // 4)))}

    def run_alphakit(*arguments: Any, **environment: str) -> dict[str, Any]:
        stdout, stderr = run_command(
            [*ALPHAKIT, *arguments, "--json"], workspace, options.timeout, **environment
        )
        return json.loads(stdout) | {"log": stderr[-MAX_ERROR_CHARACTERS // 4 :]}

    def run_stage(stage: str) -> dict[str, Any]:
        return run_alphakit("stage", stage, **shared_cores)

    def run_tests() -> dict[str, Any]:
        """Only the files with GPU tests are collected, since others import optional packages."""
        paths = [x for x in sorted(ROOT.glob("tests/**/test_*.py")) if b"mark.gpu" in x.read_bytes()]
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "--tb=short",
            "-p",
            "no:cacheprovider",
            "-m",
            "gpu",
            *paths,
        ]
        return {"summary": run_command(command, ROOT, options.timeout, **shared_cores)[0].splitlines()[-1]}

    def create_timing(*arguments: Any) -> Part:
        return Part(
            functools.partial(run_alphakit, "bench", *arguments, "--seconds", options.seconds), is_timing=True
        )

    parts = {"tests": Part(run_tests), **dict(iterate_stage_parts(run_stage))}
    shapes = GPU_SHAPES if has_gpu else CPU_SHAPES
    for name, shape in shapes.items() if options.peer_python else ():
        peer = Peer(shape, options, stack)
        parts[f"peer/{name}"] = Part(peer.measure_rates, is_timing=True, prepare=peer.start_processes)
    for name, shape in shapes.items():
        sizes = [f"--{key}={getattr(shape, key)}" for key in ("game", "size", "blocks", "filters")]
        parts[f"selfplay/{name}"] = create_timing(
            "selfplay", *sizes, f"--simulations={SIMULATIONS}", f"--threads={thread_count}"
        )
    parts["selfplay/no_network"] = create_timing("selfplay", "--evaluator=none", f"--threads={thread_count}")
    for stage in get_settings_classes():
        parts[f"training/{stage}"] = create_timing(
            "training", "--stage", stage, "--preset", "gpu" if has_gpu else "smoke"
        )
    if has_gpu:
        parts["training/go19"] = create_timing("training", "--stage", "agz", "--preset", "paper")
    return parts


def select_parts(parts: dict[str, Part], patterns: Sequence[str]) -> dict[str, Part]:
    """Return the parts that `patterns` name, alone or by group, and all that they depend on."""
    selected = set()
    for pattern in patterns:
        if not (matches := {name for name in parts if pattern in (name, name.partition("/")[0])}):
            hint = "; the group peer needs --peer-python" * pattern.startswith("peer")
            sys.exit(f"unknown part {pattern!r}{hint}; the parts are: {', '.join(parts)}")
        selected |= matches
    while missing := {dependency for name in selected for dependency in parts[name].dependencies} - selected:
        selected |= missing
    return {name: part for name, part in parts.items() if name in selected}


def run_parts(parts: dict[str, Part], report: Report, worker_count: int) -> None:
    """Run the untimed parts in parallel, each after its dependencies, and then the timings one by one."""

    def run_part(name: str, function: Callable[[], Any], *, is_preparation: bool = False) -> None:
        if any(report.parts[dependency]["status"] != "passed" for dependency in parts[name].dependencies):
            report.record_part(name, status="skipped")
            return
        report.record_part(name, status="running")
        start_time = time.monotonic()
        try:
            entry = {"status": "passed", "result": function()}
        except (PartError, OSError, ValueError) as error:
            entry = {"status": "failed", "error": str(error)[-MAX_ERROR_CHARACTERS:]}
        if is_preparation and entry["status"] == "passed":
            entry = {"status": "pending"}
        report.record_part(name, **entry, seconds=round(time.monotonic() - start_time, 1))

    waiting = {name: part for name, part in parts.items() if part.prepare}
    waiting |= {name: part for name, part in parts.items() if not part.is_timing}
    futures: dict[concurrent.futures.Future[None], str] = {}
    with concurrent.futures.ThreadPoolExecutor(worker_count) as pool:
        while waiting or futures:
            unfinished = {*waiting, *futures.values()}
            ready = [name for name, part in waiting.items() if unfinished.isdisjoint(part.dependencies)]
            for name in ready[: worker_count - len(futures)]:
                part = waiting.pop(name)
                futures[
                    pool.submit(run_part, name, part.prepare or part.run, is_preparation=part.is_timing)
                ] = name
            for future in concurrent.futures.wait(futures, return_when="FIRST_COMPLETED").done:
                del futures[future]
                future.result()
    for name, part in parts.items():
        if part.is_timing and report.parts[name]["status"] != "failed":
            run_part(name, part.run)


def describe_machine() -> dict[str, Any]:
    import torch

    gpu_names = [torch.cuda.get_device_name(index) for index in hardware.find_usable_gpus()]
    versions = {"python": sys.version.split()[0], "torch": str(torch.__version__), "cuda": torch.version.cuda}
    return hardware.describe_hardware() | {"gpu_names": gpu_names} | versions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("gpu-check.json"), help="the JSON file to write")
    parser.add_argument(
        "--parts",
        nargs="+",
        help="groups (tests, stages, studies, selfplay, peer, training) or single parts, such as stages/agz",
    )
    parser.add_argument(
        "--peer-python",
        type=lambda name: os.path.abspath(shutil.which(name) or name),
        default=DEFAULT_PEER_PYTHON if DEFAULT_PEER_PYTHON.exists() else None,
        help="an interpreter that has the packages of benchmarks/peers.txt; without one the peer is left out",
    )
    parser.add_argument("--seconds", type=float, default=2.0, help="the duration of each timing")
    parser.add_argument(
        "--timeout",
        type=float,
        default=300 if hardware.get_gpu_count() else 1800,
        help="the seconds after which a part fails",
    )
    options = parser.parse_args()
    if not options.seconds > 0 or not options.timeout > 0:
        parser.error("--seconds and --timeout must be positive")
    with contextlib.ExitStack() as stack:
        create_workspace(workspace := Path(stack.enter_context(tempfile.TemporaryDirectory())))
        parts = create_parts(options, workspace, stack)
        parts = select_parts(parts, options.parts or list(parts))
        report = Report(options.output, list(parts), describe_machine())
        run_parts(parts, report, min(MAX_PARALLEL_PARTS, hardware.get_thread_count()))
    report.print_summary()
    sys.exit(report.get_status() != "passed")


if __name__ == "__main__":
    main()
