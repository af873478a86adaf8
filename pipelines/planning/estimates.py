"""Estimate each stage's cost from its settings and the benchmarks in `rates.py`.

The constants for game lengths and overheads are approximations from runs of the small presets.
"""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alphago.networks import PolicyNetwork, ValueNetwork
from alphago.patterns.policies import PatternPolicies, PatternTables
from alphago.patterns.training import train_patterns
from alphago.planes import POLICY_PLANES, VALUE_PLANES
from alphago.player import AlphaGoPlayer
from alphago.raw_policy import RawPolicyPlayer
from alphago_zero.network import create_network
from alphago_zero.player import UniformNetwork, ZeroPlayer
from alphago_zero.settings import LoopSettings
from alphakit.core import hardware
from alphakit.games.go.game import Go
from alphakit.games.interface import Game
from alphakit.records.go_records import check_game, format_sgf
from alphakit.records.sgf import read_game
from alphakit.search.alpha_beta import AlphaBetaPlayer
from alphakit.search.baselines import UctPlayer
from alphakit.training.settings import BatchTrainingSettings
from alphazero.heads import POLICY_HEADS
from alphazero.planes import PLANES
from pipelines.config.params import Params
from pipelines.config.stage_names import get_stage_game
from pipelines.config.stage_settings import RoundRobinSettings
from pipelines.planning.rates import (
    NetworkBenchmark,
    measure_move_seconds,
    measure_seconds,
    play_sample_games,
)

TYPICAL_PLIES = {"chess": 220, "shogi": 240}
GO_PLIES_PER_POINT = 1.25
RESIGNATION_LENGTH_FACTOR = 0.8
THREAD_EFFICIENCY = 0.8  # Threads contend for the GIL, and batches shrink as the last games finish.
START_SECONDS, TRAINING_START_SECONDS = 1.5, 7.0
STEP_OVERHEAD_SECONDS = 0.001
REPORT_SECONDS = 4.0
MOVES_PER_COMPRESSED_BYTE, MOVES_PER_PLAIN_BYTE, MOVES_PER_URL = 0.6, 0.15, 8_000_000
BYTES_PER_GAME = 140
TIMED_POSITIONS = 20_000
LARGE_MATCH_GAMES = 32
MAX_TIMED_DEPTH, GROWTH_PER_PLY = 3, 7


class Cost(NamedTuple):
    seconds: float
    bytes: float


class CostEstimator:
    export_seconds = 0.0
    """The time to export a network between steps and games. On a CPU it is small beside the games."""

    def __init__(self, params: Params, threads: int) -> None:
        self._params, self._go = params, Go(params.go.size, params.go.komi)
        self._threads = threads * hardware.get_world_size()
        self._parallelism = (
            self._threads if hardware.get_gpu_count() else max(1.0, THREAD_EFFICIENCY * self._threads)
        )
        self._zero_stages = ["agz", *(f"az@{name}" for name, _ in params.az)]
        self._get_zero_stage = functools.cache(self._create_zero_stage)

    @functools.cached_property
    def _policy(self) -> NetworkBenchmark:
        settings = self._params.ag_sl
        network = PolicyNetwork(self._go.size, settings.planes, settings.layers, settings.filters)
        return NetworkBenchmark(self._go, network, POLICY_PLANES)

    @functools.cached_property
    def _value(self) -> NetworkBenchmark:
        settings = self._params.ag_value
        network = ValueNetwork(self._go.size, settings.layers, settings.filters, settings.hidden)
        return NetworkBenchmark(self._go, network, VALUE_PLANES)

    def _fit_patterns(self) -> PatternPolicies:
        settings = self._params.ag_rollout.copy_with_overrides(positions=TIMED_POSITIONS)
        return train_patterns(play_sample_games(self._go), settings, 0)

    @functools.cached_property
    def _tables(self) -> PatternTables:
        return self._fit_patterns().create_tables()

    def _create_zero_stage(self, stage: str) -> tuple[Game, LoopSettings, NetworkBenchmark]:
        game = self._params.create_game(get_stage_game(stage))
        loop = self._params.agz if stage == "agz" else getattr(self._params.az, game.name)
        network = create_network(game, PLANES[game.name], loop.network, POLICY_HEADS[game.name])
        return game, loop, NetworkBenchmark(game, network, PLANES[game.name])

    def _estimate_plies(self, game: Game) -> float:
        """Return the expected length of a game. Without a constant, it is the mean of random games."""
        plies = GO_PLIES_PER_POINT * self._go.area if game.name == "go" else TYPICAL_PLIES.get(game.name)
        if plies is None:
            sample_games = play_sample_games(game)
            plies = sample_games.position_count / len(sample_games)
        return min(game.max_moves, plies)

    def _measure_policy_move(self, games: int = 1 << 30) -> float:
        return measure_move_seconds(
            lambda _: RawPolicyPlayer("", self._go, self._policy.evaluator), games=games
        )

    def _measure_alphago_move(self, simulations: int, games: int) -> float:
        components = (self._tables, self._policy.evaluator, self._value.evaluator)
        search = self._params.ag_search.search
        return measure_move_seconds(
            lambda count: AlphaGoPlayer(
                "", self._go, *components, search.copy_with_overrides(simulations=count)
            ),
            max(simulations, 1),
            games,
        )

    def _measure_zero_move(self, stage: str, simulations: int, games: int, *, uniform: bool = False) -> float:
        game, loop, benchmark = self._get_zero_stage(stage)
        network = UniformNetwork() if uniform else benchmark.evaluator
        return measure_move_seconds(
            lambda count: ZeroPlayer("", game, network, loop.search.copy_with_overrides(simulations=count)),
            simulations,
            games,
        )

    def _measure_step_seconds(self, benchmark: NetworkBenchmark, batch_size: int) -> float:
        return benchmark.measure_step_seconds(batch_size)

    def _estimate_training_seconds(
        self, benchmark: NetworkBenchmark, schedule: BatchTrainingSettings
    ) -> float:
        return TRAINING_START_SECONDS + schedule.steps * (
            self._measure_step_seconds(benchmark, schedule.batch_size) + STEP_OVERHEAD_SECONDS
        )

    def _estimate_ingest(self) -> Cost:
        expert, record = self._params.expert, play_sample_games(self._go)[0]
        files = [path for path in (Path(expert.path), *Path(expert.path).rglob("*")) if path.is_file()]
        moves_per_byte = (
            MOVES_PER_PLAIN_BYTE if path.suffix.lower() == ".sgf" else MOVES_PER_COMPRESSED_BYTE
            for path in files
        )
        moves = np.dot([path.stat().st_size for path in files], list(moves_per_byte)) + MOVES_PER_URL * len(
            expert.urls
        )
        text = format_sgf(self._go, record)
        seconds_per_move = measure_seconds(lambda: check_game(read_game(text))) / len(record.moves)
        return Cost(START_SECONDS + moves * seconds_per_move, 3 * moves)

    def _iterate_alphago_costs(self) -> Iterator[tuple[str, Cost]]:
        params, policy, plies = self._params, self._policy, self._estimate_plies(self._go)
        policy_game_seconds = plies * self._measure_policy_move() / self._parallelism
        yield (
            "ag_rollout",
            Cost(
                START_SECONDS
                + measure_seconds(self._fit_patterns) * params.ag_rollout.positions / TIMED_POSITIONS,
                3e6,
            ),
        )
        yield (
            "ag_sl",
            Cost(
                self._estimate_training_seconds(policy, params.ag_sl.training),
                policy.model_bytes * (params.ag_sl.checkpoints + 1),
            ),
        )
        rl = params.ag_rl
        update_seconds = self.export_seconds + rl.training.passes * self._measure_step_seconds(
            policy, int(rl.games_per_step * plies / 2 / rl.training.passes)
        )
        seconds = (
            rl.training.steps * (rl.games_per_step * policy_game_seconds + update_seconds)
            + rl.test_games * policy_game_seconds
        )
        yield (
            "ag_rl",
            Cost(
                TRAINING_START_SECONDS + seconds,
                policy.model_bytes * (rl.checkpoints + 1 + rl.training.steps // rl.pool_every),
            ),
        )
        games = params.ag_value_data.games
        yield (
            "ag_value_data",
            Cost(START_SECONDS + games * policy_game_seconds, 2 * games * (2 * plies + BYTES_PER_GAME)),
        )
        yield (
            "ag_value",
            Cost(
                self._estimate_training_seconds(self._value, params.ag_value.training),
                self._value.model_bytes,
            ),
        )
        games = params.ag_search.test_games
        move_seconds = self._measure_alphago_move(params.ag_search.search.simulations, games // self._threads)
        yield (
            "ag_search",
            Cost(
                START_SECONDS + games * plies / 2 * move_seconds / self._parallelism,
                policy.model_bytes + self._value.model_bytes,
            ),
        )

    def _estimate_self_play(self, stage: str) -> Cost:
        game, loop, benchmark = self._get_zero_stage(stage)
        simulations, self_play = loop.search.simulations, loop.self_play
        plies = self._estimate_plies(game) * (
            RESIGNATION_LENGTH_FACTOR if self_play.resignation.enabled else 1
        )
        gate_games = loop.gate.enabled * loop.gate.games * -(-loop.training.steps // loop.gate.every)
        measure_move = functools.partial(
            self._measure_zero_move, stage, simulations, self_play.slot_count // self._threads
        )
        uniform_games = min(self_play.uniform_games, self_play.games)
        seconds_per_ply = (self_play.games + gate_games - uniform_games) * measure_move()
        if uniform_games:
            seconds_per_ply += uniform_games * measure_move(uniform=True)
        play_seconds = (
            plies * seconds_per_ply / self._parallelism + self_play.iterations * self.export_seconds
        )
        visited_actions = min(simulations / 2, game.max_legal_actions / 3, 2 * simulations**0.5)
        dataset_bytes = self_play.games * (plies * (8 + 6 * visited_actions) + BYTES_PER_GAME)
        return Cost(
            play_seconds + self._estimate_training_seconds(benchmark, loop.training),
            dataset_bytes + benchmark.model_bytes * (loop.checkpoints + 7),
        )

    def _estimate_round_robin(self, game: Game, settings: RoundRobinSettings) -> Cost:
        params, pair_games = self._params, 2 * settings.openings
        depth = min(settings.alphabeta_depth, MAX_TIMED_DEPTH)
        move_seconds = [
            0.0,
            measure_move_seconds(lambda count: UctPlayer(game, count), settings.uct_simulations, 4),
            measure_move_seconds(lambda _: AlphaBetaPlayer(game, depth), games=4)
            * GROWTH_PER_PLY ** (settings.alphabeta_depth - depth),
        ]
        for stage in self._zero_stages:
            stage_game, loop, _ = self._get_zero_stage(stage)
            if stage_game.name == game.name:
                move_seconds += [self._measure_zero_move(stage, settings.simulations, pair_games)] * (
                    loop.checkpoints + 1
                )
        if game.name == "go":
            move_seconds += [self._measure_policy_move(pair_games)] * (
                params.ag_sl.checkpoints + params.ag_rl.checkpoints + 2
            )
            move_seconds.append(self._measure_alphago_move(settings.simulations, pair_games))
        pairs, plies = list(itertools.combinations(move_seconds, 2)), self._estimate_plies(game)
        return Cost(
            self.estimate_match_seconds(game.name, pair_games, sum(map(sum, pairs))),
            2 * pair_games * len(pairs) * (2 * plies + BYTES_PER_GAME),
        )

    def _estimate_head_to_head(self) -> float:
        """Return the time that the finished systems' matches take if each needs all of its games."""
        settings = self._params.tournament
        move_seconds = sum(
            self.measure_stage_move(x, settings.simulations) for x in ("ag_search", "agz", "az@go")
        )
        return self.estimate_match_seconds(
            "go", max(2 * settings.openings, settings.head_to_head_games), 2 * move_seconds
        )

    def estimate_match_seconds(self, game_name: str, game_count: float, move_pair_seconds: float) -> float:
        """Return a match's time, if one thread needs `move_pair_seconds` for a move of each side."""
        plies = self._estimate_plies(self._params.create_game(game_name))
        return game_count * plies / 2 * move_pair_seconds / self._parallelism

    def measure_stage_move(self, stage: str, simulations: int) -> float:
        """Return one thread's time for a move of the player that `stage` produces, in a large match."""
        if stage in self._zero_stages:
            return self._measure_zero_move(stage, max(simulations, 1), LARGE_MATCH_GAMES)
        if stage == "ag_search":
            return self._measure_alphago_move(simulations, LARGE_MATCH_GAMES)
        return self._measure_policy_move(LARGE_MATCH_GAMES)

    def estimate_training_stage(self, stage: str, *, has_data: bool) -> float:
        """Return the seconds of a stage that trains a network. With `has_data`, it plays no games."""
        if stage not in self._zero_stages:
            return next(cost.seconds for name, cost in self._iterate_alphago_costs() if name == stage)
        _, loop, benchmark = self._get_zero_stage(stage)
        return (
            self._estimate_training_seconds(benchmark, loop.training)
            if has_data
            else self._estimate_self_play(stage).seconds
        )

    def iterate_stage_costs(self) -> Iterator[tuple[str, Cost]]:
        yield "ingest", self._estimate_ingest()
        yield from self._iterate_alphago_costs()
        yield from ((stage, self._estimate_self_play(stage)) for stage in self._zero_stages)
        settings = self._params.tournament
        games = (self._params.create_game(name) for name, _ in self._params.az)
        costs = [self._estimate_round_robin(game, settings.get_round_robin(game.name)) for game in games]
        yield (
            "tournament",
            Cost(*np.sum([Cost(START_SECONDS + self._estimate_head_to_head(), 0), *costs], axis=0)),
        )
        yield "report", Cost(REPORT_SECONDS, 3e6)
