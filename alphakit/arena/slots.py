"""The per-slot state of the game runner, and the kernels that update it for a whole batch in one call."""

from typing import NamedTuple

import numpy as np

from alphakit.arena.adjudication import compute_board_result
from alphakit.arena.player import RESIGNATION_VALUE
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.games.interface import copy_position, is_over, play, to_play
from alphakit.records.record import Ending

RULES, RESIGNATION, MOVE_CAP = map(int, (Ending.RULES, Ending.RESIGNATION, Ending.MOVE_CAP))


class SlotTable(NamedTuple):
    """Every array has one row per slot."""

    moves: Array
    """int16 [slots, max_moves]."""
    ply_counts: Array
    turns: Array
    """int8 [slots, max_moves]. Ply p belongs to the player `turns[slot, p % turn_periods[slot]]`."""
    turn_periods: Array
    """0 if the slot has no game."""
    may_resign: Array
    endings: Array
    """The `Ending` of a finished game."""
    results: Array
    """The result of a finished game for player 0, without adjudication."""


def create_slot_table(slot_count: int, max_moves: int) -> SlotTable:
    return SlotTable(
        moves=np.zeros((slot_count, max_moves), np.int16),
        ply_counts=np.zeros(slot_count, np.int64),
        turns=np.zeros((slot_count, max_moves), np.int8),
        turn_periods=np.zeros(slot_count, np.int64),
        may_resign=np.zeros(slot_count, bool),
        endings=np.zeros(slot_count, np.int64),
        results=np.zeros(slot_count),
    )


@kernel
def reset_positions(positions: Array, slots: Array, start: Array) -> None:
    """Copy `start[0]` to each of `slots`. From Python, an array is faster to pass than a record."""
    for slot in slots:
        copy_position(positions[slot], start[0])


@kernel
def select_batch(table: SlotTable, waiting_counts: Array, slots: Array) -> tuple[int, int]:
    """Return the index of the player who is to move in the most slots, and the size of that player's batch.

    Args:
        waiting_counts: [players], a scratch buffer.
        slots: Receives the slots of the batch. Its length is the maximum batch size.
    """
    waiting_counts[:] = 0
    for slot, period in enumerate(table.turn_periods):
        if period:
            waiting_counts[table.turns[slot, table.ply_counts[slot] % period]] += 1
    player_index, batch_size = 0, 0
    for index, waiting_count in enumerate(waiting_counts):
        if waiting_count > waiting_counts[player_index]:
            player_index = index
    for slot, period in enumerate(table.turn_periods):
        if (
            period
            and batch_size < len(slots)
            and table.turns[slot, table.ply_counts[slot] % period] == player_index
        ):
            slots[batch_size] = slot
            batch_size += 1
    return player_index, batch_size


@kernel
def apply_policy_output(
    table: SlotTable,
    positions: Array,
    slots: Array,
    actions: Array,
    values: Array,
    resign_below: float,
    finished_slots: Array,
) -> int:
    """Resign or play `actions[i]` in `slots[i]`, and return the number of games that this finishes.

    Their slots are written to `finished_slots`. The other entries move to the start of `slots` and `actions`.
    """
    finished_count = 0
    for index, slot in enumerate(slots):
        position, action, value = positions[slot], actions[index], values[index]
        if value == RESIGNATION_VALUE or (table.may_resign[slot] and value < resign_below):
            table.endings[slot], table.results[slot] = RESIGNATION, -1.0 if to_play(position) == 0 else 1.0
        else:
            table.moves[slot, table.ply_counts[slot]] = action
            table.ply_counts[slot] += 1
            play(position, action)
            if not is_over(position):
                slots[index - finished_count], actions[index - finished_count] = slot, action
                continue
            table.endings[slot] = MOVE_CAP if table.ply_counts[slot] == table.moves.shape[1] else RULES
            table.results[slot] = compute_board_result(position)
        finished_slots[finished_count] = slot
        finished_count += 1
    return finished_count
