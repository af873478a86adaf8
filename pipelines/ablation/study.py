"""Run one study: train its arms, set their simulation counts, measure them, and return the results."""

import functools
from pathlib import Path
from typing import Any

from alphakit.api.player_spec import is_external_engine
from alphakit.core import hardware
from alphakit.core.distributed import DistributedContext
from alphakit.core.errors import AlphakitError
from alphakit.core.files import create_format_header, read_json
from alphakit.core.nested import flatten_values
from alphakit.core.progress import log
from alphakit.core.run import RunContext
from alphakit.core.seeds import derive_seed
from alphakit.search.agent import SearchPlayer
from pipelines.ablation import predictions, timing
from pipelines.ablation.design import DEFAULT_DATA, check_study, resolve_arm_settings
from pipelines.ablation.jobs import distribute_jobs, run_cached_job
from pipelines.ablation.matches import play_arm_pairs, rate_on_ladder
from pipelines.ablation.preconditions import evaluate_precondition, read_stage_metric
from pipelines.ablation.training import train_arms
from pipelines.ablation.trials import Trial, TrialFactory
from pipelines.config.params import Params
from pipelines.config.paths import load_expert_games
from pipelines.config.study_settings import FORMAT, VERSION, Study
from pipelines.estimation.study_result import StudyResult

DECIMAL_PLACES = 5


def _compute_search_budgets(study: Study, trials: list[Trial]) -> dict[str, dict[str, float]]:
    """Return each arm's `simulations` per move and, if the study measures time, its `seconds` per move.

    One trial represents all seeds of an arm: the first seed that has networks.
    """
    timeable_trials = [
        trial for trial in trials if trial.player and not is_external_engine(study.get_arm_player(trial.arm))
    ]
    representative_trials = {
        trial.arm: trial
        for trial in sorted(timeable_trials, key=lambda trial: (bool(trial.networks), -trial.seed))
    }
    budgets: dict[str, dict[str, float]] = {}
    if study.equal_time_to not in (None, *representative_trials):
        raise AlphakitError(f"equal_time_to: {study.equal_time_to} is not a player that can be timed")
    for name in sorted(representative_trials, key=lambda name: name != study.equal_time_to):
        player, multiplier = representative_trials[name].player, study.arms[name].effort
        assert player
        if representative_trials[name].uses_study_budget and isinstance(player, SearchPlayer):
            player.simulations = max(1, round(study.simulations * multiplier))
            if study.equal_time_to not in (None, name):
                timing.fit_simulations_to_time(
                    player, multiplier * budgets[str(study.equal_time_to)]["seconds"]
                )
        budgets[name] = {"simulations": player.simulations} if isinstance(player, SearchPlayer) else {}
        if study.equal_time_to or "time" in study.measures:
            budgets[name]["seconds"] = float(f"{timing.measure_move_seconds(player):.3g}")
    return budgets


def _measure_predictions(
    run: RunContext, params: Params, study_name: str, trial: Trial, _: DistributedContext
) -> predictions.BlockMeans:
    """Return the block means of the study's prediction measures for `trial`. They exist only for Go."""
    study, block_means = params.ablation[study_name], predictions.BlockMeans()
    if trial.game.name != "go" or not (trial.networks or trial.player or trial.rollout_policy):
        return {}
    log(f"{run.name}: scoring {trial.name}")
    if "prediction" in study.measures:
        block_means |= predictions.measure_prediction(trial, load_expert_games("test"), study.positions)
    if "fit" in study.measures and study.get_arm_stage(trial.arm) == "ag_value":
        data_directory = Path(study.arms[trial.arm].data or DEFAULT_DATA["ag_value"])
        settings = resolve_arm_settings(params, study_name, trial.arm)
        block_means |= predictions.measure_fit(trial, data_directory, settings, study.positions)
    if "error_by_move" in study.measures:
        seed = derive_seed(run.seed, run.name, trial.name)
        block_means |= predictions.measure_error_by_move(
            trial, load_expert_games("test"), study.positions, study.rollouts, seed
        )
    return {name: [round(mean, DECIMAL_PLACES) for mean in means] for name, means in block_means.items()}


def run_study(run: RunContext, params: Params, name: str) -> dict[str, Any]:
    """Return the content of the study's JSON file, which docs/formats.md describes."""
    check_study(params, name)
    study, factory = params.ablation[name], TrialFactory(run, params, params.ablation[name])
    trained_arms = list(filter(study.is_trained_arm, study.arms))
    for precondition in filter(lambda precondition: precondition.stage, study.preconditions):
        read_stage_metric(precondition)  # A missing metric raises before the study's work, not after it.
    if trained_arms:
        factory.check_players()
        train_arms(run, params, name)
    trials = factory.create_trials()
    budgets = run_cached_job(
        run.distributed,
        run.scratch_directory / "budgets.json",
        lambda: _compute_search_budgets(study, trials),
    )
    for trial in trials:
        trial.metadata |= budgets.get(trial.arm, {})
        if trial.uses_study_budget and isinstance(trial.player, SearchPlayer):
            trial.player.simulations = trial.metadata["simulations"]
    trials_by_score_path = {
        run.scratch_directory / f"scores-{trial.name}.json": trial
        for trial in trials
        if set(study.measures) - {"elo", "time"}
    }
    distribute_jobs(
        run.distributed,
        {
            path: functools.partial(_measure_predictions, run, params, name, trial)
            for path, trial in trials_by_score_path.items()
        },
    )
    for path, trial in trials_by_score_path.items():
        trial.metadata["blocks"] = read_json(path)
    games, matches = {trial.game.name: trial.game for trial in trials}, []
    for game_name in games if "elo" in study.measures else ():
        if factory.ladder:
            rate_on_ladder(run, study, factory.ladder, trials)
        elif game_trials := [trial for trial in trials if trial.player and trial.game.name == game_name]:
            matches += play_arm_pairs(run, study, game_trials)
    content = create_format_header(FORMAT, VERSION) | {
        "study": name,
        "seed": run.seed,
        "declared": study.model_dump(exclude_defaults=True),
        "rules": [game.get_config() for game in games.values()],
        "timed_on": hardware.describe_hardware()["cpu"]
        if any("seconds" in budget for budget in budgets.values())
        else None,
        "trained_with": {
            arm: flatten_values(resolve_arm_settings(params, name, arm).model_dump()) for arm in trained_arms
        },
        "entrants": [trial.create_file_entry() for trial in trials],
        "matches": matches,
    }
    result = StudyResult(content)
    return content | {"preconditions": [evaluate_precondition(x, result) for x in study.preconditions]}
