"""The policy head for chess and shogi (Silver et al. 2018, Methods: Architecture)."""

import math

from torch import nn

from alphago_zero.network import PolicyHead, create_dense_policy_head
from alphakit.games.catalogue import EntryLookup
from alphakit.games.interface import Game
from alphakit.networks.blocks import Conv, Flatten


def create_convolutional_policy_head(game: Game, filters: int) -> nn.Module:
    """Return a rectified convolution followed by one that outputs a logit per square and move plane."""
    move_planes = game.action_count // math.prod(game.board_shape)
    return nn.Sequential(
        Conv(filters, filters, 3, norm=True),
        Conv(filters, move_planes, 3, norm=False, activation="none"),
        Flatten(),
    )


_HEADS_BY_KIND: dict[str, PolicyHead] = {
    "dense": create_dense_policy_head,
    "convolutional": create_convolutional_policy_head,
}
POLICY_HEADS = EntryLookup(lambda _name, entry: _HEADS_BY_KIND[entry.policy_head])
"""The policy head of each game, by name."""
