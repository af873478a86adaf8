"""Run one ablation study."""

from typing import Any

from alphakit.core.files import write_json
from alphakit.core.run import RunContext
from pipelines.ablation.study import run_study
from pipelines.config.params import Params
from pipelines.config.paths import STUDY_FILE


def main(run: RunContext, params: Params, item: str) -> dict[str, Any]:
    result = run_study(run, params, item)
    if run.distributed.is_global_zero:
        write_json(run.output_directory / STUDY_FILE, result)
    return {}
