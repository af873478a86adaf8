"""The kernels give the same results as plain Python, with NUMBA_DISABLE_JIT=1."""

from helpers import ROOT, run_tool

PROGRAM = """
from alphago_zero.player import ZeroPlayer
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.games.go.game import Go
from alphakit.search.baselines import RandomPlayer
from helpers import SMOKE, FakeNetwork

game = Go(5)
player = ZeroPlayer("zero", game, FakeNetwork(game), SMOKE.agz.search.copy_with_overrides(simulations=4))
print(play_games(game, [GameSpec(0, 3, (player, RandomPlayer(game)), (0, 1))])[0].moves[:6].tolist())
"""


def test_a_go_search_plays_the_same_moves_with_the_jit_disabled():
    interpreted_output, compiled_output = (
        run_tool(ROOT / "tests", "python", "-c", PROGRAM, NUMBA_DISABLE_JIT=flag).stdout for flag in "10"
    )
    assert interpreted_output == compiled_output
