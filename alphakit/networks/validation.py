"""Check that a stored model fits its game, input planes and role, before a kernel indexes its arrays."""

import math
from collections.abc import Collection
from pathlib import Path

from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game
from alphakit.networks.encoding import Encoding
from alphakit.networks.model import Model


def _format_board(shape: Collection[int]) -> str:
    return "x".join(map(str, shape))


def _format_outputs(sizes: dict[str, int]) -> str:
    return " and ".join(f"{name} [{size}]" for name, size in sorted(sizes.items()))


def load_checked_model(path: Path, game: Game, encoding: Encoding, outputs: Collection[str]) -> Model:
    """Load the model at `path`, and raise AlphakitError unless it fits `game`, `encoding` and `outputs`.

    Args:
        outputs: the names of all its outputs: `logits`, `value` or both. A network with both has a logit
            for every action. A policy network alone has one for every point, and none for passing.
    """
    model = Model.load(path)
    *board_shape, channel_count = model.card["input_shape"]
    if tuple(board_shape) != game.board_shape:
        raise AlphakitError(
            f"{path} is a network for a {_format_board(board_shape)} board, "
            f"not for {_format_board(game.board_shape)}"
        )
    plane_count = model.card["architecture"]["planes"]
    if (
        channel_count != encoding.allocate_planes(game, 0).shape[-1]
        or plane_count > encoding.planes  # An SL policy network may read only the first planes.
        or model.card.get("input_one", 1) != encoding.one
    ):
        raise AlphakitError(
            f"{path} reads {plane_count} input planes of another encoding, "
            f"not the {encoding.planes} planes that this player's network is given"
        )
    logit_count = game.action_count if "value" in outputs else math.prod(game.board_shape)
    expected = {name: logit_count if name == "logits" else 1 for name in outputs}
    if (actual := model.get_output_sizes()) != expected:
        raise AlphakitError(
            f"{path} has the outputs {_format_outputs(actual)}, not {_format_outputs(expected)}"
        )
    return model
