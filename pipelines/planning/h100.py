"""Estimate a run on one H100 from any machine, by extrapolating the timings in docs/performance.md."""

from pipelines.config.params import Params
from pipelines.planning.estimates import THREAD_EFFICIENCY, CostEstimator
from pipelines.planning.rates import NetworkBenchmark

CORE_COUNT = 16
MEASURED_EVALUATIONS_PER_SECOND = 517_000  # In self-play on 9x9, with 6 blocks of 128 filters.
MEASURED_FLOPS_PER_EVALUATION = 290e6
FLOPS_PER_SECOND = MEASURED_EVALUATIONS_PER_SECOND * MEASURED_FLOPS_PER_EVALUATION
SECONDS_PER_SMALL_BATCH = 150e-6  # A small network reached 430,000 evaluations a second in batches of 64.
ROLLOUT_POINTS_PER_SECOND = 1500 * 361  # One core runs about 1,500 simulations with rollouts on 19x19.
EXPORT_SECONDS = 0.5

ASSUMPTIONS = (
    f"Games run at the one measured rate, {MEASURED_EVALUATIONS_PER_SECOND:,} evaluations a second, "
    "for 9x9 Go and a 6x128 network.",
    "A larger network is slower in proportion to its FLOPs, and no network is faster.",
    f"A batch of few games takes {1e3 * SECONDS_PER_SMALL_BATCH:g} ms of the device's time.",
    f"Training also runs at {FLOPS_PER_SECOND / 1e12:.0f} TFLOP/s, plus 1 ms a step. It has not been timed.",
    f"Exporting a network for the next games takes {EXPORT_SECONDS:g} s.",
    f"Work without a network runs on {CORE_COUNT} cores like this machine's.",
)


class H100CostEstimator(CostEstimator):
    """Replaces each timing that involves a network with `ASSUMPTIONS`."""

    export_seconds = EXPORT_SECONDS

    def __init__(self, params: Params) -> None:
        super().__init__(params, CORE_COUNT)
        self._threads, self._parallelism = CORE_COUNT, THREAD_EFFICIENCY * CORE_COUNT

    def _estimate_evaluation_seconds(self, benchmark: NetworkBenchmark, batch_size: int) -> float:
        """Return the time per evaluation as one thread sees it, while all threads share the device."""
        return self._parallelism * max(
            1 / MEASURED_EVALUATIONS_PER_SECOND,
            benchmark.evaluator.flops / FLOPS_PER_SECOND,
            SECONDS_PER_SMALL_BATCH / max(batch_size, 1),
        )

    def _measure_policy_move(self, games: int = 1 << 30) -> float:
        return self._estimate_evaluation_seconds(self._policy, games)

    def _measure_alphago_move(self, simulations: int, games: int) -> float:
        batch_size = max(games, 1) * self._params.ag_search.search.leaf_batch
        network_seconds = sum(
            self._estimate_evaluation_seconds(x, batch_size) for x in (self._policy, self._value)
        )
        return max(simulations, 1) * (network_seconds + self._go.area / ROLLOUT_POINTS_PER_SECOND)

    def _measure_zero_move(self, stage: str, simulations: int, games: int, *, uniform: bool = False) -> float:
        if uniform:
            return super()._measure_zero_move(stage, simulations, games, uniform=True)
        _, loop, benchmark = self._get_zero_stage(stage)
        return simulations * self._estimate_evaluation_seconds(benchmark, games * loop.search.leaf_batch)

    def _measure_step_seconds(self, benchmark: NetworkBenchmark, batch_size: int) -> float:
        return 3 * benchmark.evaluator.flops * batch_size / FLOPS_PER_SECOND
