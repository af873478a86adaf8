"""Measure the strength of a study's trials, against each other or against a ladder."""

import copy
import functools
import itertools
import math
from pathlib import Path
from typing import Any

from alphakit.arena.elo import Score
from alphakit.arena.match import count_results
from alphakit.arena.tournament import Pair, play_matches
from alphakit.core.distributed import DistributedContext
from alphakit.core.files import read_json
from alphakit.core.progress import log
from alphakit.core.run import RunContext
from alphakit.core.seeds import derive_seed
from alphakit.records.record import count_distinct
from pipelines.ablation.jobs import distribute_jobs
from pipelines.ablation.trials import Trial
from pipelines.config.study_settings import Study
from pipelines.estimation.study_result import StudyResult
from pipelines.estimation.verdicts import INCONCLUSIVE, select_verdict
from pipelines.ladders.ladder import Ladder

MATCH_COUNT_KEYS = ("wins", "draws", "losses", "distinct_games")


def _count_first_openings(study: Study, arms: tuple[str, str], seed_pair_count: int) -> int:
    """Return the openings of each pair of the seeds of `arms` in the first round."""
    return math.ceil(study.games * study.compute_game_fraction(arms) / (2 * seed_pair_count))


def _play_round(
    run: RunContext, study: Study, trials: list[Trial], opening_counts: dict[Pair, int]
) -> list[dict[str, Any]]:
    """Return the study file's `matches`, and add each trial's game counts to its metadata.

    The games of earlier rounds come from the journal.
    """
    game, players = trials[0].game, [trial.player for trial in trials if trial.player]
    records_by_pair = play_matches(run, players, opening_counts, study.opening_moves, may_resign=True)
    for index, trial in enumerate(trials):
        records = [record for pair, records in records_by_pair.items() if index in pair for record in records]
        trial.metadata |= {"games": len(records), "distinct_games": count_distinct(game, records)}
    return [
        {"a": trials[first].name, "b": trials[second].name}
        | {key: count for key, count in count_results(game, records).items() if key in MATCH_COUNT_KEYS}
        for (first, second), records in records_by_pair.items()
    ]


def _is_decided(study: Study, result: StudyResult, first_arm: str, second_arm: str) -> bool:
    estimate = result.estimate_contrast("elo", {first_arm: 1, second_arm: -1})
    assert estimate
    verdict = select_verdict(estimate, study.get_threshold(first_arm, second_arm), result.get_margin("elo"))
    return verdict != INCONCLUSIVE


def play_arm_pairs(run: RunContext, study: Study, trials: list[Trial]) -> list[dict[str, Any]]:
    """Play each pair of arms, dividing its games evenly among the pairs of their seeds.

    Each round after the first doubles the games of the undecided pairs. All `trials` must have the same game.
    """
    opening_counts: dict[Pair, int] = {}
    for arms in study.get_arm_pairs():
        first, second = ([index for index, trial in enumerate(trials) if trial.arm == arm] for arm in arms)
        pairs = list(itertools.product(first, second))
        opening_counts |= {pair: _count_first_openings(study, arms, len(pairs)) for pair in pairs}
    if not opening_counts:
        return []
    initial_costs = copy.deepcopy(run.state_dict())
    matches = _play_round(run, study, trials, opening_counts)
    for _ in range(study.rounds - 1):
        entries = [trial.create_file_entry() for trial in trials]
        result = StudyResult(
            {"study": run.name, "declared": study.model_dump(), "entrants": entries, "matches": matches}
        )
        undecided_pairs = [
            (first_index, second_index)
            for first_index, second_index in opening_counts
            if not _is_decided(study, result, trials[first_index].arm, trials[second_index].arm)
        ]
        if not undecided_pairs:
            break
        opening_counts |= {pair: 2 * opening_counts[pair] for pair in undecided_pairs}
        run.load_state_dict(initial_costs)  # The next round counts the games of the earlier rounds again.
        matches = _play_round(run, study, trials, opening_counts)
    return matches


def _get_ladder_directory(run: RunContext, trial: Trial) -> Path:
    """Return the directory that has a file of the trial's scores for each value that `games` has had."""
    return run.scratch_directory / f"ladder-{trial.name}"


def _play_ladder(run: RunContext, study: Study, ladder: Ladder, trial: Trial, _: DistributedContext) -> Any:
    assert trial.player
    log(f"{run.name}: rating {trial.name} against the ladder")
    earlier_paths = _get_ladder_directory(run, trial).glob("*.json")
    earlier_runs = [[Score(**entry) for entry in read_json(path)] for path in earlier_paths]
    seed = derive_seed(run.seed, "ladder", trial.name)
    scores = ladder.play_rungs(trial.player, study.games, seed, max(earlier_runs, key=len, default=[]))
    return [score._asdict() for score in scores]


def rate_on_ladder(run: RunContext, study: Study, ladder: Ladder, trials: list[Trial]) -> None:
    """Add each trial's matches against `ladder` to its metadata."""
    trials_by_path = {
        _get_ladder_directory(run, trial) / f"{study.games}.json": trial for trial in trials if trial.player
    }
    distribute_jobs(
        run.distributed,
        {
            path: functools.partial(_play_ladder, run, study, ladder, trial)
            for path, trial in trials_by_path.items()
        },
    )
    for index, (path, trial) in enumerate(trials_by_path.items()):
        run.games_per_rank[index % run.distributed.world_size] += study.games
        scores = read_json(path)
        distinct_count = sum(score["game_count"] for score in scores)
        trial.metadata |= {"games": study.games, "distinct_games": distinct_count, "ladder": scores}
