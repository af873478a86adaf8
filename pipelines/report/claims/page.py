"""Build the ablation report from the studies' files and the claims in papers.yaml."""

import collections
from pathlib import Path
from typing import Any

from alphakit.core.files import write_json
from pipelines.config.study_settings import Claim
from pipelines.estimation.study_result import StudyResult
from pipelines.estimation.verdicts import CONTRADICTED, VERDICTS
from pipelines.report.claims import plots, tables
from pipelines.report.claims.conditions import create_settings_tables, describe_conditions
from pipelines.report.claims.evaluation import evaluate_claim
from pipelines.report.claims.forest_plot import create_forest_plot
from pipelines.report.claims.guide import ReportedClaim, StudySection, load_study_sections
from pipelines.report.document import Section, write_document

METHOD_PARAGRAPHS = [
    "Each claim states that one arm has a higher value of a measure than another arm. The claim is "
    "reproduced if the whole 95% interval of the difference is above zero, and contradicted if it is below "
    "zero. If the whole interval lies within a margin that the study declared before it ran, the verdict is "
    "no effect. If a precondition that the study declared fails, the claim is not testable at this scale, "
    "whatever its interval. Any other claim is inconclusive. A few claims use a threshold other than zero, "
    "which is stated with their formula. Our difference need not be as large as the paper's, because its "
    "size depends on the board and the budget. The intervals are not corrected for multiple comparisons.",
    "Ratings come from one joint fit to a study's games, or from games against a ladder of frozen opponents. "
    "Each random opening is played from both sides, and repeated games count once. Every player gets one "
    "virtual draw, so a perfect score has a finite rating. In a study with several rounds, each undecided "
    "match doubles its games, and the intervals are widened so that they hold whichever round a match stops "
    "at.",
    "The measure accuracy is the fraction of held-out expert moves, excluding passes, that equal the "
    "network's most probable move. Each error is the mean of (z - v)², where z is the game's result and v is "
    "the prediction, so always predicting 0 gives an error of 1. The measure value_mse is this error on "
    "held-out expert games. The measures train_mse and test_mse are the errors on the training and test "
    "splits of a network's own data, and overfit is test_mse - train_mse. The measure named error is the "
    "mean error at five move numbers. The intervals of these measures come from the variance between blocks "
    "of games.",
    "Trained arms are paired by seed. The difference is computed for each seed, and its interval is that of "
    "a paired t test, plus any noise that the seeds share. It is never narrower than the noise of the games "
    "or positions alone. The column of distinct games shows the smallest count among an arm's seeds.",
]


def _describe_verdicts(subject: str, claim_results: list[dict[str, Any]]) -> str:
    counts = collections.Counter(claim["verdict"] for claim in claim_results)
    count_list = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    return f"The report tests {len(claim_results)} {subject}, with these verdicts: {count_list}."


def _create_summary_section(
    studies: list[StudyResult],
    study_sections: dict[str, StudySection],
    claim_results: list[dict[str, Any]],
    missing_studies: list[str],
) -> Section:
    paper_claims = [claim for claim in claim_results if claim["origin"] == "paper"]
    other_claims = [claim for claim in claim_results if claim["origin"] != "paper"]
    parts: list[Any] = [
        paper_claims and _describe_verdicts("of the papers' own claims", paper_claims),
        other_claims and _describe_verdicts("of the claims from other sources", other_claims),
        [create_forest_plot(claim_results)] if claim_results else None,
        "A verdict applies to this run's boards, network sizes and budgets, which each study states. If they "
        "are far below a paper's, a contradiction does not show that the paper was wrong.",
    ]
    if missing_studies:
        parts.append(
            f"These studies have not run, so their claims are omitted: {', '.join(missing_studies)}."
        )
    if len(studies) > 1 and (contradicted := [x for x in paper_claims if x["verdict"] == CONTRADICTED]):
        parts += [
            "These claims of the papers are contradicted.",
            tables.create_claims_table(contradicted, study_sections),
        ]
    if (headline_table := tables.create_headline_table(studies, study_sections)).rows:
        parts += ["These are the matches against external engines.", headline_table]
    return Section("Summary", list(filter(None, parts)))


def _create_study_section(
    study: StudyResult,
    section: StudySection,
    claim_results: list[dict[str, Any]],
    untested_claims: list[ReportedClaim],
) -> Section:
    has_other_design = any(claim.origin != "user" for claim in untested_claims)
    parts: list[Any] = [] if has_other_design else [section.about]
    if claim_results:
        parts.append(tables.create_claims_table(claim_results, {study.name: section}))
    if untested_claims:
        parts.append(
            "These claims were not tested, because the study lacks one of their arms or measures: "
            f"{', '.join(claim.id for claim in untested_claims)}."
        )
    parts += [
        plots.create_figures(study, section),
        describe_conditions(study, section),
        tables.create_arms_table(study, section),
        *tables.create_match_tables(study, section),
        *create_settings_tables(study, section),
    ]
    return Section(study.declared["title"], list(filter(None, parts)), section.part)


def load_studies(study_directory: Path, study_names: list[str]) -> list[StudyResult]:
    """Return the results of those of `study_names` that have a file in `study_directory`."""
    paths = (study_directory / f"{name}.json" for name in study_names)
    return [StudyResult.load(path) for path in paths if path.exists()]


def write_report(
    results: list[StudyResult], study_names: list[str], user_claims: list[Claim], output_directory: Path
) -> None:
    """Write index.html, report.md, their figures and results.json to `output_directory`.

    Args:
        results: The studies that have run.
        study_names: The studies to report. One that is not in `results` is listed as missing.
        user_claims: The claims of params.yaml, which are tested after those of papers.yaml.
        output_directory: An existing directory.
    """
    studies = {study.name: study for study in results}
    study_sections = collections.defaultdict(StudySection, load_study_sections())
    claims = [claim for name in study_names for claim in study_sections[name].claims]
    claims += [ReportedClaim(**dict(claim)) for claim in user_claims if claim.study in study_names]
    entries = [
        (claim, evaluate_claim(claim, studies.get(claim.study), study_sections[claim.study].caveat))
        for claim in claims
    ]
    claim_results = [result for _, result in entries if result]
    untested_claims = [claim for claim, result in entries if not result]
    sections = [
        _create_study_section(
            study,
            study_sections[name],
            [claim for claim in claim_results if claim["study"] == name],
            [claim for claim in untested_claims if claim.study == name],
        )
        for name, study in studies.items()
    ]
    missing_studies = [name for name in study_names if name not in studies]
    summary = _create_summary_section(list(studies.values()), study_sections, claim_results, missing_studies)
    write_document(
        "The papers' claims, retested" if len(study_names) > 1 else results[0].declared["title"],
        [summary, *sections, Section("Method", list(METHOD_PARAGRAPHS))],
        output_directory,
    )
    arms = {
        name: {
            arm: {
                key: estimate._asdict()
                for key in tables.MEASURES
                if (estimate := study.estimate_arm(key, arm))
            }
            for arm in study.arms
        }
        for name, study in studies.items()
    }
    content = {
        "claims": claim_results,
        "untested": [claim.id for claim in untested_claims],
        "missing_studies": missing_studies,
    }
    write_json(output_directory / "results.json", content | {"arms": arms})
