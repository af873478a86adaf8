"""The rules of Go, against diagrams, sgfmill and OpenSpiel."""

import numpy as np
import pyspiel
import pytest
from sgfmill import boards

from alphakit.core.random import Rng
from alphakit.games.go.board import ZOBRIST, get_liberty_count, preview_move
from alphakit.games.go.game import NO_SETUP, Go
from alphakit.games.interface import is_over, outcome, play, random_outcome

from helpers import (
    WHITE,
    create_go_position,
    flood_fill_chain,
    get_legal_move_names,
    iterate_positions,
    play_moves,
    play_random_games,
)

KO = """
    . X O . .
    X O . O .
    . X O . .
    . . . . .
    . . . . .
"""


def test_ko_can_be_retaken_only_after_a_move_elsewhere():
    game, position = create_go_position(KO)
    assert "B4" not in get_legal_move_names(game, play_moves(game, position, "C4"))
    assert "B4" in get_legal_move_names(game, play_moves(game, position, "C4", "A1", "E1"))


def test_superko_still_applies_after_two_passes():
    game, position = create_go_position(KO)
    assert "B4" not in get_legal_move_names(game, play_moves(game, position, "C4", "pass", "pass"))


def test_triple_ko_cannot_complete_its_cycle():
    game, position = create_go_position("""
        . X O . . . . . .
        X O . O . . . . .
        . X O . . . . . .
        . X O . . . . . .
        X . X O . . . . .
        . X O . . . . . .
        . X O . . . . . .
        X O . O . . . . .
        . X O . . . . . .
    """)
    assert "B2" not in get_legal_move_names(game, play_moves(game, position, "C8", "B5", "C2", "B8", "C5"))
    assert "B8" in get_legal_move_names(game, play_moves(game, position, "C8", "B5", "C2"))


def test_snapback_is_not_a_ko():
    game, position = create_go_position("""
        . . O X .
        O O O X .
        X X X X .
        . . . . .
        . . . . .
    """)
    assert not (game.get_stones(play_moves(game, position, "B5", "A5", "B5")) == 2).any()


def test_suicide_is_illegal_unless_it_captures():
    game, position = create_go_position(
        ". X . . .  X . . . .  . . . . .  X X . . .  . O X . .", to_play=WHITE
    )
    assert not {"A5", "A1"} & get_legal_move_names(game, position)
    game, position = create_go_position(
        ". X O . .  X O . . .  . . . . .  . . . . .  . . . . .", to_play=WHITE
    )
    assert "A5" in get_legal_move_names(game, position)


@pytest.mark.parametrize(("komi", "black_outcome"), [(4.5, 1), (5, 0), (5.5, -1)])
def test_two_passes_end_the_game_and_area_decides_it(komi, black_outcome):
    game, position = create_go_position(". . X O . " * 5, komi=komi)
    assert not is_over(play_moves(game, position, "pass"))
    assert is_over(final_position := play_moves(game, position, "pass", "pass"))
    assert outcome(final_position) == black_outcome
    assert outcome(play_moves(game, position, "A1", "pass", "pass")) == -black_outcome


def convert_board_to_array(board):
    codes = {None: 0, "b": 1, "w": 2}
    return np.array([[codes[stone] for stone in row] for row in board.board])[::-1]


@pytest.mark.parametrize(("size", "game_count"), [(5, 60), (6, 10), (9, 12), (13, 2), (19, 1)])
def test_random_games_agree_with_sgfmill(size, game_count):
    games = play_random_games(size, game_count)
    game = games.game
    for record in games:
        reference = boards.Board(size)
        for ply, (position, action) in enumerate(iterate_positions(game, record)):
            stones = game.get_stones(position)
            assert (stones == convert_board_to_array(reference)).all()
            assert game.compute_margin(position) == reference.area_score() - 7.5
            assert position.board.key == np.bitwise_xor.reduce(
                ZOBRIST[stones, game.points][stones > 0], initial=0
            )
            if ply % 7 == 0:
                for point in map(tuple, np.argwhere(stones)):
                    assert get_liberty_count(position.board, game.points[point]) == len(
                        flood_fill_chain(stones, point)[1]
                    )
            if action != game.pass_action:
                reference.play(*game.get_coordinates(action), "bw"[ply % 2])
                point, next_stones = divmod(action, size), convert_board_to_array(reference)
                chain, liberties = flood_fill_chain(next_stones, point)
                captured_count = (stones > 0).sum() + 1 - (next_stones > 0).sum()
                assert preview_move(position.board, game.points[point]) == (
                    captured_count,
                    len(liberties),
                    len(chain),
                )
        assert record.result == np.sign(reference.area_score() - 7.5)


@pytest.mark.parametrize(("size", "game_count"), [(5, 300), (9, 30), (19, 2)])
def test_legal_moves_agree_with_openspiel_except_for_superko(size, game_count):
    """OpenSpiel lists a move that repeats a board, and ends the game on it. Only those are omitted here."""
    games, repetition_count = play_random_games(size, game_count), 0
    game, reference_game = games.game, pyspiel.load_game(f"go(board_size={size},komi=7.5)")
    for record in games:
        state, previous_boards = reference_game.new_initial_state(), set()
        for position, action in iterate_positions(game, record):
            previous_boards.add(str(state).split("\n", 1)[1])
            actions, reference_actions = set(game.get_legal_actions(position)), set(state.legal_actions())
            assert actions <= reference_actions
            for omitted_action in reference_actions - actions:
                assert str(state.child(omitted_action)).split("\n", 1)[1] in previous_boards
                repetition_count += 1
            state.apply_action(action)
            assert action == game.pass_action or str(state).split("\n", 1)[1] not in previous_boards
        assert state.is_terminal()
        assert state.returns()[0] == record.result
    assert repetition_count or size > 5


def test_a_random_rollout_ends_on_a_filled_board_or_at_the_move_cap():
    game, rng = Go(9), Rng.new(state=1)
    for _ in range(200):
        position = game.create_start_position()
        assert random_outcome(position, rng) == np.sign(game.compute_margin(position))
        assert is_over(position)
        assert position.board.remaining_moves == 0 or (game.get_stones(position) > 0).sum() > 55


def test_symmetries_are_eight_permutations_with_pass_as_a_fixed_point():
    game = Go(7)
    assert len({row.tobytes() for row in game.symmetries}) == 8
    assert (np.sort(game.symmetries) == np.arange(50)).all()
    assert (game.symmetries[0] == np.arange(50)).all()
    assert (game.symmetries[:, -1] == game.pass_action).all()


def test_the_canonical_key_of_a_game_is_invariant_under_symmetry():
    games = play_random_games(9, 12)
    game, moves = games.game, games[0].moves
    assert len({game.compute_canonical_key(NO_SETUP, mapping[moves]) for mapping in game.symmetries}) == 1
    assert len({game.compute_canonical_key(NO_SETUP, record.moves) for record in games}) == len(games)
    for mapping in game.symmetries:
        position = game.create_start_position()
        for action in mapping[moves].tolist():
            assert action in game.get_legal_actions(position)
            play(position, action)
        assert np.sign(game.compute_margin(position)) == games[0].result


@pytest.mark.parametrize(
    ("size", "points"),
    [
        (19, "D4 Q16"),
        (19, "D4 Q16 D16 Q4 K10"),
        (19, "D4 Q16 D16 Q4 D10 Q10 K10"),
        (9, "C3 G7 C7 G3 C5 G5 E3 E7"),
    ],
)
def test_handicap_placement_follows_the_gtp_specification(size, points):
    game = Go(size)
    assert " ".join(map(game.format_vertex, game.get_handicap_setup(len(points.split())))) == points
