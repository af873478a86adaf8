"""A self-play actor: one thread's games, which a kernel searches, plays, logs and restarts.

Every slot adds its leaves to every batch, so the batches stay full. A slot plays its move as soon as its own
search ends, and starts its next game as soon as one ends. Python runs once for each batch, never for a move.
A slot's games depend only on the seed and on the number of batches, not on the other slots.
"""

import threading
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from alphago_zero.move_log import (
    MOVES,
    MoveLog,
    assemble_games,
    create_move_log,
    enlarge_move_log,
    has_free_capacity,
    log_move,
)
from alphago_zero.player import ZeroAgent, ZeroPlayer
from alphago_zero.puct import VisitCountTarget
from alphago_zero.tree_search import (
    SearchBuffers,
    expand_and_back_up,
    get_resignation_value,
    queue_leaves,
    select_move,
)
from alphakit.arena.adjudication import compute_board_result
from alphakit.arena.player import GameBatch
from alphakit.arena.slots import MOVE_CAP, RESIGNATION, RULES
from alphakit.core.arrays import Array
from alphakit.core.compiled import Bool, Float64, Int32, Int64, Record, kernel
from alphakit.core.dispatch import specialize_kernel
from alphakit.core.random import Rng, mix_bits, sample_uniform
from alphakit.games.interface import (
    NO_ACTION,
    Position,
    copy_position,
    is_over,
    move_count,
    play,
    to_play,
)
from alphakit.records.record import GameRecord
from alphakit.search.agent import create_tree_memory_error
from alphakit.search.tree import advance_tree, reset_tree

LOG_IS_FULL, TREE_IS_FULL = -1, -2


class GameInProgress(NamedTuple):
    """The state of a slot between two actors. The search trees are not part of it."""

    record: GameRecord
    """Its `index` is slot + n * slot count, for the slot's game n."""
    rng_state: int


class Slot(Record):
    game_index: Int64
    is_searching: Bool
    is_fast_search: Bool


class ActorState(Record):
    seed: Annotated[np.uint64, np.uint64]
    total_slot_count: Int64  # Over all actors and ranks.
    played_out_fraction: Float64
    resign_below: Float64
    fast_fraction: Float64
    simulations: Int32
    fast_simulations: Int32
    max_moves: Int32
    keeps_visits: Bool
    stores_policy: Bool
    batch_index: Int64
    evaluation_count: Int64
    simulation_count: Int64
    next_slot: Int64  # The slot at which an interrupted call of `_fill_batch` continues.
    queued_count: Int64


@kernel
def may_resign(game_index: int, total_slot_count: int, played_out_fraction: float) -> bool:
    """Return False for an evenly spaced `played_out_fraction` of each slot's games."""
    phase = game_index // total_slot_count + game_index % total_slot_count
    return int((phase + 1) * played_out_fraction) == int(phase * played_out_fraction)


@kernel
def compute_game_seed(seed: np.uint64, game_index: int) -> np.uint64:
    return mix_bits(seed ^ mix_bits(game_index + 1))


@kernel
def _end_game(
    state: ActorState, slot: Slot, position: Position, start: Position, rng: Rng, entry: Any
) -> None:
    """Write the game's result to the log `entry`, and start the slot's next game."""
    if entry.action == NO_ACTION:
        entry.ending, entry.result = RESIGNATION, -1.0 if to_play(position) == 0 else 1.0
    else:
        entry.ending = MOVE_CAP if move_count(position) == state.max_moves else RULES
        entry.result = compute_board_result(position)
    slot.game_index += state.total_slot_count
    rng.state = compute_game_seed(state.seed, slot.game_index)
    copy_position(position, start)


class ActorBuffers(NamedTuple):
    """Each field after the second is an array of one record, which Python passes faster than a record."""

    slots: Array
    copy_buffer: Array  # See `keep_subtree`.
    state: Array
    start: Array
    params: Array
    interior_selection: Array
    policy_target: Array


@kernel
def _restore_slots(actor: ActorBuffers, search: SearchBuffers, moves: Array, move_starts: Array) -> None:
    """Give each slot an empty tree, and the position after its part of `moves`."""
    for index, position in enumerate(search.positions):
        reset_tree(search.trees[index], search.tree_states[index])
        copy_position(position, actor.start[0])
        for action in moves[move_starts[index] : move_starts[index + 1]]:
            play(position, action)


@kernel
def _play_move(
    state: ActorState, actor: ActorBuffers, search: SearchBuffers, log: MoveLog, index: int
) -> None:
    """Play the move of the slot's finished search, or resign, and log it."""
    slot, position, tree = actor.slots[index], search.positions[index], search.trees[index]
    value, action = get_resignation_value(tree), NO_ACTION
    if value >= state.resign_below or not may_resign(
        slot.game_index, state.total_slot_count, state.played_out_fraction
    ):
        action = select_move(search, actor.params[0], index)
        play(position, action)
    has_policy = state.stores_policy and not slot.is_fast_search
    entry = log_move(log, tree, action, actor.policy_target[0], has_policy)
    entry.slot, entry.batch_index, entry.value = index, state.batch_index, value
    if action == NO_ACTION or is_over(position):
        _end_game(state, slot, position, actor.start[0], search.rngs[index], entry)
        reset_tree(tree, search.tree_states[index])
    else:
        advance_tree(tree, search.tree_states[index], action, actor.copy_buffer, state.keeps_visits)
    slot.is_searching = False


@kernel
def _fill_batch(actor: ActorBuffers, search: SearchBuffers, log: MoveLog) -> int:
    """Apply the last batch's outputs, and advance each slot until it has queued a leaf.

    Return the number of queued leaves or TREE_IS_FULL. After LOG_IS_FULL, call it again with a larger log.
    """
    state: ActorState = actor.state[0]
    if state.next_slot == len(actor.slots):
        expand_and_back_up(search, state.queued_count)
        state.next_slot = state.queued_count = 0
    while state.next_slot < len(actor.slots):
        index = state.next_slot
        slot, tree_state = actor.slots[index], search.tree_states[index]
        if not slot.is_searching:  # Playout cap randomization (Wu 2019, section 3.1).
            slot.is_fast_search = state.fast_fraction > 0 and (
                sample_uniform(search.rngs[index]) < state.fast_fraction
            )
        simulation_count = state.fast_simulations if slot.is_fast_search else state.simulations
        if not slot.is_searching:
            slot.is_searching, tree_state.remaining_simulations = True, simulation_count
        state.simulation_count += tree_state.remaining_simulations
        queued_count = queue_leaves(
            search,
            actor.params[0],
            actor.interior_selection[0],
            index,
            simulation_count,
            not slot.is_fast_search,
            state.queued_count,
        )
        state.simulation_count -= tree_state.remaining_simulations
        if queued_count > state.queued_count:
            state.next_slot, state.queued_count = index + 1, queued_count
        elif tree_state.remaining_simulations > 0:
            return TREE_IS_FULL
        elif has_free_capacity(log):
            _play_move(state, actor, search, log, index)
        else:
            return LOG_IS_FULL
    state.batch_index += 1
    state.evaluation_count += state.queued_count
    return state.queued_count


class ActorResult(NamedTuple):
    games: list[GameInProgress]
    finished: list[tuple[int, GameRecord]]
    """Each finished game, after the index of the batch at which it ended."""
    move_count: int
    simulation_count: int
    evaluation_count: int


def run_actor(
    player: ZeroPlayer,
    seed: int,
    total_slot_count: int,
    games: Sequence[GameInProgress],
    batch_count: int,
    stop_event: threading.Event,
) -> ActorResult:
    """Continue `games` for `batch_count` batches, or fewer if `stop_event` is set.

    Args:
        player: A player that has `self_play` settings.
        total_slot_count: The number of games in progress over all actors and ranks.
    """
    game, settings, records = player.game, player.self_play, [record for record, _ in games]
    assert settings is not None
    game_batch, slots = GameBatch(game, len(games)), Slot.array(len(games))
    agent, log = ZeroAgent(player, game_batch), create_move_log(len(games))
    game_batch.rngs["state"] = [rng_state for _, rng_state in games]
    slots["game_index"], parts = [record.index for record in records], player.parts
    stores_policy = settings.fast_fraction > 0 or parts.policy_target.dtype != VisitCountTarget.dtype
    state = ActorState.new(
        seed=seed,
        total_slot_count=total_slot_count,
        played_out_fraction=settings.resignation.played_out,
        resign_below=player.resign_below,
        fast_fraction=settings.fast_fraction,
        simulations=player.simulations,
        fast_simulations=min(settings.fast_simulations, player.simulations),
        max_moves=game.max_moves,
        keeps_visits=player.reuses_tree,
        stores_policy=stores_policy,
    )
    single_records = (state, game.start, player.params, parts.interior_selection, parts.policy_target)
    buffers = ActorBuffers(slots, agent.copy_buffer, *(np.array([x], x.dtype) for x in single_records))
    search = agent.prepare_buffers(player.simulations + batch_count * player.search.leaf_batch)
    moves = [record.moves for record in records]
    _restore_slots(buffers, search, np.concatenate(moves, dtype=np.int16), np.cumsum([0, *map(len, moves)]))
    fill_batch = specialize_kernel(_fill_batch, buffers, search, log)
    for _ in range(batch_count):
        while (leaf_count := fill_batch(buffers, search, log)) == LOG_IS_FULL:
            log = enlarge_move_log(log)
        if leaf_count == TREE_IS_FULL:
            raise create_tree_memory_error(player.simulations)
        agent.inference_batch.evaluate(leaf_count)
        if stop_event.is_set():
            break
    unfinished, finished = assemble_games(log, records, total_slot_count, has_policy=stores_policy)
    return ActorResult(
        list(map(GameInProgress, unfinished, game_batch.rngs["state"].tolist(), strict=True)),
        finished,
        int(log.lengths[MOVES]),
        int(buffers.state["simulation_count"][0]),
        int(buffers.state["evaluation_count"][0]),
    )
