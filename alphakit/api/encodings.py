"""The input encodings, by the names that the API, `export --planes` and player.json use."""

from typing import Literal

import numpy as np

from alphago.planes import POLICY_PLANES, VALUE_PLANES
from alphago_zero.planes import GO_PLANES
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game
from alphakit.networks.encoding import Encoding
from alphazero.planes import PLANES

Planes = Literal["alphago", "alphago_value", "alphago_zero", "alphazero"]
GO_ONLY_ENCODINGS = {"alphago": POLICY_PLANES, "alphago_value": VALUE_PLANES, "alphago_zero": GO_PLANES}


def get_encoding(game: Game, planes: str) -> Encoding:
    """Return the encoding named `planes`, or raise AlphakitError if `game` has no such encoding."""
    encodings = (GO_ONLY_ENCODINGS if game.name == "go" else {}) | {"alphazero": PLANES[game.name]}
    if not isinstance(planes, str) or planes not in encodings:
        raise AlphakitError(f"the planes for {game.name} are {', '.join(encodings)}, not {planes!r}")
    return encodings[planes]


def convert_to_floats(planes: Array, encoding: Encoding) -> Array:
    """Convert uint8 [..., rows, columns, channels] to float32 [..., planes, rows, columns]."""
    floats = np.moveaxis(planes[..., : encoding.planes], -1, -3).astype(np.float32, order="C")
    return floats / np.float32(encoding.one)
