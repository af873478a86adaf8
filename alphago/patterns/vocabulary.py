"""The patterns that have a weight, and the hash table that indexes them.

A key is a pattern's code with its family in the high bits. A response pattern also holds the liberties of
the last move's chain and the candidate's offset index in the diamond. Patterns that differ by a rotation
or reflection are one pattern: the vocabulary lists one of them, and the table holds all eight.
"""

import numpy as np

from alphago.patterns.cells import CELL_BITS, DIAMOND_CELLS, SHAPE
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel

SQUARE, RESPONSE, NAKADE, DIAMOND = range(4)
CENTRE_SHIFT, OFFSET_INDEX_SHIFT, FAMILY_SHIFT = 36, 38, 42
INDEX_BITS = 18
NAKADE_PATTERNS = 8192
UNKNOWN = -1


def _apply_symmetries(keys: Array) -> Array:
    """Return [8, keys]: each key under every symmetry."""
    offset_indices = {
        (row, column): offset_index for offset_index, (row, column) in enumerate(SHAPE.tolist())
    }
    is_response = keys >> FAMILY_SHIFT == RESPONSE
    invariant_bits = keys >> FAMILY_SHIFT << FAMILY_SHIFT | keys & 3 << CENTRE_SHIFT
    transformed_keys = []
    for shape in (SHAPE, SHAPE[:, ::-1]):
        for flip in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            permutation = np.array([offset_indices[row, column] for row, column in (shape * flip).tolist()])
            transformed = (
                invariant_bits
                | is_response * permutation[keys >> OFFSET_INDEX_SHIFT & 15] << OFFSET_INDEX_SHIFT
            )
            for offset_index in range(DIAMOND_CELLS):
                transformed |= (keys >> CELL_BITS * offset_index & 7) << CELL_BITS * permutation[offset_index]
            transformed_keys.append(transformed)
    return np.array(transformed_keys)


def select_frequent_patterns(keys: Array, max_count: int, min_count: int) -> Array:
    """Return the most frequent patterns among `keys`, which belong to one family.

    There are at most `max_count`, each with at least `min_count` occurrences. A pattern is represented by the
    minimum key over its symmetries.
    """
    unique_keys, counts = np.unique(keys[keys != UNKNOWN], return_counts=True)
    canonical_keys = [
        _apply_symmetries(chunk).min(0)
        for chunk in np.array_split(unique_keys, len(unique_keys) // 100_000 + 1)
    ]
    patterns, pattern_indices = np.unique(np.concatenate(canonical_keys), return_inverse=True)
    totals = np.bincount(pattern_indices, counts, len(patterns))
    order = np.argsort(-totals, kind="stable")[:max_count]
    return patterns[order[totals[order] >= min_count]]


@kernel
def _find_slot(table: Array, key: int) -> int:
    """Return the slot that holds `key`, or the empty slot for it, by linear probing.

    An entry is `key << INDEX_BITS | index + 1`, and 0 marks an empty slot.
    """
    mask = len(table) - 1
    slot = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) & mask
    while table[slot] != 0 and table[slot] >> INDEX_BITS != key:
        slot = (slot + 1) & mask
    return slot  # type: ignore[return-value]


@kernel
def find_pattern_index(table: Array, key: int) -> int:
    """Return the pattern's index in the vocabulary, or UNKNOWN."""
    return (table[_find_slot(table, key)] & (1 << INDEX_BITS) - 1) - 1


@kernel
def _insert_keys(table: Array, keys: Array) -> None:
    for index in range(len(keys)):
        table[_find_slot(table, keys[index])] = keys[index] << INDEX_BITS | index + 1


def build_table(vocabulary: Array) -> Array:
    table = np.zeros(1 << (16 * len(vocabulary) + 1).bit_length(), np.int64)
    for transformed in _apply_symmetries(vocabulary):
        _insert_keys(table, transformed)
    return table
