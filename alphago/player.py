"""The AlphaGo player: APV-MCTS with the policy and value networks and the two pattern policies.

The same kernels run in two modes. Stages step many games together and evaluate each batch of requests before
the next simulation, so the result is deterministic for a seed. Under a time control, search threads share one
tree while inference threads evaluate their requests, as in the paper.
"""

import math
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from alphago.patterns.policies import PatternTables
from alphago.patterns.replies import CACHE_ENTRIES
from alphago.settings import ApvSettings
from alphago.tree_search import (
    ApvEdge,
    ApvParams,
    ApvState,
    Request,
    RequestQueue,
    apply_priors,
    back_up_values,
    compute_action_value,
    find_best_valued_edge,
    simulate_slots,
)
from alphakit.arena.player import BatchAgent, GameBatch, StopCondition
from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.random import Rng, sample_integer
from alphakit.games.go.game import Go
from alphakit.networks.inference import Evaluator
from alphakit.search.agent import SearchAgent, SearchPlayer
from alphakit.search.tree import ROOT, find_most_visited_edge, get_mean_value

# A search thread submits its queues for evaluation after this many leaf batches or requests.
THREAD_ROUND_COUNT, THREAD_REQUEST_LIMIT = 16, 8

Queues = tuple[RequestQueue, RequestQueue]


class AlphaGoPlayer(SearchPlayer):
    edge_class = ApvEdge
    reuses_tree = keeps_subtree = True

    def __init__(
        self,
        name: str,
        game: Go,
        tables: PatternTables,
        policy: Evaluator,
        value: Evaluator,
        search: ApvSettings,
    ) -> None:
        super().__init__(name, game)
        self.tables, self.policy, self.value, self.search = tables, policy, value, search
        self.networks = [policy, value]
        self.simulations, self.resign_below = search.simulations, search.resign_below

    def create_agent(self, games: GameBatch) -> BatchAgent:
        return AlphaGoAgent(self, games)


def adapt_expansion_threshold(threshold: int, pending_count: int, capacity: int) -> int:
    """Return `threshold` + 1 if `pending_count` has reached `capacity`, and `threshold` - 1 if it is 0.

    This matches the rate of expansions to the throughput of the policy network. The result is at least 0.
    """
    if pending_count >= capacity:
        return threshold + 1
    return max(threshold - 1, 0) if pending_count == 0 else threshold


class AlphaGoAgent(SearchAgent):
    def __init__(self, player: AlphaGoPlayer, games: GameBatch) -> None:
        super().__init__(player, games)
        self._player = player
        kernel_settings = player.search.model_dump(include=set(ApvParams.dtype.names or ()))
        self.params = ApvParams.new(network_priors=player.search.priors == "network", **kernel_settings)
        replies = np.zeros((len(games), CACHE_ENTRIES), np.int64)
        self._state = ApvState(games.positions, self.trees, self.tree_states, replies, games.game.symmetries)
        self._queues = self._create_queues(len(games) * player.search.leaf_batch)

    def _create_queues(self, size: int) -> Queues:
        policy, value = (
            RequestQueue(np.zeros(1, np.int64), Request.array(size), network.allocate_planes(size))
            for network in (self._player.policy, self._player.value)
        )
        return policy, value

    def _simulate_rounds(
        self, slots: Array, rngs: Array, queues: Queues, round_count: int, request_limit: int
    ) -> int:
        return simulate_slots(
            self._state, self.params, self._player.tables, slots, rngs, *queues, round_count, request_limit
        )

    def _evaluate_requests(self, queues: Queues) -> None:
        """Evaluate the requests in both queues, apply the outputs to the trees, and empty the queues."""
        policy, value = queues
        if request_count := policy.length[0]:
            apply_priors(
                self._state,
                self.params,
                policy.requests,
                self._player.policy(policy.planes[:request_count])["logits"],
            )
        if request_count := value.length[0]:
            back_up_values(
                self._state, value.requests, self._player.value(value.planes[:request_count])["value"]
            )
        for requests, network in zip(queues, (self._player.policy, self._player.value), strict=True):
            self.game_batch.add_flops(requests.requests["slot"][: requests.length[0]], network.flops)
        policy.length[0] = value.length[0] = 0

    def _simulate(self, slots: Array, simulations: int, stop: StopCondition | None) -> None:
        self._state = self._state._replace(trees=self.trees)
        self.tree_states["remaining_simulations"][slots] = simulations
        self._state.replies[slots] = 0
        if stop is None:
            while self._simulate_rounds(slots, self.game_batch.rngs, self._queues, simulations, 1):
                self._evaluate_requests(self._queues)
        else:
            self._simulate_rounds(slots, self.game_batch.rngs, self._queues, 1, 1)
            self._evaluate_requests(self._queues)
            self._simulate_in_threads(slots, stop)

    def _simulate_in_threads(self, slots: Array, stop: StopCondition) -> None:
        """Run search threads and inference threads until the budget is spent or `stop` returns true."""
        thread_count, finished = hardware.get_thread_count(), threading.Event()
        free_queues: queue.SimpleQueue[Queues] = queue.SimpleQueue()
        pending_queues: queue.SimpleQueue[Queues | None] = queue.SimpleQueue()
        for _ in range(3 * thread_count):
            free_queues.put(
                self._create_queues(len(slots) * (THREAD_REQUEST_LIMIT + self._player.search.leaf_batch))
            )

        def run_search_worker(seed: int) -> None:
            rngs = Rng.array(len(self.game_batch))
            rngs["state"] = seed
            while not finished.is_set() and not stop():
                queues = free_queues.get()
                if not self._simulate_rounds(slots, rngs, queues, THREAD_ROUND_COUNT, THREAD_REQUEST_LIMIT):
                    finished.set()
                if self.params.network_priors:
                    threshold = int(self.params.expansion_threshold)
                    self.params.expansion_threshold = adapt_expansion_threshold(
                        threshold, pending_queues.qsize(), thread_count
                    )
                (pending_queues if any(requests.length[0] for requests in queues) else free_queues).put(
                    queues
                )

        def run_inference_worker() -> None:
            while (queues := pending_queues.get()) is not None:
                try:
                    self._evaluate_requests(queues)
                except Exception:
                    finished.set()
                    raise
                finally:
                    free_queues.put(queues)

        with ThreadPoolExecutor(2 * thread_count) as pool:
            inference_futures = [pool.submit(run_inference_worker) for _ in range(thread_count)]
            try:
                list(
                    pool.map(
                        run_search_worker,
                        [sample_integer(self.game_batch.rngs[slots[0]], 2**52) for _ in range(thread_count)],
                    )
                )
            finally:
                finished.set()
                for _ in inference_futures:
                    pending_queues.put(None)
            for future in inference_futures:
                future.result()

    def get_edge_values(self, edge: Any) -> tuple[float | None, float | None, float | None]:
        network_mean = float(edge.value_total / edge.value_visits) if edge.value_visits else None
        return (
            compute_action_value(edge, self.params),
            network_mean,
            get_mean_value(edge) if self.params.mixing else None,
        )

    def get_resignation_values(self, slots: Array) -> Array:
        """Return max_a Q(s, a) at the root of each slot in `slots`."""
        trees = [self.trees[slot] for slot in slots.tolist()]
        return np.array(
            [
                compute_action_value(tree[find_best_valued_edge(tree, self.params)], self.params)
                for tree in trees
            ]
        )

    def get_time_fraction(self, moves_played: int) -> float:
        """Return the fraction of the remaining time for this move, weighted towards the middle game."""
        progress = moves_played / math.prod(self.game_batch.game.board_shape)
        return super().get_time_fraction(moves_played) * (0.4 + math.exp(-(((progress - 0.35) / 0.2) ** 2)))

    def needs_more_time(self, slot: int) -> bool:
        """Return whether the most visited root move differs from the one with the highest Q."""
        return find_best_valued_edge(self.trees[slot], self.params) != find_most_visited_edge(
            self.trees[slot], ROOT
        )
