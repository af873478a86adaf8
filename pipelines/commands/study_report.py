"""The `study-report` command, which writes the ablation report of chosen studies."""

from collections.abc import Sequence
from pathlib import Path

from alphakit.core.errors import AlphakitError
from alphakit.core.files import require_new_path
from pipelines.config.params import PARAMS_FILE, load_params
from pipelines.config.paths import ARTIFACTS, STUDIES
from pipelines.estimation.study_result import StudyResult
from pipelines.report.claims.page import write_report

STUDY_REPORTS = ARTIFACTS / "study_reports"


def _load_study(name: str) -> StudyResult:
    path = Path(name) if Path(name).is_file() else STUDIES / f"{name}.json"
    if not path.is_file():
        raise AlphakitError(
            f"{name} is neither a file nor a finished study; run `dvc repro ablation@{name}` first"
        )
    return StudyResult.load(path)


def write_study_report(names: Sequence[str], output_directory: Path | None) -> Path:
    """Write the report of the studies or study files `names`, and return the path of its page."""
    results = list(map(_load_study, names))
    study_names = [result.name for result in results]
    if repeated := [name for name in study_names if study_names.count(name) > 1]:
        raise AlphakitError(f"a report shows each study once, but {repeated[0]} is given twice")
    claims = load_params().ablation_report.claims if PARAMS_FILE.is_file() else []
    if output_directory:
        require_new_path(output_directory)
    directory = output_directory or STUDY_REPORTS / Path(names[0]).stem
    directory.mkdir(parents=True, exist_ok=True)
    write_report(results, study_names, claims, directory)
    return directory / "index.html"
