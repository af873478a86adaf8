"""Study files with chosen results."""

from alphakit.core.files import create_format_header
from pipelines.config.study_settings import FORMAT, VERSION
from pipelines.estimation.study_result import StudyResult


def create_study_result(trials, matches=(), title="A study", **declared):
    """Return the contents of a study's result file.

    Args:
        trials: The metadata of each trial, by a name such as `a` or `a-2`.
        matches: Tuples of (a, b, wins, losses), with an optional count of distinct games.
    """
    arms = {name: name.partition("-")[0] for name in trials}
    matched_names = {name for match in matches for name in match[:2]}
    return create_format_header(FORMAT, VERSION) | {
        "study": "custom",
        "declared": {
            "title": title,
            "depends_on": {"paths": ["data"], "settings": "go"},
            "arms": {arm: {"player": "random"} for arm in arms.values()},
        }
        | declared,
        "rules": [],
        "timed_on": None,
        "trained_with": {arm: {} for name, arm in arms.items() if name != arm},
        "entrants": [
            {"name": name, "arm": arms[name], "games": name in matched_names} | trials[name]
            for name in trials
        ],
        "matches": [
            {
                "a": a,
                "b": b,
                "wins": win_count,
                "draws": 0,
                "losses": loss_count,
                "distinct_games": [*distinct_count, win_count + loss_count][0],
            }
            for a, b, win_count, loss_count, *distinct_count in matches
        ],
    }


def estimate_elo_difference(matches, a="a", b="b"):
    names = dict.fromkeys((name for match in matches for name in match[:2]), {})  # noqa: RUF024
    return StudyResult(create_study_result(names, matches)).estimate_contrast("elo", {a: 1, b: -1})
