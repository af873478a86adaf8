"""Build the vocabulary from expert games, and fit both policies by SGD on the log likelihood."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from alphago.patterns.cells import DIAMOND_CELLS, OFFSETS, Cells, play_and_update, read_board
from alphago.patterns.features import (
    FIRST_PATTERN,
    Features,
    compute_diamond_key,
    compute_nakade_key,
    compute_response_key,
    compute_square_key,
    score_moves,
)
from alphago.patterns.policies import PatternPolicies
from alphago.patterns.vocabulary import (
    DIAMOND,
    NAKADE,
    NAKADE_PATTERNS,
    OFFSET_INDEX_SHIFT,
    RESPONSE,
    SQUARE,
    UNKNOWN,
    build_table,
    select_frequent_patterns,
)
from alphago.settings import PatternSettings
from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array
from alphakit.core.progress import Progress
from alphakit.core.seeds import create_rng
from alphakit.games.go.board import CELLS, FIRST_POINT, PASS, get_end_point
from alphakit.games.go.position import GoPosition, convert_action_to_point
from alphakit.records.record import GameColumns
from alphakit.records.replay import MoveColumns, get_move_columns, set_up_game

GAMES_PER_CALL = 64


class LinearPolicy(NamedTuple):
    table: Array
    weights: Array
    is_tree_policy: bool


@kernel
def _write_move_keys(start: GoPosition, games: MoveColumns, rows: Array, keys: Array) -> None:
    """Write to `keys` [families, moves] the pattern keys of every move of the games in `rows`."""
    position, cell_grid, column = allocate_on_stack(start), allocate_on_stack(Cells), 0
    board = position.board
    for row in rows:
        set_up_game(position, start, games, row)
        read_board(cell_grid, board)
        for action in games.moves[games.move_starts[row] : games.move_starts[row + 1]]:
            point = convert_action_to_point(board, action)
            if point != PASS:
                keys[SQUARE, column] = compute_square_key(cell_grid, board, point)
                keys[DIAMOND, column] = compute_diamond_key(cell_grid, board, point)
                keys[NAKADE, column] = compute_nakade_key(board, point)
                for offset_index in range(DIAMOND_CELLS):
                    if board.last_move != PASS and board.last_move + OFFSETS[offset_index] == point:
                        keys[RESPONSE, column] = (
                            compute_response_key(cell_grid, board) | offset_index << OFFSET_INDEX_SHIFT
                        )
            play_and_update(cell_grid, board, point)
            column += 1


@kernel
def _fit_games(
    start: GoPosition, games: MoveColumns, rows: Array, policy: LinearPolicy, learning_rate: float
) -> tuple[int, int]:
    """Take one SGD step per move of the games in `rows`; a `learning_rate` of 0 only evaluates.

    Return the number of correctly predicted moves and the total number of moves, excluding passes.
    """
    position, cell_grid, features = (
        allocate_on_stack(start),
        allocate_on_stack(Cells),
        allocate_on_stack(Features),
    )
    board, move_scores = position.board, allocate_stack_array(np.float32, CELLS)
    correct_count = move_count = 0
    for row in rows:
        set_up_game(position, start, games, row)
        read_board(cell_grid, board)
        for action in games.moves[games.move_starts[row] : games.move_starts[row + 1]]:
            expert_point = convert_action_to_point(board, action)
            if expert_point != PASS:
                score_moves(
                    move_scores,
                    features,
                    cell_grid,
                    board,
                    policy.table,
                    policy.weights,
                    policy.is_tree_policy,
                )
                best_point = FIRST_POINT
                for point in range(FIRST_POINT, get_end_point(board)):
                    best_point = point if move_scores[point] > move_scores[best_point] else best_point
                correct_count, move_count = correct_count + int(best_point == expert_point), move_count + 1
                if learning_rate > 0 and move_scores[expert_point] > -math.inf:
                    max_logit, total = move_scores[best_point], 0.0
                    for point in range(FIRST_POINT, get_end_point(board)):
                        move_scores[point] = (
                            np.exp(move_scores[point] - max_logit) if move_scores[point] > -math.inf else 0
                        )
                        total += move_scores[point]
                    for index in range(features.count):
                        point = features.points[index]
                        policy.weights[features.indices[index]] += learning_rate * (
                            int(point == expert_point) - move_scores[point] / total
                        )
            play_and_update(cell_grid, board, expert_point)
    return correct_count, move_count


def _sample_training_order(games: GameColumns, position_count: int, seed: int) -> Array:
    """Return game indices, shuffled for each epoch, whose games total at least `position_count` positions."""
    rng, lengths = create_rng(seed), games.columns["moves_length"]
    rows = np.concatenate(
        [rng.permutation(len(games)) for _ in range(math.ceil(position_count / games.position_count))]
    )
    return rows[: np.searchsorted(np.cumsum(lengths[rows]), position_count) + 1]


def build_vocabulary(games: GameColumns, rows: Array, settings: PatternSettings) -> Array:
    """Return the vocabulary: the patterns that experts played most often in these games."""
    keys = np.full((4, games.columns["moves_length"][rows].sum()), UNKNOWN, np.int64)
    _write_move_keys(games.game.start, get_move_columns(games), rows, keys)
    limits = {
        SQUARE: settings.square_patterns,
        RESPONSE: settings.diamond_patterns,
        NAKADE: NAKADE_PATTERNS,
        DIAMOND: settings.diamond_patterns,
    }
    return np.concatenate(
        [
            select_frequent_patterns(keys[family], max_count, settings.min_count)
            for family, max_count in limits.items()
        ]
    )


def train_patterns(games: GameColumns, settings: PatternSettings, seed: int) -> PatternPolicies:
    rows = _sample_training_order(games, settings.positions, seed)
    vocabulary = build_vocabulary(games, rows[: len(games)], settings)
    table, columns = build_table(vocabulary), get_move_columns(games)

    def fit_policy(is_tree_policy: bool) -> Array:
        policy = LinearPolicy(table, np.zeros(FIRST_PATTERN + len(vocabulary), np.float32), is_tree_policy)
        for start_index in range(0, len(rows), GAMES_PER_CALL):
            batch_rows = rows[start_index : start_index + GAMES_PER_CALL]
            _fit_games(
                games.game.start,
                columns,
                batch_rows,
                policy,
                settings.learning_rate * (1 - start_index / len(rows)),
            )
            progress.advance(len(batch_rows))
        return policy.weights

    with (
        Progress("pattern policies", 2 * len(rows), "games") as progress,
        ThreadPoolExecutor(hardware.get_thread_count()) as pool,
    ):
        return PatternPolicies(vocabulary, *pool.map(fit_policy, (False, True)))


def score_patterns(policies: PatternPolicies, games: GameColumns) -> dict[str, float]:
    """Return each policy's top-move accuracy over every move but the passes."""
    table, columns, rows = build_table(policies.vocabulary), get_move_columns(games), np.arange(len(games))
    scores: dict[str, float] = {}
    for name, weights, is_tree_policy in (
        ("rollout", policies.rollout_weights, False),
        ("tree", policies.tree_weights, True),
    ):
        correct_count, move_count = _fit_games(
            games.game.start, columns, rows, LinearPolicy(table, weights, is_tree_policy), 0.0
        )
        scores |= {"positions": move_count, f"{name}_accuracy": correct_count / move_count}
    return scores
