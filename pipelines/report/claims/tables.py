"""The tables of a study's claims, arms and matches."""

import collections
from collections.abc import Callable, Mapping
from typing import Any

from alphakit.arena.elo import compute_score_interval
from pipelines.estimation.study_result import StudyResult
from pipelines.estimation.verdicts import CONTRADICTED, REPRODUCED
from pipelines.report.claims.guide import StudySection
from pipelines.report.claims.plots import LABELS
from pipelines.report.document import Table

MEASURES = ("elo", "accuracy", "value_mse", "train_mse", "test_mse", "overfit", "error")
MATCH_HEADER = ["Match", "Score (95% interval over games)", "Wins, draws, losses", "Distinct games"]
VERDICT_SHADING = {REPRODUCED: 0.85, CONTRADICTED: 0.15}
ORIGIN_PREFIXES = {
    "paper": "",
    "textbook": "Textbook: ",
    "alphakit": "Our hypothesis: ",
    "user": "Your hypothesis: ",
}
METADATA_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "samples": ("Positions trained on", "{:,}".format),
    "self_play_games": ("Self-play games", "{:,}".format),
    "simulations": ("Simulations", "{:,}".format),
    "seconds": ("ms per move", lambda seconds: f"{1000 * seconds:.3g}"),
}


def _format_measure(measure: str, value: float, sign: str = "") -> str:
    digits = {"elo": ".0f", "accuracy": ".1%"}.get(measure, ".3f")
    return f"{value:{sign}z{digits}}"


def _format_estimate(measure: str, value: float, low: float, high: float, sign: str = "") -> str:
    interval = f"({_format_measure(measure, low)} to {_format_measure(measure, high)})".replace(
        " ", "\N{NO-BREAK SPACE}"
    )
    return _format_measure(measure, value, sign) + (f" {interval}" if low < high else "")


def _describe_contrast(claim: dict[str, Any], section: StudySection) -> str:
    """Return the formula of the difference that `claim` tests, such as `Elo(a) - Elo(b)`."""

    def format_side(side: str | list[str]) -> str:
        return section.get_arm_name(side) if isinstance(side, str) else f"mean of {section.quote_arms(side)}"

    measure = claim["measure"]
    symbol, pairs = "Elo" if measure == "elo" else measure, list(filter(None, (claim["lead"], claim["over"])))
    terms = []
    for first, second in (map(format_side, pair) for pair in pairs):
        term = f"{symbol}({first}) - {symbol}({second})"
        if claim["per_tenfold_time"]:
            term = f"({term}) / log10(time({first}) / time({second}))"
        elif len(pairs) > 1:
            term = f"({term})"
        terms.append(term)
    if claim["above"]:
        return f"{' - '.join(terms)}; must exceed {_format_measure(measure, claim['above'])}"
    margin = f"; no effect within ±{_format_measure(measure, claim['margin'])}" if claim["margin"] else ""
    return " - ".join(terms) + margin


def create_claims_table(claim_results: list[dict[str, Any]], sections: Mapping[str, StudySection]) -> Table:
    """Return a row for each claim. The columns of caveats and published values appear only if any has one."""
    columns = {
        "Claim": [f"{x['claim']} ({ORIGIN_PREFIXES[x['origin']]}{x['source']})" for x in claim_results],
        "Verdict": [result["verdict"] for result in claim_results],
        "Caveats": [" ".join(result["caveats"]) for result in claim_results],
        "This run": [
            _format_estimate(x["measure"], x["ours"], x["low"], x["high"], "+") for x in claim_results
        ],
        "Paper": [
            "" if x["paper"] is None else _format_measure(x["measure"], x["paper"], "+")
            for x in claim_results
        ],
        "Measured as": [_describe_contrast(result, sections[result["study"]]) for result in claim_results],
    }
    if all(result["origin"] != "paper" for result in claim_results):
        columns = {"Published" if label == "Paper" else label: cells for label, cells in columns.items()}
    table = _create_table(columns, numeric=False)
    table.stacks_cells = True
    padding = [None] * (len(table.header) - 2)
    table.shading = [[None, VERDICT_SHADING.get(result["verdict"]), *padding] for result in claim_results]
    return table


def _create_table(columns: dict[str, list[str]], *, numeric: bool) -> Table:
    """Return a table of the `columns` that are not empty."""
    columns = {label: cells for label, cells in columns.items() if any(cells)}
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], numeric=numeric)


def create_arms_table(study: StudyResult, section: StudySection) -> Table:
    arms = [arm for arm in study.arms if not study.get_arm_metadata(arm, "absent")]
    columns, reference_arms = (
        {"Arm": list(map(section.get_arm_name, arms))},
        section.find_reference_arms(study),
    )
    for measure in MEASURES:
        estimates = (study.estimate_arm(measure, arm, reference_arms.get(arm)) for arm in arms)
        columns[LABELS[measure]] = [
            _format_estimate(measure, *estimate) if estimate else "" for estimate in estimates
        ]
    columns["Distinct games"] = [
        f"{game_count:,}" if (game_count := study.count_min_distinct_games([arm])) else "" for arm in arms
    ]
    for key, (label, format_cell) in METADATA_COLUMNS.items():
        columns[label] = [
            format_cell(value) if (value := study.get_arm_metadata(arm, key)) else "" for arm in arms
        ]
    return _create_table(columns, numeric=True)


def _create_match_rows(study: StudyResult, section: StudySection) -> list[list[str]]:
    """Return a row for each pair of arms, with its results summed over all pairs of seeds."""
    arm_by_trial = {trial["name"]: trial["arm"] for trial in study.content["entrants"]}
    totals: dict[tuple[str, str], collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for match in study.content["matches"]:
        counts = {key: count for key, count in match.items() if key not in ("a", "b")}
        totals[arm_by_trial[match["b"]], arm_by_trial[match["a"]]].update(counts)
    rows = []
    for (second, first), total in totals.items():
        game_count = total["wins"] + total["draws"] + total["losses"]
        score = (total["losses"] + total["draws"] / 2) / game_count
        score_text = "{:.1%} ({:.0%} to {:.0%})".format(
            score, *compute_score_interval(score, total["distinct_games"])
        )
        match = f"{section.get_arm_name(second)} against {section.get_arm_name(first)}"
        rows.append(
            [match, score_text, "{losses}, {draws}, {wins}".format_map(total), str(total["distinct_games"])]
        )
    return rows


def create_match_tables(study: StudyResult, section: StudySection) -> list[Table]:
    """Return the table of matches, if there are any. It is collapsed if it has more than 3 rows."""
    rows = _create_match_rows(study, section)
    return (
        [Table(MATCH_HEADER, rows, collapsed_label="Results of each match" if len(rows) > 3 else None)]
        if rows
        else []
    )


def create_headline_table(studies: list[StudyResult], sections: dict[str, StudySection]) -> Table:
    """Return one table of the matches of all studies whose section has `is_headline`."""
    rows = [
        row
        for study in studies
        if sections[study.name].is_headline
        for row in _create_match_rows(study, sections[study.name])
    ]
    return Table(MATCH_HEADER, rows)
