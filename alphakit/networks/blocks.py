"""The layers of the built-in networks.

A network that consists only of these blocks takes the fast path of `export.py`.
"""

import weakref
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

ACTIVATIONS: dict[str, Callable[..., Tensor]] = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "none": lambda x: x,
}


class Block(nn.Module):
    """The base class of the layers that `layer_trace.py` records. Class names are stored as layer kinds."""

    activation = "none"


class Conv(Block):
    """A square convolution that keeps the board's shape, with optional batch normalisation."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        *,
        norm: bool,
        activation: str = "relu",
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.activation = activation
        self.linear = nn.Conv2d(
            in_channels, out_channels, kernel_size, padding=kernel_size // 2, bias=bias and not norm
        )
        self.norm = nn.BatchNorm2d(out_channels) if norm else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.linear(x))
        if self.activation == "relu" and isinstance(self.norm, nn.BatchNorm2d):
            return torch.relu_(x)  # The gradient of the normalization does not need its output.
        return ACTIVATIONS[self.activation](x)


class Skip(Block):
    """The residual connection: add the input of the block, then apply ReLU."""

    activation = "relu"

    def forward(self, x: Tensor, block_input: Tensor) -> Tensor:
        return torch.relu_(x + block_input)


def flatten_points(x: Tensor) -> Tensor:
    """Flatten [batch, channels, rows, columns] in channels-last order. Other shapes are unchanged."""
    return x.permute(0, 2, 3, 1).flatten(1) if x.dim() == 4 else x


def sum_entries(x: Tensor, indices: Tensor) -> Tensor:
    """Return [batch, outputs], for `x` [batch, entries] and `indices` [terms, outputs]."""
    return x.T.contiguous().index_select(0, indices.flatten()).unflatten(0, indices.shape).sum(0).T


class Dense(Block):
    """A fully connected layer."""

    def __init__(self, in_features: int, out_features: int, activation: str = "none") -> None:
        super().__init__()
        self.activation = activation
        self.linear = nn.Linear(in_features, out_features)

    def forward(self, x: Tensor) -> Tensor:
        return ACTIVATIONS[self.activation](self.linear(flatten_points(x)))


class Flatten(Block):
    def forward(self, x: Tensor) -> Tensor:
        return flatten_points(x)


class Gather(Block):
    """Output i is the sum of the flattened input's entries `indices[:, i]`."""

    indices: Tensor

    def __init__(self, indices: Tensor) -> None:
        super().__init__()
        self.register_buffer("indices", indices)

    def forward(self, x: Tensor) -> Tensor:
        return sum_entries(flatten_points(x), self.indices)


class PointBias(Block):
    """A separate bias for each point of one plane."""

    def __init__(self, point_count: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(point_count))

    def forward(self, x: Tensor) -> Tensor:
        return flatten_points(x) + self.bias


class Network(nn.Module):
    """Maps byte planes [batch, rows, columns, channels] to `logits`, `value` [batch, 1], or both."""

    instances: ClassVar[weakref.WeakSet[Network]] = weakref.WeakSet()
    """The networks built in this process. A GPU runs a model with arbitrary layers on a copy of one."""

    def __init__(self, planes: int, one: int = 1, **architecture: Any) -> None:
        """Register the network.

        Args:
            planes: The number of input planes that the network reads.
            one: The input scale: the byte value that represents 1.0.
            architecture: The hyperparameters to store in the exported model.
        """
        super().__init__()
        self.planes, self.one = planes, one
        self.architecture = {"network": type(self).__name__, "planes": planes} | architecture
        self.instances.add(self)

    def preprocess_planes(self, planes: Tensor) -> Tensor:
        """Convert byte `planes` to floats [batch, self.planes, rows, columns], channels last in memory."""
        x = planes[..., : self.planes].float().permute(0, 3, 1, 2)
        return x if self.one == 1 else x.div_(self.one)
