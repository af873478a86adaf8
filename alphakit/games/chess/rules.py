"""The rules of chess, as an implementation of the game interface.

An action is `73 * square + plane` (Silver et al. 2018, Table S2). The square is where the piece
starts, counted from the top left; Black sees the board with its ranks mirrored.

    planes 0-55   7 * direction + distance - 1, for any piece. Castling is the king's move of two
                  squares, and a pawn that reaches the last rank this way becomes a queen
    planes 56-63  the knight's moves
    planes 64-72  underpromotions: 3 * (NW, N or NE) + (knight, bishop or rook)

A setup is 64 squares (see `set_up_board`), then the castling rights, the en passant square plus 1, the
plies without progress, and the plies already played.
"""

import numpy as np

from alphakit.core.arrays import Array
from alphakit.core.compiled import Int32, Record, implements, kernel
from alphakit.core.intrinsics import allocate_on_stack, allocate_stack_array, copy_record
from alphakit.games import interface
from alphakit.games.pieces.board import (
    CELLS,
    DIAGONAL,
    EMPTY,
    JUMPS,
    LINES,
    MAX_PIECE_MOVES,
    NE,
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
    is_attacked,
    is_in_check,
    is_owned_by,
    move_piece,
    set_piece,
    set_up_board,
    write_piece_moves,
)
from alphakit.games.pieces.history import History, count_occurrences, push_history
from alphakit.games.pieces.turns import has_no_legal_move, implement_turns
from alphakit.games.pieces.views import compute_plane_offsets, create_views

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
PIECES = np.array(
    [
        encode_piece_pair(PAWN, steps=(NW, NE)),  # Captures only; see `_add_pawn_pushes`.
        encode_piece_pair(KNIGHT, steps=JUMPS),
        encode_piece_pair(BISHOP, slides=DIAGONAL),
        encode_piece_pair(ROOK, slides=STRAIGHT),
        encode_piece_pair(QUEEN, slides=LINES),
        encode_piece_pair(KING, steps=LINES),
    ]
)
PIECE_VALUES = np.array([1.0, 3.0, 3.0, 5.0, 9.0, 0.0])

POINTS, SQUARES, DIRECTIONS = VIEWS = create_views(8, keep_files=True)
KNIGHT_PLANES, UNDERPROMOTIONS, MOVE_PLANES = 56, 64, 73
PLANE_MOVES = [
    *((direction, distance) for direction in LINES for distance in range(1, 8)),
    *((direction, 1) for direction in (*JUMPS, *np.repeat([NW, N, NE], 3))),
]
PLANE_OFFSETS = compute_plane_offsets(VIEWS, PLANE_MOVES)
MAX_ACTIONS = 256  # No game reaches a position with over 218.
NO_PROGRESS_PLIES = 100

QUEENSIDE, KINGSIDE = 1, 2  # White's castling rights. Black's are the next two bits.
KING_HOME, QUEENSIDE_ROOK, KINGSIDE_ROOK = 60, 56, 63
REMOVED_CASTLING_RIGHTS = np.zeros(
    CELLS, np.int64
)  # The castling rights that a move from or to each point removes.
REMOVED_CASTLING_RIGHTS[POINTS[:, [QUEENSIDE_ROOK, KINGSIDE_ROOK, KING_HOME]]] = np.outer([1, 4], [1, 2, 3])


class ChessPosition(Record):
    board: Board
    history: History
    castling: Int32
    en_passant: Int32  # The target point of a legal en passant capture, or 0.
    quiet_plies: Int32  # The plies since the last capture or pawn move.


@kernel
def _get_forward_offset(player: int) -> int:
    return OFFSETS[DIRECTIONS[player, N]]


@kernel
def _encode_action(player: int, origin: int, direction: int, distance: int) -> int:
    view_direction = DIRECTIONS[player, direction]
    plane = 7 * view_direction + distance - 1 if view_direction < 8 else KNIGHT_PLANES + view_direction - 8
    return MOVE_PLANES * SQUARES[player, origin] + plane


@kernel
def _add_pawn_move(player: int, origin: int, direction: int, actions: Array, count: int) -> int:
    actions[count] = _encode_action(player, origin, direction, 1)
    square = SQUARES[player, origin]
    if square // 8 > 1:
        return count + 1
    first_action = MOVE_PLANES * square + UNDERPROMOTIONS + 3 * ((DIRECTIONS[player, direction] + 1) % 8)
    for kind in range(3):
        actions[count + 1 + kind] = first_action + kind
    return count + 4


@kernel
def _add_pawn_pushes(board: Board, masks: CheckAndPinMasks, actions: Array, count: int) -> int:
    player = board.player
    forward, forward_offset = DIRECTIONS[player, N], _get_forward_offset(player)
    for square in range(8, 56):
        origin = POINTS[player, square]
        if board.squares[origin] != PIECES[PAWN, player] or board.squares[origin + forward_offset] != EMPTY:
            continue
        if masks.directions[origin] >> forward & 1:
            if masks.targets[origin + forward_offset]:
                count = _add_pawn_move(player, origin, forward, actions, count)
            if square >= 48 and board.squares[origin + 2 * forward_offset] == EMPTY:
                actions[count] = _encode_action(player, origin, forward, 2)
                count += int(masks.targets[origin + 2 * forward_offset])
    return count


@kernel
def _add_en_passant_captures(board: Board, target: int, actions: Array, count: int) -> int:
    """Append the legal en passant captures on `target` to `actions`, and return the new count.

    Each capture is tested on a copy of `board`, because the pin masks miss two pawns leaving one rank.
    """
    player, next_board = board.player, allocate_on_stack(Board)
    for view_direction in (NW, NE):
        direction = DIRECTIONS[player, view_direction]
        origin = target - OFFSETS[direction]
        if board.squares[origin] == PIECES[PAWN, player]:
            copy_record(next_board, board)
            move_piece(next_board, origin, target, PIECES[PAWN, player])
            set_piece(next_board, target - _get_forward_offset(player), EMPTY)
            actions[count] = _encode_action(player, origin, direction, 1)
            count += int(not is_in_check(next_board, player))
    return count


@kernel
def _add_castling_moves(board: Board, rights: int, actions: Array, count: int) -> int:
    player = board.player
    king = board.kings[player]
    for right, direction, gap_length in ((QUEENSIDE, 6, 3), (KINGSIDE, 2, 2)):
        is_allowed = rights >> 2 * player & right != 0
        for distance in range(1, gap_length + 1):
            point = king + distance * OFFSETS[direction]
            is_allowed = is_allowed and board.squares[point] == EMPTY
            is_allowed = is_allowed and (distance > 2 or not is_attacked(board, point, 1 - player))
        actions[count] = _encode_action(player, king, direction, 2)
        count += int(is_allowed)
    return count


@implements(interface.legal_actions, ChessPosition)
def _write_legal_actions(position: ChessPosition, actions: Array) -> int:
    board, masks, moves = (
        position.board,
        allocate_on_stack(CheckAndPinMasks),
        allocate_stack_array(Move, MAX_PIECE_MOVES),
    )
    find_checks_and_pins(board, masks)
    count = 0
    for move in moves[: write_piece_moves(board, masks, moves)]:
        if get_piece_kind(board.squares[move.origin]) != PAWN:
            actions[count] = _encode_action(board.player, move.origin, move.direction, move.distance)
            count += 1
        elif board.squares[move.target] != EMPTY:
            count = _add_pawn_move(board.player, move.origin, move.direction, actions, count)
    count = _add_pawn_pushes(board, masks, actions, count)
    if position.en_passant:
        count = _add_en_passant_captures(board, position.en_passant, actions, count)
    return count if masks.check_count else _add_castling_moves(board, position.castling, actions, count)


@kernel
def _record_position(position: ChessPosition, skipped_point: int) -> None:
    """Set the en passant point and push the position to the history, after a move or a setup.

    `skipped_point` is stored only if a capture there is legal, as the repetition rule requires.
    """
    can_capture = (
        skipped_point != 0
        and _add_en_passant_captures(position.board, skipped_point, allocate_stack_array(np.int16, 2), 0) > 0
    )
    position.en_passant = skipped_point if can_capture else 0
    push_history(position.history, position.board, position.en_passant << 4 | position.castling)


@implements(interface.set_up, ChessPosition)
def _set_up_position(position: ChessPosition, setup: Array, first_player: int, komi: float) -> None:
    if len(setup):
        set_up_board(position.board, PIECES, KING, setup)
        position.board.player, position.castling, position.quiet_plies = first_player, setup[64], setup[66]
        position.history.setup_ply = setup[67]
        _record_position(position, POINTS[0, setup[65] - 1] if setup[65] else 0)


@implements(interface.play, ChessPosition)
def _apply_action(position: ChessPosition, action: int) -> None:
    board, player = position.board, position.board.player
    square, plane = divmod(action, MOVE_PLANES)
    origin = POINTS[player, square]
    target = origin + PLANE_OFFSETS[player, plane]
    piece, skipped_point = board.squares[origin], 0
    position.quiet_plies = position.quiet_plies + 1 if board.squares[target] == EMPTY else 0
    if get_piece_kind(piece) == PAWN:
        position.quiet_plies = 0
        if target == position.en_passant:
            set_piece(board, target - _get_forward_offset(player), EMPTY)
        elif target == origin + 2 * _get_forward_offset(player):
            skipped_point = origin + _get_forward_offset(player)
        elif square // 8 == 1:
            piece = PIECES[
                QUEEN if plane < UNDERPROMOTIONS else KNIGHT + (plane - UNDERPROMOTIONS) % 3, player
            ]
    elif get_piece_kind(piece) == KING and abs(target - origin) == 2:
        rook = POINTS[player, KINGSIDE_ROOK if target > origin else QUEENSIDE_ROOK]
        move_piece(board, rook, (origin + target) // 2, PIECES[ROOK, player])
    move_piece(board, origin, target, piece)
    position.castling &= ~(REMOVED_CASTLING_RIGHTS[origin] | REMOVED_CASTLING_RIGHTS[target])
    board.player = 1 - player
    position.history.ply += 1
    _record_position(position, skipped_point)


@kernel
def _has_insufficient_material(board: Board) -> bool:
    """Return whether the only pieces besides the kings are one knight, or bishops on one square colour."""
    knight_count = bishop_colours = 0
    for square in range(64):
        piece = board.squares[POINTS[0, square]]
        if piece == EMPTY or get_piece_kind(piece) == KING:
            continue
        if get_piece_kind(piece) == KNIGHT:
            knight_count += 1
        elif get_piece_kind(piece) == BISHOP:
            bishop_colours |= 1 << (square + square // 8) % 2
        else:
            return False
    return knight_count == 1 and bishop_colours == 0 if knight_count else bishop_colours != 3


@implements(interface.is_over, ChessPosition)
def _is_terminal(position: ChessPosition) -> bool:
    """Return whether the game has ended. Draws are automatic (Silver et al. 2018, Domain knowledge)."""
    history = position.history
    return has_no_legal_move(position) or (
        history.ply >= history.draw_rules_start_ply
        and (
            history.ply >= history.max_ply
            or count_occurrences(history) >= 3
            or position.quiet_plies >= NO_PROGRESS_PLIES
            or _has_insufficient_material(position.board)
        )
    )


@implements(interface.outcome, ChessPosition)
def _get_outcome(position: ChessPosition) -> float:
    return -1.0 if is_in_check(position.board, position.board.player) and has_no_legal_move(position) else 0.0


implement_turns(ChessPosition)


@implements(interface.estimate_lead, ChessPosition)
def _evaluate_heuristic(position: ChessPosition) -> float:
    """Return the material balance, with small bonuses for advanced pawns and centralized pieces."""
    board, score = position.board, 0.0
    for point in POINTS[0]:
        piece = board.squares[point]
        if piece != EMPTY:
            owner = int(is_owned_by(piece, 1))
            row, column = divmod(SQUARES[owner, point], 8)
            positional_bonus = (
                6.0 - row if get_piece_kind(piece) == PAWN else 7 - abs(row - 3.5) - abs(column - 3.5)
            )
            piece_value = PIECE_VALUES[get_piece_kind(piece)] + 0.03 * positional_bonus * (
                get_piece_kind(piece) != KING
            )
            score += piece_value if owner == board.player else -piece_value
    return score
