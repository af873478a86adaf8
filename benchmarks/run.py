"""Time alphakit against a peer or an upper bound on the same cores, and print the ratios. Linux only."""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path

import batch_sizes

from alphakit.core import hardware

import commands
import rollouts
import rules
import self_play
import training
from timing import BENCHMARK_DIRECTORY, restrict_cores

AVAILABLE_CORE_COUNT = len(os.sched_getaffinity(0))
DEVICE_CORE_COUNT = AVAILABLE_CORE_COUNT if hardware.get_gpu_count() else 1
BENCHMARKS = {
    "selfplay": (self_play.benchmark_self_play, DEVICE_CORE_COUNT, "peer_python"),
    "search": (self_play.benchmark_search, 1, "peer_python"),
    "batches": (batch_sizes.benchmark_batch_sizes, 1, None),
    "rules": (rules.benchmark_rules, 1, None),
    "planes": (rules.benchmark_planes, 1, "corpus"),
    "rollouts": (rollouts.benchmark_rollouts, 1, None),
    "threads": (rollouts.benchmark_two_threads, 2, None),
    "training": (training.benchmark_training, DEVICE_CORE_COUNT, None),
    "window": (training.benchmark_replay_buffer, 1, None),
    "ingest": (commands.benchmark_ingestion, 1, "corpus"),
    "startup": (commands.benchmark_startup, 2, "workspace"),
    "cores": (commands.benchmark_two_cores, 2, "workspace"),
    "contention": (commands.benchmark_contention, 2, "workspace"),
    "scaling": (commands.benchmark_scaling, 1, "workspace"),
}
"""Each benchmark's function, its core count, and the option that is its second argument, if any."""
DEFAULT_NAMES = ["selfplay", "search", "batches", "rules", "rollouts", "threads", "training"]
"""The others need a corpus or a trained workspace, or write 13 GB."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=DEFAULT_NAMES)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--corpus", type=Path, help="professional 19x19 games, for planes and ingest")
    parser.add_argument(
        "--workspace", type=Path, help="a finished smoke workspace, which is copied instead of trained"
    )
    parser.add_argument(
        "--peer-python",
        type=Path,
        default=BENCHMARK_DIRECTORY / ".peers/bin/python",
        help="an interpreter that has the packages of peers.txt",
    )
    options = vars(parser.parse_args())
    print("| Measure | Ours | Other | Median ratio | Range |\n| --- | ---: | ---: | ---: | ---: |")
    for name in options["only"]:
        run_benchmark, core_count, option = BENCHMARKS[name]
        if option == "corpus" and not options["corpus"]:
            print(f"| {name}: needs --corpus | | | | |")
            continue
        pairs_by_title: dict[str, list[tuple[float, float]]] = {}
        start_time = time.perf_counter()
        with restrict_cores(core_count):
            for title, *pair in run_benchmark(options["repeats"], *[options[option]] if option else []):
                pairs_by_title.setdefault(title, []).append(pair)
        for title, pairs in pairs_by_title.items():
            ratios = [ours / other for ours, other in pairs]
            medians = map(statistics.median, zip(*pairs, strict=True))
            cells = " | ".join(
                f"{value:,.{2 * (value < 100)}f}" for value in (*medians, statistics.median(ratios))
            )
            print(f"| {title} | {cells} | {min(ratios):.2f} to {max(ratios):.2f} |", flush=True)
        print(f"{name} took {time.perf_counter() - start_time:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
