"""Detect the collapse of self-play into passing, which is common in small runs.

White starts ahead by komi and learns to pass, after which Black wins every game in a few moves. The value
loss stays normal, so the detector uses statistics of the games. If early passes are forbidden, the collapse
has a delayed form: one side always loses, and passes as soon as passing is allowed.
"""

import collections
from collections.abc import Sequence

import numpy as np

from alphakit.core.progress import log
from alphakit.core.run import RunContext
from alphakit.games.interface import Game, pass_action
from alphakit.records.record import Ending, GameRecord

RECENT_GAMES = 200
EARLY_MOVE_FRACTION = 0.15  # The first 24 moves on 9x9.
MAX_EARLY_PASS_RATE = 0.3
MAX_WIN_RATE = 0.95


class CollapseDetector:
    """Tracks the pass rate and the win rate of the last RECENT_GAMES self-play games."""

    def __init__(self, game: Game, run: RunContext, no_pass_before: int) -> None:
        self._run, self._pass_action, self._no_pass_before = run, pass_action(game.start), no_pass_before
        self._early_move_count = round(EARLY_MOVE_FRACTION * game.max_moves)
        self.recent_games: collections.deque[GameRecord] = collections.deque(maxlen=RECENT_GAMES)
        self._has_warned = False

    def _compute_pass_rate(self, records: Sequence[GameRecord], first_ply: int = 0) -> float:
        """Return the higher of the two sides' pass rates, in the early-move window from `first_ply`."""
        ply_slices = (slice(first_ply + side, first_ply + self._early_move_count, 2) for side in (0, 1))
        moves_by_side = [np.concatenate([record.moves[plies] for record in records]) for plies in ply_slices]
        return max(float(np.sum(moves == self._pass_action) / max(len(moves), 1)) for moves in moves_by_side)

    def _is_one_sided(self) -> bool:
        results = np.array([record.result for record in self.recent_games])
        return bool(max(np.sum(results > 0), np.sum(results < 0)) > MAX_WIN_RATE * RECENT_GAMES)

    def _check_pass_rate(self, first_ply: int, turn_description: str) -> None:
        if (pass_rate := self._compute_pass_rate(self.recent_games, first_ply)) > MAX_EARLY_PASS_RATE:
            self._run.report_collapse(
                "self-play collapsed into passing",
                f": in the last {RECENT_GAMES} games one side passed on {pass_rate:.0%} of "
                f"{turn_description}; raise self_play.no_pass_before or search.simulations for "
                f"{self._run.name}",
            )

    def check_iteration(self, records: Sequence[GameRecord]) -> dict[str, float]:
        """Return the metrics of an iteration's games, and report a collapse of recent games to the run."""
        self.recent_games.extend(records)
        if len(self.recent_games) == RECENT_GAMES:
            self._check_pass_rate(0, "its early turns")
        if self._is_one_sided() and not self._has_warned:
            self._has_warned = True
            log(f"warning: one side won over {MAX_WIN_RATE:.0%} of the last {RECENT_GAMES} self-play games")
        return {
            "first_player_wins": float(np.mean([record.result > 0 for record in records])),
            "draws": float(np.mean([record.result == 0 for record in records])),
            "game_length": float(np.mean([len(record.moves) for record in records])),
            "early_passes": self._compute_pass_rate(records),
            "resigned": float(np.mean([record.ending == Ending.RESIGNATION for record in records])),
        }

    def check_at_end(self) -> None:
        """Check for the delayed form of collapse. It is checked only at the end, since a run can recover."""
        if self._is_one_sided():
            self._check_pass_rate(
                self._no_pass_before, "its first turns after the ban, and one side won nearly all"
            )
