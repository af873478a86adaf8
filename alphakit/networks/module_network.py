"""Adapt any torch module to the byte planes and named outputs that training and search use."""

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from alphakit.core.errors import AlphakitError
from alphakit.games.interface import Game
from alphakit.networks.blocks import Network
from alphakit.networks.encoding import Encoding

PROBE_BATCH_SIZE = 3
MASKED_LOGIT = -1e9  # It replaces -inf, for which a softmax can return NaN.


def _describe_outputs(outputs: Any) -> str:
    if isinstance(outputs, tuple | list):
        return f"({', '.join(map(_describe_outputs, outputs))})"
    return str(list(outputs.shape)) if isinstance(outputs, Tensor) else type(outputs).__name__


class ModuleNetwork(Network):
    """Wraps a module that maps float32 [batch, planes, rows, columns] to `(logits, value)`.

    `logits` is [batch, actions], and `value` is [batch] or [batch, 1]. In evaluation mode the value is
    clamped to [-1, 1], the range that the search assumes.
    """

    def __init__(self, module: nn.Module, game: Game, encoding: Encoding, **architecture: Any) -> None:
        super().__init__(encoding.planes, encoding.one, network=type(module).__name__, **architecture)
        self.module = module
        self.to("cpu", torch.float32).eval()
        self._validate_outputs(game)
        self.train()

    def _validate_outputs(self, game: Game) -> None:
        """Run the module once, which also initializes its lazy layers."""
        name, shape = type(self.module).__name__, [PROBE_BATCH_SIZE, self.planes, *game.board_shape]
        try:
            with torch.no_grad():
                outputs = self.module(torch.zeros(shape))
        except Exception as error:
            raise AlphakitError(f"{name} failed on float32 planes of shape {shape}: {error}") from error
        logits_shape = [PROBE_BATCH_SIZE, game.action_count]
        expected = [f"({logits_shape}, {value})" for value in ([PROBE_BATCH_SIZE], [PROBE_BATCH_SIZE, 1])]
        if (actual := _describe_outputs(outputs)) not in expected:
            raise AlphakitError(
                f"for planes of shape {shape}, {name} must return (logits, value) of shapes "
                f"{' or '.join(expected)}, but it returned {actual}"
            )

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Keep the weights contiguous under `to(memory_format=channels_last)`, which would break `view`."""
        return super()._apply(lambda x: fn(x).to(memory_format=torch.contiguous_format), recurse)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        logits, value = self.module(self.preprocess_planes(planes).contiguous())
        logits, value = logits.float(), value.float().reshape(-1, 1)
        if not self.training:
            logits, value = logits.clamp(min=MASKED_LOGIT), value.clamp(-1, 1)
        return {"logits": logits, "value": value}
