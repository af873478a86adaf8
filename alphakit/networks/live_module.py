"""Run a model with arbitrary layers on a GPU, through the torch module that this process built for it.

A model file holds no code, so the module is looked up among `Network.instances`. Every rank of a training
stage has built one. Where there is none, onnxruntime runs the stored graph on the CPU.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from alphakit.core.arrays import Array
from alphakit.networks.blocks import Network
from alphakit.networks.model import Model
from alphakit.networks.reference import are_outputs_close, compute_outputs, copy_module, load_parameters

PROBE_POSITIONS = 4


def find_live_module(model: Model, run_graph: Callable[[Array], list[Array]], device: str) -> Network | None:
    """Return a copy, on `device` and with the model's weights, of a network that computes the model.

    The same name and sizes do not imply the same code, so a candidate must also agree with `run_graph`.
    """
    candidates = [
        instance for instance in Network.instances if instance.architecture == model.card["architecture"]
    ]
    bits = np.random.default_rng(0).integers(2, size=(PROBE_POSITIONS, *model.card["input_shape"]))
    planes = (bits * model.card["input_one"]).astype(np.uint8)
    for candidate in candidates:
        network = copy_module(candidate).cpu()
        expected = dict(zip(model.card["outputs"], run_graph(planes), strict=True))
        try:
            load_parameters(network, model)
            if are_outputs_close(compute_outputs(network, planes), expected):
                with torch.no_grad():
                    network.to(device)(torch.from_numpy(planes).to(device))
                return network
        except RuntimeError:  # It has other weights or another board size, or it runs only on the CPU.
            continue
    return None


class HostAccessDetector(TorchDispatchMode):
    """Detects operators that access the host. A CUDA graph would fail on them, or replay stale data."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device, self.uses_host = device, False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        tensors = [tensor for tensor in tree_leaves((args, kwargs)) if isinstance(tensor, Tensor)]
        is_masked = func is not torch.ops.aten.index.Tensor or any(
            tensor.dtype == torch.bool for tensor in tensors
        )
        self.uses_host |= (
            func is torch.ops.aten.lift_fresh.default  # torch.tensor(data)
            or torch.Tag.data_dependent_output in func.tags
            or (torch.Tag.dynamic_output_shape in func.tags and is_masked)
            or any(tensor.device.type != self._device.type and tensor.numel() > 0 for tensor in tensors)
        )
        return result


class ModuleFunction:
    """Computes a network with its own `forward`. `half` is bfloat16, as in training, where a GPU has it."""

    def __init__(
        self, network: Network, device: torch.device, input_shape: Sequence[int], *, half: bool
    ) -> None:
        self._network, self.device = network, device
        half = half and device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self.dtype = torch.bfloat16 if half else torch.float32
        planes = torch.zeros((PROBE_POSITIONS, *input_shape), dtype=torch.uint8, device=device)
        with HostAccessDetector(device) as detector:
            self(planes)
        self.is_capturable = not detector.uses_host

    def get_weights(self) -> list[Tensor]:
        return [x.detach() for x in (*self._network.parameters(), *self._network.buffers())]

    def clone(self) -> Self:
        function = copy.copy(self)
        function._network = copy_module(self._network)
        return function

    def __call__(self, planes: Tensor) -> list[Tensor]:
        is_half = self.dtype != torch.float32
        # A CUDA graph must not refer to autocast's cached copies of the weights, which are freed on exit.
        with torch.no_grad(), torch.autocast(self.device.type, torch.bfloat16, is_half, cache_enabled=False):
            return list(self._network(planes).values())
