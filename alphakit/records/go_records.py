"""Convert parsed SGF games to legal game records, and game records to SGF."""

import functools
import math

import numpy as np
from sgfmill import sgf

from alphakit.core.arrays import Array
from alphakit.core.compiled import kernel
from alphakit.games.go.board import PASS, Board, is_playable, make_move
from alphakit.games.go.game import Go, format_margin
from alphakit.games.go.position import MAX_MOVES, GoPosition, convert_action_to_point, has_dead_chain
from alphakit.games.interface import set_up, to_play
from alphakit.records.record import CheckedGame, Ending, GameRecord
from alphakit.records.replay import iterate_annotated_moves
from alphakit.records.sgf import SgfGame

RESULTS = {"B": 1.0, "W": -1.0, "draw": 0.0, None: math.nan}

get_go_game = functools.cache(Go)


@kernel
def count_legal_prefix(board: Board, moves: Array) -> int:
    """Apply `moves` to `board` up to the first illegal one, and return the number applied.

    Legality uses simple ko, the rule of most recorded games. The result is -1 if `board` already has a chain
    without liberties.
    """
    if has_dead_chain(board):
        return -1
    for ply in range(len(moves)):
        point = convert_action_to_point(board, moves[ply])
        if point != PASS and not is_playable(board, point):
            return ply
        make_move(board, point)
    return len(moves)


def check_game(parsed: SgfGame) -> CheckedGame:
    """Return the legal prefix of a game. A truncated game has no result."""
    if parsed.size is None or not parsed.moves:
        return CheckedGame(None, 0, parsed.problem or "no moves")
    game = get_go_game(parsed.size)
    setup = np.array([action + player * game.area for action, player in parsed.setup.items()], np.int16)
    players = np.array(parsed.players)
    pass_indices = np.flatnonzero(players[1:] == players[:-1]) + 1  # The record omits a pass there.
    moves = np.insert(np.array(parsed.moves, np.int16), pass_indices, game.pass_action)
    position, komi = game.create_start_position(), parsed.komi or 0.0
    set_up(position, setup, parsed.players[0], komi)
    legal_count = count_legal_prefix(position.board, moves[:MAX_MOVES])
    problem = parsed.problem
    if legal_count < 0:
        return CheckedGame(None, 0, "setup stones without liberties")
    if legal_count < len(moves):
        problem = f"over {MAX_MOVES} moves" if legal_count == MAX_MOVES else "illegal move"
    if np.all(moves[:legal_count] == game.pass_action):
        return CheckedGame(None, 0, problem or "no moves")
    result = math.nan if problem else RESULTS[parsed.winner]
    inserted_pass_count = int(np.sum(pass_indices + np.arange(len(pass_indices)) < legal_count))
    return CheckedGame(
        GameRecord(moves[:legal_count], setup, parsed.players[0], komi, result),
        legal_count - inserted_pass_count,
        problem,
    )


def create_final_position(game: Go, record: GameRecord) -> GoPosition:
    return game.create_position(record.setup, record.first_player, record.moves, record.komi)


def format_result(game: Go, record: GameRecord) -> str:
    """Return the value of the RE property. For a game read from a file, it names only the winner."""
    if math.isnan(record.result):
        return "?"
    if record.ending in (Ending.RULES, Ending.MOVE_CAP):
        return format_margin(game.compute_margin(create_final_position(game, record)))
    suffix = "R" * (record.ending == Ending.RESIGNATION)
    return f"{'BW'[record.result < 0]}+{suffix}" if record.result else "0"


def format_sgf(game: Go, record: GameRecord) -> bytes:
    document = sgf.Sgf_game(game.size)
    rules = "Chinese" * (record.ending != Ending.RECORDED)
    header = dict(zip(("PB", "PW"), record.players, strict=True)) | {
        "RU": rules,
        "RE": format_result(game, record),
    }
    for name, value in ({name: text for name, text in header.items() if text} | {"KM": record.komi}).items():
        document.root.set(name, value)
    colours, actions = np.divmod(record.setup, game.area)
    if len(colours) > 1 and not colours.any() and record.first_player == 1:
        document.root.set("HA", len(colours))
    document.root.set_setup_stones(
        *(list(map(game.get_coordinates, actions[colours == colour])) for colour in (0, 1))
    )
    for position, action, comment in iterate_annotated_moves(game, record):
        node = document.extend_main_sequence()
        node.set_move("bw"[to_play(position)], game.get_coordinates(action))
        if comment:
            node.set("C", comment)
    return bytes(document.serialise())
