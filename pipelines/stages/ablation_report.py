"""Write the report that compares each claim with the result of its study."""

from typing import Any

from alphakit.core.errors import AlphakitError
from alphakit.core.progress import log
from alphakit.core.run import RunContext
from pipelines.config.paths import STUDIES
from pipelines.config.study_settings import AblationReportSettings, Study
from pipelines.report.claims.page import load_studies, write_report


def main(
    run: RunContext, ablation: dict[str, Study], ablation_report: AblationReportSettings
) -> dict[str, Any]:
    if not (results := load_studies(STUDIES, list(ablation))):
        raise AlphakitError(f"{STUDIES} holds no study of params.yaml; run `dvc repro ablation_report`")
    write_report(results, list(ablation), ablation_report.claims, run.output_directory)
    log("the report is artifacts/ablation_report/index.html")
    return {}
