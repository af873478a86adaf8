"""The two-headed residual network (Silver et al. 2017, Methods: Neural network architecture)."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphago_zero.later_heads import LATER_HEADS
from alphago_zero.settings import NetworkSettings
from alphakit.core.errors import AlphakitError
from alphakit.games.catalogue import get_entry
from alphakit.games.interface import Game
from alphakit.networks.blocks import Conv, Dense, Network, Skip
from alphakit.networks.encoding import Encoding
from alphakit.networks.factory import import_factory
from alphakit.networks.module_network import ModuleNetwork

PolicyHead = Callable[[Game, int], nn.Module]
"""Builds the policy head from the game and the tower's filter count."""

IDENTITY_WEIGHT = 1.5
CURRENT_POSITION_GAIN = 3.0
SUM_WEIGHT_STD, SUM_REFERENCE_POINTS = 0.25, 81  # A larger board has smaller weights, or tanh saturates.


class ResidualBlock(nn.Module):
    def __init__(self, filter_count: int) -> None:
        super().__init__()
        self.first = Conv(filter_count, filter_count, 3, norm=True)
        self.second = Conv(filter_count, filter_count, 3, norm=True, activation="none")
        self.skip = Skip()

    def forward(self, x: Tensor) -> Tensor:
        return self.skip(self.second(self.first(x)), x)


def create_dense_policy_head(game: Game, filter_count: int) -> nn.Module:
    """Return the paper's head. The paper leaves the initial weights open.

    If the actions are the points and a pass, each point's logit starts as the difference of that point's two
    channels. The head then acts as a convolution at first, and what it learns at one point applies to all.
    """
    point_count = math.prod(game.board_shape)
    convolution, dense = Conv(filter_count, 2, 1, norm=True), Dense(2 * point_count, game.action_count)
    if game.action_count == point_count + 1:
        weights = torch.eye(point_count).kron(torch.tensor([[IDENTITY_WEIGHT, -IDENTITY_WEIGHT]]))
        dense.linear.weight.data[:point_count] += weights
        _start_in_linear_range(convolution)
    return nn.Sequential(convolution, dense)


def _start_in_linear_range(convolution: Conv) -> None:
    """Initialize the batch normalization so that the ReLU after it passes nearly every input."""
    assert isinstance(convolution.norm, nn.BatchNorm2d)
    nn.init.constant_(convolution.norm.weight, 0.3)
    nn.init.ones_(convolution.norm.bias)


def _create_input_layer(game: Game, encoding: Encoding, settings: NetworkSettings) -> Conv:
    """Return the first convolution. The paper leaves the initial weights open.

    It starts by reading only the current position, and mostly the point at its center. With random weights on
    the earlier positions, which are most of the input, a short run spends its samples on unlearning them.
    """
    layer = Conv(settings.planes or encoding.planes, settings.filters, 3, norm=True)
    entry = get_entry(game.name)
    if entry.history_shape and encoding.planes == entry.plane_count:
        weight, (step_count, planes_per_step) = layer.linear.weight.data, entry.history_shape
        weight[:, planes_per_step : step_count * planes_per_step] = 0
        weight[:, :planes_per_step] *= CURRENT_POSITION_GAIN
        weight[:, :planes_per_step, 1, 1] *= CURRENT_POSITION_GAIN
    return layer


def _create_value_head(game: Game, settings: NetworkSettings, *, starts_as_sum: bool) -> nn.Module:
    """Return the paper's head.

    With `starts_as_sum`, each hidden unit starts as a multiple of the centered sum over all points. Material
    and territory are such sums, so what the tower learns at one point applies to all. The sum makes the loss
    too steep for SGD at its usual learning rates.
    """
    point_count = math.prod(game.board_shape)
    convolution, hidden = Conv(settings.filters, 1, 1, norm=True), Dense(point_count, settings.hidden, "relu")
    if starts_as_sum:
        _start_in_linear_range(convolution)
        weight_std = SUM_WEIGHT_STD * min(1, SUM_REFERENCE_POINTS / point_count)
        hidden.linear.weight.data[:] = weight_std * torch.randn(settings.hidden, 1)
        hidden.linear.bias.data[:] = -hidden.linear.weight.data.sum(1)
    return nn.Sequential(convolution, hidden, Dense(settings.hidden, 1, "tanh"))


def _create_tower(game: Game, encoding: Encoding, settings: NetworkSettings) -> nn.Module:
    filter_count = settings.filters
    blocks = [
        ResidualBlock(filter_count) if settings.residual else Conv(filter_count, filter_count, 3, norm=True)
        for _ in range(settings.blocks)
    ]
    return nn.Sequential(_create_input_layer(game, encoding, settings), *blocks)


class DualNetwork(Network):
    """Computes (p, v) = f_theta(s): logits over every action, and the value for the player to move."""

    def __init__(
        self,
        game: Game,
        encoding: Encoding,
        settings: NetworkSettings,
        policy_head: PolicyHead = create_dense_policy_head,
        *,
        predicts_ownership: bool = False,
        value_starts_as_sum: bool = False,
    ) -> None:
        architecture = settings.model_dump(exclude={"factory", "planes"})
        super().__init__(settings.planes or encoding.planes, encoding.one, **architecture)
        filter_count = settings.filters
        self.tower = _create_tower(game, encoding, settings)
        self.value_tower = None if settings.dual else _create_tower(game, encoding, settings)
        self.policy_head = LATER_HEADS.get(settings.policy_head, policy_head)(game, filter_count)
        self.value_head = _create_value_head(game, settings, starts_as_sum=value_starts_as_sum)
        self.ownership_head = nn.Conv2d(filter_count, 1, 1) if predicts_ownership else None

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        features = self.tower(inputs := self.preprocess_planes(planes))
        logits = self.policy_head(features)
        value_features = features if self.value_tower is None else self.value_tower(inputs)
        outputs = {"logits": logits, "value": self.value_head(value_features)}
        if self.training and self.ownership_head is not None:
            outputs["ownership"] = self.ownership_head(value_features).flatten(1)
        return outputs


def create_network(
    game: Game,
    encoding: Encoding,
    settings: NetworkSettings,
    policy_head: PolicyHead = create_dense_policy_head,
    *,
    predicts_ownership: bool = False,
    value_starts_as_sum: bool = False,
) -> Network:
    """Return the untrained network that `settings` describes."""
    if settings.planes and settings.factory:
        raise AlphakitError("network.planes needs the papers' network, with no network.factory")
    if settings.planes and settings.planes > encoding.planes:
        raise AlphakitError(
            f"network.planes is {settings.planes}, but {game.name} has {encoding.planes} input planes"
        )
    if settings.factory is None:
        return DualNetwork(
            game,
            encoding,
            settings,
            policy_head,
            predicts_ownership=predicts_ownership,
            value_starts_as_sum=value_starts_as_sum,
        )
    factory = import_factory(settings.factory)
    try:
        module = factory((encoding.planes, *game.board_shape), game.action_count, settings)
    except Exception as error:
        raise AlphakitError(
            f"network.factory: {settings.factory}(input_shape, action_count, settings) raised "
            f"{type(error).__name__}: {error}"
        ) from error
    if not isinstance(module, nn.Module):
        raise AlphakitError(
            f"network.factory: {settings.factory} returned {type(module).__name__}, not a torch.nn.Module"
        )
    return ModuleNetwork(module, game, encoding, **settings.model_dump(exclude={"planes"}))


def compute_policy_value_losses(
    outputs: dict[str, Tensor], actions: Tensor, search_policy: Tensor, outcome: Tensor
) -> dict[str, Tensor]:
    """Return (z - v)^2 and -pi . log p, each summed over the batch (Silver et al. 2017, eq. 1).

    The equation's last term, c |theta|^2, is left to SGD as weight_decay = 2c.

    Args:
        outputs: `logits` [batch, actions], log p up to a constant, and `value` [batch, 1].
        actions: [batch, width], the moves that the search visited, padded with any action.
        search_policy: [batch, width], their pi, and 0 for the padding; each row sums to one.
        outcome: [batch], z, for the player to move: 1, 0 for a draw, or -1.
    """
    log_policy = outputs["logits"].log_softmax(1).gather(1, actions)
    return {
        "policy_loss": -(search_policy * log_policy).sum(),
        "value_loss": functional.mse_loss(outputs["value"][:, 0], outcome, reduction="sum"),
    }


def compute_ownership_loss(logits: Tensor, ownership: Tensor) -> Tensor:
    """Return the cross-entropy, averaged over points and summed over examples (Wu 2019, section 4.1).

    Args:
        logits: [batch, points].
        ownership: [batch, points], the probability that the player to move owns the point, or -1 if unknown.
    """
    is_known = (ownership >= 0).float()
    total = functional.binary_cross_entropy_with_logits(
        logits, ownership.clamp(min=0), is_known, reduction="sum"
    )
    return total / ownership.shape[1]
