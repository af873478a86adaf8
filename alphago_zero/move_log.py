"""The log to which an actor's kernel appends every move, and its conversion to game records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from alphago_zero.proofs import find_winning_edge
from alphago_zero.search_parts import write_policy_target
from alphakit.core.arrays import Array
from alphakit.core.compiled import Float32, Int16, Int32, Int64, Record, kernel
from alphakit.core.intrinsics import allocate_stack_array
from alphakit.games.interface import MAX_LEGAL_ACTIONS, NO_ACTION
from alphakit.records.record import Ending, GameRecord
from alphakit.search.tree import NO_EDGE, ROOT, get_children

INITIAL_MOVES_PER_SLOT = 80
MOVES, VISITS, POLICY = range(3)


class LoggedMove(Record):
    batch_index: Int64
    slot: Int32
    value: Float32
    result: Float32
    action: Int16  # NO_ACTION for a resignation.
    ending: Int16  # An `Ending`, or 0 if the game continues.
    visit_width: Int16
    policy_width: Int16


class WeightedAction(Record):
    weight: Int32
    action: Int16


class MoveLog(NamedTuple):
    lengths: Array  # The number of rows in use in each of the next three arrays.
    moves: Array  # Of `LoggedMove`, in the order of play.
    visits: Array  # Of `WeightedAction`: `visit_width` rows for each move.
    policy: Array  # Likewise, with `policy_width` rows.


def create_move_log(slot_count: int) -> MoveLog:
    move_count = INITIAL_MOVES_PER_SLOT * slot_count
    tables = (WeightedAction.array(MAX_LEGAL_ACTIONS + 32 * move_count) for _ in (VISITS, POLICY))
    return MoveLog(np.zeros(3, np.int64), LoggedMove.array(move_count), *tables)


def enlarge_move_log(log: MoveLog) -> MoveLog:
    """Return a copy of `log` in which each array that is more than half full has twice the capacity."""
    arrays = (
        np.concatenate([array, np.zeros_like(array)])
        if 2 * (length + MAX_LEGAL_ACTIONS) > len(array)
        else array
        for length, array in zip(log.lengths, log[1:], strict=True)
    )
    return MoveLog(log.lengths, *arrays)


@kernel
def has_free_capacity(log: MoveLog) -> bool:
    """Return whether any move fits in `log`."""
    return (
        log.lengths[MOVES] < len(log.moves)
        and log.lengths[VISITS] + MAX_LEGAL_ACTIONS <= len(log.visits)
        and log.lengths[POLICY] + MAX_LEGAL_ACTIONS <= len(log.policy)
    )


@kernel
def _write_weighted_actions(children: Array, weights: Array, rows: Array) -> int:
    """Write the actions that have a positive weight to the start of `rows`, and return their count."""
    width = 0
    for index, edge in enumerate(children):
        if weights[index] > 0:
            rows[width].action, rows[width].weight = edge.action, weights[index]
            width += 1
    return width


@kernel
def log_move(log: MoveLog, tree: Array, action: int, policy_target: Any, has_policy: bool) -> LoggedMove:
    """Append `action` with the root's visit counts and, if `has_policy`, its policy target."""
    entry: LoggedMove = log.moves[log.lengths[MOVES]]
    entry.action = action
    log.lengths[MOVES] += 1
    if action == NO_ACTION:
        return entry
    children, weights = get_children(tree, ROOT), allocate_stack_array(np.int32, MAX_LEGAL_ACTIONS)
    for index, edge in enumerate(children):
        weights[index] = edge.visits
    entry.visit_width = _write_weighted_actions(children, weights, log.visits[log.lengths[VISITS] :])
    log.lengths[VISITS] += entry.visit_width
    if has_policy:
        winning_edge = find_winning_edge(tree, ROOT)
        if winning_edge == NO_EDGE:
            write_policy_target(policy_target, tree, weights)
        else:
            weights[:] = 0
            weights[winning_edge - tree[ROOT].first_child] = 1
        entry.policy_width = _write_weighted_actions(children, weights, log.policy[log.lengths[POLICY] :])
        log.lengths[POLICY] += entry.policy_width
    return entry


@kernel
def _reorder_rows(rows: Array, starts: Array, order: Array, actions: Array, weights: Array) -> None:
    """Concatenate the rows from `starts[move]` to `starts[move + 1]`, for each move in `order`."""
    offset = 0
    for move in order:
        for row in rows[starts[move] : starts[move + 1]]:
            actions[offset], weights[offset] = row.action, row.weight
            offset += 1


def _compute_starts(widths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(widths, dtype=np.int64)])


def _reorder_table(rows: Array, widths: Array, order: Array) -> tuple[Array, Array, list[int]]:
    """Return the actions and weights of the moves in `order`, and the offset of each of those moves."""
    starts = _compute_starts(widths)
    actions, weights = np.empty(starts[-1], np.int16), np.empty(starts[-1], np.int32)
    _reorder_rows(rows, starts, order, actions, weights)
    return actions, weights, _compute_starts(widths[order]).tolist()


class LoggedGames(NamedTuple):
    unfinished: list[GameRecord]
    """The game in progress in each slot."""
    finished: list[tuple[int, GameRecord]]
    """Each finished game, after the index of the batch at which it ended."""


def assemble_games(
    log: MoveLog, records: Sequence[GameRecord], index_stride: int, *, has_policy: bool
) -> LoggedGames:
    """Append the logged moves to `records`, which are the slots' games from before the log began.

    A slot's next game has the `index` of its previous one plus `index_stride`.
    """
    moves = log.moves[: log.lengths[MOVES]]
    order = np.argsort(moves["slot"], kind="stable")
    visit_actions, visit_counts, visit_starts = _reorder_table(log.visits, moves["visit_width"], order)
    policy_actions, policy_weights, policy_starts = _reorder_table(log.policy, moves["policy_width"], order)
    columns = {name: moves[name][order] for name in LoggedMove.dtype.names or ()}
    is_last = (columns["ending"] > 0) | (np.diff(columns["slot"], append=-1) != 0)
    games, start = LoggedGames(list(records), []), 0
    for last in np.flatnonzero(is_last).tolist():
        slot, ending = int(columns["slot"][last]), Ending(int(columns["ending"][last]))
        end = last + (ending != Ending.RESIGNATION)
        plies, visit_rows = slice(start, end), slice(visit_starts[start], visit_starts[end])
        policy_rows = slice(policy_starts[start], policy_starts[end])
        sequences: dict[str, Any] = {
            "moves": columns["action"][plies],
            "values": columns["value"][plies],
            "visit_widths": columns["visit_width"][plies],
            "visit_actions": visit_actions[visit_rows],
            "visit_counts": visit_counts[visit_rows],
        }
        if has_policy:
            sequences["policy_widths"] = columns["policy_width"][plies]
            sequences["policy_actions"] = policy_actions[policy_rows]
            sequences["policy_weights"] = policy_weights[policy_rows]
        previous = games.unfinished[slot]
        if len(previous.moves):
            sequences = {name: np.concatenate([getattr(previous, name), x]) for name, x in sequences.items()}
        games.unfinished[slot] = record = GameRecord(komi=previous.komi, index=previous.index, **sequences)
        if ending:
            record.ending, record.result = ending, float(columns["result"][last])
            games.finished.append((int(columns["batch_index"][last]), record))
            games.unfinished[slot] = GameRecord(
                np.zeros(0, np.int16), komi=record.komi, index=record.index + index_stride
            )
        start = last + 1
    return games
