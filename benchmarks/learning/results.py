"""The results file, which has one JSON line for each run, and its summary table."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from alphakit.core.hardware import describe_hardware


@dataclass(frozen=True)
class Result:
    arm: str
    seed: int
    size: int
    definition: dict[str, Any]
    """The fields of the `Arm`, or the directory of a player that was only rated."""
    points: list[dict[str, Any]] = field(default_factory=list)
    """The training cost and the rating of each network, with the final network last."""
    collapses: list[str] = field(default_factory=list)
    error: str | None = None
    processor: str = field(default_factory=lambda: str(describe_hardware()["cpu"]))

    def format_elo(self) -> str:
        if not self.points:
            return "failed"
        final = self.points[-1]
        interval = f"{final['elo']:.0f} ± {(final['high'] - final['low']) / 2:.0f}"
        return f"{interval} (collapsed)" if self.collapses else interval


def append_result(path: Path, result: Result) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(asdict(result)) + "\n")


def load_results(path: Path) -> dict[str, dict[int, Result]]:
    """Return the latest result by arm and seed. A new definition of an arm supersedes all its results."""
    results: dict[str, dict[int, Result]] = {}
    for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else ():
        result = Result(**json.loads(line))
        earlier_results = results.get(result.arm, {}).items()
        results[result.arm] = {seed: x for seed, x in earlier_results if x.definition == result.definition}
        results[result.arm][result.seed] = result
    return results


def _format_mean(results: Iterable[Result], key: str, format_spec: str) -> str:
    values = [x.points[-1][key] for x in results if x.points and x.points[-1][key] is not None]
    return format(statistics.fmean(values), format_spec) if values else ""


def format_table(results: dict[str, dict[int, Result]]) -> str:
    """Return a Markdown table of each arm's final networks. The means omit the runs that failed."""
    rows: list[Sequence[str]] = [("Arm", "Board", "Mean Elo", "Elo by seed", "CPU seconds", "FLOPs")]
    for name, results_by_seed in results.items():
        runs = sorted(results_by_seed.values(), key=lambda result: result.seed)
        rows.append(
            (
                name,
                f"{runs[0].size}x{runs[0].size}",
                _format_mean(runs, "elo", ".0f"),
                ", ".join(f"{run.seed}: {run.format_elo()}" for run in runs),
                _format_mean(runs, "cpu_seconds", ".0f"),
                _format_mean(runs, "flops", ".2e"),
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in rows)
