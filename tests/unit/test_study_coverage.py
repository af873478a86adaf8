"""The coverage of a study's intervals, in simulated studies whose true differences are known."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from synthetic_studies import create_study_result, estimate_elo_difference

from alphakit.arena.elo import Z_95
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from pipelines.ablation import matches
from pipelines.ablation.trials import Trial
from pipelines.config.study_settings import Study
from pipelines.estimation.intervals import estimate_mean_over_seeds, get_sequential_quantile
from pipelines.estimation.study_result import StudyResult
from pipelines.planning.studies import estimate_detectable_elo

STUDY = {"title": "A study", "depends_on": {"paths": ["data"], "settings": "go"}}


def sample_wins(rng, elo_difference, game_count):
    return int(rng.binomial(game_count, 1 / (1 + 10 ** (-elo_difference / 400))))


def sample_ratings(rng, arm_means, seed_count, seed_stds):
    """Return each trial's true rating. Arms with the same seed number share an offset."""
    offsets = rng.normal(0, 50, seed_count)
    return {
        f"{arm}-{seed}": rng.normal(mean, std) + offset
        for (arm, mean), std in zip(arm_means.items(), seed_stds, strict=True)
        for seed, offset in enumerate(offsets, 1)
    }


def simulate_ladder_study(rng, difference, seed_stds):
    trials = {
        name: {"ladder": [{"opponent_elo": 0, "points": sample_wins(rng, elo, 400), "game_count": 400}]}
        for name, elo in sample_ratings(
            rng, {"a": difference / 2, "b": -difference / 2}, 6, seed_stds
        ).items()
    }
    return StudyResult(create_study_result(trials, ladder=True)).estimate_contrast("elo", {"a": 1, "b": -1})


def assert_coverage_is_95_percent(estimates, true_value):
    covered_count = sum(estimate.low < true_value < estimate.high for estimate in estimates)
    assert stats.binomtest(covered_count, len(estimates), 0.95).pvalue > 0.002, covered_count / len(estimates)


@pytest.mark.parametrize("seed_stds", [(45, 45), (10, 90)])
def test_ladder_intervals_cover_95_percent(seed_stds):
    rng = np.random.default_rng(0)
    assert_coverage_is_95_percent([simulate_ladder_study(rng, 80, seed_stds) for _ in range(1000)], 80)


def test_round_robin_intervals_cover_95_percent():
    rng, estimates = np.random.default_rng(0), []
    for _ in range(1000):
        elo = sample_ratings(rng, {"a": 80, "b": 0}, 3, (60, 60))
        pairs = [(a, b) for a, b in itertools.combinations(elo, 2) if a[0] != b[0]]
        wins = {(a, b): sample_wins(rng, elo[a] - elo[b], 200) for a, b in pairs}
        estimates.append(
            estimate_elo_difference([(*pair, count, 200 - count) for pair, count in wins.items()])
        )
    assert_coverage_is_95_percent(estimates, 80)


@pytest.mark.parametrize(
    ("seed_count", "seed_std", "shared_std"), [(2, 0, 0), (6, 0, 0), (2, 2, 1), (6, 2, 1)]
)
def test_intervals_are_conservative_with_few_seeds_or_shared_noise(seed_count, seed_std, shared_std):
    rng, covariance = np.random.default_rng(0), np.eye(seed_count) + shared_std**2
    samples = rng.multivariate_normal(
        np.zeros(seed_count), covariance + seed_std**2 * np.eye(seed_count), 2000
    )
    estimates = [estimate_mean_over_seeds(values, covariance, np.inf) for values in samples]
    assert 0.95 <= np.mean([estimate.low < 0 < estimate.high for estimate in estimates]) < 0.998


def test_one_round_uses_the_normal_quantile():
    assert get_sequential_quantile(1) == pytest.approx(Z_95)


def test_the_intervals_of_all_rounds_hold_together_in_95_percent_of_matches():
    game_counts = np.array([1, 2, 4, 8])
    totals = np.random.default_rng(0).normal(size=(100_000, 8)).cumsum(1)[:, game_counts - 1]
    is_covered = (np.abs(totals) < get_sequential_quantile(4) * np.sqrt(game_counts)).all(1)
    assert is_covered.mean() == pytest.approx(0.95, abs=0.003)


def simulate_sequential_match(monkeypatch, rng, difference, threshold=0.0):
    """Return the final estimate and game count of the product's stopping rule, on simulated games."""
    is_win = rng.random(800) < 1 / (1 + 10 ** (-difference / 400))

    def play_round(_run, _study, trials, opening_counts):
        game_count = 2 * opening_counts[0, 1]
        for trial in trials:
            trial.metadata["games"] = game_count
        win_count = int(is_win[:game_count].sum())
        counts = {
            "wins": win_count,
            "draws": 0,
            "losses": game_count - win_count,
            "distinct_games": game_count,
        }
        return [{"a": "a", "b": "b"} | counts]

    monkeypatch.setattr(matches, "_play_round", play_round)
    design = {"games": 100, "rounds": 4, "margins": {"elo": 50.0}}
    study = Study.parse(
        STUDY | design | {"player": "random", "arms": {"a": {"against": ["b"], "above": threshold}, "b": {}}},
        "",
    )
    (match,) = matches.play_arm_pairs(
        RunContext("", 0, Path(), Path()), study, [Trial(arm, 0, Go(5)) for arm in "ab"]
    )
    content = create_study_result({"a": {}, "b": {}}, [("a", "b", match["wins"], match["losses"])], **design)
    return StudyResult(content).estimate_contrast("elo", {"a": 1, "b": -1}), match["distinct_games"]


@pytest.mark.parametrize(("difference", "game_counts"), [(0, {400, 800}), (40, {400, 800}), (300, {100})])
def test_sequential_matches_stop_when_decided_and_keep_their_coverage(monkeypatch, difference, game_counts):
    rng = np.random.default_rng(0)
    estimates, counts = zip(
        *(simulate_sequential_match(monkeypatch, rng, difference) for _ in range(150)), strict=True
    )
    assert np.mean([estimate.low < difference < estimate.high for estimate in estimates]) > 0.92
    assert np.median(counts) in game_counts


def test_a_match_continues_until_it_decides_the_declared_threshold(monkeypatch):
    rng = np.random.default_rng(0)
    counts = [simulate_sequential_match(monkeypatch, rng, 300, threshold=300.0)[1] for _ in range(11)]
    assert np.median(counts) == 800


def test_the_planned_detectable_difference_is_detected_in_80_percent_of_studies():
    design = {"train": "agz", "arms": {"a": {}}, "seeds": 6, "games": 400, "ladder": True}
    difference, rng = estimate_detectable_elo(Study.parse(STUDY | design, ""), 45), np.random.default_rng(0)
    estimates = [simulate_ladder_study(rng, difference, (45, 45)) for _ in range(300)]
    assert np.mean([estimate.low > 0 for estimate in estimates]) == pytest.approx(0.8, abs=0.07)
