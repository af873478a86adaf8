"""Train AlphaGo Zero."""

from typing import Any

from alphago_zero.loop import train_by_self_play
from alphago_zero.settings import ZeroSettings
from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings


def main(run: RunContext, go: GoSettings, agz: ZeroSettings) -> dict[str, Any]:
    return train_by_self_play(Go(go.size, go.komi), agz, run).metrics
