"""The explicit symmetry ensemble (Silver et al. 2016, Methods: Symmetries)."""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.networks.inference import Evaluator


def _compute_log_sum_exp(log_values: Array, axis: int) -> Array:
    return np.logaddexp.reduce(log_values, axis, keepdims=True)


def evaluate_ensemble(
    evaluator: Evaluator, planes: Array, symmetries: Array, action_indices: Array | None = None
) -> dict[str, Array]:
    """Return the outputs of `evaluator`, with the policy and the value averaged over `symmetries`.

    Args:
        evaluator: The network.
        planes: [batch, rows, columns, channels], encoded under the identity symmetry.
        symmetries: [symmetry_count, actions], the first rows of `Game.symmetries`.
        action_indices: As in `Evaluator.__call__`. It is used only if there is one symmetry.
    """
    if len(symmetries) == 1:
        return evaluator(planes, action_indices)
    point_features = planes.reshape(len(planes), -1, planes.shape[-1])
    outputs_by_name: dict[str, list[Array]] = {}
    for mapping in symmetries:
        transformed_planes = point_features.take(
            np.argsort(mapping[: point_features.shape[1]]), axis=1
        ).reshape(planes.shape)
        for name, output in evaluator(transformed_planes).items():
            if name == "logits":
                output = output[:, mapping[: output.shape[1]]] - _compute_log_sum_exp(output, 1)
            outputs_by_name.setdefault(name, []).append(output)
    return {
        name: _compute_log_sum_exp(np.array(outputs), 0)[0] if name == "logits" else np.mean(outputs, 0)
        for name, outputs in outputs_by_name.items()
    }
