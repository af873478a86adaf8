"""The policy heads from later work, which `network.policy_head` selects."""

import math

import numpy as np
import torch
from torch import nn

from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game
from alphakit.games.pieces.game import PieceGame
from alphakit.networks.blocks import Conv, Dense, Gather


def create_pointwise_policy_head(game: Game, filter_count: int) -> nn.Module:
    """Return a convolutional head for Go (Wu 2019, appendix A), which has no weights for a single point.

    One channel holds the logits of the points, and the mean of a second one is the logit of the pass.
    A dense layer with constant weights computes that, so the head needs no new kind of layer.
    """
    if game.name != "go":
        raise AlphakitError(f"network.policy_head: convolutional is for Go, not for {game.name}")
    point_count = math.prod(game.board_shape)
    dense, weight = Dense(2 * point_count, point_count + 1), torch.zeros(point_count + 1, point_count, 2)
    weight[:point_count, :, 0], weight[point_count, :, 1] = torch.eye(point_count), 1 / point_count
    del dense.linear.weight, dense.linear.bias
    dense.linear.register_buffer("weight", weight.flatten(1))
    dense.linear.register_buffer("bias", torch.zeros(point_count + 1))
    return nn.Sequential(Conv(filter_count, 2, 1, norm=False, activation="none"), dense)


def create_destination_policy_head(game: Game, filter_count: int) -> nn.Module:
    """Return a head for chess and shogi that scores a move at its destination square, as dlshogi's does.

    The paper's head scores a move at its origin, with one plane for each distance, so it must learn a capture
    separately for each distance. Here the move planes that differ only in distance share a channel. One more
    channel, read at the origin, scores moving the piece at all.
    """
    if not isinstance(game, PieceGame):
        raise AlphakitError(f"network.policy_head: destination is for chess and shogi, not for {game.name}")
    channels = np.cumsum([distance <= 1 for _, distance in game.plane_moves]) - 1
    channel_count = int(channels[-1]) + 2
    points, squares = game.views.points[0], game.views.squares[0]
    # A move off the board reads an arbitrary square. It is illegal, so its logit is never used.
    destinations = squares.take(points[:, None] + game.offsets[0], mode="clip")
    entries = np.broadcast_arrays(
        destinations * channel_count + channels, squares[points, None] * channel_count + channel_count - 1
    )
    return nn.Sequential(
        Conv(filter_count, filter_count, 3, norm=True),
        Conv(filter_count, channel_count, 3, norm=False, activation="none"),
        Gather(torch.tensor(np.reshape(entries, (2, game.action_count)))),
    )


LATER_HEADS = {"convolutional": create_pointwise_policy_head, "destination": create_destination_policy_head}
