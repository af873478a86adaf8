"""The Go-specific part of search control: when to pass, and whether values are valid for the komi."""

import functools
import time

import numpy as np

from alphakit.arena.player import Player
from alphakit.core.random import Rng
from alphakit.games.go.board import ADJACENT_OFFSETS
from alphakit.games.go.game import Go
from alphakit.games.go.playouts import is_reasonable, sum_playout_results
from alphakit.games.go.position import convert_action_to_point
from alphakit.games.go.scoring import (
    PLAYOUT_COUNT,
    FinalScore,
    compute_final_score,
    is_legal_under_simple_ko,
)
from alphakit.games.interface import to_play
from alphakit.protocols.clock import Clock
from alphakit.protocols.search_controller import SearchController

CALIBRATION_PLAYOUT_COUNT = 16


class GoController(SearchController):
    """Passes only when scoring with and without the removal of dead stones gives the same winner."""

    def __init__(self, player: Player, seed: int, max_simulations: int | None) -> None:
        assert isinstance(player.game, Go)
        super().__init__(player, seed, max_simulations)
        self.game, self._playout_rng = player.game, Rng.new()
        compute_final_score(self.game, self.position)  # These calls load the remaining kernels.
        is_legal_under_simple_ko(self.game, self.position, 0)
        self._find_cleanup_move([])
        self.estimate_value(0, 1)
        start_time = time.thread_time()
        self.estimate_value(0, CALIBRATION_PLAYOUT_COUNT)
        scoring_seconds = (time.thread_time() - start_time) * PLAYOUT_COUNT / CALIBRATION_PLAYOUT_COUNT
        self.reserved_seconds = 2 * scoring_seconds  # Covers one final score and one analysis line.

    @property
    def has_valid_values(self) -> bool:
        """Whether the position's komi is the one that the player's networks, if any, were trained with."""
        return not self.player.networks or bool(self.position.komi == np.float32(self.game.komi))

    def estimate_value(self, action: int, playout_count: int) -> float:
        """Return the mover's mean result in playouts that begin with `action`, under the position's komi."""
        board, komi = self.position.board, float(self.position.komi)
        total = sum_playout_results(
            board, convert_action_to_point(board, action), komi, playout_count, self._playout_rng
        )
        return total / playout_count

    def _find_cleanup_move(self, dead_stones: list[int]) -> int:
        """Return the most visited move other than a pass, or else one on a liberty of `dead_stones`.

        The result is a pass if every move would fill an eye or break a seki.
        """
        board, points = self.position.board, self.game.points.ravel()
        actions = [
            action
            for action in self.get_permitted_actions()
            if action != self.game.pass_action and is_reasonable(board, int(points[action]))
        ]
        capture_targets = points[dead_stones][board.stones[points[dead_stones]] != board.colour]
        liberties = set((capture_targets[:, None] + ADJACENT_OFFSETS).ravel().tolist())
        visits = {candidate.line[0]: candidate.visits for candidate in self.get_candidates()}
        return max(
            actions,
            key=lambda action: (visits.get(action, 0), points[action] in liberties),
            default=self.game.pass_action,
        )

    def select_action(self, clock: Clock | None) -> int | None:
        """Pass if that wins immediately. Do not pass while the winner depends on dead stones."""
        pass_action, mover_sign = self.game.pass_action, 1 - 2 * to_play(self.position)
        can_score = clock is None or clock.get_seconds_until_forfeit() > 2 * self.reserved_seconds
        board_result = mover_sign * np.sign(self.game.compute_margin(self.position))

        @functools.cache
        def get_score() -> FinalScore:
            start_time = time.monotonic()
            score = compute_final_score(self.game, self.position)
            if clock:
                clock.remaining_seconds -= time.monotonic() - start_time
            return score

        def is_result_disputed() -> bool:
            return bool(mover_sign * np.sign(get_score().margin) != board_result)

        can_end_game = can_score and self.position.board.passes > 0
        can_pass = pass_action in self.get_permitted_actions()
        if can_end_game and can_pass and board_result > 0 and not is_result_disputed():
            if clock:
                clock.deduct_time(0)
            return pass_action
        action, should_resign = self.run_search(clock)
        if (
            should_resign
            and self.has_valid_values
            and not (can_end_game and mover_sign * get_score().margin > 0)
        ):
            return None
        if can_score and action == pass_action and is_result_disputed():
            return self._find_cleanup_move(get_score().dead)
        return action
