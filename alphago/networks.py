"""The policy and value networks (Silver et al. 2016, Methods: Neural network architecture)."""

import torch
from torch import Tensor, nn

from alphago.planes import VALUE_PLANES
from alphakit.networks.blocks import Conv, Dense, Network, PointBias
from alphakit.networks.model import Model

HIDDEN_WEIGHT_SUM, OUTPUT_WEIGHT_SUM = 1.2, 2.0  # With twice these, SGD can collapse the value to a constant.


def _create_tower(plane_count: int, layer_count: int, filter_count: int) -> nn.Sequential:
    """Return `layer_count` convolutions with ReLU: one 5x5, then 3x3.

    The paper gives no initialisation. A plain tower learns fastest when each 3x3 layer starts close to
    the identity (Le, Jaitly and Hinton 2015), with noise that is a fraction of the scale of He et al. (2015).
    """
    tower = [Conv(plane_count, filter_count, 5, norm=False)]
    tower += [Conv(filter_count, filter_count, 3, norm=False) for _ in range(layer_count - 1)]
    for depth, layer in enumerate(tower):
        weight = nn.init.kaiming_normal_(layer.linear.weight.data).mul_(0.1 if depth else 0.5)
        if depth:
            weight += nn.init.dirac_(weight.clone())
            nn.init.zeros_(layer.linear.get_parameter("bias"))
    return nn.Sequential(*tower)


def _create_value_head(point_count: int, filter_count: int, hidden_count: int) -> nn.Sequential:
    """Return the 1x1 filter and the two fully connected layers. The paper gives no initialisation.

    The head starts as a function of the sum over all points, as the score is, so what the tower learns at one
    point applies to all. Hidden units alternate in sign. The filter starts at 1, which its ReLU passes.
    """
    projection = Conv(filter_count, 1, 1, norm=False)
    hidden, output = Dense(point_count, hidden_count, "relu"), Dense(hidden_count, 1, "tanh")
    signs = (-1.0) ** torch.arange(hidden_count)
    slopes = HIDDEN_WEIGHT_SUM * signs * (0.5 + torch.rand(hidden_count))
    for block, weight, bias in (
        (projection, 0.0, 1.0),
        (hidden, slopes[:, None] / point_count, 0.1 - slopes),
        (output, OUTPUT_WEIGHT_SUM * signs / hidden_count, 0.0),
    ):
        block.linear.weight.data[:], block.linear.get_parameter("bias").data[:] = weight, bias
    return nn.Sequential(projection, hidden, output)


class PolicyNetwork(Network):
    """The policy network p_sigma or p_rho. It has one logit for each point and none for passing."""

    def __init__(self, size: int, planes: int, layers: int, filters: int) -> None:
        super().__init__(planes, size=size, layers=layers, filters=filters)
        self.tower = _create_tower(planes, layers, filters)
        self.head = Conv(filters, 1, 1, norm=False, activation="none", bias=False)
        self.head.linear.weight.data *= 3  # A stronger head gives the tower larger gradients.
        self.point_bias = PointBias(size * size)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        return {"logits": self.point_bias(self.head(self.tower(self.preprocess_planes(planes))))}


class ValueNetwork(Network):
    """The value network v_theta, which predicts the outcome for the player to move."""

    def __init__(self, size: int, layers: int, filters: int, hidden: int) -> None:
        super().__init__(VALUE_PLANES.planes, size=size, layers=layers, filters=filters, hidden=hidden)
        self.tower = _create_tower(self.planes, layers, filters)
        self.head = _create_value_head(size * size, filters, hidden)

    def load_policy_tower(self, policy: Model) -> None:
        """Copy the layers that both towers have. Planes that `policy` does not read get zero weights."""
        for name, parameter in self.tower.state_dict(prefix="tower.").items():
            if (weight := policy.weights.get(name)) is not None:
                parameter.zero_()[tuple(map(slice, weight.shape))] = torch.tensor(weight)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        return {"value": self.head(self.tower(self.preprocess_planes(planes)))}
