"""Estimate a study's time, and the smallest Elo difference that it can detect."""

import math
from collections.abc import Callable
from typing import Any

from scipy import special

from alphakit.api.player_spec import (
    PROTOCOL_GAMES,
    create_arena_player,
    is_external_engine,
    is_untrained,
    resolve_trained_player,
)
from alphakit.arena.elo import ELO_PER_LOGIT
from alphakit.core.nested import merge_values
from alphakit.search.baselines import UctPlayer
from pipelines.ablation.design import check_study, get_section_key, resolve_arm_settings
from pipelines.ablation.saved_arms import SAVED_ARMS, compute_arm_keys
from pipelines.config.params import Params
from pipelines.config.stage_names import STAGES, get_directory_name, get_stage_game
from pipelines.config.study_settings import Study
from pipelines.estimation.intervals import get_sequential_quantile, get_t_quantile
from pipelines.ladders.ladder import Ladder
from pipelines.planning.estimates import TRAINING_START_SECONDS, CostEstimator
from pipelines.planning.rates import measure_move_seconds
from pipelines.work_root import FINISHED_FILE, get_work_root

POWER = 0.8
ELO_STD_PER_GAME = 2 * ELO_PER_LOGIT  # For players of equal strength, without draws.
SEED_STD_ON_7X7, SEED_STD_OF_SELF_PLAY, SEED_STD_OF_RECORDED_GAMES = 45, 220, 30
"""The approximate standard deviations in Elo between the seeds of runs that take a few minutes."""
STAGES_BY_OUTPUT = {f"artifacts/{get_directory_name(stage)}": stage for stage in STAGES}


def _get_seed_std(params: Params, study: Study) -> int:
    self_play_stages = {
        stage
        for name, arm in study.arms.items()
        if (stage := study.get_arm_stage(name)) and not stage.startswith("ag_") and not arm.data
    }
    if not self_play_stages:
        return SEED_STD_OF_RECORDED_GAMES
    is_on_7x7 = params.go.size <= 7 and self_play_stages <= {"agz", "az@go"}
    return SEED_STD_ON_7X7 if is_on_7x7 else SEED_STD_OF_SELF_PLAY


def estimate_detectable_elo(study: Study, seed_std: float | None) -> float:
    """Return the difference between two arms whose interval excludes 0 in a fraction `POWER` of studies.

    Only the games between the two arms count, or their games against the ladder.

    Args:
        seed_std: The standard deviation of an arm's Elo between seeds, or None if no arm trains.
    """
    game_variance = ELO_STD_PER_GAME**2 / study.games
    if seed_std is None:
        variance = game_variance * (2 if study.ladder else 0.5 ** (study.rounds - 1))
        return (get_sequential_quantile(study.rounds) + float(special.ndtri(POWER))) * math.sqrt(variance)
    variance = 2 * seed_std**2 + game_variance * (2 if study.ladder else study.seeds)
    quantile_sum = get_t_quantile(study.seeds - 1) + get_t_quantile(study.seeds - 1, POWER)
    return quantile_sum * math.sqrt(variance / study.seeds)


class StudyEstimator:
    def __init__(
        self, params: Params, name: str, create_estimator: Callable[[Params], CostEstimator]
    ) -> None:
        check_study(params, name)
        self._name, self._study = name, params.ablation[name]
        self._params = params.apply_study_rules(self._study)
        self._default_estimator = create_estimator(self._params)
        self._estimators = {
            arm: create_estimator(self._apply_arm_settings(arm))
            for arm in filter(self._study.is_trained_arm, self._study.arms)
        }

    def _apply_arm_settings(self, arm: str) -> Params:
        values = resolve_arm_settings(self._params, self._name, arm).model_dump()
        for key in reversed(get_section_key(str(self._study.get_arm_stage(arm))).split(".")):
            values = {key: values}
        # An arm may resize one of AlphaGo's two networks. The initial weights do not change a stage's cost.
        values = merge_values(values, {"ag_value": {"starts_from_policy": False}})
        return Params.parse(merge_values(self._params.model_dump(), values), self._name)

    def _list_missing_runs(self) -> list[str]:
        """Return an arm's name for each of its seeds that no study has trained."""
        return [
            arm
            for (arm, _), key in compute_arm_keys(self._params, self._name).items()
            if not (get_work_root() / SAVED_ARMS / key / FINISHED_FILE).exists()
        ]

    def _estimate_run_seconds(self, arm: str) -> float:
        stage, has_data = str(self._study.get_arm_stage(arm)), bool(self._study.arms[arm].data)
        return (
            self._estimators[arm].estimate_training_stage(stage, has_data=has_data) - TRAINING_START_SECONDS
        )

    def _get_game_name(self, arm: str) -> str:
        source = self._study.get_arm_player(arm)
        if (
            stage := self._study.get_arm_stage(source)
            if source in self._estimators
            else STAGES_BY_OUTPUT.get(source)
        ):
            return get_stage_game(stage)
        trained = None if source == "uct" else resolve_trained_player(source)
        return trained.game.name if trained else PROTOCOL_GAMES.get(source[:4], self._study.game)

    def _estimate_move_seconds(self, arm_name: str) -> float:
        """Return one thread's time for a move of the arm. An external engine counts as 0."""
        study, arm = self._study, self._study.arms[arm_name]
        source = study.get_arm_player(arm_name)
        simulations = arm.play.get("simulations", max(1, round(study.simulations * arm.effort)))
        if study.ladder:
            simulations = Ladder(self._params.go.size).search.simulations
        if source in self._estimators:
            return self._estimators[source].measure_stage_move(str(study.get_arm_stage(source)), simulations)
        if source in STAGES_BY_OUTPUT:
            return self._default_estimator.measure_stage_move(STAGES_BY_OUTPUT[source], simulations)
        game = self._params.create_game(study.game)
        if source == "uct":
            return measure_move_seconds(lambda count: UctPlayer(game, count), simulations, 4)
        if is_external_engine(source):
            return 0.0
        trained = resolve_trained_player(source)
        return measure_move_seconds(
            lambda count: create_arena_player(source, trained, game, "fast", simulations=count),
            1 if is_untrained(source) else max(simulations, 1),
            4 if is_untrained(source) else study.games,
        )

    def _estimate_match_seconds(self) -> float:
        """Return the time of the first round."""
        study = self._study
        seconds = {arm: self._estimate_move_seconds(arm) for arm in study.arms}
        if study.equal_time_to:
            seconds = {name: arm.effort * seconds[study.equal_time_to] for name, arm in study.arms.items()}
        if study.ladder:  # A rung takes about as long as the candidate.
            seed_counts = {arm: study.seeds if study.get_required_trainings(arm) else 1 for arm in study.arms}
            matches = [((arm, arm), float(count)) for arm, count in seed_counts.items()]
        else:
            matches = [(pair, study.compute_game_fraction(pair)) for pair in study.get_arm_pairs()]
        return sum(
            self._default_estimator.estimate_match_seconds(
                game_name, factor * study.games, seconds[first] + seconds[second]
            )
            for (first, second), factor in matches
            if (game_name := self._get_game_name(first)) == self._get_game_name(second)
        )

    def estimate_study(self) -> dict[str, Any]:
        study, missing_runs = self._study, self._list_missing_runs()
        has_games = "elo" in study.measures
        training_seconds = sum(
            missing_runs.count(x) * self._estimate_run_seconds(x) for x in set(missing_runs)
        )
        match_seconds = self._estimate_match_seconds() if has_games else 0.0
        seed_std = _get_seed_std(self._params, study) if self._estimators else None
        return {
            "study": self._name,
            "training_runs": len(missing_runs),
            "reused_runs": len(self._estimators) * study.seeds - len(missing_runs),
            "seconds": round(training_seconds + match_seconds, 1),
            "max_seconds": round(training_seconds + match_seconds * 2 ** (study.rounds - 1), 1),
            "detectable_elo": round(estimate_detectable_elo(study, seed_std)) if has_games else None,
            "assumed_seed_std": seed_std,
        }
