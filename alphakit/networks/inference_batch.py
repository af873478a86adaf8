"""The fixed buffers through which a search's kernels exchange positions and outputs with a network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.games.interface import NO_ACTION


@dataclass(frozen=True, eq=False)
class InferenceBatch:
    """The inputs and outputs of one thread's network calls. Every array is C-contiguous."""

    planes: Array
    """uint8 [batch, ...]. The search fills row i by calling `write_planes(position, mapping, planes[i])`."""
    action_indices: Array
    """int16 [batch, max_legal_actions + 1]: the actions whose logits are needed, then NO_ACTION."""
    legal_logits: Array
    """float32 [batch, max_legal_actions]: column j is the logit of `action_indices[i, j]`. The columns from
    a row's first NO_ACTION onward are unspecified."""
    values: Array
    """float32 [batch]."""
    evaluate: Callable[[int], None]
    """`evaluate(count)` fills the first `count` rows of `legal_logits` and `values`."""


@kernel
def gather_logits(logits: Array, action_indices: Array, legal_logits: Array) -> None:
    """Set `legal_logits[i, j]` to `logits[i, action_indices[i, j]]`, up to each row's first NO_ACTION."""
    for index in range(len(logits)):
        for offset in range(legal_logits.shape[1]):
            action = action_indices[index, offset]
            if action < 0:
                break
            legal_logits[index, offset] = logits[index, action]


def create_constant_batch(
    planes_shape: Sequence[int], batch_size: int, max_legal_actions: int
) -> InferenceBatch:
    """Return a batch whose logits and values stay 0. `planes_shape` is the shape of one position's planes."""
    return InferenceBatch(
        np.zeros((batch_size, *planes_shape), np.uint8),
        np.full((batch_size, max_legal_actions + 1), NO_ACTION, np.int16),
        np.zeros((batch_size, max_legal_actions), np.float32),
        np.zeros(batch_size, np.float32),
        lambda _count: None,
    )


def create_function_batch(
    function: Callable[[Array, Array], Mapping[str, Array]],
    planes_shape: Sequence[int],
    batch_size: int,
    max_legal_actions: int,
) -> InferenceBatch:
    """Return a batch that is evaluated by `function`, which has the signature of `Evaluator.__call__`."""
    batch = create_constant_batch(planes_shape, batch_size, max_legal_actions)

    def evaluate_rows(count: int) -> None:
        if not count:
            return
        outputs = function(batch.planes[:count], batch.action_indices[:count])
        if "logits" in outputs:
            gather_logits(outputs["logits"], batch.action_indices, batch.legal_logits)
        if "value" in outputs:
            batch.values[:count] = outputs["value"][:, 0]

    return InferenceBatch(batch.planes, batch.action_indices, batch.legal_logits, batch.values, evaluate_rows)
