"""The paragraph and the tables that state how a study was run."""

import collections
from typing import Any

from alphakit.core.nested import flatten_values
from pipelines.estimation.study_result import StudyResult
from pipelines.presets import format_value
from pipelines.report.claims.guide import StudySection
from pipelines.report.document import Table


def create_settings_tables(study: StudyResult, section: StudySection) -> list[Table]:
    """Return a table of each arm's declaration, and one of the training settings that all arms share."""
    default = {key: study.declared[key] for key in ("player", "train") if key in study.declared}
    arm_rows = [
        [section.get_arm_name(name) if index == 0 else "", key, format_value(value)]
        for name, arm in study.declared["arms"].items()
        for index, (key, value) in enumerate(
            flatten_values(
                {"key": name} | ({} if arm.keys() & {"player", "train"} else default) | arm
            ).items()
        )
    ]
    first, *others = list(study.content["trained_with"].values()) or [{}]
    shared_rows = [
        [key, format_value(value)] for key, value in first.items() if all(x.get(key) == value for x in others)
    ]
    tables = (
        Table(
            ["Arm", "Setting", "Value"], arm_rows, numeric=False, collapsed_label="Declaration of each arm"
        ),
        Table(["Setting", "Value"], shared_rows, numeric=False, collapsed_label="Shared training settings"),
    )
    return [table for table in tables if table.rows]


def _group_trials(study: StudyResult, key: str) -> dict[str, list[dict[str, Any]]]:
    """Map each item in the trials' lists `key` to the trials that list it."""
    groups = collections.defaultdict(list)
    for trial in study.content["entrants"]:
        for item in trial.get(key, ()):
            groups[item].append(trial)
    return groups


def _describe_design(study: StudyResult, section: StudySection) -> list[str]:
    declared, notes = study.declared, []
    notes += [f"Go is played on {x['size']}x{x['size']}." for x in study.content["rules"] if "size" in x]
    if study.content["trained_with"]:
        notes.append(f"Each trained arm has {study.count_seeds(study.arms)} seeds.")
    else:
        notes.append("This study trains nothing, so its intervals exclude the variance between seeds.")
    if declared.get("ladder"):
        notes.append("Every network plays a ladder of frozen opponents, with the same search.")
    if (round_count := declared.get("rounds", 1)) > 1:
        notes.append(f"Undecided matches continued for up to {round_count} rounds.")
    if reference_arms := list(dict.fromkeys(section.find_reference_arms(study).values())):
        scales = f" There are {len(reference_arms)} separate rating scales." * (len(reference_arms) > 1)
        notes.append(f"Ratings are relative to {section.quote_arms(reference_arms)}.{scales}")
    if timed_arm := declared.get("equal_time_to"):
        notes.append(f"Simulation counts match the time per move of {section.quote_arms([timed_arm])}.")
    if study.content["timed_on"]:
        notes.append(f"Times were measured on one thread of {study.content['timed_on']}.")
    return notes


def describe_conditions(study: StudyResult, section: StudySection) -> str:
    """Describe the board, seeds, rating scale, timing, absent arms, later methods and failures."""

    def list_trials(trials: list[dict[str, Any]]) -> str:
        return ", ".join(f"seed {trial['seed']} of {section.quote_arms([trial['arm']])}" for trial in trials)

    notes = _describe_design(study, section)
    if absent_arms := [arm for arm in study.arms if study.get_arm_metadata(arm, "absent")]:
        names = ", ".join(map(section.get_arm_name, absent_arms))
        notes.append(f"These engines were not available and were left out: {names}.")
    for method, trials in _group_trials(study, "later_work").items():
        arms = list(dict.fromkeys(trial["arm"] for trial in trials))
        arm_list = "every arm" if len(arms) == len(study.arms) else section.quote_arms(arms)
        notes.append(f"The study uses {method}, which is not in the papers, in {arm_list}.")
    notes += [
        f"In {list_trials(x)}, {collapse}." for collapse, x in _group_trials(study, "collapses").items()
    ]
    trials = study.content["entrants"]
    if unpromoted := [trial for trial in trials if trial.get("challenges") and not trial["promotions"]]:
        notes.append(
            f"The gate promoted no network in {list_trials(unpromoted)}, so the untrained network "
            "played the self-play games, and the final player is the latest network."
        )
    return " ".join(notes)
