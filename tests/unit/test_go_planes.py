"""The input planes of AlphaGo and AlphaGo Zero, against naive reference implementations."""

import numpy as np
import pytest

from alphago import planes as alphago
from alphago_zero.planes import GO_PLANES
from alphakit.games.go.board import is_playable, make_move
from alphakit.records.record import GameColumns, GameRecord
from alphakit.records.replay import build_positions

from helpers import (
    BLACK,
    WHITE,
    create_go_position,
    flood_fill_chain,
    iterate_positions,
    play_moves,
    play_random_games,
    swap_colours,
)


def encode_position(encoding, game, position, symmetry=0):
    return encoding(game, np.array([position]), np.array([symmetry]))[0]


def get_active_points(game, position, plane):
    points = np.flatnonzero(encode_position(alphago.VALUE_PLANES, game, position)[..., plane])
    return set(map(game.format_vertex, points))


@pytest.mark.parametrize("encoding", [GO_PLANES, alphago.POLICY_PLANES, alphago.VALUE_PLANES])
def test_encoding_a_transformed_game_equals_transforming_its_encoding(encoding, sample_games):
    game, moves = sample_games.game, sample_games[3].moves
    rows, plies = np.zeros(len(moves), int), np.arange(len(moves))
    positions = build_positions(GameColumns.from_records(game, [GameRecord(moves)]), rows, plies)
    original_planes = encoding(game, positions, rows).reshape(len(moves), game.area, -1)
    for symmetry, mapping in enumerate(game.symmetries):
        transformed_planes = encoding(game, positions, rows + symmetry)
        replayed = build_positions(GameColumns.from_records(game, [GameRecord(mapping[moves])]), rows, plies)
        assert (transformed_planes == encoding(game, replayed, rows)).all()
        assert (transformed_planes.reshape(original_planes.shape)[:, mapping[:-1]] == original_planes).all()


def test_zero_planes_are_the_last_eight_boards_from_the_movers_perspective():
    games = play_random_games(9, 12)
    game, history = games.game, [np.zeros((9, 9))] * 7
    for ply, (position, _) in enumerate(iterate_positions(game, games[0])):
        history = [game.get_stones(position), *history[:7]]
        mover_colour, opponent_colour = (1, 2) if ply % 2 == 0 else (2, 1)
        expected = [board == colour for board in history for colour in (mover_colour, opponent_colour)]
        expected += [np.full((9, 9), ply % 2 == 0), *np.zeros((3, 9, 9))]
        assert (encode_position(GO_PLANES, game, position) == np.stack(expected, -1)).all()


def compute_reference_planes(game, position, ages):
    """Return the first 44 planes, computed by playing each legal move."""
    stones, mover_colour = game.get_stones(position), position.board.colour
    planes = np.zeros((*stones.shape, 44), np.uint8)
    planes[..., :4] = np.stack(
        [stones == mover_colour, stones == 3 - mover_colour, stones == 0, stones >= 0], -1
    )
    for point in map(tuple, np.argwhere(stones)):
        planes[point][4 + min(ages[point], 7)] = 1
        planes[point][12 + min(len(flood_fill_chain(stones, point)[1]), 8) - 1] = 1
    for action in game.get_legal_actions(position)[:-1]:
        point = divmod(action, game.size)
        next_stones = game.get_stones(play_moves(game, position, game.format_vertex(action)))
        chain, liberties = flood_fill_chain(next_stones, point)
        captured_count = (stones == 3 - mover_colour).sum() - (next_stones == 3 - mover_colour).sum()
        planes[point][20 + min(captured_count, 7)] = 1
        planes[point][28 + min(len(chain), 8) - 1] = len(liberties) == 1
        planes[point][36 + min(len(liberties), 8) - 1] = 1
    return planes


def test_alphago_planes_match_a_reference_implementation():
    games = play_random_games(9, 12)
    game, ages = games.game, np.zeros((9, 9), int)
    for ply, (position, action) in enumerate(iterate_positions(game, games[1])):
        planes = encode_position(alphago.VALUE_PLANES, game, position)
        assert (planes[..., :44] == compute_reference_planes(game, position, ages)).all()
        assert not planes[..., alphago.ZEROS].any()
        assert (planes[..., alphago.BLACK_TO_PLAY] == (ply % 2 == 0)).all()
        assert (planes[..., :48] == encode_position(alphago.POLICY_PLANES, game, position)).all()
        ages += 1
        ages.flat[action : action + 1] = 0


def test_filling_a_true_eye_is_not_sensible_but_filling_a_false_one_is():
    game, position = create_go_position("""
        . X . X .
        X X X O .
        . . . . .
        O O . . .
        . O . . .
    """)
    sensible_points = get_active_points(game, position, alphago.SENSIBLE)
    assert "C5" in sensible_points
    assert not {"A5", "A1"} & sensible_points


LADDER = """
    . . . . . . .
    . X X . . . .
    X O . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
"""


def set_diagram_symbol(diagram, index, symbol):
    symbols = diagram.split()
    symbols[index] = symbol
    return " ".join(symbols)


@pytest.mark.parametrize("attacker", [BLACK, WHITE])
@pytest.mark.parametrize(("path_symbol", "is_captured"), [(".", True), ("X", True), ("O", False)])
def test_a_ladder_captures_unless_a_ladder_breaker_is_on_its_path(attacker, path_symbol, is_captured):
    diagram = set_diagram_symbol(LADDER, 5 * 7 + 5, path_symbol)
    game, position = create_go_position(swap_colours(diagram) if attacker == WHITE else diagram, attacker)
    assert ("B4" in get_active_points(game, position, alphago.LADDER_CAPTURE)) == is_captured
    assert (
        "C5" in get_active_points(game, play_moves(game, position, "B4"), alphago.LADDER_ESCAPE)
    ) != is_captured


def test_a_stone_on_the_second_line_is_captured_against_the_edge():
    game, position = create_go_position(". . . . . . . " * 4 + ". . . X . . .  . . X O . . .  . . . . . . .")
    assert get_active_points(game, position, alphago.LADDER_CAPTURE) == {"E2"}


@pytest.mark.parametrize(("support_symbol", "expected_escapes"), [("O", {"E3", "D1"}), (".", set())])
def test_a_laddered_chain_escapes_by_capturing_an_attacking_stone(support_symbol, expected_escapes):
    diagram = """
        . . . . . . .
        . . . . . . .
        . . . . . . .
        . . . ? . . .
        . . O X . . .
        . . X O X . .
        . . . . . . .
    """
    game, position = create_go_position(diagram.replace("?", support_symbol), WHITE)
    assert get_active_points(game, position, alphago.LADDER_ESCAPE) == expected_escapes


def test_a_laddered_chain_cannot_escape_by_an_illegal_ko_recapture():
    game, position = create_go_position("""
        . . . . . . .
        . . X O X . .
        . X O . O . .
        . . X O . . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
    """)
    captured_position = play_moves(game, position, "D5")
    assert "C5" not in get_active_points(game, captured_position, alphago.LADDER_ESCAPE)
    assert "C5" in get_active_points(
        game, play_moves(game, captured_position, "G1", "A1"), alphago.LADDER_ESCAPE
    )


def solve_ladder(game, board, target, point, depth=1):
    """Return whether playing `point` wins the ladder on `target` for the mover, by recursive search."""
    board = np.array([board])[0]
    is_defender_move = board.stones[game.points[target]] == board.colour
    make_move(board, game.points[point])
    stones = board.stones[game.points]
    chain, liberties = flood_fill_chain(stones, target)
    if (is_defender_move and len(liberties) != 2) or depth == 80:
        return is_defender_move and len(liberties) > 1
    return not any(
        solve_ladder(game, board, target, reply, depth + 1)
        for reply in list_ladder_moves(game, board, chain, liberties)
    )


def list_ladder_moves(game, board, chain, liberties):
    stones, candidates = board.stones[game.points], set(liberties)
    if len(liberties) == 1:
        for attacker in map(tuple, np.argwhere(stones == 3 - board.colour)):
            if any(abs(attacker[0] - row) + abs(attacker[1] - column) == 1 for row, column in chain):
                attacker_liberties = flood_fill_chain(stones, attacker)[1]
                candidates |= attacker_liberties if len(attacker_liberties) == 1 else set()
    return [point for point in candidates if is_playable(board, game.points[point])]


def test_ladder_planes_match_a_recursive_solver(sample_games):
    point_counts = {alphago.LADDER_CAPTURE: 0, alphago.LADDER_ESCAPE: 0}
    for games in (sample_games, play_random_games(13, 2)):
        game = games.game
        for record in list(games)[: 8 if game.size == 9 else 1]:
            for ply, (position, _) in enumerate(iterate_positions(game, record)):
                if ply % 3:
                    continue
                stones = game.get_stones(position)
                board = position.board
                legal_actions = game.get_legal_actions(position)
                expected = {plane: set() for plane in point_counts}
                for target in map(tuple, np.argwhere(stones)):
                    chain, liberties = flood_fill_chain(stones, target)
                    is_defender = stones[target] == board.colour
                    if target == min(chain) and len(liberties) == (1 if is_defender else 2):
                        for point in list_ladder_moves(game, board, chain, liberties):
                            action = point[0] * game.size + point[1]
                            if action in legal_actions and solve_ladder(game, board, target, point):
                                expected[
                                    alphago.LADDER_ESCAPE if is_defender else alphago.LADDER_CAPTURE
                                ].add(game.format_vertex(action))
                for plane, points in expected.items():
                    assert get_active_points(game, position, plane) == points
                    point_counts[plane] += len(points)
    assert min(point_counts.values()) > 20
