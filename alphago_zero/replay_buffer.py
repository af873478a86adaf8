"""The replay buffer, which samples positions uniformly from the most recent games on disk."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from alphago_zero.ownership import compute_final_ownership, orient_ownership
from alphago_zero.shogi_points import compute_point_values
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import allocate_stack_array
from alphakit.games.interface import MAX_LEGAL_ACTIONS, legal_actions
from alphakit.networks.encoding import Encoding
from alphakit.records.record import (
    POLICY_COLUMNS,
    VISIT_COLUMNS,
    GameColumns,
    convert_result_for_mover,
    locate_indices,
)
from alphakit.records.replay import MoveColumns, get_move_columns, replay_games


class TargetColumns(NamedTuple):
    """The columns of a `GameColumns` that a kernel needs to read the policy targets."""

    widths: Array
    width_starts: Array
    actions: Array
    action_starts: Array
    weights: Array


def get_target_columns(games: GameColumns) -> TargetColumns:
    """Return the stored policy targets if there are any, and otherwise the visit counts."""
    columns, starts = games.columns, games.starts
    widths, actions, weights = POLICY_COLUMNS if len(columns[POLICY_COLUMNS[0]]) else VISIT_COLUMNS
    return TargetColumns(columns[widths], starts(widths), columns[actions], starts(actions), columns[weights])


@kernel
def _write_policies(
    targets: TargetColumns, rows: Array, plies: Array, actions: Array, policies: Array
) -> None:
    for index in range(len(rows)):
        move_offset, offset = targets.width_starts[rows[index]], targets.action_starts[rows[index]]
        for width in targets.widths[move_offset : move_offset + plies[index]]:
            offset += width
        weights, total = targets.weights[offset : offset + targets.widths[move_offset + plies[index]]], 0
        for weight in weights:
            total += weight
        for column in range(len(weights)):
            actions[index, column] = targets.actions[offset + column]
            policies[index, column] = weights[column] / total


@kernel
def _skip_plies_without_target(targets: TargetColumns, rows: Array, plies: Array) -> None:
    """Convert `plies` from indices among a game's moves that have a target to indices among all its moves."""
    for index in range(len(rows)):
        ply = 0
        while ply <= plies[index]:
            plies[index] += int(targets.widths[targets.width_starts[rows[index]] + ply] == 0)
            ply += 1


@kernel
def _clear_legal_actions(positions: Array, mappings: Array, symmetries: Array, is_illegal: Array) -> None:
    actions = allocate_stack_array(np.int16, MAX_LEGAL_ACTIONS)
    for index in range(len(positions)):
        for action in actions[: legal_actions(positions[index], actions)]:
            is_illegal[index, mappings[symmetries[index], action]] = False


def get_search_policies(games: GameColumns, rows: Array, plies: Array) -> tuple[Array, Array]:
    """Return the actions of the policy target and their probabilities pi, each [batch, max_legal_actions]."""
    shape = (len(rows), games.game.max_legal_actions)
    actions, policies = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
    _write_policies(
        get_target_columns(games), rows.astype(np.int64), plies.astype(np.int64), actions, policies
    )
    return actions, policies


class _Shard(NamedTuple):
    games: GameColumns
    moves: MoveColumns
    targets: TargetColumns
    example_counts: Array
    """The number of moves of each game that are trained on."""
    skips_plies: bool
    ownership: Array | None


def _create_shard(games: GameColumns, *, has_ownership: bool) -> _Shard:
    targets, example_counts = get_target_columns(games), games.columns["moves_length"]
    if skips_plies := not targets.widths.all():
        example_counts = np.diff(np.concatenate([[0], np.cumsum(targets.widths > 0)])[targets.width_starts])
    ownership = compute_final_ownership(games) if has_ownership else None
    return _Shard(games, get_move_columns(games), targets, example_counts, skips_plies, ownership)


class ReplayBuffer:
    """Holds the most recent games. An example is a row of (shard, game, ply, symmetry) indices."""

    def __init__(
        self,
        capacity: int,
        encoding: Encoding,
        symmetries: int,
        one_hot_from: int | None = None,
        *,
        root_value_weight: float = 0.0,
        point_weight: float = 0.0,
        has_ownership: bool = False,
        has_illegal_mask: bool = False,
    ) -> None:
        """Create an empty buffer.

        Args:
            capacity: The number of most recent games that are sampled.
            encoding: The encoder of the input planes.
            symmetries: The number of symmetries to sample from. 1 disables augmentation.
            one_hot_from: The ply from which the policy target is the move played. None always uses visit
                counts.
            root_value_weight: The weight of the search's value in the value target.
            point_weight: The weight of shogi's points in the value target.
            has_ownership: Whether a batch includes the ownership target of Go.
            has_illegal_mask: Whether a batch ends with a mask of the illegal actions.
        """
        self.capacity, self._encoding, self._symmetry_count = capacity, encoding, symmetries
        self.one_hot_from, self._root_value_weight = one_hot_from, root_value_weight
        self._point_weight = point_weight
        self._has_ownership, self._has_illegal_mask = has_ownership, has_illegal_mask
        self._shards: list[_Shard] = []
        self._position_starts = self._game_starts = self._results = self._first_players = np.zeros(0)

    def add_games(self, games: GameColumns) -> None:
        """Append `games` as a shard, and evict expired shards. Only per-game scalars are held in memory."""
        self._shards.append(_create_shard(games, has_ownership=self._has_ownership))
        while sum(len(shard.games) for shard in self._shards[1:]) >= self.capacity:
            del self._shards[0]
        lengths = np.concatenate([shard.example_counts for shard in self._shards])
        self._results, self._first_players = (
            np.concatenate([shard.games.columns[name] for shard in self._shards])
            for name in ("result", "first_player")
        )
        self._position_starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        self._game_starts = np.cumsum([0, *(len(shard.games) for shard in self._shards)])

    def sample_examples(self, rng: np.random.Generator, count: int) -> Array:
        """Return [count, 4] examples, sampled uniformly over positions and sorted by shard."""
        starts, expired_count = self._position_starts, max(0, self._game_starts[-1] - self.capacity)
        game_indices, plies = locate_indices(
            starts, np.sort(rng.integers(starts[expired_count], starts[-1], count))
        )
        shards, rows = locate_indices(self._game_starts, game_indices)
        if any(shard.skips_plies for shard in self._shards):
            for shard, span in self._iterate_spans(shards):
                _skip_plies_without_target(shard.targets, rows[span], plies[span])
        return np.column_stack([shards, rows, plies, rng.integers(self._symmetry_count, size=count)])

    def _iterate_spans(self, shard_indices: Array) -> Iterator[tuple[_Shard, slice]]:
        """Yield each shard that occurs in the sorted `shard_indices`, with the slice of its occurrences."""
        bounds = np.searchsorted(shard_indices, np.arange(len(self._shards) + 1)).tolist()
        for shard, (start, end) in zip(self._shards, itertools.pairwise(bounds), strict=True):
            if start < end:
                yield shard, slice(start, end)

    def encode(self, examples: Array) -> tuple[Array, ...]:
        """Return the training batch for `examples`, which must be sorted by shard.

        Returns:
            The planes s [batch, rows, columns, channels], the actions that pi covers [batch, k], their
                probabilities pi [batch, k], the value targets [batch] and, if enabled, the ownership
                [batch, points] and the mask of illegal actions [batch, actions].
        """
        game, (shards, rows, plies, symmetries) = self._shards[0].games.game, np.ascontiguousarray(examples.T)
        positions, shape = np.empty(len(rows), game.position_class.dtype), (len(rows), game.max_legal_actions)
        actions, policies = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        game_indices, ownership = self._game_starts[shards] + rows, []
        first_players = self._first_players[game_indices]
        values = convert_result_for_mover(self._results[game_indices], first_players, plies)
        for shard, span in self._iterate_spans(shards):
            replay_games(positions[span], game.start, shard.moves, rows[span], plies[span])
            one_hot_from = (
                self.one_hot_from if len(shard.targets.widths) else 0
            )  # Expert games have no visits.
            if one_hot_from != 0:
                _write_policies(shard.targets, rows[span], plies[span], actions[span], policies[span])
            if one_hot_from is not None:
                one_hot_indices = span.start + np.flatnonzero(plies[span] >= one_hot_from)
                policies[one_hot_indices] = 0
                actions[one_hot_indices, 0] = shard.games.get_moves(
                    rows[one_hot_indices], plies[one_hot_indices]
                )
                policies[one_hot_indices, 0] = 1
            if self._root_value_weight and len(root_values := shard.games.columns["values"]):
                offsets = shard.games.starts("values")[rows[span]] + plies[span]
                values[span] += self._root_value_weight * (root_values[offsets] - values[span])
            if self._point_weight:
                point_values = compute_point_values(shard.games, shard.moves, rows[span], plies[span])
                values[span] += self._point_weight * (point_values - values[span])
            if shard.ownership is not None:
                ownership.append(shard.ownership[rows[span]])
        width = -(-np.count_nonzero(policies.any(0)) // 16) * 16  # Each width needs its own CUDA graph.
        transformed_actions = game.symmetries[symmetries[:, None], actions[:, :width]].astype(np.int64)
        batch: tuple[Array, ...] = (
            self._encoding(game, positions, symmetries),
            transformed_actions,
            policies[:, :width],
            values,
        )
        if ownership:
            movers = (first_players + plies) % 2
            batch += (orient_ownership(game, np.concatenate(ownership), movers, symmetries),)
        if self._has_illegal_mask:
            is_illegal = np.ones((len(rows), game.action_count), bool)
            _clear_legal_actions(positions, game.symmetries, symmetries, is_illegal)
            batch += (is_illegal,)
        return batch
