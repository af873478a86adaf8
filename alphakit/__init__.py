"""AlphaGo, AlphaGo Zero and AlphaZero: boards, players, datasets and training. See docs/api.md.

Each name is imported on first use, so that importing a subpackage does not load the paper packages.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alphakit.api.boards import Board, new_board
    from alphakit.api.datasets import Dataset, Game, open_dataset
    from alphakit.api.matches import MatchResult, play_match
    from alphakit.api.module_player import create_player
    from alphakit.api.nodes import Node
    from alphakit.api.players import Player, load_player
    from alphakit.api.presets import load_settings
    from alphakit.api.results import Analysis, Evaluation, MoveStatistics
    from alphakit.api.self_play import train_by_self_play
    from alphakit.api.tracing import Simulation
    from alphakit.api.uct import create_uct_player
    from alphakit.core.errors import AlphakitError

# onnxruntime reads this when it is imported. Otherwise it stores a device identifier and uploads events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_NAMES_BY_MODULE = {
    "alphakit.api.boards": ("Board", "new_board"),
    "alphakit.api.datasets": ("Dataset", "Game", "open_dataset"),
    "alphakit.api.matches": ("MatchResult", "play_match"),
    "alphakit.api.module_player": ("create_player",),
    "alphakit.api.nodes": ("Node",),
    "alphakit.api.players": ("Player", "load_player"),
    "alphakit.api.presets": ("load_settings",),
    "alphakit.api.results": ("Analysis", "Evaluation", "MoveStatistics"),
    "alphakit.api.self_play": ("train_by_self_play",),
    "alphakit.api.tracing": ("Simulation",),
    "alphakit.api.uct": ("create_uct_player",),
    "alphakit.core.errors": ("AlphakitError",),
}
__all__ = [
    "AlphakitError",
    "Analysis",
    "Board",
    "Dataset",
    "Evaluation",
    "Game",
    "MatchResult",
    "MoveStatistics",
    "Node",
    "Player",
    "Simulation",
    "create_player",
    "create_uct_player",
    "load_player",
    "load_settings",
    "new_board",
    "open_dataset",
    "play_match",
    "train_by_self_play",
]


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
