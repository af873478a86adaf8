"""`create_player`: a player from any torch module."""

from typing import Any

from torch import nn

from alphago_zero.loop import export_untrained_model
from alphakit.api.arguments import require_type
from alphakit.api.boards import Board, new_board
from alphakit.api.encodings import Planes, get_encoding
from alphakit.api.player_loader import KINDS, PlayerComponents
from alphakit.api.players import Player
from alphakit.networks.inference import Evaluator, Precision, validate_precision
from alphakit.networks.module_network import ModuleNetwork
from alphakit.networks.reference import copy_module

SHARED_DEFAULTS = {"first_play": "loss", "first_play_reduction": 0.2, "virtual_loss": 3, "resign_below": -1.0}
DEFAULT_SEARCH_SETTINGS: dict[str, dict[str, Any]] = {
    "alphago_zero": {
        "simulations": 1600,
        "c_puct": 2.5,
        "leaf_batch": 8,
        "reuse_tree": True,
        "symmetries": True,
    },
    "alphazero": {
        "simulations": 800,
        "c_init": 1.25,
        "c_base": 19652.0,
        "leaf_batch": 1,
        "reuse_tree": False,
        "symmetries": False,
    },
}
"""Each paper's search settings. Resignation is disabled, because the module's values are uncalibrated."""


def create_player(
    module: nn.Module,
    game: str | Board,
    planes: Planes = "alphazero",
    *,
    precision: Precision = "float32",
    **search_settings: Any,
) -> Player:
    """Return a player that searches with a copy of `module`. `module` is not modified.

    Args:
        module: Maps float32 [batch, planes, rows, columns] to `(logits, value)`: [batch, actions], and
            [batch] or [batch, 1] for the player to move.
        game: A game's name, or a board whose rules and komi the module was trained for.
        planes: The module's input, as in `Board.planes`. `alphago_zero` also selects that paper's search.
        search_settings: Keys of the search's section in params.yaml. The defaults are the paper's.
    """
    require_type("module", module, nn.Module)
    validate_precision(precision)
    board = game if isinstance(game, Board) else new_board(game)  # type: ignore[arg-type]
    rules = board.game if board.komi == board.game.komi else board.with_komi(board.komi).game
    encoding = get_encoding(rules, planes)
    kind = "alphago_zero" if planes == "alphago_zero" else "alphazero"
    defaults = KINDS[kind][0].parse(SHARED_DEFAULTS | DEFAULT_SEARCH_SETTINGS[kind], "settings")
    settings = defaults.copy_with_overrides(**search_settings)
    network = ModuleNetwork(copy_module(module), rules, encoding)
    evaluator = Evaluator(export_untrained_model(rules, network, encoding), precision)
    components = PlayerComponents(type(module).__name__, rules, {"network": encoding}, {"network": evaluator})
    return Player(components, settings, {"kind": kind, "planes": planes})
