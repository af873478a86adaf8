"""The weights of the rollout policy and the tree policy, which are stored in one file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alphago.patterns.features import FIRST_PATTERN
from alphago.patterns.vocabulary import INDEX_BITS, build_table
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.networks.model import load_weights, save_weights

LOGIT_LIMIT = 12  # Keeps the product of a move's factors inside float32.


class PatternTables(NamedTuple):
    """The two policies in the form that kernels read."""

    table: Array
    rollout_factors: Array  # exp(weight): a rollout multiplies where a softmax would add.
    tree_weights: Array


@dataclass
class PatternPolicies:
    vocabulary: Array
    rollout_weights: Array  # p_pi
    tree_weights: Array  # p_tau
    provenance: Any = None

    @classmethod
    def load(cls, path: Path) -> PatternPolicies:
        arrays, metadata = load_weights(path)
        pattern_count = arrays["vocabulary"].size if "vocabulary" in arrays else 0
        weights_layout = (np.float32, (FIRST_PATTERN + pattern_count,))
        expected = {
            "vocabulary": (np.int64, (pattern_count,)),
            "rollout_weights": weights_layout,
            "tree_weights": weights_layout,
        }
        actual = {name: (array.dtype, array.shape) for name, array in arrays.items()}
        if actual != expected or pattern_count >= 1 << INDEX_BITS:
            raise AlphakitError(
                f"{path} holds no pattern policies: expected a vocabulary under {1 << INDEX_BITS} keys, "
                f"and rollout_weights and tree_weights with {FIRST_PATTERN} more entries than it"
            )
        return cls(**arrays, provenance=metadata.get("provenance"))

    def save(self, path: Path) -> None:
        arrays = {name: array for name, array in vars(self).items() if name != "provenance"}
        save_weights(
            path, arrays, {"architecture": {"network": type(self).__name__}, "provenance": self.provenance}
        )

    def create_tables(self) -> PatternTables:
        factors = np.exp(self.rollout_weights.clip(-LOGIT_LIMIT, LOGIT_LIMIT))
        return PatternTables(build_table(self.vocabulary), factors, self.tree_weights)
