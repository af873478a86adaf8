"""The rules of shogi, as an implementation of the game interface.

An action is `139 * square + plane` (Silver et al. 2018, Table S2). The square is where the piece
starts or is dropped, counted from the top left; White sees the board rotated by 180 degrees.

    planes 0-63     8 * direction + distance - 1
    planes 64-65    the knight's moves, to the right and to the left
    planes 66-131   the same 66 moves with promotion
    planes 132-138  drops of a pawn, lance, knight, silver, gold, bishop or rook

A setup is 81 squares (see `set_up_board`), then the 7 counts of each hand, and the plies already played.
"""

from typing import Annotated

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Bool, Record, implements, kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array, copy_record
from alphakit.games import interface
from alphakit.games.pieces.board import (
    DIAGONAL,
    EMPTY,
    LINES,
    MAX_PIECE_MOVES,
    NE,
    NNE,
    NNW,
    NW,
    OFFSETS,
    STRAIGHT,
    Board,
    CheckAndPinMasks,
    Move,
    N,
    encode_piece_pair,
    find_checks_and_pins,
    get_piece_kind,
    is_in_check,
    is_owned_by,
    move_piece,
    set_piece,
    set_up_board,
    write_piece_moves,
)
from alphakit.games.pieces.history import STEPS, History, count_occurrences, push_history
from alphakit.games.pieces.turns import has_no_legal_move, implement_turns
from alphakit.games.pieces.views import compute_plane_offsets, create_views

PAWN, LANCE, KNIGHT, SILVER, GOLD, BISHOP, ROOK, KING = range(8)
HAND_KINDS = 7
PROMOTED = np.array(
    [8, 9, 10, 11, GOLD, 12, 13, KING, 8, 9, 10, 11, 12, 13]
)  # The promoted kind of each kind.
UNPROMOTED = np.array([*range(8), PAWN, LANCE, KNIGHT, SILVER, BISHOP, ROOK])
GOLD_STEPS = (*STRAIGHT, NE, NW)
PIECES = np.array(
    [
        encode_piece_pair(PAWN, steps=[N]),
        encode_piece_pair(LANCE, slides=[N]),
        encode_piece_pair(KNIGHT, steps=(NNE, NNW)),
        encode_piece_pair(SILVER, steps=(N, *DIAGONAL)),
        encode_piece_pair(GOLD, steps=GOLD_STEPS),
        encode_piece_pair(BISHOP, slides=DIAGONAL),
        encode_piece_pair(ROOK, slides=STRAIGHT),
        encode_piece_pair(KING, steps=LINES),
        *(encode_piece_pair(PROMOTED[kind], steps=GOLD_STEPS) for kind in (PAWN, LANCE, KNIGHT, SILVER)),
        encode_piece_pair(PROMOTED[BISHOP], steps=STRAIGHT, slides=DIAGONAL),
        encode_piece_pair(PROMOTED[ROOK], steps=DIAGONAL, slides=STRAIGHT),
    ]
)
TOTAL_PIECE_COUNTS = np.array([18, 4, 4, 4, 4, 2, 2])
IMMOBILE_ROW_COUNTS = np.array([1, 1, 2] + [0] * 11)  # By kind: the last rows, from which it has no move.
ZONE_ROWS = 3
IMPASSE_POINTS = np.array([1, 1, 1, 1, 1, 5, 5, 0])[UNPROMOTED]
PIECE_VALUES = np.array([1.0, 3, 4, 5, 6, 8, 10, 0, 6, 6, 6, 6, 11, 13])

POINTS, SQUARES, DIRECTIONS = VIEWS = create_views(9, keep_files=False)
KNIGHT_PLANES, PROMOTIONS, DROPS, MOVE_PLANES = 64, 66, 132, 139
_MOVES = [(direction, distance) for direction in LINES for distance in range(1, 9)] + [(NNE, 1), (NNW, 1)]
PLANE_MOVES = 2 * _MOVES + [(N, 0)] * HAND_KINDS
PLANE_OFFSETS = compute_plane_offsets(VIEWS, PLANE_MOVES)
MAX_ACTIONS = 593


class ShogiPosition(Record):
    board: Board
    history: History
    hands: Annotated[Array, np.int8, 2, HAND_KINDS]
    past_hands: Annotated[Array, np.int8, STEPS, 2, HAND_KINDS]  # A ring buffer, as in `History`.
    consecutive_checks: Annotated[Array, np.int32, 2]  # The consecutive checks given by each player.
    may_declare: Bool


@kernel
def _is_pawn_drop_mate(board: Board, point: int) -> bool:
    """Return whether a pawn drop at `point` is checkmate. It is a contact check, so no drop can block it."""
    next_board, masks = allocate_on_stack(Board), allocate_on_stack(CheckAndPinMasks)
    copy_record(next_board, board)
    set_piece(next_board, point, PIECES[PAWN, board.player])
    next_board.player = 1 - board.player
    find_checks_and_pins(next_board, masks)
    return write_piece_moves(next_board, masks, allocate_stack_array(Move, MAX_PIECE_MOVES)) == 0


@kernel
def _add_drops(board: Board, hand: Array, masks: CheckAndPinMasks, actions: Array, count: int) -> int:
    player = board.player
    drop_squares, drop_square_count, pawn_files = allocate_stack_array(np.int64, 81), 0, 0
    for square in range(81):
        point = POINTS[player, square]
        drop_squares[drop_square_count] = square
        drop_square_count += int((board.squares[point] == EMPTY) & masks.targets[point])
        pawn_files |= int(board.squares[point] == PIECES[PAWN, player]) << square % 9
    checking_point = board.kings[1 - player] - OFFSETS[DIRECTIONS[player, N]]
    for kind in range(HAND_KINDS):
        for square in drop_squares[: drop_square_count if hand[kind] else 0]:
            if square < 9 * IMMOBILE_ROW_COUNTS[kind]:
                continue
            if kind == PAWN and (
                pawn_files >> square % 9 & 1
                or (POINTS[player, square] == checking_point and _is_pawn_drop_mate(board, checking_point))
            ):
                continue
            actions[count] = MOVE_PLANES * square + DROPS + kind
            count += 1
    return count


@implements(interface.legal_actions, ShogiPosition)
def _write_legal_actions(position: ShogiPosition, actions: Array) -> int:
    board, masks, moves = (
        position.board,
        allocate_on_stack(CheckAndPinMasks),
        allocate_stack_array(Move, MAX_PIECE_MOVES),
    )
    find_checks_and_pins(board, masks)
    player, count = board.player, 0
    for move in moves[: write_piece_moves(board, masks, moves)]:
        kind, view_direction = get_piece_kind(board.squares[move.origin]), DIRECTIONS[player, move.direction]
        origin, target = SQUARES[player, move.origin], SQUARES[player, move.target]
        plane = (
            8 * view_direction + move.distance - 1
            if view_direction < 8
            else KNIGHT_PLANES + (view_direction == NNW)
        )
        if target >= 9 * IMMOBILE_ROW_COUNTS[kind]:
            actions[count] = MOVE_PLANES * origin + plane
            count += 1
        if min(origin, target) < 9 * ZONE_ROWS and PROMOTED[kind] != kind:
            actions[count] = MOVE_PLANES * origin + PROMOTIONS + plane
            count += 1
    for hand_count in position.hands[player]:
        if hand_count:
            return _add_drops(board, position.hands[player], masks, actions, count)
    return count


@kernel
def _record_position(position: ShogiPosition) -> None:
    """Push the position to the history. Only player 0's hand is hashed, since it determines the other."""
    packed_hand, stored_hands = 0, position.past_hands[position.history.ply % STEPS]
    for kind in range(HAND_KINDS):
        packed_hand = packed_hand << 5 | int(position.hands[0, kind])
        stored_hands[0, kind], stored_hands[1, kind] = position.hands[0, kind], position.hands[1, kind]
    push_history(position.history, position.board, packed_hand)


@implements(interface.set_up, ShogiPosition)
def _set_up_position(position: ShogiPosition, setup: Array, first_player: int, komi: float) -> None:
    if len(setup):
        set_up_board(position.board, PIECES, KING, setup)
        for index in range(2 * HAND_KINDS):
            position.hands[index // HAND_KINDS, index % HAND_KINDS] = setup[81 + index]
        position.board.player, position.history.setup_ply = first_player, setup[-1]
        _record_position(position)


@implements(interface.play, ShogiPosition)
def _apply_action(position: ShogiPosition, action: int) -> None:
    board, player = position.board, position.board.player
    square, plane = divmod(action, MOVE_PLANES)
    origin = POINTS[player, square]
    if plane >= DROPS:
        position.hands[player, plane - DROPS] -= 1
        set_piece(board, origin, PIECES[plane - DROPS, player])
    else:
        kind, target = get_piece_kind(board.squares[origin]), origin + PLANE_OFFSETS[player, plane]
        if board.squares[target] != EMPTY:
            position.hands[player, UNPROMOTED[get_piece_kind(board.squares[target])]] += 1
        move_piece(board, origin, target, PIECES[PROMOTED[kind] if plane >= PROMOTIONS else kind, player])
    board.player = 1 - player
    position.consecutive_checks[player] = (position.consecutive_checks[player] + 1) * is_in_check(
        board, 1 - player
    )
    position.history.ply += 1
    _record_position(position)


@kernel
def can_declare(position: ShogiPosition) -> bool:
    """Return whether the mover wins by the entering-king declaration, under the CSA's 27-point rule.

    Its king is in the far three rows and not in check, with 10 more of its pieces. With its hand they
    count 28 points for Black or 27 for White, a bishop or rook being 5 and any other piece 1.
    """
    board, player = position.board, position.board.player
    if not position.may_declare or SQUARES[player, board.kings[player]] >= 9 * ZONE_ROWS:
        return False
    piece_count, declaration_points = -1, 0  # The king does not count.
    for point in POINTS[player, : 9 * ZONE_ROWS]:
        if is_owned_by(board.squares[point], player):
            piece_count += 1
            declaration_points += IMPASSE_POINTS[get_piece_kind(board.squares[point])]
    for kind in range(HAND_KINDS):
        declaration_points += int(position.hands[player, kind]) * IMPASSE_POINTS[kind]
    return piece_count >= 10 and declaration_points >= 28 - player and not is_in_check(board, player)


@kernel
def count_point_lead(position: ShogiPosition) -> int:
    """Return the mover's impasse points minus the opponent's, over the whole board and the hands."""
    board, lead = position.board, 0
    for point in POINTS[0]:
        piece = board.squares[point]
        if piece != EMPTY:
            lead += IMPASSE_POINTS[get_piece_kind(piece)] * (1 if is_owned_by(piece, board.player) else -1)
    for kind in range(HAND_KINDS):
        lead += IMPASSE_POINTS[kind] * (
            position.hands[board.player, kind] - position.hands[1 - board.player, kind]
        )
    return lead


@implements(interface.is_over, ShogiPosition)
def _is_terminal(position: ShogiPosition) -> bool:
    history = position.history
    is_ended_by_rule = history.ply >= history.draw_rules_start_ply and (
        history.ply >= history.max_ply or count_occurrences(history) >= 4
    )
    return is_ended_by_rule or can_declare(position) or has_no_legal_move(position)


@implements(interface.outcome, ShogiPosition)
def _get_outcome(position: ShogiPosition) -> float:
    """Return the result for the player to move. Fourfold repetition draws, but perpetual check loses."""
    history, player = position.history, position.board.player
    if can_declare(position):
        return 1.0
    if has_no_legal_move(position):
        return -1.0
    if count_occurrences(history) < 4:
        return 0.0
    moves_per_player, checks = (history.ply - history.first_occurrence_ply) // 2, position.consecutive_checks
    return 1.0 * (checks[1 - player] >= moves_per_player) - 1.0 * (checks[player] >= moves_per_player)


implement_turns(ShogiPosition)


@implements(interface.estimate_lead, ShogiPosition)
def _evaluate_heuristic(position: ShogiPosition) -> float:
    """Return the material balance, with a 10% bonus for pieces in hand and a small one for king proximity."""
    board, score = position.board, 0.0
    for point in POINTS[0]:
        piece = board.squares[point]
        if piece != EMPTY and get_piece_kind(piece) != KING:
            owner = int(is_owned_by(piece, 1))
            square, king_square = SQUARES[0, point], SQUARES[0, board.kings[1 - owner]]
            piece_value = PIECE_VALUES[get_piece_kind(piece)] - 0.03 * max(
                abs(square // 9 - king_square // 9), abs(square % 9 - king_square % 9)
            )
            score += piece_value if owner == board.player else -piece_value
    for kind in range(HAND_KINDS):
        count_difference = position.hands[board.player, kind] - position.hands[1 - board.player, kind]
        score += 1.1 * PIECE_VALUES[kind] * count_difference
    return score
