"""Rates of AlphaGo's rollouts and of its rollout-only search, from the empty 19x19 board."""

import os
from unittest import mock

import numpy as np

from alphago.patterns.policies import PatternPolicies
from alphago.patterns.replies import CACHE_ENTRIES
from alphago.patterns.rollouts import run_rollout
from alphago.player import AlphaGoPlayer
from alphakit.arena.player import GameBatch
from alphakit.core.random import Rng
from alphakit.games.go.game import Go
from pipelines.presets import load_preset

from rules import measure_openspiel_move_rate
from timing import BENCHMARK_DIRECTORY, Row, Rows, measure_rate

GAME, PATTERNS = Go(19), BENCHMARK_DIRECTORY / "patterns-19x19.safetensors"
SEARCH_SIMULATIONS = 2000


def _measure_pattern_move_rate() -> float:
    """Return rollout moves per second. Each move is looked up in the reply cache, then sampled from p_pi."""
    tables, rng = PatternPolicies.load(PATTERNS).create_tables(), Rng.new()
    reply_cache = np.zeros(CACHE_ENTRIES, np.int64)

    def play_rollout() -> int:
        run_rollout(board := GAME.create_start_position().board, tables, reply_cache, 0.9, rng)
        return GAME.max_moves - int(board.remaining_moves)

    return measure_rate(play_rollout)


def _measure_search_rate(thread_count: int) -> float:
    """Return the rollout-only search's simulations per second, with all threads sharing one tree."""
    mock_evaluator = mock.Mock(flops=0, allocate_planes=lambda count: np.zeros((count, 1, 1, 1), np.uint8))
    search = load_preset("paper").ag_search.search.copy_with_overrides(
        priors="tree_policy", mixing=1.0, leaf_batch=1
    )
    player = AlphaGoPlayer(
        "", GAME, PatternPolicies.load(PATTERNS).create_tables(), mock_evaluator, mock_evaluator, search
    )
    agent = player.create_agent(GameBatch(GAME, 1))

    def run_search() -> int:
        agent.game_batch.reset_slot(0, 0)
        agent.reset_slot(0)
        agent.run_simulations(np.zeros(1, np.int64), SEARCH_SIMULATIONS, stop=lambda: False)
        return int(agent.get_root_edges(0)["visits"].sum())

    with mock.patch.dict(os.environ, ALPHAKIT_THREADS=str(thread_count)):
        return measure_rate(run_search)


def benchmark_rollouts(repeat_count: int) -> Rows:
    for _ in range(repeat_count):
        title = "Pattern rollout moves, 19x19, against OpenSpiel's random moves"
        yield Row(title, _measure_pattern_move_rate(), measure_openspiel_move_rate(GAME.size))


def benchmark_two_threads(repeat_count: int) -> Rows:
    for _ in range(repeat_count):
        yield Row(
            "Rollout-only search, 19x19, two threads against one",
            _measure_search_rate(2),
            _measure_search_rate(1),
        )
