"""The 48 input planes, and the value network's 49th (Silver et al. 2016, Extended Data Table 2)."""

from alphago.ladders import CandidateMoves, is_ladder_move_successful, list_ataris, list_rescues
from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.core.intrinsics import allocate_on_stack
from alphakit.games.go.board import BLACK, EMPTY, get_liberty_count, get_point, is_own_eye, preview_move
from alphakit.games.go.position import GoPosition, convert_point_to_action, is_legal
from alphakit.networks.encoding import Encoding

# The first plane of each feature. Counts are one-hot over 8 planes, the last meaning "or more".
PLAYER_STONE, OPPONENT_STONE, EMPTY_POINT, ONES = 0, 1, 2, 3
TURNS_SINCE = 4  # Counted from 0, which is the most recent stone.
LIBERTIES = 12  # Counted from 1.
CAPTURE_SIZE = 20  # Counted from 0.
SELF_ATARI_SIZE = 28  # Counted from 1.
LIBERTIES_AFTER = 36  # Counted from 1.
LADDER_CAPTURE, LADDER_ESCAPE, SENSIBLE, ZEROS, BLACK_TO_PLAY = 44, 45, 46, 47, 48


@kernel
def is_sensible(position: GoPosition, point: int) -> bool:
    """Return whether a move at `point` is legal and fills no eye of the player to move."""
    return is_legal(position, point) and not is_own_eye(position.board, point)


@kernel
def _mark_ladders(position: GoPosition, chain: int, mapping: Array, planes: Array) -> None:
    board, candidates = position.board, allocate_on_stack(CandidateMoves)
    is_escape = board.stones[chain] == board.colour
    if is_escape:
        list_rescues(board, chain, candidates)
    else:
        list_ataris(board, chain, candidates)
    for point in candidates.points[: candidates.count]:
        if is_legal(position, point) and is_ladder_move_successful(board, chain, point):
            row, column = divmod(mapping[convert_point_to_action(board, point)], board.board_size)
            planes[row, column, LADDER_ESCAPE if is_escape else LADDER_CAPTURE] = 1


@kernel
def write_planes(position: GoPosition, mapping: Array, planes: Array) -> None:
    """Fill `planes` [rows, columns, 48 or more], writing each action's features at `mapping[action]`."""
    board = position.board
    planes[:] = 0
    for action in range(board.board_size * board.board_size):
        point = get_point(action // board.board_size, action % board.board_size)
        point_features = planes[mapping[action] // board.board_size, mapping[action] % board.board_size]
        point_features[ONES] = 1
        if len(point_features) > BLACK_TO_PLAY:
            point_features[BLACK_TO_PLAY] = board.colour == BLACK
        if board.stones[point] != EMPTY:
            point_features[PLAYER_STONE if board.stones[point] == board.colour else OPPONENT_STONE] = 1
            point_features[
                TURNS_SINCE + min(position.move_count - position.history.placement_move[point], 7)
            ] = 1
            point_features[LIBERTIES + min(get_liberty_count(board, point), 8) - 1] = 1
            if board.chain[point] == point and board.liberties[point] == 1 + (
                board.stones[point] != board.colour
            ):
                _mark_ladders(position, point, mapping, planes)
            continue
        point_features[EMPTY_POINT] = 1
        if is_legal(position, point):
            captured_count, liberty_count, chain_length = preview_move(board, point)
            point_features[CAPTURE_SIZE + min(captured_count, 7)] = 1
            point_features[SELF_ATARI_SIZE + min(chain_length, 8) - 1] = liberty_count == 1
            point_features[LIBERTIES_AFTER + min(liberty_count, 8) - 1] = 1
            point_features[SENSIBLE] = not is_own_eye(board, point)


@kernel
def _encode_batch(positions: Array, indices: Array, mappings: Array, planes: Array) -> None:
    for index in range(len(indices)):
        write_planes(positions[indices[index]], mappings[index], planes[index])


POLICY_PLANES = Encoding(48, _encode_batch)
VALUE_PLANES = Encoding(49, _encode_batch)
