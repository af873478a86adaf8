"""Run an exported model with torch. This is the inference backend for GPUs.

A search writes its planes straight into pinned memory, and only the logits of legal actions are copied back.
Each batch size needs its own CUDA graph, so a batch is padded to one of a few sizes.
"""

import dataclasses
import functools
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from alphakit.core.arrays import Array
from alphakit.games.interface import NO_ACTION
from alphakit.networks.blocks import Network
from alphakit.networks.execution_context import (
    Function,
    allocate_host_tensor,
    get_context_pool,
    select_device,
)
from alphakit.networks.inference_batch import InferenceBatch, create_constant_batch
from alphakit.networks.live_module import ModuleFunction
from alphakit.networks.model import Model, hash_weights
from alphakit.networks.packed_planes import count_packed_bytes
from alphakit.networks.sparse_layers import scatter_logits
from alphakit.networks.stored_graph import FLOAT_GRAPH, INT8_GRAPH
from alphakit.networks.torch_layers import LayerFunction

MIN_BATCH_SIZE, MAX_BATCH_SIZE = 8, 2048
SIZES_PER_OCTAVE = 4  # A full `InferenceBatch` is padded by at most a quarter.
MAX_COPIED_LOGITS = 1024  # A larger policy is gathered on the device, at the legal actions only.


def _round_up_to_power_of_two(count: int) -> int:
    return max(MIN_BATCH_SIZE, 1 << (count - 1).bit_length())


def _round_up_capacity(count: int) -> int:
    step = max(MIN_BATCH_SIZE, _round_up_to_power_of_two(count) // (2 * SIZES_PER_OCTAVE))
    return -(-count // step) * step


def unpack_planes(packed: Tensor, planes_shape: Sequence[int], input_scale: int) -> Tensor:
    """Return bytes [batch, *planes_shape] for positions in the form of `packed_planes.py`."""
    row_count, column_count, channel_count = planes_shape
    channels = (
        packed[:, channel_count:].view(torch.int16).long().view(len(packed), row_count, column_count, -1)
    )
    constants = functional.pad(packed[:, :channel_count], (0, 1))
    planes = constants[:, None, None].repeat(1, row_count, column_count, 1)
    return planes.scatter_(3, channels, input_scale)[..., :channel_count]


@dataclasses.dataclass(frozen=True)
class _Computation:
    """The operations of one graph. Its inputs are the planes, then the action indices if it gathers."""

    batch_size: int
    planes_shape: tuple[int, ...]
    input_scale: int
    packed_width: int
    logits_index: int  # Among the outputs.
    index_count: int  # The columns of the action indices, or 0 to return all logits.
    gathered_count: int

    def __call__(self, function: Function, inputs: Sequence[Tensor]) -> list[Tensor]:
        planes = (
            unpack_planes(inputs[0], self.planes_shape, self.input_scale) if self.packed_width else inputs[0]
        )
        outputs = function(planes)
        if self.index_count:
            logits = outputs[self.logits_index]
            indices = inputs[1][:, : self.gathered_count].long().clamp(0, logits.shape[1] - 1)
            outputs[self.logits_index] = logits.gather(1, indices)
        return outputs


class _HostBuffers(NamedTuple):
    """A computation with its pinned inputs and outputs."""

    computation: _Computation
    inputs: list[Tensor]
    outputs: list[Tensor]

    def slice_rows(self, count: int) -> _HostBuffers:
        inputs, outputs = ([x[:count] for x in tensors] for tensors in (self.inputs, self.outputs))
        return _HostBuffers(dataclasses.replace(self.computation, batch_size=count), inputs, outputs)


def _describe_architecture(model: Model, dtype: torch.dtype) -> str:
    """Return a key that is equal for two models only if they differ in nothing but their weights."""
    if model.has_graph:
        operations = [model.card["architecture"], hash_weights({FLOAT_GRAPH: model.weights[FLOAT_GRAPH]})]
    else:
        operations = model.get_structure()
    shapes = {name: x.shape for name, x in model.weights.items() if name not in (FLOAT_GRAPH, INT8_GRAPH)}
    interface = [model.card["input_shape"], list(model.card["outputs"].items())]
    return json.dumps([operations, shapes, interface, str(dtype)], sort_keys=True)


class TorchBackend:
    """Evaluates batches of planes with torch. It is thread-safe."""

    def __init__(self, model: Model, device: str, *, half: bool, network: Network | None = None) -> None:
        """A model that is stored as ONNX graphs needs `network`, the result of `find_live_module`."""
        self._device = torch.empty(0, device=device).device  # It has an index even for "cuda".
        select_device(self._device)
        self._planes_shape, self._input_scale = (
            tuple(model.card["input_shape"]),
            model.card.get("input_one", 1),
        )
        self.function: Function = (
            LayerFunction(model, self._device, torch.float16 if half else torch.float32)
            if network is None
            else ModuleFunction(network, self._device, self._planes_shape, half=half)
        )
        self.precision = str(self.function.dtype).removeprefix("torch.")
        if self._device.type == "cuda":
            torch.cuda.current_stream(
                self._device
            ).synchronize()  # Other streams do not wait for the weights.
        self._architecture = _describe_architecture(model, self.function.dtype)
        self._contexts, self._output_sizes = get_context_pool(self._device), model.get_output_sizes()
        self._logits_index = list(self._output_sizes).index("logits") if "logits" in self._output_sizes else 0
        self._idle_buffers: dict[tuple[int, int], list[_HostBuffers]] = {}

    def _allocate_buffers(
        self, batch_size: int, index_count: int, gathered_count: int, packed_width: int = 0
    ) -> _HostBuffers:
        def allocate(dtype: torch.dtype, *shape: int) -> Tensor:
            return allocate_host_tensor((batch_size, *shape), dtype, self._device)

        shape = self._planes_shape
        computation = _Computation(
            batch_size,
            shape,
            self._input_scale,
            packed_width,
            self._logits_index,
            index_count,
            gathered_count,
        )
        inputs = [
            allocate(torch.uint8, *([count_packed_bytes(shape, packed_width)] if packed_width else shape))
        ]
        output_sizes = dict(self._output_sizes)
        if index_count:
            inputs.append(allocate(torch.int16, index_count).fill_(NO_ACTION))
            output_sizes["logits"] = gathered_count
        return _HostBuffers(computation, inputs, [allocate(torch.float32, x) for x in output_sizes.values()])

    def _run_computation(self, buffers: _HostBuffers) -> None:
        context = self._contexts.get()
        try:
            context.run_computation(self._architecture, self.function, *buffers)
        finally:
            self._contexts.put(context)

    def create_batch(
        self, batch_size: int, max_legal_actions: int, packed_width: int, on_evaluate: Callable[[int], None]
    ) -> InferenceBatch:
        """Return a batch in pinned memory. `on_evaluate` receives each call's count."""
        capacity = _round_up_capacity(batch_size)
        index_count = max_legal_actions + 1 if "logits" in self._output_sizes else 0
        buffers = self._allocate_buffers(capacity, index_count, max_legal_actions, packed_width)
        slice_rows = functools.cache(buffers.slice_rows)

        def evaluate_rows(count: int) -> None:
            if count:
                on_evaluate(count)
                self._run_computation(slice_rows(min(capacity, _round_up_to_power_of_two(count))))

        unused = create_constant_batch((), batch_size, max_legal_actions)  # For an output that it lacks.
        inputs, outputs = (
            [x.numpy()[:batch_size] for x in tensors] for tensors in (buffers.inputs, buffers.outputs)
        )
        outputs_by_name = dict(zip(self._output_sizes, outputs, strict=True))
        return InferenceBatch(
            inputs[0],
            inputs[1] if index_count else unused.action_indices,
            outputs_by_name.get("logits", unused.legal_logits),
            outputs_by_name.get("value", unused.values).ravel(),
            evaluate_rows,
        )

    def _evaluate_chunk(self, arrays: list[Array]) -> list[Array]:
        count, index_count = len(arrays[0]), arrays[1].shape[1] if len(arrays) == 2 else 0
        batch_size = _round_up_to_power_of_two(count)
        idle_buffers = self._idle_buffers.setdefault((batch_size, index_count), [])
        try:
            buffers = idle_buffers.pop()
        except IndexError:
            buffers = self._allocate_buffers(batch_size, index_count, index_count)
        for target, array in zip(buffers.inputs, arrays, strict=True):
            target.numpy()[:count] = array
        self._run_computation(buffers)
        outputs = [x.numpy()[:count].copy() for x in buffers.outputs]
        idle_buffers.append(buffers)
        return outputs

    def __call__(self, planes: Array, action_indices: Array | None = None) -> list[Array]:
        arrays, action_count = [planes], self._output_sizes.get("logits", 0)
        if action_indices is not None and action_count > MAX_COPIED_LOGITS:
            arrays.append(action_indices[: len(planes)])
        chunk_outputs = [
            self._evaluate_chunk([x[start : start + MAX_BATCH_SIZE] for x in arrays])
            for start in range(0, len(planes), MAX_BATCH_SIZE)
        ]
        outputs = (
            chunk_outputs[0]
            if len(chunk_outputs) == 1
            else [np.concatenate(x) for x in zip(*chunk_outputs, strict=True)]
        )
        if len(arrays) == 2:
            logits = np.empty((len(planes), action_count), np.float32)
            scatter_logits(outputs[self._logits_index], arrays[1], logits)
            outputs[self._logits_index] = logits
        return outputs
