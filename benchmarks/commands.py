"""Benchmarks of complete commands and stages: start-up, ingestion, two cores, contention, and scaling."""

import functools
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ruamel.yaml import YAML
from sgfmill import sgf, sgf_grammar, sgf_moves

from alphakit.records.sources import Sources

from timing import ALPHAKIT, Cost, Row, Rows, measure_command, restrict_cores

DVC = [str(Path(sys.executable).with_name("dvc"))]
SAMPLE = "data/katago-9x9.sgf.xz"


@contextmanager
def _create_workspace(template_workspace: Path | None) -> Iterator[Path]:
    """Yield a temporary, up-to-date `smoke` workspace, copied from `template_workspace` if it is given."""
    with tempfile.TemporaryDirectory() as temporary:
        workspace = Path(temporary, "smoke")
        if template_workspace:
            shutil.copytree(template_workspace, workspace, symlinks=True)
        else:
            measure_command([*ALPHAKIT, "init", str(workspace), "--preset", "smoke"])
        measure_command([*DVC, "repro", "report"], workspace)
        yield workspace


def _measure_stage(workspace: Path, stage: str, overrides: dict[str, int]) -> Cost:
    """Run `stage` from scratch with the dotted params.yaml keys in `overrides`, and return its cost."""
    yaml, original_params = YAML(), (workspace / "params.yaml").read_bytes()
    params = yaml.load(original_params)
    for key, value in overrides.items():
        *sections, name = key.split(".")
        functools.reduce(dict.__getitem__, sections, params)[name] = value
    yaml.dump(params, workspace / "params.yaml")
    shutil.rmtree(workspace / ".work", ignore_errors=True)
    stage_cost = measure_command([*ALPHAKIT, "stage", stage], workspace)
    (workspace / "params.yaml").write_bytes(original_params)
    return stage_cost


def benchmark_startup(repeat_count: int, template_workspace: Path | None) -> Rows:
    with _create_workspace(template_workspace) as workspace:
        python = [sys.executable, "-c"]
        comparisons = {
            "alphakit --help, against importing typer": ([*ALPHAKIT, "--help"], b"", "import typer"),
            "An engine's first move, against importing numba and onnxruntime": (
                [*ALPHAKIT, "engine", "artifacts/agz"],
                b"genmove b\n",
                "import numba, onnxruntime",
            ),
            "dvc repro with nothing to do, against importing DVC": (
                [*DVC, "repro", "report"],
                b"",
                "import dvc.repo",
            ),
        }
        for title, (command, stdin, imports) in list(comparisons.items()) * repeat_count:
            yield Row(
                f"Seconds: {title}",
                measure_command(command, workspace, stdin).seconds,
                measure_command([*python, imports]).seconds,
            )


def _time_sgfmill_replay(corpus: Path) -> float:
    start_time = time.perf_counter()
    for _, content in Sources([str(corpus)], [".sgf"]):
        with suppress(ValueError):
            for tree in sgf_grammar.parse_sgf_collection(content):
                board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_coarse_game_tree(tree))
                for colour, point in moves:
                    if point:
                        board.play(*point, colour)
    return time.perf_counter() - start_time


def benchmark_ingestion(repeat_count: int, corpus: Path) -> Rows:
    for _ in range(repeat_count):
        with tempfile.TemporaryDirectory() as output_directory:
            seconds = measure_command(
                [*ALPHAKIT, "ingest", str(corpus), "--size=19", f"--out={output_directory}"]
            ).seconds
        yield Row(
            "Seconds: a plain sgfmill parse and replay, against ingest", _time_sgfmill_replay(corpus), seconds
        )


def benchmark_two_cores(repeat_count: int, template_workspace: Path | None) -> Rows:
    """Time one agz iteration with the `laptop` preset's network, search and samples per game."""
    overrides = {
        "agz.network.blocks": 4,
        "agz.network.filters": 32,
        "agz.search.simulations": 64,
        "agz.self_play.games": 256,
    }
    overrides |= {
        "agz.self_play.games_per_iteration": 256,
        "agz.training.steps": 250,
        "agz.training.batch_size": 256,
        "agz.gate.every": 500,
    }
    with _create_workspace(template_workspace) as workspace:
        for _ in range(repeat_count):
            with restrict_cores(1):
                one_core_seconds = _measure_stage(workspace, "agz", overrides).seconds
            yield Row(
                "Seconds: the agz stage on one core, against two",
                one_core_seconds,
                _measure_stage(workspace, "agz", overrides).seconds,
            )


def benchmark_contention(repeat_count: int, template_workspace: Path | None) -> Rows:
    """Time the ag_sl stage on two cores, with and without a process that keeps one core busy."""
    overrides = {
        "ag_sl.layers": 5,
        "ag_sl.filters": 32,
        "ag_sl.training.steps": 600,
        "ag_sl.training.batch_size": 128,
    }
    with _create_workspace(template_workspace) as workspace:
        for _ in range(repeat_count):
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy_process:
                try:
                    contended_seconds = _measure_stage(workspace, "ag_sl", overrides).seconds
                finally:
                    busy_process.kill()
            yield Row(
                "Seconds: the ag_sl stage beside a busy process, against alone",
                contended_seconds,
                _measure_stage(workspace, "ag_sl", overrides).seconds,
            )


def benchmark_scaling(repeat_count: int, template_workspace: Path | None) -> Rows:
    """Compare CPU time and peak memory at scales 10 and 1. The CPU time at scale 0 is subtracted."""
    with _create_workspace(template_workspace) as workspace:

        def measure_alphakit(*arguments: object, stdin: str = "") -> Cost:
            return measure_command([*ALPHAKIT, *map(str, arguments)], workspace, stdin.encode())

        def measure_ingestion(copy_count: int) -> Cost:
            return measure_alphakit(
                "ingest",
                *[SAMPLE] * copy_count or ["artifacts/report/games"],
                "--size=9",
                "--out=out",
                "--overwrite",
            )

        zero_overrides = {
            "az.go.self_play.games_per_iteration": 16,
            "az.go.window_games": 32,
            "az.go.training.warmup_steps": 5,
        }
        workloads = {
            "self-play, 100 iterations": lambda scale: _measure_stage(
                workspace,
                "az@go",
                zero_overrides
                | {"az.go.self_play.games": 160 * scale + 16, "az.go.training.steps": 200 * scale + 20},
            ),
            "SL training": lambda scale: _measure_stage(
                workspace, "ag_sl", {"ag_sl.training.steps": 300 * scale + 10}
            ),
            "RL": lambda scale: _measure_stage(workspace, "ag_rl", {"ag_rl.training.steps": 8 * scale + 1}),
            "value data": lambda scale: _measure_stage(
                workspace, "ag_value_data", {"ag_value_data.games": 1000 * scale + 20}
            ),
            "the tournament": lambda scale: _measure_stage(
                workspace, "tournament", {"tournament.openings": scale + 1}
            ),
            "ingestion": measure_ingestion,
            "evaluate": lambda scale: measure_alphakit(
                "evaluate", "artifacts/ag_sl", "artifacts/ingest/train.h5", "--positions", 20_000 * scale + 1
            ),
            "an engine's search": lambda scale: measure_alphakit(
                "engine", "artifacts/agz", "--simulations", 20_000 * scale + 1, stdin="genmove b\n"
            ),
        }
        for name, measure_workload in list(workloads.items()) * repeat_count:
            baseline, small, large = measure_workload(0), measure_workload(1), measure_workload(10)
            yield Row(
                f"Processor-seconds for ten times the work: {name}",
                *(cost.cpu - baseline.cpu for cost in (large, small)),
            )
            yield Row(f"Megabytes for ten times the work: {name}", large.megabytes, small.megabytes)
