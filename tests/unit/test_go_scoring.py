"""Life, death and seki in finished games of Go."""

import io

import pytest

from alphakit.games.go.game import Go
from alphakit.games.go.scoring import compute_final_score
from alphakit.search.baselines import RandomPlayer
from pipelines.commands.terminal import TerminalGame

from helpers import create_go_position, swap_colours

# Lower case marks a dead stone.
DEAD_INVADERS = """
    . . . X O . .
    . o . X O . .
    . . . X O x .
    . . . X O . .
    . X X X O O .
    o o . X O . .
    . . . X O . .
"""
BULKY_FIVE = """
    . X . o X O .
    X X o o X O .
    o o o X X O .
    X X X X O O .
    . . . X O . .
    . X . X O . O
    . . . X O . .
"""
SEKI = """
    . X X X . O X . .
    O O O O O O X . .
    X X X X X X X . .
    . . . . . . . . .
    X X X X X X X X X
    O O O O O O O O O
    . . . . . . . . .
    . O . . O . . O .
    . . . . . . . . .
"""


def score_diagram(diagram):
    return compute_final_score(*create_go_position(diagram.upper(), komi=0.5))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("diagram", "area_difference"), [(DEAD_INVADERS, 7), (BULKY_FIVE, 13)])
def test_dead_stones_are_removed_before_scoring(diagram, area_difference, sign):
    score = score_diagram(diagram if sign > 0 else swap_colours(diagram.upper()))
    assert score.dead == [action for action, symbol in enumerate(diagram.split()) if symbol.islower()]
    assert (score.margin, score.seki) == (sign * area_difference - 0.5, [])


def test_stones_in_seki_stay_and_their_liberties_are_neutral():
    score = score_diagram(SEKI)
    assert (score.dead, score.seki) == ([], [1, 2, 3, 5, *range(9, 15)])
    assert score.margin == (3 + 33) - (7 + 36) - 0.5


def test_the_score_of_an_unsettled_position_is_deterministic():
    game = Go(19)
    position = game.create_position(game.get_handicap_setup(4), 1, range(20, 200, 7))
    assert compute_final_score(game, position) == compute_final_score(game, position)


def test_the_terminal_result_removes_dead_stones():
    game, position = create_go_position(DEAD_INVADERS.upper(), komi=10.5)
    game.start, output = position, io.StringIO()
    TerminalGame(RandomPlayer(game), 0, 0, output).play_game(iter(["pass"]))  # White wins by passing too.
    assert output.getvalue().endswith("You lose (W+3.5; dead stones: B6 F5 A2 B2).\n")
