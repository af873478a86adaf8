"""The extrapolation of `alphakit plan --hardware h100` reproduces the timings that it is based on."""

from types import SimpleNamespace

import pytest

from alphakit.games.go.game import Go
from pipelines.planning import estimates, h100
from pipelines.presets import load_preset


@pytest.fixture
def create_estimator(monkeypatch):
    """Skip the local benchmarks, which only give the networks' FLOPs here."""

    def create(flops, **self_play):
        def initialize(estimator, _params, _threads):
            benchmark = SimpleNamespace(evaluator=SimpleNamespace(flops=flops), model_bytes=0)
            estimator._go, estimator._get_zero_stage = Go(9), lambda _: (Go(9), settings, benchmark)

        settings = load_preset("gpu").az.go
        settings = settings.copy_with_overrides(
            search=settings.search.copy_with_overrides(simulations=100, leaf_batch=1),
            self_play=settings.self_play.copy_with_overrides(**self_play),
        )
        monkeypatch.setattr(estimates.CostEstimator, "__init__", initialize)
        return h100.H100CostEstimator(None)

    return create


@pytest.mark.parametrize(
    ("flops", "games_per_iteration", "expected_rate"),
    [(290e6, 4096, 517_000), (580e6, 4096, 258_500), (2e6, 4096, 517_000), (2e6, 1024, 430_000)],
)
def test_more_games_take_the_time_of_their_evaluations(
    flops, games_per_iteration, expected_rate, create_estimator
):
    def estimate_seconds(iterations):
        games = {"games": iterations * games_per_iteration, "games_per_iteration": games_per_iteration}
        games["parallel_games"] = games_per_iteration
        return create_estimator(flops, **games)._estimate_self_play("az@go").seconds

    seconds = estimate_seconds(2) - estimate_seconds(1) - h100.EXPORT_SECONDS
    evaluation_count = games_per_iteration * estimates.GO_PLIES_PER_POINT * 81 * 100
    assert evaluation_count / seconds == pytest.approx(expected_rate, rel=0.01)
