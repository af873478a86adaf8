"""Record a network as a list of the blocks in `blocks.py`, from which `onnx_graph.py` builds its graphs."""

from typing import Any

import torch
from torch import Tensor

from alphakit.networks.blocks import Block, Conv, Dense, Flatten, Gather, Network, PointBias, Skip

BLOCK_TYPES = (Conv, Dense, Flatten, Gather, PointBias, Skip)


def trace_layers(network: Network, planes: Tensor) -> tuple[dict[str, Any] | None, dict[str, Tensor]]:
    """Run `network` once, and return the card's `layers`, `outputs` and `flops`, and the network's outputs.

    The card is None if any operation ran between the blocks. `calibration.py` replaces each layer's range.
    """
    layers: list[dict[str, Any]] = []
    names = {block: name for name, block in network.named_modules() if type(block) in BLOCK_TYPES}
    flops = 0

    def find_producer(x: Tensor) -> str | None:
        """Return the name of the layer that produced `x`, or None if `x` was since modified in place."""
        name, version = getattr(x, "producer", (None, None))
        if name is None:
            return "planes" if torch.equal(x, network.preprocess_planes(planes)) else None
        return name if version == x._version else None

    def record_layer(block: Block, inputs: tuple[Tensor, ...], output: Any) -> None:
        nonlocal flops
        layers.append(
            {
                "name": names[block],
                "kind": type(block).__name__,
                "inputs": [find_producer(x) for x in inputs] or [None],
                "reads_board": bool(inputs) and inputs[0].dim() == 4,
                "activation": block.activation,
                "range": [output.amin().item(), output.amax().item()],
            }
        )
        output.producer = (names[block], output._version)
        if isinstance(block, Conv | Dense):
            flops += 2 * block.linear.weight[0].numel() * output[0].numel()

    hooks = [block.register_forward_hook(record_layer) for block in names]
    with torch.no_grad():
        outputs = network(planes)
    for hook in hooks:
        hook.remove()
    output_layers = {name: find_producer(x) for name, x in outputs.items()}
    producers = [*output_layers.values(), *(name for layer in layers for name in layer["inputs"])]
    card = {"layers": layers, "outputs": output_layers, "flops": flops}
    return None if None in producers else card, outputs
