"""The settings of AlphaZero's search and training loop that differ from AlphaGo Zero's.

The code differs in one formula, the exploration rate C(s). The other differences are values of shared
settings: there is no gate, so the latest network plays every game, and symmetries are disabled.
"""

import numpy as np

from alphago_zero.settings import LoopSettings, SearchSettings
from alphakit.core.arrays import Array
from alphakit.core.settings import Positive


class GrowingPuctSettings(SearchSettings):
    c_init: Positive
    """The exploration rate C(s) starts at this value, which assumes values in [0, 1]."""
    c_base: Positive
    """C(s) increases by ln 2 over this many visits."""

    def compute_exploration(self, child_visits: Array) -> Array:
        """Return C(s) sqrt(N(s)) (Silver et al. 2018, Methods: Search).

        C(s) = ln((1 + N(s) + c_base) / c_base) + c_init, and N(s) includes the evaluation of s itself.
        The published constants assume values in [0, 1]. Values here are in [-1, 1], so the term is doubled.
        """
        visits = child_visits + 1
        return 2 * (np.log((1 + visits + self.c_base) / self.c_base) + self.c_init) * np.sqrt(visits)


class AlphaZeroSettings(LoopSettings):
    """AlphaZero learns this game by self-play."""

    search: GrowingPuctSettings
