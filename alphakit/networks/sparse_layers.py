"""Sparse implementations of the first and last layers of a chess or shogi network.

Of the hundreds of input planes, about 8 per square differ from the plane's minimum, and of the thousands of
logits, a search needs a few dozen. Computed densely, these two layers cost more than a small tower. Both are
3x3 convolutions, and both run in float32. In a destination head, the last layer is a `Gather` instead.
"""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import copy_array, count_trailing_zeros
from alphakit.networks.model import Model


@kernel
def _add_scaled(target: Array, source: Array, scale: float) -> None:
    factor = np.float32(scale)
    for index in range(len(target)):
        target[index] += factor * source[index]


@kernel
def _find_channel_minima(planes: Array, minima: Array) -> None:
    """Write the minimum of each channel to the start of `minima`, whose length is columns * channels."""
    row_count, column_count, channel_count = planes.shape
    copy_array(minima, planes[0].reshape(len(minima)))
    for row in planes.reshape((row_count, len(minima)))[1:]:
        for offset in range(len(minima)):
            minima[offset] = min(minima[offset], row[offset])
    for column in minima.reshape((column_count, channel_count))[1:]:
        for channel in range(channel_count):
            minima[channel] = min(minima[channel], column[channel])


@kernel
def _accumulate_position(
    planes: Array, words: Array, weights: Array, minima: Array, scratch: Array, sums: Array
) -> None:
    """Add the contribution of each square to its 3x3 neighbourhood in `sums`.

    Args:
        planes: [rows, columns, channels], the bytes of one position.
        words: [rows, columns, channels / 4], a uint32 view of `planes`.
        weights: [channels, 9 * filters], with the kernel flipped.
        minima: [columns * channels], a scratch buffer.
        scratch: [2, 9 * filters], a scratch buffer.
        sums: [rows + 2, (columns + 2) * filters], the output, padded by one square on each side.
    """
    row_count, column_count, channel_count = planes.shape
    filter_count = weights.shape[1] // 9
    baseline = scratch[0]
    contribution = scratch[1]
    minima_words = minima.view(np.uint32)
    _find_channel_minima(planes, minima)
    baseline[:] = 0
    for channel in range(channel_count):
        if minima[channel]:
            _add_scaled(baseline, weights[channel], minima[channel])
    for row in range(row_count):
        for column in range(column_count):
            square, square_words = planes[row, column], words[row, column]
            copy_array(contribution, baseline)
            for word_index in range(channel_count // 4):
                differences = int(np.int64(square_words[word_index] ^ minima_words[word_index]))
                while differences:
                    byte_index = count_trailing_zeros(differences) // 8
                    differences &= ~(255 << 8 * byte_index)
                    channel = 4 * word_index + byte_index
                    _add_scaled(contribution, weights[channel], square[channel] - minima[channel])
            for kernel_row in range(3):
                window = sums[row + kernel_row, column * filter_count : (column + 3) * filter_count]
                _add_scaled(
                    window,
                    contribution[3 * filter_count * kernel_row : 3 * filter_count * (kernel_row + 1)],
                    1.0,
                )


@kernel
def _compute_first_layer(
    planes: Array, weights: Array, bias: Array, minima: Array, scratch: Array, sums: Array, output: Array
) -> None:
    words, filter_count = planes.view(np.uint32), len(bias)
    for index in range(len(planes)):
        sums[:] = 0
        _accumulate_position(planes[index], words[index], weights, minima, scratch, sums)
        for row in range(planes.shape[1]):
            for column in range(planes.shape[2]):
                total, result = sums[row + 1, (column + 1) * filter_count :], output[index, row, column]
                for filter_index in range(filter_count):
                    result[filter_index] = max(total[filter_index] + bias[filter_index], np.float32(0))


class SparseInput:
    """A 3x3 convolution with ReLU, from byte planes to [batch, rows, columns, filters] floats."""

    def __init__(self, weight: Array, bias: Array) -> None:
        channel_major_weight = weight[:, :, ::-1, ::-1].transpose(1, 2, 3, 0)
        self._weights = np.ascontiguousarray(channel_major_weight).reshape(len(channel_major_weight), -1)
        self._bias = bias

    def __call__(self, planes: Array) -> Array:
        (_, row_count, column_count, channel_count), filter_count = planes.shape, len(self._bias)
        output = np.empty((*planes.shape[:3], filter_count), np.float32)
        scratch = np.empty((2, 9 * filter_count), np.float32)
        sums = np.empty((row_count + 2, (column_count + 2) * filter_count), np.float32)
        minima = np.empty(column_count * channel_count, np.uint8)
        _compute_first_layer(planes, self._weights, self._bias, minima, scratch, sums, output)
        return output


@kernel
def _compute_selected_logits(
    features: Array, weights: Array, bias: Array, action_indices: Array, logits: Array
) -> None:
    row_count, filter_count = features.shape[1], weights.shape[2] // 3
    column_count = features.shape[2] // filter_count
    for index in range(len(features)):
        for action in action_indices[index % len(action_indices)]:
            if action < 0:
                break
            square, plane = divmod(action, len(bias))
            row, column = divmod(square, column_count)
            start_column, end_column = max(column - 1, 0), min(column + 2, column_count)
            total = bias[plane]
            for input_row in range(max(row - 1, 0), min(row + 2, row_count)):
                window = features[index, input_row, start_column * filter_count : end_column * filter_count]
                kernel_weights = weights[
                    plane, input_row - row + 1, (start_column - column + 1) * filter_count :
                ]
                for offset in range(len(window)):
                    total += window[offset] * kernel_weights[offset]
            logits[index, action] = total


class SparseLogits:
    """A 3x3 convolution that computes one logit per square and move plane, for selected actions only."""

    def __init__(self, weight: Array, bias: Array, board_shape: tuple[int, int]) -> None:
        self._weights = np.ascontiguousarray(weight.transpose(0, 2, 3, 1)).reshape(len(bias), 3, -1)
        self._bias, self._row_count = bias, board_shape[0]
        self._all_actions = np.arange(len(bias) * board_shape[0] * board_shape[1], dtype=np.int16)[None]

    def __call__(self, features: Array, action_indices: Array | None) -> Array:
        """Return logits [batch, actions]. Entries outside `action_indices` are uninitialized.

        Args:
            features: [batch, rows, columns, filters], the output of the previous layer.
            action_indices: [batch, max_actions], each row terminated by NO_ACTION. None selects all actions.
        """
        logits = np.empty((len(features), self._all_actions.size), np.float32)
        row_features = features.reshape(len(features), self._row_count, -1)
        _compute_selected_logits(
            row_features,
            self._weights,
            self._bias,
            self._all_actions if action_indices is None else action_indices,
            logits,
        )
        return logits


@kernel
def _sum_selected_entries(features: Array, entries: Array, action_indices: Array, logits: Array) -> None:
    for index in range(len(features)):
        for action in action_indices[index % len(action_indices)]:
            if action < 0:
                break
            total = np.float32(0)
            for term in range(entries.shape[1]):
                total += features[index, entries[action, term]]
            logits[index, action] = total


class GatheredLogits:
    """A `Gather` layer that outputs the logits, for selected actions only."""

    def __init__(self, indices: Array) -> None:
        self._entries = np.ascontiguousarray(indices.T, np.int32)
        self._all_actions = np.arange(len(self._entries), dtype=np.int16)[None]

    def __call__(self, features: Array, action_indices: Array | None) -> Array:
        """The arguments and the result are those of `SparseLogits`."""
        logits = np.empty((len(features), len(self._entries)), np.float32)
        selected_actions = self._all_actions if action_indices is None else action_indices
        _sum_selected_entries(features, self._entries, selected_actions, logits)
        return logits


def create_sparse_logits(model: Model) -> SparseLogits | GatheredLogits:
    """Return the implementation of the second of `model.get_sparse_layers()`."""
    layer = model.get_sparse_layers()[1]
    if layer["kind"] == "Gather":
        return GatheredLogits(model.get_gather_indices(layer))
    return SparseLogits(*model.fold_batch_norm(layer), model.card["input_shape"][:2])


@kernel
def scatter_logits(gathered: Array, action_indices: Array, logits: Array) -> None:
    """Set `logits[i, action_indices[i, j]]` to `gathered[i, j]`, up to each row's first NO_ACTION."""
    for index in range(len(gathered)):
        for offset, action in enumerate(action_indices[index]):
            if action < 0:
                break
            logits[index, action] = gathered[index, offset]
