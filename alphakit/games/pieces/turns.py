"""The implementations of the game interface shared by positions with a `board` and a `history`."""

import numpy as np

from alphakit.core.compiled import Record, implements, kernel
from alphakit.core.intrinsics import allocate_stack_array
from alphakit.games import interface
from alphakit.games.interface import MAX_LEGAL_ACTIONS, Position
from alphakit.games.pieces.board import can_king_move


def _get_current_player(position: Position) -> int:
    return position.board.player


def _get_move_count(position: Position) -> int:
    return position.history.ply


def implement_turns(position_class: type[Record]) -> None:
    implements(interface.to_play, position_class)(_get_current_player)
    implements(interface.move_count, position_class)(_get_move_count)


@kernel
def has_no_legal_move(position: Position) -> bool:
    actions = allocate_stack_array(np.int16, MAX_LEGAL_ACTIONS)
    return not can_king_move(position.board) and interface.legal_actions(position, actions) == 0
