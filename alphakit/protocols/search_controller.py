"""Run one player's searches in one game: with a fixed budget, on a clock, or in the background."""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, cast

import numpy as np

from alphakit.arena.player import Candidate, GameBatch, Player, PolicyOutput, SearchInfo, StopCondition
from alphakit.core.arrays import Array
from alphakit.core.seeds import create_rng
from alphakit.games.interface import NO_SETUP, is_over, move_count, outcome, set_up, to_play
from alphakit.protocols.clock import Clock
from alphakit.protocols.guided_search import (
    SINGLE_SLOT,
    restrict_root,
    run_restricted_simulation,
    visit_root_edges,
)
from alphakit.protocols.move_restriction import MoveRestriction
from alphakit.search.agent import SearchAgent, SearchPlayer
from alphakit.search.alpha_beta import AlphaBetaAgent
from alphakit.search.tree import ROOT, find_most_visited_edge

UNLIMITED_SIMULATIONS = 1 << 30  # Visit counts are 32-bit integers.
WARM_UP_SIMULATIONS = 8


class SearchResult(NamedTuple):
    action: int
    should_resign: bool


class SearchController:
    def __init__(self, player: Player, seed: int, max_simulations: int | None) -> None:
        """`max_simulations` limits each search on a clock."""
        self.player, self.max_simulations = player, max_simulations or UNLIMITED_SIMULATIONS
        self.reserved_seconds = 0.0
        """The part of a move's time limit that is reserved for work outside the search."""
        self._max_edge_count = math.inf
        self._variation_count = 1
        self._restriction: MoveRestriction | None = None
        self._rng = create_rng(seed, "restricted move")
        self._games = GameBatch(player.game, 1, open_ended=True)
        self._agent = player.create_agent(self._games)
        self.has_tree = isinstance(self._agent, SearchAgent)
        self.has_search = self.has_tree or isinstance(self._agent, AlphaBetaAgent)
        self.position = self._games.positions[0]
        self._tree_lock = threading.Lock()  # Keeps `get_candidates` from reading an excluded edge.
        self._executor = ThreadPoolExecutor(1)
        self._background_search: Future[SearchResult] | None = None
        self._stop_event = threading.Event()
        self._warm_up()
        self._agent = player.create_agent(self._games)  # A threaded search changes the agent's parameters.
        self._games.reset_slot(0, seed)
        self.clear_tree()

    def _warm_up(self) -> None:
        """Call every kernel that a game needs, so that none is compiled or loaded on a clock.

        The search has no time limit, because compilation would exceed one before the later kernels ran.
        """
        self._games.reset_slot(0, 0)
        self.clear_tree()
        stop_checks = itertools.count()
        action, _ = self.search_until(lambda: next(stop_checks) > WARM_UP_SIMULATIONS, WARM_UP_SIMULATIONS)
        self._agent.needs_more_time(0)
        self.get_search_info()
        self.get_candidates()
        if isinstance(self._agent, SearchAgent):  # A deeper variation passes an edge's 32-bit index.
            find_most_visited_edge(self._agent.trees[0], cast(int, np.int32(ROOT)))
        self.apply_action(action)
        game = self.player.game
        position = game.create_position(NO_SETUP, 0, [action])
        game.get_legal_actions(position)
        for query in (is_over, move_count, outcome, to_play):
            query(position)

    @property
    def has_valid_values(self) -> bool:
        """Whether the search's values are estimates of the result under the position's rules."""
        return True

    def reset_game(self, setup: Array, first_player: int, komi: float = 0.0) -> None:
        """Start a game from `setup`. The random number generator is not reset, so that games differ."""
        self._games.reset_slot(0, self._games.rngs["state"][0])
        set_up(self.position, setup, first_player, float(komi))
        self.clear_tree()

    def clear_tree(self) -> None:
        self._agent.reset_slot(0)

    def apply_action(self, action: int) -> None:
        self._games.apply_actions(SINGLE_SLOT, np.array([action]))
        self._agent.observe_actions(SINGLE_SLOT, np.array([action]))
        if self._get_edge_count() > self._max_edge_count / 2:
            self.clear_tree()  # The reused subtree would leave too little capacity for the next search.

    def _get_edge_count(self) -> int:
        return self._agent.get_edge_count(0) if isinstance(self._agent, SearchAgent) else 0

    def limit_tree_size(self, megabytes: int) -> None:
        """End each search once its tree takes `megabytes`, and enlarge the tree's capacity to allow that."""
        if isinstance(self._agent, SearchAgent) and isinstance(self.player, SearchPlayer):
            edge_count = min(
                (megabytes << 20) // self._agent.trees.itemsize, self.player.get_max_tree_edges()
            )
            self._agent.reserve_simulations(edge_count // self.player.game.max_legal_actions)
            self._max_edge_count = edge_count

    def reserve_simulations(self, simulation_count: int) -> None:
        """Enlarge the tree for `simulation_count` simulations, or raise. `limit_tree_size` has precedence."""
        if isinstance(self._agent, SearchAgent) and self._max_edge_count == math.inf:
            self._agent.reserve_simulations(simulation_count)

    def is_tree_full(self) -> bool:
        capacity = self._agent.tree_capacity if isinstance(self._agent, SearchAgent) else math.inf
        return self._get_edge_count() > min(capacity, self._max_edge_count)

    def set_variation_count(self, variation_count: int) -> None:
        """Make `search_until` evaluate at least this many root moves, for `get_variations`."""
        self._variation_count = variation_count
        if isinstance(self._agent, AlphaBetaAgent):
            self._agent.variation_count = variation_count

    def get_permitted_actions(self) -> list[int]:
        """Return the legal actions that the current restriction does not exclude."""
        actions = self.player.game.get_legal_actions(self.position)
        return self._restriction.filter_actions(actions) if self._restriction else actions

    @contextlib.contextmanager
    def restrict_moves(self, restriction: MoveRestriction | None) -> Iterator[None]:
        """Apply `restriction`, which must permit a legal action, to the searches inside the block.

        The tree is cleared before and after the block, because restricted and unrestricted searches cannot
        use each other's statistics. A restricted search never resigns.
        """
        if restriction is None:
            yield
            return
        self._restriction = restriction
        self.clear_tree()
        try:
            if isinstance(self._agent, SearchAgent):
                restrict_root(self._agent, self.get_permitted_actions())
            elif isinstance(self._agent, AlphaBetaAgent):
                self._agent.root_actions = self.get_permitted_actions()
            yield
        finally:
            self._restriction = None
            if isinstance(self._agent, AlphaBetaAgent):
                self._agent.root_actions = None
            self.clear_tree()

    def _run_agent(self, stop: StopCondition | None, simulation_count: int | None) -> PolicyOutput:
        agent = self._agent
        if isinstance(agent, SearchAgent):
            simulation_count = simulation_count or agent.simulations
            if self._restriction and self._restriction.applies_below_root:
                for _ in range(simulation_count):
                    with self._tree_lock:
                        has_run = run_restricted_simulation(agent, self._restriction)
                    if not has_run or (stop and stop()):
                        break
                return agent.select_root_actions(SINGLE_SLOT)
            if stop and self._variation_count > 1:
                forced_count = visit_root_edges(agent, self._variation_count, stop)
                simulation_count = max(simulation_count - forced_count, 1)
        return agent.search_until(stop, simulation_count) if stop else agent.select_actions(SINGLE_SLOT)

    def _create_result(self, output: PolicyOutput) -> SearchResult:
        action = int(output.actions[0])
        if self._restriction is None:
            return SearchResult(action, bool(output.values[0] < self.player.resign_below))
        if not self.has_search:  # The random player's agent ignores the restriction.
            action = int(self._rng.choice(self.get_permitted_actions()))
        return SearchResult(action, should_resign=False)

    def search_until(
        self, stop: StopCondition, simulation_count: int | None = None, clock: Clock | None = None
    ) -> SearchResult:
        """Search until `stop` returns true, `simulation_count` is reached or the time budget is spent.

        With neither `simulation_count` nor `clock`, the player's own simulation count applies.
        """
        start_time = time.monotonic()
        target_seconds = max_seconds = math.inf
        if clock is not None:
            time_fraction = self._agent.get_time_fraction(move_count(self.position))
            target_seconds, max_seconds = clock.compute_time_budget(time_fraction)
            max_seconds -= self.reserved_seconds
            simulation_count = simulation_count or self.max_simulations

        def should_stop() -> bool:
            elapsed_seconds = time.monotonic() - start_time
            if stop() or elapsed_seconds >= max_seconds or self.is_tree_full():
                return True
            return elapsed_seconds >= target_seconds and not self._agent.needs_more_time(0)

        output = self._run_agent(should_stop, simulation_count)
        if clock is not None:
            clock.deduct_time(time.monotonic() - start_time)
        return self._create_result(output)

    def run_search(self, clock: Clock | None) -> SearchResult:
        """Search for one move. Without `clock`, the seed determines the result."""
        if clock is None:
            return self._create_result(self._run_agent(None, None))
        return self.search_until(lambda: False, clock=clock)

    def select_action(self, clock: Clock | None) -> int | None:
        """Return the player's action without applying it, or None if the player resigns."""
        action, should_resign = self.run_search(clock)
        return None if should_resign else action

    def get_search_info(self) -> SearchInfo | None:
        return self._agent.get_search_info()

    def get_candidates(self) -> list[Candidate]:
        with self._tree_lock:
            return self._agent.get_candidates(0) if isinstance(self._agent, SearchAgent) else []

    def get_variations(self) -> list[SearchInfo]:
        """Return the best variations so far, best first. All have the first one's node count and depth."""
        if isinstance(self._agent, AlphaBetaAgent):
            return self._agent.variations
        if not (best := self.get_search_info()):
            return []
        alternatives = self.get_candidates()[1 : self._variation_count] if self._variation_count > 1 else []
        return [best] + [
            best._replace(value=candidate.value, line=candidate.line)
            for candidate in alternatives
            if candidate.value is not None
        ]

    def start_pondering(self) -> None:
        """Start a background search if the player reuses its tree for the next move."""
        if isinstance(self._agent, SearchAgent) and self._agent.reuses_tree:
            self.start_background_search()

    def start_background_search(self) -> None:
        """Search in another thread until `stop_background_search` is called."""
        if not is_over(self.position):
            self._stop_event.clear()
            self._background_search = self._executor.submit(
                self.search_until, self._stop_event.is_set, UNLIMITED_SIMULATIONS
            )

    def stop_background_search(self) -> None:
        self._stop_event.set()
        if self._background_search is not None:
            future, self._background_search = self._background_search, None
            future.result()
