"""A network of your own: a residual tower with squeeze-and-excitation (Hu, Shen and Sun 2018).

To train it, copy this file into a workspace and set `agz.network.factory` in params.yaml to
`squeeze_excitation:create_network`. To play with it untrained: `python squeeze_excitation.py DIRECTORY`.
"""

import sys

import torch
from torch import nn

import alphakit


def create_convolution(input_channels: int, filters: int, kernel_size: int) -> nn.Module:
    convolution = nn.Conv2d(input_channels, filters, kernel_size, padding=kernel_size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(filters))


class SqueezeExcitationBlock(nn.Module):
    def __init__(self, filters: int) -> None:
        super().__init__()
        self.first = create_convolution(filters, filters, 3)
        self.second = create_convolution(filters, filters, 3)
        squeezed_channels = max(filters // 4, 1)
        self.gate = nn.Sequential(
            nn.Linear(filters, squeezed_channels),
            nn.ReLU(),
            nn.Linear(squeezed_channels, filters),
            nn.Sigmoid(),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        residual = self.second(self.first(x).relu())
        residual = residual * self.gate(residual.mean((2, 3)))[:, :, None, None]
        residual += x
        return residual.relu()


class SqueezeExcitationNetwork(nn.Module):
    """Maps float32 [batch, planes, rows, columns] to logits [batch, actions] and a value [batch, 1]."""

    def __init__(
        self, input_shape: tuple[int, int, int], action_count: int, blocks: int, filters: int, hidden: int
    ) -> None:
        super().__init__()
        planes, rows, columns = input_shape
        self.tower = nn.Sequential(
            create_convolution(planes, filters, 3),
            nn.ReLU(),
            *(SqueezeExcitationBlock(filters) for _ in range(blocks)),
        )
        self.policy_head = nn.Sequential(
            create_convolution(filters, 2, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(2 * rows * columns, action_count),
        )
        self.value_head = nn.Sequential(
            create_convolution(filters, 1, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(rows * columns, hidden),
            nn.ReLU(),
            nn.Linear(hidden, 1),
            nn.Tanh(),
        )

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        features = self.tower(planes)
        return self.policy_head(features), self.value_head(features)


def create_network(input_shape: tuple[int, int, int], action_count: int, settings) -> nn.Module:
    """Build the network for a Zero stage. `settings` is the stage's `network` section of params.yaml."""
    return SqueezeExcitationNetwork(
        input_shape, action_count, settings.blocks, settings.filters, settings.hidden
    )


if __name__ == "__main__":
    board = alphakit.new_board("go", size=9)
    network = SqueezeExcitationNetwork(board.planes().shape, 9 * 9 + 1, blocks=2, filters=16, hidden=32)
    player = alphakit.create_player(network, board, simulations=50)
    print(f"The untrained network opens at {player.search(board).best.move}.")
    player.save(sys.argv[1])
