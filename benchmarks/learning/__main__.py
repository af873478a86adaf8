"""Train short one-thread runs, and rate them against a frozen ladder. See docs/learning-speed.md.

Each command imports its modules when it runs, so that `main` can set the thread counts first.
"""

import argparse
import os
import sys
from pathlib import Path

from alphakit.core.errors import AlphakitError
from benchmarks.learning.results import Result, append_result, format_table, load_results

DIRECTORY = Path(__file__).parent
RESULTS_FILE = "results.jsonl"
ENVIRONMENT = {
    "ALPHAKIT_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
}


def save_result(arguments: argparse.Namespace, result: Result) -> None:
    append_result(arguments.output_directory / RESULTS_FILE, result)
    details = [result.format_elo(), *result.collapses, *filter(None, [result.error])]
    print(f"{result.arm}, seed {result.seed}: {'; '.join(details)}", flush=True)


def train_arms(arguments: argparse.Namespace) -> None:
    from benchmarks.learning.arms import load_arms
    from benchmarks.learning.runs import Job, run_jobs

    arms, results = (
        load_arms(arguments.file, arguments.arms),
        load_results(arguments.output_directory / RESULTS_FILE),
    )
    jobs = []
    for seed in dict.fromkeys(arguments.seeds):
        for name, arm in arms.items():
            result = results.get(name, {}).get(seed)
            if (
                not result
                or result.definition != arm.model_dump()
                or (result.error and arguments.retry_failed)
            ):
                jobs.append(
                    Job(name, arm, seed, arguments.output_directory, arguments.games, arguments.checkpoints)
                )
    for result in run_jobs(jobs, arguments.jobs):
        save_result(arguments, result)
    print(format_table(load_results(arguments.output_directory / RESULTS_FILE)))


def rate_player(arguments: argparse.Namespace) -> None:
    from benchmarks.learning.candidates import get_board_size, rate_directory

    directory, seed = arguments.directory, arguments.seed
    points = rate_directory(directory, arguments.games, seed, checkpoints=arguments.checkpoints)
    for point in points:
        print(", ".join(f"{key} {value:.5g}" for key, value in point.items() if value is not None))
    name = arguments.name or directory.resolve().name
    save_result(arguments, Result(name, seed, get_board_size(directory), {"trained_elsewhere": True}, points))


def report_results(arguments: argparse.Namespace) -> None:
    from benchmarks.learning.plot import create_figure
    from pipelines.report.drawing import render_svg

    results = load_results(path := arguments.output_directory / RESULTS_FILE)
    if missing_names := [name for name in arguments.arms if name not in results]:
        raise AlphakitError(f"{path} has no results for {', '.join(missing_names)}")
    results = {name: results[name] for name in arguments.arms or results}
    if not any(result.points for runs in results.values() for result in runs.values()):
        raise AlphakitError(f"{path} has no ratings to report")
    plot_path = arguments.output_directory / "elo.svg"
    plot_path.write_text(render_svg(create_figure(results)), encoding="utf-8")
    print(f"{format_table(results)}\n\nThe plot is in {plot_path}.")


def freeze_rungs(arguments: argparse.Namespace) -> None:
    from pipelines.ladders.ladder import Ladder

    ladder = Ladder(arguments.size)
    ladder.freeze_new_rungs(arguments.games)
    for rung in ladder.rungs:
        print(f"{rung['elo']:5} Elo: {rung['network']} at {rung['simulations']} simulations")


def parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer of 1 or more, not {text!r}")
    return int(text)


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.learning", description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    train = commands.add_parser("train", help="train and rate the runs that have no result yet")
    rate = commands.add_parser("rate", help="rate a player directory, or a run of pgx_training.py")
    report = commands.add_parser("report", help="print the table of results, and write their plot")
    freeze = commands.add_parser("freeze", help="rate the rungs of a ladder that have no Elo yet")
    handlers = {train: train_arms, rate: rate_player, report: report_results, freeze: freeze_rungs}
    for command, handler in handlers.items():
        command.set_defaults(handler=handler)
    for command in train, report:
        command.add_argument("arms", nargs="*", help="names of arms (default: all)")
    for command in train, rate, report:
        command.add_argument("-o", "--output-directory", type=Path, default=DIRECTORY / "runs")
    for command in train, rate, freeze:
        command.add_argument("--games", type=parse_count, default=400, help="games for each rating")
    for command in train, rate:
        command.add_argument("--checkpoints", action="store_true", help="also rate every checkpoint")
    train.add_argument("--file", type=Path, default=DIRECTORY / "arms.yaml", help="the YAML file of arms")
    train.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    train.add_argument("--jobs", type=parse_count, default=1, help="runs in parallel, each on one thread")
    train.add_argument("--retry-failed", action="store_true", help="repeat the runs that raised an error")
    rate.add_argument("directory", type=Path)
    rate.add_argument("--name", help="the arm's name in the results (default: the directory's name)")
    rate.add_argument("--seed", type=int, default=1, help="identifies the run, and seeds the rating games")
    freeze.add_argument("size", type=parse_count, help="the board size")
    return parser


def main() -> None:
    arguments = create_parser().parse_args()
    os.environ.update(ENVIRONMENT)
    try:
        arguments.handler(arguments)
    except (AlphakitError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
