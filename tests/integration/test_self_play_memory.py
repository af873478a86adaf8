"""The resident set size stays constant over many self-play iterations, with games of maximum length."""

import sys

import pytest

from helpers import ROOT, run_tool

PROGRAM = """
import pathlib, resource
import lightning
from alphakit.games.go.game import Go
from alphazero.training import train_by_self_play
from helpers import SMOKE, create_run_context, override_training

self_play = SMOKE.az.go.self_play.copy_with_overrides(games=200, games_per_iteration=2, no_pass_before=50)
settings = override_training(SMOKE.az.go, steps=100, batch_size=8, learning_rate=0.001)
settings = settings.copy_with_overrides(self_play=self_play, window_games=8, checkpoints=8)

class MemoryLogger(lightning.Callback):
    def on_train_batch_start(self, trainer, *_):
        if trainer.global_step % 13 == 0:
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)

run = create_run_context(pathlib.Path())
run.collapses = []
train_by_self_play(Go(5), settings, run, callbacks=[MemoryLogger()])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads ru_maxrss in kilobytes")
def test_self_play_memory_does_not_grow(tmp_path):
    output = run_tool(tmp_path, "python", "-c", PROGRAM, PYTHONPATH=str(ROOT / "tests")).stdout
    megabytes = list(map(int, output.split()))
    assert len(megabytes) == 8
    assert megabytes[-1] - megabytes[2] < 10
