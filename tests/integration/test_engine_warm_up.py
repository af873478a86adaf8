"""An engine that has started must have loaded every kernel that a game or an analysis can call."""

import pytest

from helpers import ROOT, run_tool

SCRIPT = """
import gc, io, sys, time
from numba.core.dispatcher import Dispatcher
from pipelines.commands.engine import serve_engine

def list_signatures():
    kernels = (item for item in gc.get_objects() if issubclass(type(item), Dispatcher))
    return {(kernel.py_func.__qualname__, signature) for kernel in kernels for signature in kernel.overloads}

class FakeStdin(list):
    def reconfigure(self, **_):
        pass

    def __iter__(self):
        for line in super().__iter__():
            yield line
            time.sleep(0.1 * line.startswith(("lz-", "genmove", "go ")))

game, commands, *players = sys.argv[1:]
for player in players:
    sys.stdin = FakeStdin()
    serve_engine(player, game, 0, None, "fast", ponder=False)
    loaded_signatures = list_signatures()
    sys.stdin = FakeStdin(commands.split(";"))
    serve_engine(player, game, 0, None, "fast", ponder=True)
    new_kernels = [name for name, _ in list_signatures() - loaded_signatures]
    assert not new_kernels, (player, new_kernels)
"""
GTP = (
    "fixed_handicap 2;time_settings 0 0.4 1;genmove w;play b pass;genmove w;lz-analyze b 5;komi 0.5;undo;"
    "lz-genmove_analyze w 5;play w A1;final_score;final_status_list dead;showboard;clear_board;genmove b;"
    "lz-genmove_analyze w 5 allow w C3 1;lz-genmove_analyze b 5 avoid w A1:E5 9"
)
SEARCHES = (
    "go btime 3000 wtime 3000;go ponder movetime 30;ponderhit;go infinite;stop;go depth 1;"
    "setoption name MultiPV value 3;go nodes 20 searchmoves g8f8 1a2a"
)
UCI = f"uci;position fen 6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1 moves a1a2;{SEARCHES}"
USI = f"usi;position sfen 8k/9/7G1/9/9/9/9/9/K8 b G 1 moves 9i9h;{SEARCHES}"


@pytest.mark.parametrize(
    ("game", "commands", "players"),
    [
        (
            "go",
            GTP,
            ["random", "alphabeta:2", "uct:50", "alphago_zero-9x9", "alphago_sl-19x19", "alphago-9x9"],
        ),
        ("chess", UCI, ["random", "alphabeta:2", "uct:50", "alphazero-chess"]),
        ("shogi", USI, ["alphazero-shogi"]),
    ],
    ids=["gtp", "uci", "usi"],
)
def test_no_kernel_is_loaded_after_the_warm_up(game, commands, players):
    run_tool(ROOT, "python", "-c", SCRIPT, game, commands, *players)
