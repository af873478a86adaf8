"""The result of the `plan` command, as JSON and as a table."""

import contextlib
import functools
import io
import shutil
from collections.abc import Callable, Iterator
from typing import Any

from alphakit.core import hardware
from alphakit.training.trainer import set_torch_threads
from pipelines.config.params import Params, load_params
from pipelines.config.stage_names import check_stage_name
from pipelines.planning import h100
from pipelines.planning.estimates import CostEstimator
from pipelines.planning.studies import POWER, StudyEstimator
from pipelines.presets import load_preset

TIME_UNITS = {"years": 31_557_600, "days": 86_400, "h": 3600, "min": 60, "s": 1.0}
SIZE_UNITS = {"TB": 1e12, "GB": 1e9, "MB": 1e6}


@contextlib.contextmanager
def _prepare_timing(*, on_h100: bool) -> Iterator[Callable[[Params], CostEstimator]]:
    """Configure this process as a stage does, and yield the function that creates an estimator."""
    threads = hardware.get_thread_count(hardware.get_device_count())
    set_torch_threads(threads)
    hardware.disable_malloc_trimming()
    with contextlib.redirect_stderr(io.StringIO()):  # The timed functions print progress.
        yield h100.H100CostEstimator if on_h100 else functools.partial(CostEstimator, threads=threads)


def estimate_studies(preset: str | None, names: list[str], *, on_h100: bool = False) -> list[dict[str, Any]]:
    params = load_preset(preset) if preset else load_params()
    for name in names:
        check_stage_name(f"ablation@{name}", params)
    with _prepare_timing(on_h100=on_h100) as create_estimator:
        return [StudyEstimator(params, name, create_estimator).estimate_study() for name in names]


def estimate_costs(preset: str | None, *, on_h100: bool = False) -> dict[str, Any]:
    params = load_preset(preset) if preset else load_params()
    with _prepare_timing(on_h100=on_h100) as create_estimator:
        stages: list[dict[str, Any]] = [
            {"stage": stage, "seconds": round(float(cost.seconds), 1), "bytes": round(float(cost.bytes))}
            for stage, cost in create_estimator(params).iterate_stage_costs()
        ]
    totals = {key: round(sum(stage[key] for stage in stages)) for key in ("seconds", "bytes")}
    hardware_info = hardware.describe_hardware() | {
        "ranks": hardware.get_world_size(),
        "threads": hardware.get_thread_count(hardware.get_device_count()),
        "free_bytes": shutil.disk_usage(".").free,
    }
    if on_h100:
        hardware_info |= {"cpu": "one H100", "ranks": 1, "threads": h100.CORE_COUNT, "gpus": 1}
    assumptions = list(h100.ASSUMPTIONS) if on_h100 else []
    return {"stages": stages, **totals, "hardware": hardware_info, "assumptions": assumptions}


def _format_quantity(amount: float, units: dict[str, float]) -> str:
    name, size = next(
        ((name, size) for name, size in units.items() if amount >= 2 * size), list(units.items())[-1]
    )
    return f"{amount / size:,.{int(amount < 10 * size)}f} {name}"


def format_study(study: dict[str, Any]) -> str:
    """Format an entry of the result of `estimate_studies` as text."""
    duration, max_duration = (_format_quantity(study[key], TIME_UNITS) for key in ("seconds", "max_seconds"))
    rounds = (
        f", or up to {max_duration} if no match decides early"
        if study["max_seconds"] > study["seconds"]
        else ""
    )
    lines = [f"{study['study']}: about {duration}{rounds}, without prediction measures and external engines."]
    if seed_std := study["assumed_seed_std"]:
        lines.append("It trains {training_runs} runs and reuses {reused_runs}.".format_map(study))
    if study["detectable_elo"]:
        lines.append(
            f"With probability {POWER:.0%} it detects {study['detectable_elo']} Elo between two arms"
            + (f", if seeds have a standard deviation of {seed_std} Elo." if seed_std else ".")
        )
    return "\n  ".join(lines)


def format_table(costs: dict[str, Any]) -> str:
    """Format the result of `estimate_costs` as text."""
    rows: list[dict[str, Any]] = [*costs["stages"], costs | {"stage": "all"}]
    lines = [
        f"{row['stage']:14}{_format_quantity(row['seconds'], TIME_UNITS):>14}"
        f"{_format_quantity(row['bytes'], SIZE_UNITS):>12}"
        for row in rows
    ]
    hardware_template = "For {cpu}; ranks: {ranks}, threads each: {threads}, GPUs on a node: {gpus}."
    free_space = _format_quantity(costs["hardware"]["free_bytes"], SIZE_UNITS)
    lines += ["", hardware_template.format(**costs["hardware"])]
    if costs["assumptions"]:
        lines.append("This is not a measurement of that machine. It assumes:")
        lines += [f"- {assumption}" for assumption in costs["assumptions"]]
    lines.append(f"DVC's cache can double the disk usage; {free_space} are free here.")
    return "\n".join(lines)
