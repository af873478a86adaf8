"""Write the comparison report."""

from typing import Any

from alphakit.core.progress import log
from alphakit.core.run import RunContext
from pipelines.config.params import Params
from pipelines.report.page import write_report
from pipelines.report.report_data import ReportData


def main(run: RunContext, params: Params) -> dict[str, Any]:
    write_report(ReportData(params), run.output_directory)
    log("the report is artifacts/report/index.html")
    return {}
